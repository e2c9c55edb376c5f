/* A function for each task, in which its calls stand as the program's plan has them. */
#include "kernel/emit/emitter.h"

#include <inttypes.h>

static void open_function(emitter *e, unsigned task, size_t exec)
{
    c_name name = emit_function_name(e, task, exec);
    if (task || exec != NO_OP)
        pfz_buf_printf(&e->prototypes, "static void %s(void);\n", name.text);
    pfz_buf_printf(&e->functions, "static void %s(void)\n{\n", name.text);
}

static void statement(emitter *e, size_t index, const char *text)
{
    pfz_buf_puts(&e->functions, "    ");
    emit_expanded(e, index, pfz_span_of(text), &e->functions);
    pfz_buf_putc(&e->functions, '\n');
}

static void emit_operation(emitter *e, size_t index)
{
    const op *step = &e->program->ops[index];
    const violation *wrong = e->wrong;
    pfz_buf *out = &e->functions;
    bool is_tested = wrong && wrong->op == index && !test_comes_last(wrong);
    bool is_subject = wrong && wrong->subject == index;
    bool is_unnamed =
        step->arg[ARG_EVENT] >= PROG_EVENTS && (is_subject || e->plans[index].asks_for_id);
    bool is_needed = wrong && !is_subject && (wrong->needs[index / 64] >> index % 64 & 1);
    bool keeps_result = is_unnamed || is_needed || (is_tested && !test_comes_first(wrong));
    if (wrong && wrong->since == index)
        emit_clock_reading(e, out);
    if (wrong && wrong->op == index && !is_tested)
        statement(e, index, "turns->has_tested = -1;");
    if (is_tested && test_comes_first(wrong))
        emit_test(e, out);
    if (e->request->shows_results && (step->kind == OP_EXEC || step->kind == OP_EXIT))
        pfz_buf_printf(out, "    show(%zu, 0);\n", index + 1);
    /* A side of a race is meant to lose, and a message is an allocation that could fail. */
    const op_plan *plan = &e->plans[index];
    bool is_tried = !keeps_result && !e->request->shows_results && !plan->failing_nth &&
                    plan->role != RACE_FIRST && plan->role != RACE_SECOND;
    pfz_buf_puts(out, keeps_result ? "    got = " : is_tried ? "    TRY(" : "    ");
    if (e->request->shows_results)
        pfz_buf_printf(out, "show(%zu, ", index + 1);
    emit_call(e, index, out);
    pfz_buf_puts(out, e->request->shows_results || is_tried ? ");\n" : ";\n");
    if (wrong && wrong->earlier == index)
        statement(e, index, "memcpy(earlier, values, sizeof values);");
    if (is_tested && !test_comes_first(wrong))
        emit_test(e, out);
    else if (is_subject || is_needed)
        statement(e, index,
                  is_unnamed || is_needed ? "if (got < 0)\n        cannot_test();"
                                          : "if (OF(EVENT) < 0)\n        cannot_test();");
    if (e->plans[index].asks_for_id) {
        pfz_buf_puts(out, is_subject && test_measures(wrong, QUANTITY_EVENT_ID) ? "    event_id = "
                                                                                : "    ");
        emit_expanded(e, index,
                      pfz_span_of(is_unnamed ? "id_of((int)got);\n" : "id_of(OF(EVENT));\n"), out);
    }
}

/* What stands before and after an operation, with a swept delay and with holds. */
static void emit_racing(emitter *e, size_t index, bool is_after)
{
    static const char *const statements[2][AFTER_RACE + 1][2] = {
        {[RACE_FIRST] = {"start_racing(0);", "turns->progress += 2;"},
         [RACE_SECOND] = {"start_racing(1);"},
         [AFTER_RACE] = {"await_progress(INDEX, &turns->progress, 4);"}},
        {[RACE_FIRST] = {"start_side(0, INDEX);", "end_side(0);"},
         [RACE_SECOND] = {"start_side(1, INDEX);", "end_side(1);"},
         [AFTER_RACE] = {"await_sides(INDEX);"}},
    };
    const char *text = statements[e->request->holds][e->plans[index].role][is_after];
    if (text)
        statement(e, prog_schedule(e->program).first, text);
}

/* Within a run of operations in one task, the turn goes without saying. */
static void emit_turn(emitter *e, size_t index, bool has_company)
{
    const op *step = &e->program->ops[index];
    const op_plan *plan = &e->plans[index];
    bool passes = index + 1 < e->program->count ? step[1].task != step->task
                                                : has_company && plan->passes_early;
    if (index && step[-1].task != step->task)
        statement(e, index, "await_turn(INDEX);");
    if (plan->role == AFTER_RACE)
        emit_racing(e, index, false);
    if (passes && plan->passes_early)
        statement(e, index, "pass_turn(INDEX);");
    if (plan->role != AFTER_RACE)
        emit_racing(e, index, false);
    if (plan->failing_nth)
        pfz_buf_printf(&e->functions, "    fail_nth(%" PRIu32 ");\n", plan->failing_nth);
    emit_operation(e, index);
    /* A task may die before it gets here, and leave the others to end as if all were well. */
    if (e->wrong && e->wrong->op == index && (has_company || test_comes_last(e->wrong)))
        statement(e, index, "turns->has_tested = 1;");
    /* If it fails, the task goes on as it is. */
    if (step->kind == OP_EXEC) {
        statement(e, index, "REST();\n}\n");
        open_function(e, step->task, index);
    }
    emit_racing(e, index, true);
    if (plan->failing_nth)
        statement(e, index, "fail_nth(0);");
    if (passes && !plan->passes_early && step->kind != OP_EXIT)
        statement(e, index, "pass_turn(INDEX);");
}

void emit_tasks(emitter *e)
{
    const prog *program = e->program;
    unsigned started = 1;
    prog_plan(program, e->plans);
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        started |= op_starts_task(step) ? 1u << step->arg[ARG_CHILD] : 0;
        if (step->attr &&
            (step->kind == OP_OPEN || step->arg[ARG_REQUEST] == IOC_MODIFY_ATTRIBUTES))
            emit_attr(e, i);
    }
    for (unsigned task = 0; task < PROG_TASKS; task++) {
        if (!(started >> task & 1))
            continue;
        open_function(e, task, NO_OP);
        if (task == 0 && e->request->uid && !e->stays_root)
            pfz_buf_printf(&e->functions,
                           "    if (geteuid() == 0 && become(%" PRIu32
                           ", 0) != 0)\n        _exit(125);\n",
                           e->request->uid);
        for (size_t i = 0; i < program->count; i++) {
            if (program->ops[i].task == task)
                emit_turn(e, i, started != 1);
        }
        pfz_buf_puts(&e->functions, "}\n\n");
    }
}
