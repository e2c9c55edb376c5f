#include "common/prog/bind.h"

#include <string.h>

enum {
    UPROBE_COUNTER_SHIFT = 32
};

static void add(pfz_attr *attr, pfz_attr_field field, uint64_t amount)
{
    pfz_attr_set(attr, field, pfz_attr_get(attr, field) + amount);
}

void bind_attr(pfz_attr *attr, const binding *numbers)
{
    uint64_t type = pfz_attr_get(attr, PFZ_ATTR_TYPE);
    if (numbers->pmu_name && pfz_type_is_generic(type))
        add(attr, PFZ_ATTR_CONFIG, numbers->pmu_type << PFZ_PMU_TYPE_SHIFT);
    else if (numbers->pmu_name)
        pfz_attr_set(attr, PFZ_ATTR_TYPE, numbers->pmu_type);
    if (numbers->tracepoint_id)
        pfz_attr_set(attr, PFZ_ATTR_CONFIG, numbers->tracepoint_id);
    if (numbers->symbol)
        pfz_attr_set(attr, PFZ_ATTR_KPROBE_FUNC, numbers->symbol);
    if (numbers->site_address && numbers->pmu_name && strcmp(numbers->pmu_name, "uprobe") == 0) {
        pfz_attr_set(attr, PFZ_ATTR_UPROBE_PATH, numbers->executable);
        add(attr, PFZ_ATTR_PROBE_OFFSET, numbers->site_offset);
        add(attr, PFZ_ATTR_CONFIG, numbers->counter_offset << UPROBE_COUNTER_SHIFT);
    } else {
        add(attr, PFZ_ATTR_BP_ADDR, numbers->site_address);
    }
}
