#include "kernel/campaign/focus.h"

#include "common/model/model.h"
#include "common/os/alloc.h"
#include "lib/base/error.h"

static bool next_name(pfz_span *list, pfz_span *name)
{
    do {
        if (list->size == 0)
            return false;
        pfz_span_cut(list, ',', name);
        *name = pfz_span_trim(*name);
    } while (name->size == 0);
    return true;
}

void focus_wanted_functions(const char *list, pfz_buf *names)
{
    pfz_attr_field field;
    pfz_nearest unused;
    for (pfz_span rest = pfz_span_of(list), name; next_name(&rest, &name);) {
        if (!pfz_field_find(name, &field, &unused))
            pfz_buf_printf(names, "%.*s\n", PFZ_SPAN_ARGS(name));
    }
}

static pfz_status resolve_name(pfz_span name, generator *gen, pfz_error *error)
{
    const target *kernel = gen->kernel;
    pfz_attr_field field;
    pfz_nearest nearest;
    if (pfz_field_find(name, &field, &nearest)) {
        gen->focus.fields[field] = true;
        return PFZ_OK;
    }
    for (size_t i = 0; i < kernel->pmu_count; i++) {
        pfz_nearest_offer(&nearest, kernel->pmus[i].name);
        if (pfz_span_is(name, kernel->pmus[i].name)) {
            *XPUSH(gen->focus.pmus, gen->focus.pmu_count) = &kernel->pmus[i];
            return PFZ_OK;
        }
    }
    for (size_t i = 0; i < kernel->function_count; i++) {
        if (!pfz_span_equals(name, kernel->functions[i].name))
            continue;
        gen->focus.has_functions = true;
        return kernel->has_kcov ? PFZ_OK
                                : pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET,
                                           "--focus on the function %.*s needs a kernel with KCOV",
                                           PFZ_SPAN_ARGS(name));
    }
    return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET,
                    "--focus: '%.*s' is no attr field, and no PMU or function of this kernel%s%s%s",
                    PFZ_SPAN_ARGS(name), PFZ_NEAREST_ARGS(nearest));
}

pfz_status focus_resolve(const char *list, generator *gen, pfz_error *error)
{
    pfz_status status = PFZ_OK;
    for (pfz_span rest = pfz_span_of(list), name; status == PFZ_OK && next_name(&rest, &name);)
        status = resolve_name(name, gen, error);
    return status;
}

const char *focus_on_patch(generator *gen)
{
    const target *kernel = gen->kernel;
    gen->focus.has_functions = kernel->has_kcov && kernel->function_count;
    return gen->focus.has_functions ? NULL
           : kernel->has_kcov       ? "none of its functions is in kallsyms"
                                    : "the kernel has no KCOV";
}

/* With a NULL attr: whether any field is in focus. */
static bool has_field(const gen_focus *focus, const pfz_attr *attr)
{
    PFZ_FOR_EACH_FIELD (field) {
        if (focus->fields[field] && (!attr || pfz_attr_get(attr, field)))
            return true;
    }
    return false;
}

bool focus_is_set(const generator *gen)
{
    return gen->focus.pmu_count || gen->focus.has_functions || has_field(&gen->focus, NULL);
}

static bool reaches_function(const target *kernel, const feature_list *features)
{
    for (size_t i = 0; i < features->count; i++) {
        for (size_t f = 0; feature_is_edge(features->items[i]) && f < kernel->function_count; f++) {
            const kernel_function *function = &kernel->functions[f];
            if ((uint32_t)(features->items[i] - function->start) < function->end - function->start)
                return true;
        }
    }
    return false;
}

bool focus_is_met(const generator *gen, const prog *program, const op_result *results,
                  const feature_list *features)
{
    const gen_focus *focus = &gen->focus;
    bool any_field = has_field(focus, NULL);
    bool opened = !focus->pmu_count && !any_field;
    for (size_t i = 0; i < program->count && !opened; i++) {
        const op *step = &program->ops[i];
        opened = step->kind == OP_OPEN && results[i].status == 0 &&
                 gen_focus_has_pmu(focus, model_pmu_of(step, gen->kernel)) &&
                 (!any_field || has_field(focus, step->attr));
    }
    return opened && (!focus->has_functions || reaches_function(gen->kernel, features));
}
