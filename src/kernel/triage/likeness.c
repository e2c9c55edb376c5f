#include "kernel/triage/shrink.h"

#include <string.h>

static bool has_fields_of(const pfz_attr *attr, const pfz_attr *least)
{
    /* Shrinking turns an event whose kind does not matter into a CPU clock. */
    bool any_event = pfz_attr_get(least, PFZ_ATTR_TYPE) == PFZ_TYPE_SOFTWARE &&
                     !pfz_attr_get(least, PFZ_ATTR_CONFIG);
    PFZ_FOR_EACH_FIELD (field) {
        uint64_t has = pfz_attr_get(attr, field), wanted = pfz_attr_get(least, field);
        bool is_mask = pfz_field_is_mask(field);
        bool fits = field == PFZ_ATTR_TYPE ? any_event || has == wanted
                    : is_mask              ? (has & wanted) == wanted
                                           : has || !wanted;
        if (!fits)
            return false;
    }
    return true;
}

static bool resembles(const op *step, const op *least)
{
    static const arg_id choices[] = {ARG_REQUEST, ARG_KIND, ARG_ACTION, ARG_SETTING,
                                     ARG_HOW,     ARG_THEN, ARG_USE};
    const char *pmu = op_text(step, ARG_PMU), *wanted_pmu = op_text(least, ARG_PMU);
    if (step->kind != least->kind || (wanted_pmu && (!pmu || strcmp(pmu, wanted_pmu) != 0)))
        return false;
    const char *in = op_text(step, ARG_IN), *wanted_in = op_text(least, ARG_IN);
    if (wanted_in && (!in || strcmp(in, wanted_in) != 0))
        return false;
    for (size_t i = 0; i < PFZ_COUNT(choices); i++) {
        if (step->arg[choices[i]] != least->arg[choices[i]])
            return false;
    }
    for (arg_id id = 0; id < ARG_FIRST_TEXT; id++) {
        uint64_t fallback = prog_args[id].fallback;
        if ((prog_ops[least->kind].allows >> id & 1) && least->arg[id] != fallback &&
            step->arg[id] == fallback)
            return false;
    }
    return !least->attr || (step->attr && has_fields_of(step->attr, least->attr));
}

size_t prog_find_like(const prog *program, const prog *minimal)
{
    for (size_t i = 0, matched = 0; i < program->count && minimal->count; i++) {
        matched += resembles(&program->ops[i], &minimal->ops[matched]);
        if (matched == minimal->count)
            return i;
    }
    return SIZE_MAX;
}
