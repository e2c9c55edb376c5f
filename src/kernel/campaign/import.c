#include "kernel/campaign/import.h"

#include "common/gen/gen.h"
#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 4096,
    CLOCK_PERIOD_NS = 100000,
    SITE_BYTES = 16
};

#define GET(open, field) pfz_attr_get((open)->attr, PFZ_ATTR_##field)
#define SET(open, field, value) pfz_attr_set((open)->attr, PFZ_ATTR_##field, (value))

static const char *pmu_name_of(const pfz_features *features, uint64_t type)
{
    for (size_t i = 0; i < features->pmu_count; i++) {
        if (features->pmus[i].type == type && features->pmus[i].name[0])
            return features->pmus[i].name;
    }
    return NULL;
}

static void name_tracepoint(op *open, const pfz_event *event)
{
    const pfz_tracepoint *point = event->tracepoint;
    char *name = point ? xprintf("%s:%s", point->system, point->name) : xstrdup(event->name);
    if (strchr(name, ':')) {
        op_set_text(open, ARG_TRACEPOINT, name);
        SET(open, CONFIG, 0);
    }
    free(name);
}

/* False for a PMU that the recording does not name: its number means nothing elsewhere. */
static bool name_dynamic_pmu(op *open, const pfz_features *features)
{
    const char *name = pmu_name_of(features, GET(open, TYPE));
    if (!name)
        return false;
    op_set_text(open, ARG_PMU, name);
    SET(open, TYPE, PFZ_TYPE_RAW);
    bool is_kprobe = strcmp(name, "kprobe") == 0;
    if (is_kprobe || strcmp(name, "uprobe") == 0) {
        SET(open, CONFIG, GET(open, CONFIG) & UINT32_MAX);
        SET(open, CONFIG1, 0);
        SET(open, CONFIG2, 0);
        op_set_text(open, ARG_SYMBOL, is_kprobe ? "vfs_read" : NULL);
        open->arg[ARG_SITE] = is_kprobe ? SITE_NONE : SITE_CALL;
    }
    return true;
}

static bool make_portable(op *open, const pfz_event *event, const pfz_features *features)
{
    uint64_t type = GET(open, TYPE);
    uint64_t core_type = GET(open, CONFIG) >> PFZ_PMU_TYPE_SHIFT;
    if (type == PFZ_TYPE_TRACEPOINT) {
        name_tracepoint(open, event);
    } else if (type == PFZ_TYPE_BREAKPOINT) {
        bool on_code = GET(open, BP_TYPE) == PFZ_BREAKPOINT_X;
        open->arg[ARG_SITE] = on_code ? SITE_CALL : SITE_DATA;
        SET(open, BP_ADDR, on_code ? 0 : GET(open, BP_ADDR) % SITE_BYTES);
    } else if (pfz_type_is_generic(type) && core_type) {
        op_set_text(open, ARG_PMU, pmu_name_of(features, core_type));
        SET(open, CONFIG, GET(open, CONFIG) & UINT32_MAX);
    }
    return type <= PFZ_TYPE_BREAKPOINT || name_dynamic_pmu(open, features);
}

static void move_to_clock(op *open)
{
    static const pfz_attr_field of_hardware[] = {
        PFZ_ATTR_CONFIG1,    PFZ_ATTR_CONFIG2,         PFZ_ATTR_CONFIG3,
        PFZ_ATTR_CONFIG4,    PFZ_ATTR_PRECISE_IP,      PFZ_ATTR_BRANCH_SAMPLE_TYPE,
        PFZ_ATTR_AUX_OUTPUT, PFZ_ATTR_AUX_SAMPLE_SIZE, PFZ_ATTR_AUX_ACTION,
    };
    for (size_t i = 0; i < PFZ_COUNT(of_hardware); i++)
        pfz_attr_set(open->attr, of_hardware[i], 0);
    SET(open, TYPE, PFZ_TYPE_SOFTWARE);
    SET(open, CONFIG, PFZ_COUNT_SW_TASK_CLOCK);
    SET(open, SAMPLE_TYPE, GET(open, SAMPLE_TYPE) & ~(uint64_t)PFZ_SAMPLE_BRANCH_STACK);
    if (GET(open, SAMPLE_PERIOD) && !GET(open, FREQ))
        SET(open, SAMPLE_PERIOD, CLOCK_PERIOD_NS);
}

static op open_of(const pfz_event *event)
{
    op open = op_make(OP_OPEN, 0);
    open.attr = must_have(pfz_attr_clone(event->attr));
    if (!pfz_attr_resize(open.attr, PFZ_MIN(pfz_attr_length(open.attr), PAGE_BYTES)))
        out_of_memory();
    /* An inherited event gets a ring only when it is bound to one CPU. */
    if (GET(&open, INHERIT))
        open.arg[ARG_CPU] = 0;
    return open;
}

/* Keeps the program if its open has survived. One attr always gives the same program. */
static size_t surround(op open, prog **program)
{
    target *kernel = target_everything();
    pfz_rng rng = pfz_rng_seeded(pfz_hash(PFZ_HASH_START, open.attr->bytes, open.attr->length), 0);
    *program = gen_program_around(&(generator){.kernel = kernel}, &rng, open);
    target_free(kernel);
    if ((*program)->count)
        return 1;
    prog_free(*program);
    return 0;
}

size_t import_event(const pfz_event *event, const pfz_features *features,
                    prog *programs[IMPORT_MOST_PROGRAMS])
{
    op open = open_of(event);
    uint64_t type = GET(&open, TYPE);
    size_t count = 0;
    if (make_portable(&open, event, features))
        count += surround(open, &programs[count]);
    else
        op_clear(&open);
    if (type != PFZ_TYPE_SOFTWARE && type != PFZ_TYPE_TRACEPOINT && type != PFZ_TYPE_BREAKPOINT) {
        open = open_of(event);
        move_to_clock(&open);
        count += surround(open, &programs[count]);
    }
    return count;
}
