#include "common/target/pmu.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

uint64_t pmu_cache_config(unsigned index)
{
    return index / 6 | index / 2 % 3 << 8 | index % 2 << 16;
}

/* Takes "N" or "N-M" off a list with commas. */
static bool next_range(pfz_span *list, uint64_t limit, uint64_t *first, uint64_t *last)
{
    pfz_span range, start;
    pfz_span_cut(list, ',', &range);
    if (!pfz_span_cut(&range, '-', &start))
        range = start;
    return pfz_parse_digits(pfz_span_trim(start), 10, first) &&
           pfz_parse_digits(pfz_span_trim(range), 10, last) && *first <= *last && *last < limit;
}

bool cpu_list_parse(pfz_span text, cpu_list *list)
{
    free(list->cpus);
    *list = (cpu_list){0};
    for (text = pfz_span_trim(text); text.size;) {
        uint64_t cpu, last;
        if (!next_range(&text, MAX_CPUS, &cpu, &last) || list->count + (last - cpu) >= MAX_CPUS)
            return false;
        for (; cpu <= last; cpu++)
            *XPUSH(list->cpus, list->count) = (uint32_t)cpu;
    }
    return true;
}

static bool find_config_field(pfz_span name, pfz_attr_field *field)
{
    pfz_nearest unused;
    pfz_span rest = name;
    return pfz_span_consume(&rest, "config") && pfz_field_find(name, field, &unused);
}

bool pmu_format_parse(pfz_span text, pmu_format *format)
{
    pfz_span field;
    text = pfz_span_trim(text);
    if (!pfz_span_cut(&text, ':', &field) || !find_config_field(field, &format->field))
        return false;
    for (format->mask = 0; text.size;) {
        uint64_t first, last;
        if (!next_range(&text, 64, &first, &last))
            return false;
        format->mask |= pfz_low_bits((unsigned)(last - first + 1)) << first;
    }
    return format->mask != 0;
}

static void add_entry(pmu_entry **entries, size_t *count, pfz_span name, pfz_span text)
{
    *XPUSH(*entries, *count) = (pmu_entry){xspandup(name), xspandup(text)};
}

bool pmu_add_file(pmu *unit, pfz_span path, pfz_span contents)
{
    contents = pfz_span_trim(contents);
    if (pfz_span_consume(&path, "format/")) {
        pmu_format format;
        if (!pmu_format_parse(contents, &format))
            return false;
        format.name = xspandup(path);
        *XPUSH(unit->formats, unit->format_count) = format;
    } else if (pfz_span_consume(&path, "events/")) {
        /* NAME.scale, NAME.unit and their kin describe an alias, and are none themselves. */
        if (!pfz_span_has(path, "."))
            add_entry(&unit->aliases, &unit->alias_count, path, contents);
    } else if (pfz_span_consume(&path, "caps/")) {
        add_entry(&unit->caps, &unit->cap_count, path, contents);
    } else if (pfz_span_equals(path, "cpumask") || pfz_span_equals(path, "cpus")) {
        unit->is_core |= pfz_span_equals(path, "cpus");
        return cpu_list_parse(contents, &unit->cpus);
    } else if (pfz_span_equals(path, "nr_addr_filters")) {
        return pfz_parse_uint(contents, &unit->address_filters);
    } else if (pfz_span_equals(path, "type")) {
        uint64_t type;
        if (!pfz_parse_uint(contents, &type) || type > UINT32_MAX)
            return false;
        unit->type = (uint32_t)type;
        unit->is_core |= type == PFZ_TYPE_RAW;
    }
    return true;
}

static void free_entries(pmu_entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(entries[i].name);
        free(entries[i].text);
    }
    free(entries);
}

void pmu_clear(pmu *unit)
{
    for (size_t i = 0; i < unit->format_count; i++)
        free(unit->formats[i].name);
    free(unit->formats);
    free_entries(unit->aliases, unit->alias_count);
    free_entries(unit->caps, unit->cap_count);
    free(unit->cpus.cpus);
    free(unit->name);
    *unit = (pmu){0};
}

void pmu_format_store(const pmu_format *format, uint64_t value, pfz_attr *attr)
{
    uint64_t config = pfz_attr_get(attr, format->field) & ~format->mask;
    for (uint64_t left = format->mask; left; left &= left - 1, value >>= 1)
        config |= value & 1 ? left & (0 - left) : 0;
    pfz_attr_set(attr, format->field, config);
}

static bool find_term(const pmu *unit, pfz_span name, pmu_format *format)
{
    for (size_t i = 0; i < unit->format_count; i++) {
        *format = unit->formats[i];
        if (pfz_span_equals(name, format->name))
            return true;
    }
    format->mask = UINT64_MAX;
    return find_config_field(name, &format->field);
}

bool pmu_apply_terms(const pmu *unit, pfz_span terms, pfz_rng *rng, pfz_attr *attr)
{
    while (terms.size) {
        pfz_span term, name;
        pfz_span_cut(&terms, ',', &term);
        bool has_value = pfz_span_cut(&term, '=', &name);
        term = pfz_span_trim(term);
        uint64_t value = 1;
        pmu_format format;
        if (pfz_span_equals(term, "?"))
            value = pfz_rng_below(rng, 4);
        else if (has_value && !pfz_parse_uint(term, &value))
            return false;
        if (!find_term(unit, pfz_span_trim(name), &format))
            return false;
        pmu_format_store(&format, value, attr);
    }
    return true;
}

uint64_t pmu_cap(const pmu *unit, const char *name, uint64_t fallback)
{
    for (size_t i = 0; i < unit->cap_count; i++) {
        uint64_t value;
        if (pfz_span_equals(pfz_span_of(unit->caps[i].name), name) &&
            pfz_parse_uint(pfz_span_of(unit->caps[i].text), &value))
            return value;
    }
    return fallback;
}

bool pmu_is_in_software(const pmu *unit)
{
    return unit->type == PFZ_TYPE_SOFTWARE || unit->type == PFZ_TYPE_TRACEPOINT ||
           unit->type == PFZ_TYPE_BREAKPOINT || strcmp(unit->name, "kprobe") == 0 ||
           strcmp(unit->name, "uprobe") == 0;
}
