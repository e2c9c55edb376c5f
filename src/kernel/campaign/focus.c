#include "kernel/campaign/focus.h"

#include "common/model/model.h"
#include "common/os/alloc.h"
#include "kernel/campaign/changed_code.h"
#include "lib/base/error.h"

#include <stdlib.h>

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

const char *focus_on_patch(generator *gen, const patch *changes, const char *vmlinux)
{
    const target *kernel = gen->kernel;
    pfz_attr_field field;
    pfz_lines members = {pfz_span_of_buf(&changes->attr_members)};
    for (pfz_span name; pfz_lines_next(&members, &name);) {
        if (pfz_field_find(name, &field, &(pfz_nearest){0}))
            gen->focus.named_fields[field] = true;
    }
    if (!kernel->has_kcov)
        return "the kernel has no KCOV";
    if (vmlinux)
        gen->focus.code = changed_code_open(vmlinux, changes, kernel, NULL);
    gen->focus.has_functions = gen->focus.is_on_patch = kernel->function_count || gen->focus.code;
    return gen->focus.is_on_patch ? NULL
                                  : "none of its functions is in kallsyms, and inlined ones take "
                                    "vmlinux and addr2line";
}

void focus_clear(generator *gen)
{
    changed_code_close(gen->focus.code);
    free(gen->focus.pmus);
    gen->focus = (gen_focus){0};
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

static nearness nearness_of(const generator *gen, uint64_t feature)
{
    const target *kernel = gen->kernel;
    if (!feature_is_edge(feature))
        return FAR_FROM_CHANGE;
    nearness by_line = gen->focus.code ? changed_code_nearness(gen->focus.code, (uint32_t)feature)
                                       : FAR_FROM_CHANGE;
    for (size_t i = 0; i < kernel->function_count; i++) {
        const kernel_function *function = &kernel->functions[i];
        if ((uint32_t)(feature - function->start) < function->end - function->start)
            return PFZ_MAX(by_line, IN_CHANGED_FUNCTION);
    }
    return by_line;
}

bool focus_is_in_patch(const generator *gen, uint64_t feature)
{
    return gen->focus.is_on_patch && nearness_of(gen, feature) >= IN_CHANGED_FUNCTION;
}

unsigned focus_remoteness(const generator *gen, uint64_t feature)
{
    static const unsigned factors[] = {[FAR_FROM_CHANGE] = 1,
                                       [NEAR_CHANGE] = 100,
                                       [IN_CHANGED_FUNCTION] = 20,
                                       [AT_CHANGED_LINE] = 1};
    return gen->focus.is_on_patch ? factors[nearness_of(gen, feature)] : 1;
}

static bool reaches_function(const generator *gen, const feature_list *features)
{
    for (size_t i = 0; i < features->count; i++) {
        if (nearness_of(gen, features->items[i]) >= IN_CHANGED_FUNCTION)
            return true;
    }
    return false;
}

void focus_narrow(const generator *gen, feature_list *features)
{
    size_t kept = 0;
    for (size_t i = 0; i < features->count; i++) {
        if (!gen->focus.is_on_patch || nearness_of(gen, features->items[i]) != FAR_FROM_CHANGE)
            features->items[kept++] = features->items[i];
    }
    features->count = kept;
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
    return opened && (!focus->has_functions || reaches_function(gen, features));
}
