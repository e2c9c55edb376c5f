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
    {"cgroup_path", {NULL, "create_cgroups();", "remove_cgroups();"}},
};

typedef struct layout {
    emitter e;
    pfz_buf needed;     /* the tasks' functions, with all that they need of the runtime */
    bool is_supervised; /* main runs each program in a child, and outlives it */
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
    return undoes || l->seeks_leak || l->e.request->count > 1 || l->e.request->rounds > 1 ||
           code_mentions(&l->needed, "turns");
}

static void emit_ending(const layout *l, const char *name, const char *message, int code,
                        pfz_buf *out)
{
    pfz_buf_printf(out, "static void %s(void)\n{\n    %s(", name, code == 1 ? "fputs" : "perror");
    emit_string(message, out);
    pfz_buf_puts(out, code == 1 ? ", stderr);\n" : ");\n");
    if (l->is_supervised)
        pfz_buf_printf(out, "    turns->exit_code = %d;\n", code);
    pfz_buf_printf(out, "    _exit(%d);\n}\n\n", code);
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
    char *line = xprintf("found: %s\n", l->e.request->wrong->title);
    emit_ending(l, "bug", line, 1, out);
    free(line);
    if (code_mentions(&l->e.functions, "cannot_test"))
        emit_ending(l, "cannot_test", "a call that the test needs", 125, out);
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
        pfz_buf_printf(out, "%s%s    t0();\n",
                       code_mentions(&l->needed, "end_child") ? "    signal(SIGCHLD, SIG_IGN);\n"
                                                              : "",
                       gets_signals(l) ? "    catch_signals();\n" : "");
    if (l->e.request->wrong && test_comes_last(l->e.request->wrong))
        emit_test(&l->e, out);
    if (strstr(pfz_buf_string(&l->e.functions), "->has_tested"))
        pfz_buf_puts(out,
                     "    if (!turns->exit_code && !turns->has_tested)\n        return 125;\n");
    if (code_mentions(&l->e.functions, "start_side"))
        pfz_buf_puts(out, "    if (!turns->exit_code && !was_held)\n        return 125;\n");
    pfz_buf_printf(out, "    return %s;\n}\n", l->is_supervised ? "turns->exit_code" : "0");
}

/* Only what can neither end the comment nor join lines. */
static void print_in_comment(const char *start, const char *text, pfz_buf *out)
{
    pfz_buf_printf(out, " * %s", start);
    for (const char *at = text; *at; at++)
        pfz_buf_putc(out, (char)(*at < ' ' || *at > '~' || strchr("*\\?", *at) ? '_' : *at));
    pfz_buf_putc(out, '\n');
}

static void emit_heading(const emit_request *request, bool has_threads, pfz_buf *out)
{
    pfz_buf_puts(out, "/*\n");
    print_in_comment("", request->title ? request->title : "A test of the perf interface", out);
    if (request->kernel)
        print_in_comment("Seen on Linux ", request->kernel, out);
    if (request->hits)
        print_in_comment("It hit ", request->hits, out);
    pfz_buf_printf(
        out,
        " *\n * Written by perfuzz. Run it on a test machine only, %swith "
        "perf_event_paranoid %" PRId32 ".\n%s"
        " *\n *     cc %s-o repro repro.c && ./repro\n */\n",
        request->uid && !request->holds ? "" : "as root, ", request->paranoid,
        request->wrong
            ? " * It exits 1 if the kernel is wrong, 0 if not, and 125 if it cannot tell.\n"
            : "",
        has_threads ? "-pthread " : "");
}

void emit_c(const emit_request *request, pfz_buf *out)
{
    layout *l = xcalloc(1, sizeof *l);
    emitter *e = &l->e;
    e->request = request;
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
                   e->prototypes.size ? "\n" : "", pfz_buf_string(&e->functions));
    emit_main(l, has_notes, &code);
    emit_heading(request, code_mentions(&l->needed, "pthread_create"), out);
    emit_prelude(&code, out);
    pfz_buf_append(out, code.data, code.size);
    pfz_buf *all[] = {&code, &l->needed, &e->prototypes, &e->functions, &e->attrs, &e->set_up};
    for (size_t i = 0; i < PFZ_COUNT(all); i++)
        pfz_buf_free(all[i]);
    free(l);
}
