/* Lays out the C file: a function for each task, the turns that they take, and main. */
#include "common/os/alloc.h"
#include "kernel/emit/emitter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct layout {
    emitter e;
    size_t number; /* of the program, from 1; 0 if it is the only one */
    pfz_buf prototypes, functions, after_exec;
    size_t exec_count;
} layout;

static bool any_op(const prog *program, uint64_t kinds)
{
    for (size_t i = 0; i < program->count; i++) {
        if (kinds >> program->ops[i].kind & 1)
            return true;
    }
    return false;
}

static bool may_fault(const prog *program)
{
    for (size_t i = 0; i < program->count; i++) {
        if (program->ops[i].arg[ARG_ACCESS] != ACCESS_RW ||
            prog_ops[program->ops[i].kind].effect == EFFECT_UNKNOWN ||
            (program->ops[i].kind == OP_MMAP && program->ops[i].arg[ARG_OFFSET]))
            return true;
    }
    return any_op(program,
                  PFZ_BIT(OP_MUNMAP) | PFZ_BIT(OP_MREMAP) | PFZ_BIT(OP_TOUCH) | PFZ_BIT(OP_FORK));
}

static c_name task_name(const layout *l, unsigned task, size_t exec_number)
{
    c_name name;
    int length = l->number ? snprintf(name.text, 16, "program%zu_", l->number % 1000) : 0;
    snprintf(name.text + length, sizeof name.text - (size_t)length,
             exec_number ? "t%u_after_exec%zu" : "t%u", task, exec_number);
    return name;
}

static void open_function(layout *l, c_name name)
{
    if (l->e.is_supervised)
        pfz_buf_printf(&l->prototypes, "static void %s(void);\n", name.text);
    pfz_buf_printf(&l->functions, "static void %s(void)\n{\n", name.text);
}

static void emit_action(layout *l, size_t index)
{
    const op *step = &l->e.program->ops[index];
    pfz_buf *out = &l->functions;
    if (step->kind == OP_FORK) {
        unsigned child = (unsigned)step->arg[ARG_CHILD];
        pfz_buf_printf(out, "    start_%s(%u, %s);\n", prog_args[ARG_AS].words[step->arg[ARG_AS]],
                       child, task_name(l, child, 0).text);
    } else if (step->kind == OP_EXEC) {
        pfz_buf_printf(out, "    exec_self(%zu, descriptors);\n}\n\n", l->exec_count);
        c_name next = task_name(l, step->task, ++l->exec_count);
        pfz_buf_printf(&l->after_exec, "%s%s", l->after_exec.size ? ", " : "", next.text);
        open_function(l, next);
        pfz_buf_printf(out, "    announce(%u);\n", step->task);
    } else if (step->kind == OP_EXIT) {
        pfz_buf_puts(out, "    end_task();\n");
    } else {
        emit_op(&l->e, index, out);
    }
}

static void emit_task(layout *l, unsigned task)
{
    const prog *program = l->e.program;
    pfz_buf *out = &l->functions;
    bool has_company = any_op(program, PFZ_BIT(OP_FORK)), has_ended = false;
    uint64_t failing = 0;
    open_function(l, task_name(l, task, 0));
    if (task == 0 && l->e.request->uid)
        pfz_buf_printf(out, "    become(%" PRIu32 ");\n", l->e.request->uid);
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        if (step->task != task)
            continue;
        if (i && step[-1].task != task)
            pfz_buf_printf(out, "    await_turn(%zu);\n", i);
        if (i && step[-1].kind == OP_EXIT && !step[-1].async)
            pfz_buf_printf(out, "    await_exit(%u);\n", step[-1].task);
        bool passes = has_company && (i + 1 == program->count || step[1].task != task);
        bool passes_early = (step->async && step->kind != OP_FORK) || step->kind == OP_EXIT;
        if (passes && passes_early)
            pfz_buf_printf(out, "    pass_turn(%zu);\n", i + 1);
        if (failing)
            pfz_buf_printf(out, "    fail_nth(%" PRIu32 ");\n", (uint32_t)failing);
        emit_action(l, i);
        pfz_buf_puts(out, failing ? "    fail_nth(0);\n" : "");
        failing = step->kind == OP_FAIL ? step->arg[ARG_COUNT] : 0;
        has_ended = step->kind == OP_EXIT;
        if (passes && !passes_early)
            pfz_buf_printf(out, "    pass_turn(%zu);\n", i + 1);
    }
    if (has_company && !has_ended && program->ops[program->count - 1].task != task)
        pfz_buf_printf(out, "    await_turn(%zu);\n", program->count);
    pfz_buf_puts(out, "}\n\n");
}

static void emit_program(layout *l, const prog *program)
{
    l->e.program = program;
    l->e.may_fault = may_fault(program);
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        if (step->attr &&
            (step->kind == OP_OPEN || step->arg[ARG_REQUEST] == IOC_MODIFY_ATTRIBUTES))
            emit_attr(&l->e, i);
    }
    emit_task(l, 0);
    for (size_t i = 0; i < program->count; i++) {
        if (program->ops[i].kind == OP_FORK)
            emit_task(l, (unsigned)program->ops[i].arg[ARG_CHILD]);
    }
}

static void declare_all(const layout *l, arg_id id, size_t count, const char *form, pfz_buf *list,
                        pfz_buf *out)
{
    for (size_t i = 0; i < count; i++) {
        const char *name = prog_args[id].words[i];
        if (!code_mentions(&l->functions, name))
            continue;
        pfz_buf_printf(out, "static %s %s%s;\n", form, name, list ? " = -1" : "");
        if (list)
            pfz_buf_printf(list, "&%s, ", name);
    }
}

static void emit_variables(const layout *l, pfz_buf *out)
{
    pfz_buf descriptors = {0};
    size_t before = out->size;
    declare_all(l, ARG_EVENT, PROG_EVENTS, "int", &descriptors, out);
    declare_all(l, ARG_BPF, PROG_BPFS, "int", &descriptors, out);
    declare_all(l, ARG_RING, PROG_RINGS, "struct ring", NULL, out);
    if (l->exec_count)
        pfz_buf_printf(out, "static int *const descriptors[] = {%sNULL};\n",
                       pfz_buf_string(&descriptors));
    if (!l->e.is_supervised && code_mentions(&l->functions, "event_id"))
        pfz_buf_puts(out, "static uint64_t event_id;\n");
    if (!l->e.is_supervised && code_mentions(&l->functions, "earlier"))
        pfz_buf_puts(out, "static uint64_t earlier[4096];\n");
    pfz_buf_puts(out, out->size > before ? "\n" : "");
    pfz_buf_free(&descriptors);
}

static void emit_bug(const layout *l, pfz_buf *out)
{
    pfz_buf_puts(out, "static void bug(void)\n{\n    fputs(");
    char *line = xprintf("found: %s\n", l->e.request->wrong->title);
    emit_string(line, out);
    free(line);
    pfz_buf_printf(out, ", stderr);\n%s    _exit(1);\n}\n\n",
                   l->e.is_supervised ? "    state->exit_code = 1;\n" : "");
}

static void emit_cannot_test(const layout *l, pfz_buf *out)
{
    pfz_buf_printf(out,
                   "static void cannot_test(void)\n{\n    perror(\"perf_event_open\");\n%s    "
                   "_exit(125);\n}\n\n",
                   l->e.is_supervised ? "    state->exit_code = 125;\n" : "");
}

static bool needs_signals(const layout *l)
{
    return strstr(pfz_buf_string(&l->e.set_up), "/* sigtrap */") ||
           code_mentions(&l->functions, "ask_for_sigio") ||
           code_mentions(&l->functions, "work_signal") || code_mentions(&l->functions, "work_trap");
}

static void emit_runs(layout *l, pfz_buf *out)
{
    const emit_request *request = l->e.request;
    const char *leak =
        request->wrong && request->wrong->op == NO_OP ? request->wrong->c_test : NULL;
    const char *indent = request->rounds > 1 ? "        " : "    ";
    if (leak)
        pfz_buf_printf(out, "    long before = %s;\n", leak);
    if (request->rounds > 1)
        pfz_buf_printf(
            out, "    for (int round = 0; round < %" PRIu64 " && !state->exit_code; round++) {\n",
            request->rounds);
    for (size_t i = 0; i < request->count; i++) {
        l->number = request->count > 1 ? i + 1 : 0;
        if (code_mentions(&l->functions, "cgroup_path"))
            pfz_buf_printf(out, "%smake_cgroups();\n", indent);
        pfz_buf_printf(out, l->e.is_supervised ? "%srun(%s);\n" : "%s%s();\n", indent,
                       task_name(l, 0, 0).text);
    }
    pfz_buf_puts(out, request->rounds > 1 ? "    }\n" : "");
    if (leak)
        pfz_buf_printf(out,
                       "    sleep(1); /* some things are released in the background */\n    if (%s "
                       "!= before)\n        bug();\n",
                       leak);
}

static void emit_main(layout *l, pfz_buf *out)
{
    if (l->exec_count)
        pfz_buf_printf(out,
                       "int main(int argc, char **argv)\n{\n    static void (*const "
                       "after_exec[])(void) = {%s};\n\n",
                       pfz_buf_string(&l->after_exec));
    else
        pfz_buf_puts(out, "int main(void)\n{\n");
    pfz_buf_puts(out, pfz_buf_string(&l->e.set_up));
    pfz_buf_puts(out, needs_signals(l) ? "    catch_signals();\n" : "");
    if (l->exec_count)
        pfz_buf_puts(out, "    if (argc == 3)\n        resume(after_exec, argv, descriptors);\n");
    pfz_buf_puts(out, l->e.is_supervised ? "    share_state();\n" : "");
    emit_runs(l, out);
    pfz_buf_printf(out, "    return %s;\n}\n", l->e.is_supervised ? "state->exit_code" : "0");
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
    pfz_buf_printf(
        out,
        " *\n * Written by perfuzz. Run it on a test machine only, %swith "
        "perf_event_paranoid %" PRId32 ".\n%s"
        " *\n *     cc %s-o repro repro.c && ./repro\n */\n",
        request->uid ? "" : "as root, ", request->paranoid,
        request->wrong
            ? " * It exits 1 if the kernel is wrong, 0 if not, and 125 if it cannot tell.\n"
            : "",
        has_threads ? "-pthread " : "");
}

static bool needs_supervising(const emit_request *request)
{
    const violation *wrong = request->wrong;
    return request->count > 1 || request->rounds > 1 ||
           (wrong && (wrong->op == NO_OP || strstr(wrong->c_test, "misnames"))) ||
           any_op(request->programs[0], PFZ_BIT(OP_FORK) | PFZ_BIT(OP_EXEC) | PFZ_BIT(OP_EXIT));
}

void emit_c(const emit_request *request, pfz_buf *out)
{
    layout *l = xcalloc(1, sizeof *l);
    l->e.request = request;
    l->e.is_supervised = needs_supervising(request);
    for (size_t i = 0; i < request->count; i++) {
        l->number = request->count > 1 ? i + 1 : 0;
        l->e.wrong = i + 1 == request->count ? request->wrong : NULL;
        emit_program(l, request->programs[i]);
    }
    pfz_buf code = {0};
    if (request->wrong)
        emit_bug(l, &code);
    if (code_mentions(&l->functions, "cannot_test"))
        emit_cannot_test(l, &code);
    pfz_buf_puts(&code, pfz_buf_string(&l->e.attrs));
    emit_variables(l, &code);
    if (request->count > 1 || code_mentions(&l->prototypes, "t1") ||
        code_mentions(&l->prototypes, "t2") || code_mentions(&l->prototypes, "t3"))
        pfz_buf_printf(&code, "%s\n", pfz_buf_string(&l->prototypes));
    pfz_buf_puts(&code, pfz_buf_string(&l->functions));
    emit_main(l, &code);

    emit_heading(request, code_mentions(&code, "start_thread"), out);
    emit_prelude(&code, out);
    pfz_buf_append(out, code.data, code.size);
    pfz_buf *all[] = {&code,          &l->prototypes, &l->functions,
                      &l->after_exec, &l->e.attrs,    &l->e.set_up};
    for (size_t i = 0; i < PFZ_COUNT(all); i++)
        pfz_buf_free(all[i]);
    free(l);
}
