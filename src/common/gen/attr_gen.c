#include "common/gen/gen.h"

#include "common/gen/builder.h"
#include "common/os/alloc.h"
#include "common/prog/plan.h"

static pfz_attr *bound_attr(const op *open, const target *kernel)
{
    const uint64_t made_up_page = 0x400000;
    const char *pmu_name = op_text(open, ARG_PMU);
    const char *point_name = op_text(open, ARG_TRACEPOINT);
    const pmu *unit = pmu_name ? target_find_pmu(kernel, pmu_name) : NULL;
    const tracepoint *point = point_name ? target_find_tracepoint(kernel, point_name) : NULL;
    uint64_t site = open->arg[ARG_SITE];
    const uint64_t numbers[SOURCE_LIMIT] = {
        [SOURCE_PMU_TYPE] = unit ? unit->type : 0,
        [SOURCE_TRACEPOINT_ID] = point ? 100 + (uint64_t)(point - kernel->tracepoints) : 0,
        [SOURCE_SYMBOL] = made_up_page,
        [SOURCE_SITE_ADDRESS] = made_up_page + site * 0x1000,
        [SOURCE_SITE_OFFSET] = site * 0x1000,
        [SOURCE_EXECUTABLE] = made_up_page,
        [SOURCE_COUNTER_OFFSET] = 0x8000,
    };
    pfz_attr *attr = must_have(pfz_attr_clone(open->attr));
    op_plan plan = op_plan_attr(open);
    for (const binding *each = plan.bindings; each < plan.bindings + plan.binding_count; each++)
        binding_apply(each, numbers[each->source], attr);
    return attr;
}

pfz_attr *gen_attr(const target *kernel, gen_mode mode, pfz_rng *rng)
{
    generator gen = {.kernel = kernel, .mode = mode};
    builder b = builder_start(&gen, rng);
    b.attr_only = true;
    /* Some fields are plausible only in a group whose leader has an AUX area. */
    int leader = pfz_rng_one_in(rng, 8) ? open_aux_leader(&b) : NO_EVENT;
    int event = open_event(&b, (open_request){.leader = leader, .mode = choose_mode(&b)});
    pfz_attr *attr = bound_attr(builder_open_of(&b, event), kernel);
    prog_free(builder_finish(&b));
    return attr;
}
