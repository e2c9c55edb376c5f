/* What a guest says of its sysfs and tracefs: any text gives a target that generates. */
#include "common/gen/gen.h"
#include "common/os/alloc.h"
#include "harness/harness.h"

static void check_cpus(const cpu_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        REQUIRE(list->cpus[i] < MAX_CPUS);
}

static void check_pmu(const target *kernel, const pmu *unit, pfz_rng *rng)
{
    REQUIRE(target_find_pmu(kernel, unit->name) != NULL);
    check_cpus(&unit->cpus);
    for (const pmu_format *format = unit->formats;
         format && format < unit->formats + unit->format_count; format++) {
        pfz_attr *attr = must_have(pfz_attr_new(PFZ_ATTR_KNOWN_SIZE));
        pmu_format_store(format, UINT64_MAX, attr);
        REQUIRE(format->mask != 0 && pfz_attr_get(attr, format->field) == format->mask);
        pfz_attr_free(attr);
    }
    pfz_attr *attr = must_have(pfz_attr_new(PFZ_ATTR_KNOWN_SIZE));
    for (size_t i = 0; i < unit->alias_count; i++)
        pmu_apply_terms(unit, pfz_span_of(unit->aliases[i].text), rng, attr);
    REQUIRE(pfz_attr_get(attr, PFZ_ATTR_SIZE) == PFZ_ATTR_KNOWN_SIZE);
    pfz_attr_free(attr);
}

/* The program is only printed and read back. */
static void check_generator(const target *kernel, pfz_rng *rng)
{
    prog *program = gen_program(&(generator){.kernel = kernel}, rng);
    pfz_buf text = {0};
    prog_print(program, &text);
    prog *again = prog_parse(pfz_span_of_buf(&text), NULL);
    REQUIRE(again && again->count == program->count);
    prog_free(again);
    prog_free(program);
    pfz_buf_free(&text);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    target *kernel = target_parse((pfz_span){(const char *)data, size});
    REQUIRE(kernel->online.count > 0);
    check_cpus(&kernel->online);
    check_cpus(&kernel->possible);
    for (size_t i = 0; i < kernel->pmu_count; i++)
        check_pmu(kernel, &kernel->pmus[i], rng);
    for (size_t i = 0; i < kernel->tracepoint_count; i++)
        REQUIRE(target_find_tracepoint(kernel, kernel->tracepoints[i].name) != NULL);
    if (pfz_rng_one_in(rng, 16))
        check_generator(kernel, rng);
    target_free(kernel);
}
