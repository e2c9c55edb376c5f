#include "cli/attr_lines.h"
#include "common/os/alloc.h"
#include "common/os/errno_name.h"
#include "common/target/rules.h"
#include "kernel/check/check.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    MOST_DESCRIPTORS = 1024
};

typedef struct checker {
    target *kernel;
    bool json;
    /* What a log has opened so far, by descriptor. */
    pfz_attr *attrs[MOST_DESCRIPTORS];
    open_call calls[MOST_DESCRIPTORS];
} checker;

/* `logged` is the errno of a call in a log, or 0. */
static void print_json(size_t line, int logged, const pfz_attr_rule **broken, size_t count,
                       pfz_buf *out)
{
    pfz_json json = {out};
    pfz_json_begin_object(&json, NULL);
    pfz_json_uint(&json, "line", line);
    pfz_json_bool(&json, "valid", count == 0);
    if (logged)
        pfz_json_string(&json, "failed_with", errno_name(logged).text);
    pfz_json_begin_array(&json, "broken");
    for (size_t i = 0; i < count; i++) {
        pfz_json_begin_object(&json, NULL);
        pfz_json_string(&json, "rule", broken[i]->name);
        pfz_json_string(&json, "errno", errno_name(broken[i]->error_number).text);
        pfz_json_string(&json, "explanation", broken[i]->explanation);
        pfz_json_end_object(&json);
    }
    pfz_json_end_array(&json);
    pfz_json_end_object(&json);
}

static void print_text(const pfz_attr_rule **broken, size_t count, pfz_buf *out)
{
    if (count == 0)
        pfz_buf_puts(out, "ok");
    for (size_t i = 0; i < count; i++) {
        pfz_buf_printf(out, "%s%s %s: %s", i ? "; also " : "",
                       errno_name(broken[i]->error_number).text, broken[i]->name,
                       broken[i]->explanation);
    }
}

static bool check_attr(const pfz_attr *attr, size_t line, void *context, pfz_buf *out)
{
    const checker *check = context;
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    size_t count = target_check(check->kernel, &(open_call){.attr = attr}, true, broken);
    if (check->json)
        print_json(line, 0, broken, count, out);
    else
        print_text(broken, count, out);
    pfz_buf_putc(out, '\n');
    return count == 0;
}

/* False if the log does not tell all of it. */
static bool describe_call(const checker *check, const pasted_call *pasted, open_call *call)
{
    bool is_denied = pasted->result == -EACCES || pasted->result == -EPERM;
    bool is_member = pasted->group_fd != -1 && !(pasted->flags & PFZ_FLAG_FD_NO_GROUP);
    bool knows_leader =
        (uint64_t)pasted->group_fd < MOST_DESCRIPTORS && check->attrs[pasted->group_fd];
    call->denied = is_denied ? privileges_denied_to_user(DEFAULT_PARANOID) : 0;
    call->scope = pasted->flags & PFZ_FLAG_PID_CGROUP ? SCOPE_CGROUP
                  : pasted->pid == -1                 ? SCOPE_ALL_TASKS
                                                      : SCOPE_TASK;
    call->cpu = pasted->cpu;
    call->flags = pasted->flags;
    call->leader = is_member && knows_leader ? &check->calls[pasted->group_fd] : NULL;
    /* The caller has both 0 and its own pid, and a cgroup any number of descriptors. */
    bool is_unclear =
        call->leader && (!pasted->pid || !call->leader->subject || call->scope == SCOPE_CGROUP);
    call->subject = is_unclear ? call->leader->subject : (unsigned)pasted->pid;
    return pasted->has_arguments && (!is_member || knows_leader);
}

/* The log does not say how many CPUs its machine has. */
static bool is_shown_broken(const pfz_attr_rule *rule, const pasted_call *pasted)
{
    for (size_t i = 0; i < PFZ_MAX_CONDITIONS && rule->when[i].kind != PFZ_WHEN_END; i++) {
        if (pfz_fields[rule->when[i].field].offset >= pasted->shown_bytes)
            return false;
    }
    return strcmp(rule->name, "no-such-cpu") != 0 || pasted->cpu < -1;
}

static void note_opened(checker *check, size_t fd, open_call call)
{
    pfz_attr_free(check->attrs[fd]);
    call.attr = check->attrs[fd] = must_have(pfz_attr_clone(call.attr));
    check->calls[fd] = call;
}

static bool check_pasted(const pfz_attr *attr, const pasted_call *pasted, void *context,
                         pfz_buf *out)
{
    checker *check = context;
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    open_call call = {attr};
    bool is_whole = describe_call(check, pasted, &call);
    int logged = pasted->result < 0 ? (int)-PFZ_MAX(pasted->result, -INT16_MAX) : 0;
    bool is_explained = !logged;
    size_t count = 0;
    /* That kernel has the last word: its limits may be higher, or it may be newer. */
    for (size_t i = 0, all = pasted->result > 0
                                 ? 0
                                 : target_check(check->kernel, &call, !is_whole, broken);
         i < all; i++) {
        if (!is_shown_broken(broken[i], pasted))
            continue;
        is_explained |= broken[i]->error_number == logged;
        broken[count++] = broken[i];
    }
    if (pasted->result > 0 && pasted->result < MOST_DESCRIPTORS)
        note_opened(check, (size_t)pasted->result, call);
    if (check->json) {
        print_json(pasted->line, logged, broken, count, out);
    } else {
        pfz_buf_printf(out, "line %zu: ", pasted->line);
        if (!is_explained)
            pfz_buf_printf(out, "no rule explains its %s; %s", errno_name(logged).text,
                           count ? "but it would also get "
                                 : "that kernel or its PMU may lack the event or a feature");
        if (is_explained || count)
            print_text(broken, count, out);
        if (!count && pasted->result <= 0 && pasted->shown_bytes < attr->length)
            pfz_buf_puts(out, " (strace has left out fields; give it -v)");
    }
    pfz_buf_putc(out, '\n');
    return !count && !logged;
}

typedef struct program_verdicts {
    const checker *check;
    const prog *program;
    const size_t *lines;
    pfz_buf *out;
    bool all_valid;
} program_verdicts;

static void print_open(void *context, size_t open_op, const pfz_attr_rule **broken, size_t count)
{
    program_verdicts *v = context;
    uint64_t slot = v->program->ops[open_op].arg[ARG_EVENT];
    v->all_valid &= count == 0;
    if (v->check->json) {
        print_json(v->lines[open_op], 0, broken, count, v->out);
    } else {
        pfz_buf_printf(v->out, "line %zu", v->lines[open_op]);
        if (slot < PROG_EVENTS)
            pfz_buf_printf(v->out, ", e%" PRIu64, slot);
        pfz_buf_puts(v->out, ": ");
        print_text(broken, count, v->out);
    }
    pfz_buf_putc(v->out, '\n');
}

static bool check_opens(const prog *program, const size_t *lines, void *context, pfz_buf *out)
{
    program_verdicts verdicts = {context, program, lines, out, true};
    check_refusals(verdicts.check->kernel, program, print_open, &verdicts);
    return verdicts.all_valid;
}

static int run(const cli_command *command, int argc, char **argv)
{
    static const char *const machines[] = {"x86_64", "arm64", NULL};
    checker check = {0};
    unsigned machine = 0;
    const cli_option options[] = {
        {"json", .help = "print JSON Lines", .flag = &check.json},
        {"arch", .help = "whose registers and breakpoints (default x86_64)", .choice = &machine,
         .choices = machines},
    };
    int files = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    check.kernel =
        machine == 0 ? target_everything() : target_parse(pfz_span_of("machine \"aarch64\""));
    attr_input input = {.accepts_hex = true,
                        .accepts_text = true,
                        .handle = check_attr,
                        .handle_program = check_opens,
                        .handle_pasted = check_pasted,
                        .context = &check};
    int code = attr_lines_read(&input, files, argv);
    for (size_t fd = 0; fd < MOST_DESCRIPTORS; fd++)
        pfz_attr_free(check.attrs[fd]);
    target_free(check.kernel);
    return code;
}

const cli_command cmd_attr_check = {
    .name = "attr check",
    .operands = "[FILE...]",
    .summary =
        "Say which rule makes the kernel refuse each attr, or each open of a program or a log",
    .example = "echo 'type=SOFTWARE config=DUMMY sigtrap=1' | perfuzz attr check",
    .run = run,
};
