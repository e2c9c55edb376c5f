/* Operations as C statements. Each does what its run_ function in src/guest/executor does. */
#include "kernel/emit/emitter.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    BUFFER_BYTES = 32768,
    PAGE_BYTES = 4096
};

void emit_string(const char *text, pfz_buf *out)
{
    pfz_buf_putc(out, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '\n')
            pfz_buf_puts(out, "\\n");
        else if (*at < ' ' || *at > '~')
            pfz_buf_printf(out, "\\%03o", *at);
        else /* a question mark could start a trigraph */
            pfz_buf_printf(out, "%s%c", strchr("\"\\?", *at) ? "\\" : "", *at);
    }
    pfz_buf_putc(out, '"');
}

void emit_number(uint64_t value, pfz_buf *out)
{
    (value > INT32_MAX ? pfz_buf_hex : pfz_buf_decimal)(out, value);
}

static void print_event(uint64_t slot, pfz_buf *out)
{
    static const char *const others[] = {"-1", "1 << 20 /* not open */", "plain_file()"};
    pfz_buf_puts(out, slot < PROG_EVENTS ? prog_args[ARG_EVENT].words[slot]
                                         : others[slot - PROG_EVENTS]);
}

static void print_pid(const op *open, pfz_buf *out)
{
    static const char *const fixed[] = {[PID_SELF] = "0",
                                        [PID_ALL] = "-1",
                                        [PID_GONE] = "0x3fffff /* no such task */",
                                        [PID_NEGATIVE] = "-2"};
    uint64_t pid = open->arg[ARG_PID];
    if (pid == open->task)
        pfz_buf_puts(out, "syscall(SYS_gettid)");
    else if (pid < PROG_TASKS)
        pfz_buf_printf(out, "tid_of(%" PRIu64 ")", pid);
    else if (pid_is_cgroup(pid) && (open->arg[ARG_FLAGS] & PFZ_FLAG_PID_CGROUP))
        pfz_buf_printf(out, "open(cgroup_path(%" PRIu64 ", \"\"), O_RDONLY)", pid - PID_C0);
    else
        pfz_buf_puts(out, fixed[pid_is_cgroup(pid) ? PID_GONE : pid]);
}

/* `data` as the operation's `pointer` argument wants it. With `fence`, nothing readable follows. */
static void print_pointer(const op *step, const char *data, uint64_t size, bool fence, pfz_buf *out)
{
    static const char *const bad[POINTER_LIMIT] = {[POINTER_NULL] = "NULL",
                                                   [POINTER_UNMAPPED] = "(void *)0x1000",
                                                   [POINTER_KERNEL] = "(void *)-4096L"};
    uint64_t kind = step->arg[ARG_POINTER];
    if (bad[kind])
        pfz_buf_printf(out, "((void)%s, %s)", data, bad[kind]);
    else if (kind == POINTER_GOOD && !fence)
        pfz_buf_puts(out, data);
    else
        pfz_buf_printf(out, "%s(%s, %" PRIu64 ", %s)",
                       kind == POINTER_UNALIGNED ? "unaligned_copy" : "fenced_copy", data, size,
                       kind == POINTER_READ_ONLY ? "PROT_READ" : "PROT_READ | PROT_WRITE");
}

static void print_attr(const emitter *e, size_t index, pfz_buf *out)
{
    const op *step = &e->program->ops[index];
    uint64_t stated = pfz_attr_stated_size(step->attr);
    print_pointer(step, emit_attr_pointer(e, index).text, step->attr->length,
                  step->attr->length < stated && stated <= PAGE_BYTES, out);
}

static void print_word(const op *step, arg_id id, pfz_buf *out)
{
    const arg_info *info = &prog_args[id];
    if (arg_names_event(id))
        print_event(step->arg[id], out);
    else if (id == ARG_BPF && step->arg[id] == BPF_NONE)
        pfz_buf_puts(out, "-1");
    else if (id == ARG_CPU)
        pfz_buf_printf(out, "%" PRId32, (int32_t)step->arg[id]);
    else if (id == ARG_ON || id == ARG_CGROUP || info->type == ARG_IS_NUMBER ||
             info->type == ARG_IS_SIGNED)
        emit_number(step->arg[id], out);
    else if (id == ARG_FLAGS)
        pfz_constants_print_c(pfz_constants(PFZ_CONSTANTS_OPEN_FLAGS), step->arg[id], out);
    else
        pfz_buf_puts(out, info->words[step->arg[id]]);
}

static void print_ioctl_argument(const emitter *e, size_t index, pfz_buf *out)
{
    const op *step = &e->program->ops[index];
    const char *filter = op_text(step, ARG_FILTER);
    uint64_t request = step->arg[ARG_REQUEST], value = step->arg[ARG_VALUE];
    bool by_pointer = request == IOC_PERIOD || request == IOC_SET_FILTER || request == IOC_ID ||
                      request == IOC_QUERY_BPF || request == IOC_MODIFY_ATTRIBUTES;
    bool takes_group_flag = request == IOC_ENABLE || request == IOC_DISABLE || request == IOC_RESET;
    pfz_buf data = {0};
    if (request == IOC_MODIFY_ATTRIBUTES && step->attr) {
        print_attr(e, index, out);
    } else if (request == IOC_SET_FILTER && filter) {
        emit_string(filter, &data);
        print_pointer(step, pfz_buf_string(&data), strlen(filter) + 1, false, out);
    } else if (by_pointer) {
        bool is_word = request == IOC_PERIOD || request == IOC_ID;
        if (is_word)
            pfz_buf_puts(&data, "&(uint64_t){");
        else
            pfz_buf_printf(&data, "(uint64_t[%d]){", PFZ_ATTR_KNOWN_SIZE / 8);
        emit_number(value, &data);
        pfz_buf_putc(&data, '}');
        print_pointer(step, pfz_buf_string(&data), is_word ? 8 : PFZ_ATTR_KNOWN_SIZE, false, out);
    } else if (request == IOC_SET_OUTPUT) {
        print_event(step->arg[ARG_TO], out);
    } else if (request == IOC_SET_BPF) {
        print_word(step, ARG_BPF, out);
    } else if (takes_group_flag && value == 1) {
        pfz_buf_puts(out, "PERF_IOC_FLAG_GROUP");
    } else {
        emit_number(value, out);
    }
    pfz_buf_free(&data);
}

/* $NAME in a template is the argument of that name, or one of the few below. */
static void print_placeholder(const emitter *e, size_t index, pfz_span name, pfz_buf *out)
{
    const op *step = &e->program->ops[index];
    const char *shared = e->is_supervised ? "state->" : "";
    if (pfz_span_equals(name, "own_attr")) {
        print_attr(e, index, out);
    } else if (pfz_span_equals(name, "argument")) {
        print_ioctl_argument(e, index, out);
    } else if (pfz_span_equals(name, "pid")) {
        print_pid(step, out);
    } else if (pfz_span_equals(name, "keep")) {
        pfz_buf_printf(out, "%u /* %s */", pfz_popcount(kept_capabilities[step->arg[ARG_KEEP]] - 1),
                       prog_args[ARG_KEEP].words[step->arg[ARG_KEEP]]);
    } else if (pfz_span_equals(name, "room")) {
        emit_number(PFZ_MIN(step->arg[ARG_SIZE], BUFFER_BYTES), out);
    } else if (pfz_span_equals(name, "buffer")) {
        print_pointer(step, "values", PFZ_MIN(step->arg[ARG_SIZE], BUFFER_BYTES), false, out);
    } else if (pfz_span_equals(name, "fd")) {
        pfz_buf_puts(out, step->arg[ARG_EVENT] < PROG_EVENTS
                              ? prog_args[ARG_EVENT].words[step->arg[ARG_EVENT]]
                              : "got");
    } else if (pfz_span_equals(name, "attr")) {
        pfz_buf_puts(out, emit_attr_pointer(e, e->wrong->subject).text);
    } else if (pfz_span_equals(name, "id") || pfz_span_equals(name, "earlier")) {
        pfz_buf_printf(out, "%s%s", shared, name.size == 2 ? "event_id" : "earlier");
    } else {
        FOR_EACH_ARG (id) {
            if (pfz_span_equals(name, prog_args[id].name))
                print_word(step, id, out);
        }
    }
}

static void expand(const emitter *e, size_t index, const char *template, pfz_buf *out)
{
    for (const char *at = template; *at;) {
        size_t length = *at == '$' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
        if (length)
            print_placeholder(e, index, (pfz_span){at + 1, length}, out);
        else
            pfz_buf_putc(out, *at);
        at += length + 1;
    }
}

static void statement(const emitter *e, size_t index, const char *template, pfz_buf *out)
{
    pfz_buf_puts(out, "    ");
    expand(e, index, template, out);
    pfz_buf_putc(out, '\n');
}

static void guarded_statement(const emitter *e, size_t index, const char *template, pfz_buf *out)
{
    pfz_buf_puts(out, e->may_fault ? "    IGNORING_FAULTS(" : "    ");
    expand(e, index, template, out);
    pfz_buf_puts(out, e->may_fault ? ");\n" : ";\n");
}

static void print_test(const emitter *e, size_t index, const char *indent, pfz_buf *out)
{
    pfz_buf test = {0};
    expand(e, index, e->wrong->c_test, &test);
    pfz_buf_printf(out, "%sif (", indent);
    for (size_t i = 0; i < test.size; i++)
        pfz_buf_printf(out, "%c%s%s", test.data[i], test.data[i] == '\n' ? indent : "",
                       test.data[i] == '\n' ? "    " : "");
    pfz_buf_printf(out, ")\n%s    bug();\n", indent);
    pfz_buf_free(&test);
}

static bool is_tested(const emitter *e, size_t index)
{
    return e->wrong && e->wrong->op == index;
}

static void emit_open(const emitter *e, size_t index, pfz_buf *out)
{
    const op *open = &e->program->ops[index];
    statement(e, index, "$fd = perf_event_open($own_attr, $pid, $cpu, $group, $flags);", out);
    if (is_tested(e, index))
        print_test(e, index, "    ", out);
    else if (e->wrong && e->wrong->subject == index)
        statement(e, index, "if ($fd < 0)\n        cannot_test();", out);
    if (e->wrong && e->wrong->subject == index && strstr(e->wrong->c_test, "$id"))
        statement(e, index, "ioctl($fd, PERF_EVENT_IOC_ID, &$id);", out);
    if (open->arg[ARG_COPIES])
        statement(e, index, "open_copies($copies, $own_attr, $pid, $cpu, $group, $flags);", out);
}

static void emit_read(const emitter *e, size_t index, pfz_buf *out)
{
    statement(e, index, "got = syscall(SYS_read, $event, $buffer, $room);", out);
    if (e->wrong && e->wrong->earlier == index)
        statement(e, index, "memcpy($earlier, values, sizeof $earlier);", out);
    if (is_tested(e, index))
        print_test(e, index, "    ", out);
}

static void emit_consume(const emitter *e, size_t index, pfz_buf *out)
{
    if (!is_tested(e, index)) {
        guarded_statement(e, index, "consume(&$ring)", out);
        return;
    }
    if (strstr(e->wrong->c_test, "$ring")) {
        print_test(e, index, "    ", out);
        return;
    }
    bool of_whole_ring = strcmp(e->wrong->c_test, "record_is_torn") == 0;
    statement(e, index,
              of_whole_ring ? "while (next_record(&$ring))\n        continue;"
                            : "while (next_record(&$ring)) {",
              out);
    print_test(e, index, of_whole_ring ? "    " : "        ", out);
    pfz_buf_puts(out, of_whole_ring ? "" : "    }\n");
}

static void emit_work(const emitter *e, size_t index, pfz_buf *out)
{
    bool is_measured = e->program->ops[index].arg[ARG_EVENT] < PROG_EVENTS;
    statement(e, index,
              is_measured ? "measure($event, work_$kind, $count);" : "work_$kind($count);", out);
    if (is_tested(e, index))
        print_test(e, index, "    ", out);
}

static void emit_mmap(const emitter *e, size_t index, pfz_buf *out)
{
    static const char *const modes[ACCESS_LIMIT] = {
        [ACCESS_RW] = "PROT_READ | PROT_WRITE, MAP_SHARED",
        [ACCESS_RO] = "PROT_READ, MAP_SHARED",
        [ACCESS_NONE] = "PROT_NONE, MAP_SHARED",
        [ACCESS_RWX] = "PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED",
        [ACCESS_PRIVATE] = "PROT_READ | PROT_WRITE, MAP_PRIVATE",
    };
    const op *step = &e->program->ops[index];
    if (step->arg[ARG_CONTROL] != RING_NONE)
        guarded_statement(e, index, "announce_aux_area(&$control, $offset, $pages)", out);
    expand(e, index, "    map_ring(&$ring, $event, $offset, $pages, ", out);
    pfz_buf_printf(out, "%s);\n", modes[step->arg[ARG_ACCESS]]);
    if (is_tested(e, index))
        print_test(e, index, "    ", out);
}

static void emit_touch(const emitter *e, size_t index, pfz_buf *out)
{
    static const char *const templates[HOW_LIMIT] = {
        [HOW_READ] = "touch_pages(&$ring, 0)",
        [HOW_WRITE] = "touch_pages(&$ring, 1)",
        [HOW_PROTECT] = "mprotect($ring.start, $ring.size, PROT_READ)",
        [HOW_UNPROTECT] = "mprotect($ring.start, $ring.size, PROT_READ | PROT_WRITE)",
        [HOW_DISCARD] = "madvise($ring.start, $ring.size, MADV_DONTNEED)",
        [HOW_KEEP_ON_FORK] = "madvise($ring.start, $ring.size, MADV_DOFORK)",
        [HOW_MONITOR] = "read_counter_directly(&$ring)",
    };
    guarded_statement(e, index, templates[e->program->ops[index].arg[ARG_HOW]], out);
}

static void print_call_argument(const op *step, pfz_span name, bool is_int, pfz_buf *out)
{
    FOR_EACH_ARG (id) {
        if (!pfz_span_is(name, prog_args[id].name))
            continue;
        if (!is_int)
            emit_number(step->arg[id], out);
        else if (arg_names_event(id) || id == ARG_BPF)
            print_word(step, id, out);
        else
            pfz_buf_printf(out, "%" PRId32, (int32_t)step->arg[id]);
    }
}

/* The call of a CALL row, with values in place of INT(), U64() and RING. */
static void emit_call(const emitter *e, size_t index, pfz_buf *out)
{
    const op *step = &e->program->ops[index];
    pfz_buf call = {0};
    for (pfz_span rest = pfz_span_of(prog_ops[step->kind].call), name; rest.size;) {
        bool is_int = pfz_span_consume(&rest, "INT(");
        if (is_int || pfz_span_consume(&rest, "U64(")) {
            pfz_span_cut(&rest, ')', &name);
            print_call_argument(step, name, is_int, &call);
        } else if (pfz_span_consume(&rest, "RING.")) {
            pfz_buf_puts(&call, "$ring.");
        } else {
            pfz_buf_putc(&call, rest.data[0]);
            rest = pfz_span_skip(rest, 1);
        }
    }
    if (op_takes(step->kind, ARG_RING)) {
        expand(e, index, "    if ($ring.start)\n    ", out);
        guarded_statement(e, index, pfz_buf_string(&call), out);
    } else {
        pfz_buf_putc(&call, ';');
        statement(e, index, pfz_buf_string(&call), out);
    }
    pfz_buf_free(&call);
}

static const char *template_of(const op *step)
{
    static const char *const templates[OP_LIMIT] = {
        [OP_POLL] = "poll(&(struct pollfd){$event, POLLIN, 0}, 1, (int)$value);",
        [OP_IOCTL] = "ioctl($event, PERF_EVENT_IOC_$request, $argument);",
        [OP_MUNMAP] = "unmap_ring(&$ring, $offset, $pages);",
        [OP_MREMAP] = "move_ring(&$ring, $pages);",
        [OP_DROP] = "limit_locked_memory($size);\n    become(65534);",
        [OP_HOTPLUG] = "set_cpu_online($cpu, $on);",
        [OP_SYSCTL] = "set_setting(\"$setting\", (long long)$value);",
        [OP_PANIC] = "write_file(\"/proc/sysrq-trigger\", \"c\");",
    };
    static const char *const cgroup_actions[] = {
        [ACTION_ENTER] = "write_file(cgroup_path($cgroup, \"/cgroup.procs\"), \"0\");",
        [ACTION_REMOVE] = "rmdir(cgroup_path($cgroup, \"\"));",
        [ACTION_CREATE] = "mkdir(cgroup_path($cgroup, \"\"), 0755);",
    };
    if (step->kind == OP_CGROUP)
        return cgroup_actions[step->arg[ARG_ACTION]];
    if (step->kind == OP_DROP && step->arg[ARG_KEEP] != KEEP_NONE)
        return "limit_locked_memory($size);\n    become_with(65534, $keep);";
    if (step->kind == OP_PRCTL)
        return step->arg[ARG_ON] ? "prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);"
                                 : "prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);";
    if (step->kind == OP_CLOSE)
        return step->arg[ARG_EVENT] < PROG_EVENTS ? "close($event);\n    $event = -1;" : NULL;
    if (step->kind == OP_BPF)
        return step->arg[ARG_BPF] == BPF_NONE ? "load_bpf_$does(hook_$hook, $event);"
                                              : "$bpf = load_bpf_$does(hook_$hook, $event);";
    return templates[step->kind];
}

void emit_op(const emitter *e, size_t index, pfz_buf *out)
{
    static void (*const special[OP_LIMIT])(const emitter *e, size_t index, pfz_buf *out) = {
        [OP_OPEN] = emit_open, [OP_READ] = emit_read, [OP_CONSUME] = emit_consume,
        [OP_WORK] = emit_work, [OP_MMAP] = emit_mmap, [OP_TOUCH] = emit_touch,
    };
    const op *step = &e->program->ops[index];
    if (special[step->kind])
        special[step->kind](e, index, out);
    else if (prog_ops[step->kind].call)
        emit_call(e, index, out);
    else if (template_of(step))
        statement(e, index, template_of(step), out);
}
