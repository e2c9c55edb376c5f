#include "common/gen/attr_gen.h"

#include "common/gen/builder.h"
#include "common/os/alloc.h"
#include "common/prog/bind.h"

static pfz_attr *bound_attr(const op *open, const target *kernel)
{
    const uint64_t made_up_page = 0x400000;
    const char *pmu_name = op_text(open, ARG_PMU);
    const char *point_name = op_text(open, ARG_TRACEPOINT);
    const pmu *unit = pmu_name ? target_find_pmu(kernel, pmu_name) : NULL;
    const tracepoint *point = point_name ? target_find_tracepoint(kernel, point_name) : NULL;
    uint64_t site = open->arg[ARG_SITE];
    binding numbers = {
        .pmu_name = pmu_name,
        .pmu_type = unit ? unit->type : 0,
        .tracepoint_id = point ? 100 + (uint64_t)(point - kernel->tracepoints) : 0,
        .symbol = op_text(open, ARG_SYMBOL) ? made_up_page : 0,
        .site_address = site == SITE_NONE ? 0 : made_up_page + site * 0x1000,
        .site_offset = site * 0x1000,
        .executable = made_up_page,
        .counter_offset = open->arg[ARG_COUNTER] ? 0x8000 : 0,
    };
    pfz_attr *attr = must_have(pfz_attr_clone(open->attr));
    bind_attr(attr, &numbers);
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
    prog_free(b.program);
    return attr;
}
