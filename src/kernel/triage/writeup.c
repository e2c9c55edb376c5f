#include "kernel/triage/writeup.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "kernel/triage/trace.h"
#include "lib/base/escape.h"
#include "perfuzz/version.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NOT_MINIMIZED "none, and so no C file: it has not been minimized"

static void print_printable(const char *text, pfz_buf *out)
{
    pfz_buf_printable(out, text, strlen(text));
}

static void print_line(const char *label, const char *text, pfz_buf *out)
{
    if (!text)
        return;
    pfz_buf_printf(out, "%-14s", label);
    print_printable(text, out);
    pfz_buf_putc(out, '\n');
}

/* Its banner is "Linux version RELEASE (USER@HOST) (COMPILER, LINKER) #BUILD". */
static void print_build(const char *banner, pfz_buf *out)
{
    const char *compiler = banner ? strstr(banner, ") (") : NULL;
    const char *build = compiler ? strstr(compiler, ") #") : NULL;
    char *tools = build ? xspandup((pfz_span){compiler + 3, (size_t)(build - compiler) - 3}) : NULL;
    print_line("Build:", build ? build + 2 : banner, out);
    print_line("Compiler:", tools, out);
    free(tools);
}

static void print_options(const target *kernel, pfz_buf *out)
{
    enum {
        IN_A_LINE = 2
    };
    pfz_buf_printf(out, "Config:       CONFIG_HZ=%" PRIu64,
                   (1000000 + kernel->tick_us / 2) / kernel->tick_us);
    char *names = xprintf("%s %s", kernel->has_cgroups ? "CGROUP_PERF" : "",
                          kernel->options ? kernel->options : "");
    pfz_span rest = pfz_span_of(names), name;
    for (size_t count = 1; pfz_span_next_word(&rest, &name); count++) {
        pfz_buf_puts(out, count % IN_A_LINE ? " CONFIG_" : "\n              CONFIG_");
        pfz_buf_printable(out, name.data, name.size);
        pfz_buf_puts(out, "=y");
    }
    pfz_buf_putc(out, '\n');
    free(names);
}

static void print_setting(const writeup *text, pfz_buf *out)
{
    const finding *found = text->found;
    const target *kernel = text->kernel;
    print_line("Kernel:", kernel->release, out);
    print_line("Architecture:", kernel->machine, out);
    print_build(kernel->banner, out);
    print_options(kernel, out);
    print_line("Command line:", kernel->command_line ? kernel->command_line : found->append, out);
    print_line("Modules:", found->modules, out);
    print_line("Parameters:", found->parameters, out);
    if (found->cpus)
        pfz_buf_printf(out, "Machine:      QEMU (%s), %" PRIu64 " CPUs, %" PRIu64 " MiB\n",
                       text->accel, found->cpus, found->memory_mb);
    pfz_buf_puts(out, "PMUs:        ");
    for (size_t i = 0; i < kernel->pmu_count; i++) {
        pfz_buf_putc(out, ' ');
        print_printable(kernel->pmus[i].name, out);
    }
    pfz_buf_printf(out, "\nFirst seen:   at perf_event_paranoid %" PRId64 ", as uid %" PRIu64 "\n",
                   found->paranoid, found->uid);
}

/* Such as "e0: PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, of its own task on any CPU". */
static void print_event(const op *open, pfz_buf *out)
{
    const char *unit = op_text(open, ARG_PMU), *symbol = op_text(open, ARG_SYMBOL);
    const char *name = symbol ? symbol : op_text(open, ARG_TRACEPOINT);
    uint64_t type = pfz_attr_get(open->attr, PFZ_ATTR_TYPE), pid = open->arg[ARG_PID];
    pfz_attr_field which = type == PFZ_TYPE_BREAKPOINT ? PFZ_ATTR_BP_TYPE : PFZ_ATTR_CONFIG;
    pfz_buf_printf(out, "Event:        %s: ", prog_args[ARG_EVENT].words[open->arg[ARG_EVENT]]);
    if (unit)
        print_printable(unit, out);
    else
        pfz_constants_print_c(pfz_constants(PFZ_CONSTANTS_TYPES), type, out);
    pfz_buf_puts(out, ", ");
    if (name)
        print_printable(name, out);
    else
        pfz_constants_print_c(pfz_attr_constants_of(open->attr, which),
                              pfz_attr_get(open->attr, which), out);
    pfz_buf_printf(out, ", %s %s",
                   pfz_attr_get(open->attr, PFZ_ATTR_SAMPLE_PERIOD) ? "sampling" : "counting",
                   pid == PID_SELF      ? "its own task"
                   : pid == PID_ALL     ? "all tasks"
                   : pid_is_cgroup(pid) ? "a cgroup"
                                        : "a task");
    if ((int32_t)open->arg[ARG_CPU] == -1)
        pfz_buf_puts(out, " on any CPU\n");
    else
        pfz_buf_printf(out, " on CPU %" PRId32 "\n", (int32_t)open->arg[ARG_CPU]);
}

/* The one at fault, or else all that a minimal program has. */
static void print_events(const writeup *text, pfz_buf *out)
{
    size_t subject = text->wrong ? text->wrong->subject : NO_OP;
    for (size_t i = 0; text->last && i < text->last->count; i++) {
        if (text->last->ops[i].kind == OP_OPEN &&
            (subject == NO_OP ? text->programs != NULL : i == subject))
            print_event(&text->last->ops[i], out);
    }
}

static void print_fault(const writeup *text, pfz_buf *out)
{
    const violation *wrong = text->wrong;
    if (!wrong)
        return;
    pfz_buf_puts(out, "Seen:         ");
    violation_print_seen(wrong, out);
    if (text->last && wrong->op < text->last->count)
        pfz_buf_printf(out, ", at operation %zu (%s)", wrong->op + 1,
                       prog_ops[text->last->ops[wrong->op].kind].name);
    pfz_buf_puts(out, ". The kernel logs nothing.\nExpected:     ");
    violation_print_expected(wrong, out);
    pfz_buf_putc(out, '\n');
}

static void print_reproducer(const writeup *text, pfz_buf *out)
{
    const repro_facts *facts = &text->found->repro;
    if (!text->programs) {
        pfz_buf_printf(out, "Reproducer:   %s\n",
                       text->found->at_boot ? "booting is enough" : NOT_MINIMIZED);
        return;
    }
    pfz_buf_printf(
        out, "Privilege:    %s\nHit rate:     %" PRIu64 " of %" PRIu64 " runs\nC reproducer: ",
        text->privilege, facts->hits, facts->runs);
    if (facts->has_c) {
        pfz_buf_printf(out, FINDING_C ", which hit %s\n", text->c_note);
    } else {
        pfz_buf_puts(out, "none. " FINDING_UNCONFIRMED_C " is an attempt; ");
        print_printable(text->c_note, out);
        pfz_buf_putc(out, '\n');
    }
    for (size_t i = 0; i < text->programs->count; i++) {
        const prog *program = text->programs->items[i];
        pfz_buf_puts(
            out, i ? "\nand then, in a new process:\n\n"
                   : "\nIt takes these operations, of which tN is the task and eN an event:\n\n");
        for (size_t at = 0; at < program->count; at++) {
            pfz_buf_puts(out, "  ");
            op_print(&program->ops[at], out);
            pfz_buf_putc(out, '\n');
        }
    }
}

pfz_status writeup_save(const writeup *text, const char *folder, pfz_error *error)
{
    pfz_buf out = {0};
    pfz_buf_printf(&out, "%s\n\nFound by perfuzz, a fuzzer for perf_event_open.\n\n",
                   text->found->title);
    const known_bug *known = finding_bug(text->found);
    print_events(text, &out);
    print_fault(text, &out);
    if (known)
        pfz_buf_printf(&out, "Known bug:    %s: %s\n", known->name, known->what);
    else
        pfz_buf_puts(&out, "Known bug:    no, not to perfuzz " PFZ_VERSION "\n");
    if (known && known->fix[0])
        pfz_buf_printf(&out, "Its fix:      %s%s\n", known->fix,
                       strstr(known->fix, ".patch") ? ", unreviewed, in perfuzz's tests/known-bugs"
                                                    : "");
    print_setting(text, &out);
    print_reproducer(text, &out);
    pfz_buf_puts(&out, text->race ? text->race : "");
    if (pfz_span_has(text->trace, " test_pmu_"))
        pfz_buf_puts(&out,
                     "\nperfuzz's test PMU is in the stack, so the bug may be that driver's.\n");
    if (text->trace.size) {
        pfz_buf_putc(&out, '\n');
        trace_print(text->trace, text->vmlinux, text->modules, &out);
    }
    pfz_status status = file_replace_in(folder, FINDING_REPORT, &out, error);
    pfz_buf_free(&out);
    return status;
}

pfz_status writeup_note_failure(const char *folder, pfz_error *error)
{
    char *path = xprintf("%s/" FINDING_REPORT, folder);
    pfz_buf old = {0}, text = {0};
    pfz_status status = PFZ_OK;
    file_read(path, PROG_MAX_FILE, &old, NULL);
    const char *line = strstr(pfz_buf_string(&old), NOT_MINIMIZED);
    if (line) {
        pfz_buf_printf(&text, "%.*snone, and so no C file: its programs did not give it again%s",
                       (int)(line - old.data), old.data, line + strlen(NOT_MINIMIZED));
        status = file_replace_in(folder, FINDING_REPORT, &text, error);
    }
    pfz_buf_free(&old);
    pfz_buf_free(&text);
    free(path);
    return status;
}
