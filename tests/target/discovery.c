/* Discovery on sysfs trees of machines that no guest is, and what is then generated for them. */
#include <stdlib.h>
#include <string.h>

#include "common/gen/gen.h"
#include "common/model/model.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/target/facts.h"
#include "support/test.h"

#define DEVICES "bus/event_source/devices/"

/* Each entry is a path and, after a space, the file's contents. */
static const char *const intel_hybrid[] = {
    "devices/system/cpu/online 0-23",
    DEVICES "software/type 1",
    DEVICES "cpu_core/type 4",
    DEVICES "cpu_core/cpus 0-15",
    DEVICES "cpu_core/caps/max_precise 3",
    DEVICES "cpu_core/caps/pmu_name alderlake_hybrid",
    DEVICES "cpu_core/format/event config:0-7",
    DEVICES "cpu_core/format/umask config:8-15",
    DEVICES "cpu_core/format/ldlat config1:0-15",
    DEVICES "cpu_core/events/mem-loads event=0xcd,umask=0x1,ldlat=3",
    DEVICES "cpu_atom/type 10",
    DEVICES "cpu_atom/cpus 16-23",
    DEVICES "cpu_atom/format/event config:0-7",
    DEVICES "cpu_atom/events/cpu-cycles event=0x3c",
    DEVICES "power/type 14",
    DEVICES "power/cpumask 0",
    DEVICES "power/format/event config:0-7",
    DEVICES "power/events/energy-pkg event=0x02",
    DEVICES "power/events/energy-pkg.scale 2.3283064365386962890625e-10",
    DEVICES "power/events/energy-pkg.unit Joules",
    NULL,
};

static const char *const amd[] = {
    "devices/system/cpu/online 0-63,128-191",
    DEVICES "software/type 1",
    DEVICES "cpu/type 4",
    DEVICES "cpu/format/event config:0-7,32-35",
    DEVICES "cpu/format/umask config:8-15",
    DEVICES "ibs_op/type 11",
    DEVICES "ibs_op/format/cnt_ctl config:19",
    DEVICES "amd_df/type 12",
    DEVICES "amd_df/cpumask 0,32",
    DEVICES "amd_df/format/event config:0-7,32-35,59-60",
    NULL,
};

static const char *const arm[] = {
    "devices/system/cpu/online 0-5",
    DEVICES "software/type 1",
    DEVICES "armv8_cortex_a53/type 8",
    DEVICES "armv8_cortex_a53/cpus 0-3",
    DEVICES "armv8_cortex_a53/caps/slots 0x00000008",
    DEVICES "armv8_cortex_a53/format/event config:0-15",
    DEVICES "armv8_cortex_a53/events/cpu_cycles event=0x0011",
    DEVICES "armv8_cortex_a72/type 9",
    DEVICES "armv8_cortex_a72/cpus 4-5",
    DEVICES "armv8_cortex_a72/format/event config:0-15",
    DEVICES "arm_spe_0/type 10",
    DEVICES "arm_spe_0/cpumask 0-5",
    DEVICES "arm_spe_0/format/inv_event_filter config3:0-63",
    DEVICES "arm_spe_0/format/inv_data_src_filter config4:0-63",
    DEVICES "arm_spe_0/format/garbled config9:1-",
    DEVICES "arm_cmn_0/type 11",
    DEVICES "arm_cmn_0/cpumask 2",
    DEVICES "arm_cmn_0/format/type config:0-15",
    DEVICES "arm_cmn_0/format/nodeid config:32-47",
    DEVICES "arm_cmn_0/events/watchpoint_up type=0x7770,nodeid=?",
    NULL,
};

static target *discover(const char *const *files)
{
    char *root = folder_create_scratch(NULL);
    CHECK(root != NULL);
    for (; *files; files++) {
        const char *space = strchr(*files, ' ');
        char *path = xprintf("%s/%.*s", root, (int)(space - *files), *files);
        char *contents = xprintf("%s\n", space + 1);
        char *last_slash = strrchr(path, '/');
        *last_slash = '\0';
        CHECK_EQ(folder_create(path, NULL), PFZ_OK);
        *last_slash = '/';
        CHECK_EQ(file_replace(path, contents, strlen(contents), NULL), PFZ_OK);
        free(contents);
        free(path);
    }
    pfz_buf facts = {0};
    facts_add_sysfs(&facts, root);
    target *kernel = target_parse(pfz_span_of_buf(&facts));
    pfz_buf_free(&facts);
    folder_remove(root);
    free(root);
    return kernel;
}

static const pmu *find(const target *kernel, const char *name)
{
    const pmu *unit = target_find_pmu(kernel, name);
    if (!unit)
        FAIL("no PMU %s", name);
    return unit;
}

static uint64_t configured(const pmu *unit, const char *terms, pfz_attr_field field)
{
    pfz_attr *attr = pfz_attr_new(PFZ_ATTR_KNOWN_SIZE);
    CHECK(pmu_apply_terms(unit, pfz_span_of(terms), &(pfz_rng){1}, attr));
    uint64_t value = pfz_attr_get(attr, field);
    pfz_attr_free(attr);
    return value;
}

static bool has_cpu(const cpu_list *list, uint64_t cpu)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->cpus[i] == cpu)
            return true;
    }
    return false;
}

/* Every PMU gets plausible opens, each on a CPU that it has. */
static void check_generated(const target *kernel)
{
    uint64_t reached = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        pfz_rng rng = pfz_rng_seeded(seed, 0);
        prog *program = gen_program(&(generator){.kernel = kernel}, &rng);
        for (const op *step = program->ops; step < program->ops + program->count; step++) {
            if (step->kind != OP_OPEN || !gen_mode_is_plausible(step->origin))
                continue;
            const pmu *unit = model_pmu_of(step, kernel);
            uint64_t cpu = step->arg[ARG_CPU];
            test_context("seed %u, PMU %s", (unsigned)seed, unit->name);
            reached |= PFZ_BIT(unit - kernel->pmus);
            CHECK(cpu == UINT64_MAX || step->arg[ARG_GROUP] != FD_NONE ||
                  has_cpu(unit->cpus.count ? &unit->cpus : &kernel->online, cpu));
        }
        prog_free(program);
    }
    CHECK_EQ(reached, pfz_low_bits((unsigned)kernel->pmu_count));
}

TEST(intel_hybrid)
{
    target *kernel = discover(intel_hybrid);
    const pmu *core = find(kernel, "cpu_core"), *atom = find(kernel, "cpu_atom");
    CHECK(core->is_core && atom->is_core && !find(kernel, "power")->is_core);
    CHECK_EQ(atom->type, 10);
    CHECK(atom->cpus.count == 8 && atom->cpus.cpus[0] == 16);
    CHECK_EQ(core->precise_levels, 0xf);
    CHECK_EQ(configured(core, core->aliases[0].text, PFZ_ATTR_CONFIG), 0x1cd);
    CHECK_EQ(configured(core, core->aliases[0].text, PFZ_ATTR_CONFIG1), 3);
    CHECK_EQ(find(kernel, "power")->alias_count, 1);
    check_generated(kernel);
    target_free(kernel);
}

TEST(amd_splits_its_event_numbers)
{
    target *kernel = discover(amd);
    CHECK(kernel->online.count == 128 && kernel->online.cpus[64] == 128);
    CHECK_EQ(configured(find(kernel, "cpu"), "event=0x28f,umask=3", PFZ_ATTR_CONFIG), 0x20000038f);
    CHECK_EQ(configured(find(kernel, "amd_df"), "event=0x3001", PFZ_ATTR_CONFIG),
             0x1800000000000001);
    CHECK_EQ(configured(find(kernel, "ibs_op"), "cnt_ctl", PFZ_ATTR_CONFIG), 1 << 19);
    check_generated(kernel);
    target_free(kernel);
}

TEST(arm_has_no_raw_type_and_uses_the_last_configs)
{
    target *kernel = discover(arm);
    const pmu *profiler = find(kernel, "arm_spe_0"), *mesh = find(kernel, "arm_cmn_0");
    CHECK(find(kernel, "armv8_cortex_a72")->is_core && !profiler->is_core);
    CHECK_EQ(pmu_cap(find(kernel, "armv8_cortex_a53"), "slots", 0), 8);
    CHECK_EQ(profiler->format_count, 2);
    CHECK_EQ(configured(profiler, "inv_event_filter=5", PFZ_ATTR_CONFIG3), 5);
    CHECK_EQ(configured(profiler, "inv_data_src_filter=6", PFZ_ATTR_CONFIG4), 6);
    CHECK_EQ(configured(mesh, mesh->aliases[0].text, PFZ_ATTR_CONFIG) & 0xffff, 0x7770);
    check_generated(kernel);
    target_free(kernel);
}
