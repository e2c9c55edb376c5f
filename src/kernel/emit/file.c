/* Lays out the C file, and writes its main. */
#include "common/os/alloc.h"
#include "common/prog/objects.h"
#include "kernel/emit/emitter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum stage {
    AT_START,
    BEFORE_EACH,
    AFTER_EACH
} stage;

/* What the executor does around programs, for code that comes to mention a word. */
static const struct set_up {
    const char *word, *statements[AFTER_EACH + 1];
} set_ups[] = {
    {"open_copies", {"allow_many_files();"}},
    {"start_side",
     {"uint32_t was_held = 0;", NULL, "was_held |= board && board->sides[0].was_held;"}},
    {"start_racing", {NULL, NULL, "sweep++;"}},
    {"set_setting", {"save_system();", NULL, "restore_system();"}},
    {"set_cpu_online", {"save_system();", NULL, "restore_system();"}},
    {"fail_nth", {"save_system();", "prepare_fault_injection();", "restore_system();"}},
    {"set_module_loaded", {NULL, NULL, "restore_modules();"}},
    {"cgroup_path", {NULL, "create_cgroups();", "remove_cgroups();"}},
};

typedef struct layout {
    emitter e;
    pfz_buf needed;     /* the tasks' functions, with all that they need of the runtime */
    bool is_supervised; /* main runs each program in a child; else the calls stand in main */
    bool seeks_leak;
} layout;

static void emit_set_ups(const layout *l, stage when, const char *indent, pfz_buf *out)
{
    const char *previous = "";
    for (const struct set_up *each = set_ups; each < set_ups + PFZ_COUNT(set_ups); each++) {
        const char *statement = each->statements[when];
        if (statement && strcmp(statement, previous) != 0 && code_mentions(&l->needed, each->word))
            pfz_buf_printf(out, "%s%s\n", indent, previous = statement);
    }
}

static bool needs_supervising(const layout *l)
{
    pfz_buf undoing = {0};
    emit_set_ups(l, AFTER_EACH, "", &undoing);
    bool undoes = undoing.size != 0;
    pfz_buf_free(&undoing);
    return undoes || (l->seeks_leak && !l->e.stays_root) || l->e.request->count > 1 ||
           l->e.request->rounds > 1 || code_mentions(&l->needed, "turns");
}

static void emit_ending(const layout *l, const char *name, const char *call, const char *message,
                        int code, pfz_buf *out)
{
    if (l->is_supervised)
        pfz_buf_printf(out, "#define %s() %s(turns->exit_code = %d, \"%%s\", ", name, call, code);
    else
        pfz_buf_printf(out, "#define %s() %s(%d, \"%%s\", ", name, call, code);
    emit_string(message, out);
    pfz_buf_puts(out, ")\n\n");
}

/* Gives whether it has notes that lie behind the turns, where other tasks see them too. */
static bool emit_test_support(const layout *l, pfz_buf *out)
{
    static const struct {
        const char *name, *shared, *own;
    } notes[] = {
        {"event_id", "(*(uint64_t *)(turns + 1))", ""},
        {"since", "(((uint64_t *)(turns + 1))[1])", ""},
        {"earlier", "((uint64_t *)(turns + 1) + 2)", "[4096]"},
    };
    bool has_notes = false;
    char *line = xprintf("found: %s", l->e.request->wrong->title);
    emit_ending(l, "bug", "errx", line, 1, out);
    free(line);
    if (code_mentions(&l->e.functions, "cannot_test"))
        emit_ending(l, "cannot_test", "err", "a call that the test needs", 125, out);
    for (size_t i = 0; i < PFZ_COUNT(notes); i++) {
        if (!code_mentions(&l->e.functions, notes[i].name))
            continue;
        has_notes = true;
        pfz_buf_printf(out, l->is_supervised ? "#define %s %s\n\n" : "static uint64_t %s%s;\n\n",
                       notes[i].name, l->is_supervised ? notes[i].shared : notes[i].own);
    }
    return has_notes;
}

static void emit_holds(const layout *l, const prog *program, const char *indent, pfz_buf *out)
{
    schedule race = prog_schedule(program);
    if (race.first == NO_OP || !l->e.request->holds)
        return;
    pfz_buf_printf(out, "%sif (prepare_race() != 0)\n%s    return 125;\n", indent, indent);
    for (unsigned side = 0; side < 2 && race.holds[side] != NO_OP; side++) {
        const op *hold = &program->ops[race.holds[side]];
        if (!op_text(hold, ARG_AT))
            continue;
        pfz_buf_printf(out, "%sif (prepare_hold(%u, ", indent, side);
        emit_string(op_text(hold, ARG_AT), out);
        pfz_buf_puts(out, op_text(hold, ARG_IN) ? ", " : ", NULL");
        if (op_text(hold, ARG_IN))
            emit_string(op_text(hold, ARG_IN), out);
        pfz_buf_puts(out, ", ");
        emit_number(hold->arg[ARG_COUNT], out);
        pfz_buf_printf(out, ") != 0)\n%s    return 125;\n", indent);
    }
    pfz_buf_printf(out, "%sawait_probes();\n", indent);
}

static void emit_runs(layout *l, pfz_buf *out)
{
    const emit_request *request = l->e.request;
    const char *indent = request->rounds > 1 ? "        " : "    ";
    if (request->rounds > 1)
        pfz_buf_printf(
            out, "    for (int round = 0; round < %" PRIu64 " && !turns->exit_code; round++) {\n",
            request->rounds);
    for (size_t i = 0; i < request->count; i++) {
        l->e.number = request->count > 1 ? i + 1 : 0;
        emit_set_ups(l, BEFORE_EACH, indent, out);
        emit_holds(l, request->programs[i], indent, out);
        pfz_buf_printf(out, "%srun_program(\"", indent);
        for (size_t at = 0; at < request->programs[i]->count; at++)
            pfz_buf_decimal(out, request->programs[i]->ops[at].task);
        pfz_buf_printf(out, "\", %s);\n", emit_function_name(&l->e, 0, NO_OP).text);
        emit_set_ups(l, AFTER_EACH, indent, out);
    }
    pfz_buf_puts(out, request->rounds > 1 ? "    }\n" : "");
}

static void emit_supervising(layout *l, bool has_notes, pfz_buf *out)
{
    pfz_buf amount = {0};
    pfz_buf_printf(out, "    if (share_turns(%s) != 0)\n        return 125;\n",
                   has_notes ? "36864" : "0");
    /* The first runs fill the kernel's caches. */
    bool counts_objects = l->seeks_leak && test_measures(l->e.request->wrong, QUANTITY_OBJECTS);
    char changed[48] = "!= before";
    if (counts_objects) {
        pfz_buf_printf(out,
                       "    /* It takes root, CONFIG_SLUB_DEBUG and slab_nomerge. */\n"
                       "    if (!can_count(\"%s\"))\n        return 125;\n",
                       l->e.request->wrong->conditions->left.name);
        emit_runs(l, out);
        pfz_buf_puts(out, "    sleep(1);\n");
        snprintf(changed, sizeof changed, ">= before + %" PRIu64,
                 PFZ_MAX(l->e.request->rounds / LEAK_RUNS_PER_OBJECT, 1));
    }
    /* The probes of holds are no leak. */
    for (size_t i = 0; l->seeks_leak && i < l->e.request->count; i++)
        emit_holds(l, l->e.request->programs[i], "    ", out);
    if (l->seeks_leak) {
        emit_amount(&l->e, &amount);
        pfz_buf_printf(out, "    int64_t before = %s;\n", amount.data);
    }
    emit_runs(l, out);
    if (l->seeks_leak)
        pfz_buf_printf(out,
                       "    /* Some things are released in the background. */\n"
                       "    for (int waits = 0; %s %s; usleep(100000)) {\n"
                       "        if (++waits == %d)\n            bug();\n    }\n",
                       amount.data, changed,
                       counts_objects || code_mentions(&l->needed, "load_bpf") ? 60 : 10);
    pfz_buf_free(&amount);
}

static bool gets_signals(const layout *l)
{
    return strstr(pfz_buf_string(&l->e.set_up), "/* sigtrap */") ||
           code_mentions(&l->e.functions, "received") ||
           code_mentions(&l->needed, "ask_for_sigio") || code_mentions(&l->needed, "work_signal") ||
           code_mentions(&l->needed, "work_trap");
}

/* Takes them out of t0. */
static void emit_calls(layout *l, const char *indent, pfz_buf *out)
{
    pfz_lines lines = {pfz_span_of_buf(&l->e.functions)};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (line.size && *line.data == ' ')
            pfz_buf_printf(out, "%s%.*s\n", indent, (int)line.size, line.data);
    }
}

static void emit_flat(layout *l, pfz_buf *out)
{
    uint32_t uid = l->e.request->uid;
    pfz_buf_printf(out, "%s%s",
                   code_mentions(&l->needed, "end_child") ? "    signal(SIGCHLD, SIG_IGN);\n" : "",
                   gets_signals(l) ? "    catch_signals();\n" : "");
    if (!l->seeks_leak) {
        emit_calls(l, "", out);
        return;
    }
    if (uid)
        pfz_buf_printf(out,
                       "    if (geteuid() == 0 && setuid(%" PRIu32
                       ") != 0)\n        err(125, \"setuid\");\n",
                       uid);
    pfz_buf_puts(out, "    long before = allowance_left();\n\n    if (fork() == 0) {\n");
    emit_calls(l, "    ", out);
    pfz_buf_puts(out, "        _exit(0);\n    }\n    wait(NULL);\n    sleep(1);\n"
                      "    if (allowance_left() != before)\n        bug();\n");
}

/* Only root can measure what another user has locked, or wait for other tasks' events to go. */
static bool has_plain_leak(const emit_request *request)
{
    const uint64_t plain = PFZ_BIT(OP_OPEN) | PFZ_BIT(OP_CLOSE) | PFZ_BIT(OP_IOCTL) |
                           PFZ_BIT(OP_MMAP) | PFZ_BIT(OP_MUNMAP) | PFZ_BIT(OP_MREMAP) |
                           PFZ_BIT(OP_TOUCH) | PFZ_BIT(OP_SCRIBBLE);
    if (!request->is_plain || !request->wrong ||
        !test_measures(request->wrong, QUANTITY_LOCKED_MEMORY) || request->count > 1 ||
        request->rounds > 1)
        return false;
    for (size_t i = 0; i < request->programs[0]->count; i++) {
        const op *step = &request->programs[0]->ops[i];
        if (!(plain >> step->kind & 1) || step->arg[ARG_PID] < PID_SELF)
            return false;
    }
    return true;
}

static void emit_main(layout *l, bool has_notes, pfz_buf *out)
{
    bool runs_exec = code_mentions(&l->needed, "exec_self");
    pfz_buf_printf(out, "int main(%s)\n{\n%s%s", runs_exec ? "int argc, char **argv" : "void",
                   pfz_buf_string(&l->e.set_up),
                   runs_exec ? "    resume_after_exec(argc, argv);\n" : "");
    emit_set_ups(l, AT_START, "    ", out);
    if (l->is_supervised)
        emit_supervising(l, has_notes, out);
    else
        emit_flat(l, out);
    if (l->e.request->wrong && test_comes_last(l->e.request->wrong))
        emit_test(&l->e, out);
    if (strstr(pfz_buf_string(&l->e.functions), "->has_tested"))
        pfz_buf_puts(out,
                     "    if (!turns->exit_code && !turns->has_tested)\n        return 125;\n");
    if (code_mentions(&l->e.functions, "start_side"))
        pfz_buf_puts(out, "    if (!turns->exit_code && !was_held)\n        return 125;\n");
    pfz_buf_printf(out, "    return %s;\n}\n", l->is_supervised ? "turns->exit_code" : "0");
}

bool emit_c(const emit_request *request, pfz_buf *out)
{
    layout *l = xcalloc(1, sizeof *l);
    emitter *e = &l->e;
    e->request = request;
    e->stays_root = has_plain_leak(request);
    for (size_t i = 0; i < request->count; i++) {
        e->program = request->programs[i];
        e->number = request->count > 1 ? i + 1 : 0;
        e->wrong = i + 1 == request->count ? request->wrong : NULL;
        emit_tasks(e);
    }
    emit_prelude(&e->functions, &l->needed);
    pfz_buf_puts(&l->needed, pfz_buf_string(&e->functions));
    l->seeks_leak = request->wrong && request->wrong->op == NO_OP;
    l->is_supervised = needs_supervising(l);

    pfz_buf code = {0};
    bool has_notes = request->wrong && emit_test_support(l, &code);
    pfz_buf_printf(&code, "%s%s%s%s", pfz_buf_string(&e->attrs), pfz_buf_string(&e->prototypes),
                   e->prototypes.size ? "\n" : "",
                   l->is_supervised ? pfz_buf_string(&e->functions) : "");
    emit_main(l, has_notes, &code);
    bool needs_root = !(request->uid || request->is_for_anyone) || request->holds ||
                      (l->seeks_leak && l->is_supervised);
    char *flags = xprintf("%s%s", code_mentions(&l->needed, "pthread_create") ? "-pthread " : "",
                          code_mentions(&l->needed, "low_memory") ? "-no-pie " : "");
    emit_heading(request, needs_root, flags, out);
    free(flags);
    emit_prelude(&code, out);
    pfz_buf_append(out, code.data, code.size);
    pfz_buf *all[] = {&code, &l->needed, &e->prototypes, &e->functions, &e->attrs, &e->set_up};
    for (size_t i = 0; i < PFZ_COUNT(all); i++)
        pfz_buf_free(all[i]);
    free(l);
    return needs_root;
}
