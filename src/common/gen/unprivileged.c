/* The nearest program that needs no privilege. */
#include "common/gen/builder.h"
#include "common/os/alloc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void note_change(pfz_buf *changes, const char *what)
{
    if (!strstr(pfz_buf_string(changes), what))
        pfz_buf_printf(changes, "%s%s", changes->size ? ", " : "", what);
}

static void note_fields(const pfz_attr *old, const pfz_attr *new, pfz_buf *changes)
{
    PFZ_FOR_EACH_FIELD (field) {
        uint64_t was = pfz_attr_get(old, field), is = pfz_attr_get(new, field);
        pfz_buf what = {0};
        pfz_buf_printf(&what, is & ~was ? "%s=" : "no %s=", pfz_fields[field].name);
        if (!pfz_constants_print(pfz_attr_constants_of(new, field), was ^ is, &what))
            pfz_buf_decimal(&what, was ^ is);
        if (was != is)
            note_change(changes, what.data);
        pfz_buf_free(&what);
    }
}

/* For one that the user may not have in any form. */
static void use_clock(op *open)
{
    for (arg_id id = ARG_FIRST_TEXT; id < ARG_LIMIT; id++)
        op_set_text(open, id, NULL);
    open->arg[ARG_SITE] = SITE_NONE;
    open->arg[ARG_COUNTER] = 0;
    SET(open->attr, TYPE, PFZ_TYPE_SOFTWARE);
    SET(open->attr, CONFIG, PFZ_COUNT_SW_TASK_CLOCK);
}

/* False if nothing is known that helps. */
static bool obey(op *open, const pfz_attr_rule *rule, pfz_buf *changes)
{
    const uint64_t levels = PFZ_SAMPLE_BRANCH_KERNEL | PFZ_SAMPLE_BRANCH_HV;
    pfz_attr *old = must_have(pfz_attr_clone(open->attr));
    bool is_done = true;
    if (strcmp(rule->name, "cpu-forbidden") == 0) {
        open->arg[ARG_PID] = PID_SELF;
        open->arg[ARG_FLAGS] &= ~(uint64_t)PFZ_FLAG_PID_CGROUP;
        note_change(changes, "its own task in place of a CPU's");
    } else if (strcmp(rule->name, "kernel-branches-forbidden") == 0) {
        SET(open->attr, BRANCH_SAMPLE_TYPE,
            (GET(open->attr, BRANCH_SAMPLE_TYPE) & ~levels) | PFZ_SAMPLE_BRANCH_USER);
        note_change(changes, "user branches alone");
    } else if ((is_done = undo_rule(rule, open->attr))) {
        note_fields(old, open->attr, changes);
    } else if ((is_done = rule->stage == PFZ_STAGE_PMU)) {
        use_clock(open);
        note_change(changes, "task-clock in place of a probe");
    }
    pfz_attr_free(old);
    return is_done;
}

/* The first that only a privilege would lift, or NULL. */
static const pfz_attr_rule *forbids(model *m, const op *open, int32_t paranoid)
{
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    open_call call = model_call_of(m, open);
    call.denied = privileges_denied_to_user(paranoid);
    for (size_t i = 0, count = target_check(&m->kernel, &call, false, broken); i < count; i++) {
        if (broken[i]->error_number == EACCES || broken[i]->error_number == EPERM)
            return broken[i];
    }
    return NULL;
}

void gen_do_without_privilege(prog *program, const target *kernel, int32_t paranoid,
                              pfz_buf *changes)
{
    model m = model_start(program, kernel);
    for (op *step = program->ops; step < program->ops + program->count; step++) {
        const pfz_attr_rule *rule;
        for (size_t left = MAX_BROKEN_RULES; step->kind == OP_OPEN && left &&
                                             (rule = forbids(&m, step, paranoid)) &&
                                             obey(step, rule, changes);)
            left--;
        /* It has to be its event's own attr, but for the breakpoint. */
        if (step->kind == OP_IOCTL && step->attr && paranoid > 1 &&
            !GET(step->attr, EXCLUDE_KERNEL)) {
            SET(step->attr, EXCLUDE_KERNEL, 1);
            note_change(changes, "exclude_kernel=1");
        }
    }
    model_finish(&m);
}
