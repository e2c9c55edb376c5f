#include "common/target/target.h"

#include "common/os/alloc.h"
#include "lib/base/escape.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PMUS = 2048,
    MAX_TRACEPOINTS = 1 << 16
};

static const struct number_fact {
    const char *key;
    size_t offset;
    uint64_t least, most;
} number_facts[] = {
    {"page_size", offsetof(target, page_size), 4096, PFZ_ATTR_MAX_LENGTH},
    {"max_sample_rate", offsetof(target, max_sample_rate), 1, INT32_MAX},
    {"max_stack", offsetof(target, max_stack), 0, INT32_MAX},
    {"tick_us", offsetof(target, tick_us), 1000, 10000},
    {"attr_extent", offsetof(target, attr_extent), PFZ_ATTR_FIRST_SIZE, PFZ_ATTR_MAX_LENGTH},
    {"capabilities", offsetof(target, capabilities), 0, UINT64_MAX},
    {"newer/flags", offsetof(target, newer.open_flags), 0, UINT64_MAX},
    {"defers_callchains", offsetof(target, defers_callchains), 0, 1},
    {"lockdep_is_off", offsetof(target, lockdep_is_off), 0, 1},
    {"root", offsetof(target, is_root), 0, 1},
    {"cgroups", offsetof(target, has_cgroups), 0, 1},
    {"guest", offsetof(target, is_guest), 0, 1},
    {"compat", offsetof(target, has_compat), 0, 1},
    {"kcov", offsetof(target, has_kcov), 0, 1},
    {"gcov", offsetof(target, has_gcov), 0, 1},
    {"fine_clock", offsetof(target, has_fine_clock), 0, 1},
    {"kasan", offsetof(target, has_kasan), 0, 1},
    {"fault_injection", offsetof(target, has_fault_injection), 0, 1},
};

const id_range id_ranges[ID_RANGES] = {
    {"newer/software", PFZ_TYPE_SOFTWARE, PFZ_ATTR_CONFIG},
    {"newer/hardware", PFZ_TYPE_HARDWARE, PFZ_ATTR_CONFIG},
    {"newer/cache", PFZ_TYPE_HW_CACHE, PFZ_ATTR_CONFIG},
    {"newer/breakpoint", PFZ_TYPE_BREAKPOINT, PFZ_ATTR_BP_TYPE},
    {"newer/clock", PFZ_TYPE_SOFTWARE, PFZ_ATTR_CLOCKID},
};

static void add_number(target *kernel, pfz_span key, uint64_t number)
{
    for (size_t i = 0; i < PFZ_COUNT(number_facts); i++) {
        const struct number_fact *fact = &number_facts[i];
        if (pfz_span_equals(key, fact->key) && number >= fact->least && number <= fact->most)
            memcpy((char *)kernel + fact->offset, &number, sizeof number);
    }
    for (size_t i = 0; i < ID_RANGES; i++) {
        if (pfz_span_equals(key, id_ranges[i].fact))
            kernel->newer.ids[i] = number;
    }
    if (pfz_span_equals(key, "newer/bit") && number / 8 < sizeof kernel->newer.attr_bits)
        kernel->newer.attr_bits[number / 8] |= (uint8_t)(1u << number % 8);
    /* Until a later fact says which. */
    if (pfz_span_equals(key, "root"))
        kernel->capabilities = number ? UINT64_MAX : 0;
}

static void replace_text(char **text, pfz_span value)
{
    free(*text);
    *text = xspandup(value);
}

/* The files of one PMU come together. */
static void add_pmu_file(target *kernel, pfz_span path, pfz_span contents)
{
    pfz_span name;
    pfz_span_cut(&path, '/', &name);
    if (!kernel->pmu_count || !pfz_span_equals(name, kernel->pmus[kernel->pmu_count - 1].name)) {
        if (kernel->pmu_count == MAX_PMUS || name.size == 0)
            return;
        *XPUSH(kernel->pmus, kernel->pmu_count) = (pmu){.name = xspandup(name), .type = UINT32_MAX};
    }
    pmu_add_file(&kernel->pmus[kernel->pmu_count - 1], path, contents);
}

/* A field's line is "field:char comm[16];" and then its offset and size. */
static void add_tracepoint_fields(tracepoint *point, pfz_span format)
{
    pfz_lines lines = {format};
    for (pfz_span line, declaration; pfz_lines_next(&lines, &line);) {
        line = pfz_span_trim(line);
        if (!pfz_span_consume(&line, "field:") || !pfz_span_cut(&line, ';', &declaration))
            continue;
        pfz_span last_word = {0}, name;
        for (pfz_span rest = declaration, word; pfz_span_next_word(&rest, &word);)
            last_word = word;
        pfz_span_cut(&last_word, '[', &name);
        bool is_array = pfz_span_has(declaration, "[");
        bool is_text = is_array && pfz_span_has(declaration, "char");
        if (name.size && is_array == is_text)
            *XPUSH(point->fields, point->field_count) = (tracepoint_field){xspandup(name), is_text};
    }
}

static void add_function(target *kernel, pfz_span name, pfz_span range)
{
    kernel_function function;
    pfz_span start;
    pfz_span_cut(&range, ' ', &start);
    if (pfz_parse_uint(start, &function.start) && pfz_parse_uint(range, &function.end)) {
        function.name = xspandup(name);
        *XPUSH(kernel->functions, kernel->function_count) = function;
    }
}

static void add_module(target *kernel, pfz_span name, pfz_span pmus)
{
    if (!name.size || kernel->module_count == MAX_PMUS)
        return;
    const char *module = *XPUSH(kernel->modules, kernel->module_count) = xspandup(name);
    for (pfz_span word; pfz_span_next_word(&pmus, &word);) {
        for (size_t i = 0; i < kernel->pmu_count; i++) {
            if (pfz_span_equals(word, kernel->pmus[i].name))
                kernel->pmus[i].module = module;
        }
    }
}

static void add_fact(target *kernel, pfz_span key, pfz_span value)
{
    uint64_t number;
    if (pfz_span_consume(&key, "pmu/")) {
        add_pmu_file(kernel, key, value);
    } else if (pfz_span_equals(key, "tracepoint")) {
        if (value.size && kernel->tracepoint_count < MAX_TRACEPOINTS)
            XPUSH(kernel->tracepoints, kernel->tracepoint_count)->name = xspandup(value);
    } else if (pfz_span_consume(&key, "format/")) {
        for (size_t i = 0; i < kernel->tracepoint_count; i++) {
            if (pfz_span_equals(key, kernel->tracepoints[i].name)) {
                add_tracepoint_fields(&kernel->tracepoints[i], value);
                break;
            }
        }
    } else if (pfz_span_consume(&key, "module/")) {
        add_module(kernel, key, value);
    } else if (pfz_span_consume(&key, "function/")) {
        add_function(kernel, key, value);
    } else if (pfz_span_equals(key, "release")) {
        replace_text(&kernel->release, value);
        kernel->release_number = release_parse(value);
    } else if (pfz_span_equals(key, "version")) {
        kernel->release_number = release_of(kernel->release, value);
    } else if (pfz_span_equals(key, "paranoid")) {
        pfz_parse_int(value, &kernel->paranoid);
    } else if (pfz_span_equals(key, "machine")) {
        replace_text(&kernel->machine, value);
    } else if (pfz_span_equals(key, "banner")) {
        replace_text(&kernel->banner, pfz_span_trim(value));
    } else if (pfz_span_equals(key, "command_line")) {
        replace_text(&kernel->command_line, pfz_span_trim(value));
    } else if (pfz_span_equals(key, "options")) {
        replace_text(&kernel->options, pfz_span_trim(value));
    } else if (pfz_span_equals(key, "cpu/online")) {
        cpu_list_parse(value, &kernel->online);
    } else if (pfz_span_equals(key, "cpu/possible")) {
        cpu_list_parse(value, &kernel->possible);
    } else if (pfz_parse_uint(value, &number)) {
        add_number(kernel, key, number);
    }
}

static int compare_tracepoints(const void *a, const void *b)
{
    return strcmp(((const tracepoint *)a)->name, ((const tracepoint *)b)->name);
}

static void assume_everything_is_accepted(target *kernel)
{
    kernel->attr_size = PFZ_ATTR_KNOWN_SIZE;
    PFZ_FOR_EACH_FIELD (field)
        kernel->accepted[field] = pfz_field_known_bits(field);
    kernel->software_ids = pfz_low_bits((unsigned)pfz_constants(PFZ_CONSTANTS_SOFTWARE_IDS)->count);
    kernel->symbols = UINT64_MAX;
    kernel->allows = TARGET_KERNEL_MODE | TARGET_CPU_SCOPE | TARGET_INHERITED_READ;
    for (size_t i = 0; i < kernel->pmu_count; i++) {
        pmu *unit = &kernel->pmus[i];
        unit->abilities = PMU_COUNTS_TASK | PMU_COUNTS_CPU | PMU_EXCLUDES | PMU_SAMPLES;
        unit->precise_levels =
            pfz_low_bits(1 + (unsigned)PFZ_MIN(pmu_cap(unit, "max_precise", 0), 3));
        if (unit->is_core) {
            unit->branch_bits = kernel->accepted[PFZ_ATTR_BRANCH_SAMPLE_TYPE];
            unit->hardware_ids =
                pfz_low_bits((unsigned)pfz_constants(PFZ_CONSTANTS_HARDWARE_IDS)->count);
            unit->cache_ids = pfz_low_bits(PMU_CACHE_EVENTS);
        }
    }
}

target *target_parse(pfz_span facts)
{
    target *kernel = xcalloc(1, sizeof *kernel);
    *kernel = (target){
        .release = xstrdup("unknown"),
        .machine = xstrdup("unknown"),
        .page_size = 4096,
        .max_sample_rate = 100000,
        .max_stack = 127,
        .tick_us = 4000,
        .paranoid = 2,
    };
    pfz_buf value = {0};
    pfz_lines lines = {facts};
    for (pfz_span line, key; pfz_lines_next(&lines, &line);) {
        pfz_buf_truncate(&value, 0);
        pfz_span_next_word(&line, &key);
        line = pfz_span_trim(line);
        if (pfz_unquote(&value, line.data, line.size))
            add_fact(kernel, key, pfz_span_of_buf(&value));
    }
    pfz_buf_free(&value);

    if (!kernel->online.count)
        cpu_list_parse(pfz_span_of("0"), &kernel->online);
    if (kernel->tracepoint_count) {
        qsort(kernel->tracepoints, kernel->tracepoint_count, sizeof *kernel->tracepoints,
              compare_tracepoints);
    }
    assume_everything_is_accepted(kernel);
    return kernel;
}

void target_free(target *kernel)
{
    if (!kernel)
        return;
    for (size_t i = 0; i < kernel->pmu_count; i++)
        pmu_clear(&kernel->pmus[i]);
    for (size_t i = 0; i < kernel->tracepoint_count; i++) {
        tracepoint *point = &kernel->tracepoints[i];
        for (size_t field = 0; field < point->field_count; field++)
            free(point->fields[field].name);
        free(point->fields);
        free(point->name);
    }
    for (size_t i = 0; i < kernel->function_count; i++)
        free(kernel->functions[i].name);
    for (size_t i = 0; i < kernel->module_count; i++)
        free(kernel->modules[i]);
    free(kernel->modules);
    free(kernel->functions);
    free(kernel->pmus);
    free(kernel->tracepoints);
    free(kernel->online.cpus);
    free(kernel->possible.cpus);
    free(kernel->release);
    free(kernel->machine);
    free(kernel->banner);
    free(kernel->command_line);
    free(kernel->options);
    free(kernel);
}

const pmu *target_find_pmu(const target *kernel, const char *name)
{
    for (size_t i = 0; i < kernel->pmu_count; i++) {
        if (strcmp(kernel->pmus[i].name, name) == 0)
            return &kernel->pmus[i];
    }
    return NULL;
}

const pmu *target_pmu_of_type(const target *kernel, uint64_t type)
{
    for (size_t i = 0; i < kernel->pmu_count; i++) {
        if (kernel->pmus[i].type == type)
            return &kernel->pmus[i];
    }
    return NULL;
}

const pmu *target_core_pmu(const target *kernel)
{
    const pmu *unit = target_pmu_of_type(kernel, PFZ_TYPE_RAW);
    for (size_t i = 0; !unit && i < kernel->pmu_count; i++)
        unit = kernel->pmus[i].is_core ? &kernel->pmus[i] : NULL;
    return unit;
}

static int compare_name_to_tracepoint(const void *name, const void *point)
{
    return strcmp(name, ((const tracepoint *)point)->name);
}

const tracepoint *target_find_tracepoint(const target *kernel, const char *name)
{
    if (!kernel->tracepoint_count)
        return NULL;
    return bsearch(name, kernel->tracepoints, kernel->tracepoint_count, sizeof *kernel->tracepoints,
                   compare_name_to_tracepoint);
}

uint64_t target_getppid(const target *kernel)
{
    return strcmp(kernel->machine, "x86_64") == 0    ? 110
           : strcmp(kernel->machine, "aarch64") == 0 ? 173
                                                     : 0;
}

bool target_is_x86(const target *kernel)
{
    return strcmp(kernel->machine, "x86_64") == 0;
}

bool target_has_ability(const target *kernel, pmu_ability ability)
{
    for (size_t i = 0; i < kernel->pmu_count; i++) {
        if (kernel->pmus[i].abilities & ability)
            return true;
    }
    return false;
}
