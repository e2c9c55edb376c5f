#include "lib/data/features.h"

#include "lib/record/record.h"
#include "lib/record/schema_rows.h"

enum {
    /* Of a build id's entry, before its file name. One perf wrote as many zeros after each. */
    BUILD_ID_FIXED_SIZE = 36
};

static bool take_build_id(pfz_decoding *decoding, pfz_build_id *entry)
{
    pfz_cursor *cursor = &decoding->cursor;
    pfz_take32(cursor);
    uint16_t misc = pfz_take16(cursor);
    /* A size below the header's wraps around, and is refused with those too large. */
    uint64_t size = (uint64_t)pfz_take16(cursor) - PFZ_RECORD_HEADER_SIZE;
    const uint8_t *body = pfz_take(cursor, size);
    pfz_decoding inner = {pfz_cursor_over(body, (size_t)size, cursor->order), .misc = misc};
    return !cursor->overrun && pfz_schema_decode(&pfz_schema_build_id, &inner, entry);
}

static void decode_build_ids(pfz_decoding *decoding, void *body)
{
    pfz_features *values = body;
    pfz_cursor *cursor = &decoding->cursor;
    size_t most = cursor->left / BUILD_ID_FIXED_SIZE + 1;
    pfz_build_id *entries = pfz_arena_zeroed(decoding->arena, most, sizeof *entries);
    values->build_ids = entries;
    while (entries && cursor->left) {
        pfz_bytes next = {cursor->at, PFZ_MIN(cursor->left, BUILD_ID_FIXED_SIZE)};
        if (pfz_is_padding(next)) {
            decoding->odd_padding |= next.size == BUILD_ID_FIXED_SIZE;
            pfz_take(cursor, next.size);
        } else if (!take_build_id(decoding, &entries[values->build_id_count++])) {
            pfz_decoding_fail(decoding);
        }
    }
}

static void encode_build_ids(pfz_encoding *encoding, const void *body)
{
    const pfz_features *values = body;
    for (size_t i = 0; i < values->build_id_count; i++) {
        const pfz_build_id *entry = &values->build_ids[i];
        pfz_record record = {PFZ_RECORD_HEADER_BUILD_ID, entry->misc, .build_id = entry};
        pfz_record_encode(&record, &(pfz_layout){0}, encoding->order, encoding->out, NULL);
    }
}

static void decode_meta_info(pfz_decoding *decoding, void *body)
{
    pfz_features *values = body;
    pfz_cursor *cursor = &decoding->cursor;
    size_t strings = 0;
    for (size_t i = 0; i < cursor->left; i++)
        strings += cursor->at[i] == '\0';
    pfz_key_value *pairs = pfz_arena_alloc(decoding->arena, strings / 2 + 1, sizeof *pairs);
    values->meta_info = pairs;
    while (pairs && cursor->left && *cursor->at) {
        pfz_key_value *pair = &pairs[values->meta_info_count++];
        pair->key = pfz_take_string(decoding);
        pair->value = pfz_take_string(decoding);
    }
}

static void encode_meta_info(pfz_encoding *encoding, const void *body)
{
    const pfz_features *values = body;
    for (size_t i = 0; i < values->meta_info_count; i++) {
        const pfz_key_value *pair = &values->meta_info[i];
        pfz_buf_append(encoding->out, pair->key, strlen(pair->key) + 1);
        pfz_buf_append(encoding->out, pair->value, strlen(pair->value) + 1);
    }
}

/* simpleperf leaves out the count, which only the size shows. */
static void decode_auxtrace_count(pfz_decoding *decoding, void *body)
{
    pfz_cursor *cursor = &decoding->cursor;
    uint64_t count = cursor->left % 16 ? pfz_take64(cursor) : cursor->left / 16;
    ((pfz_features *)body)->auxtrace_count = (size_t)PFZ_MIN(count, SIZE_MAX);
}

static uint64_t count_block_words(const void *body, size_t bytes_left)
{
    (void)bytes_left;
    uint64_t blocks = ((const pfz_memory_node *)body)->block_count;
    return blocks / 64 + (blocks % 64 != 0);
}

static uint64_t count_cpus(const void *body, size_t bytes_left)
{
    (void)bytes_left;
    return ((const pfz_features *)body)->cpus_available;
}

/* clang-format off */
/* A LIST that is a pfz_strings, and is printed under that member's name. */
#define STRINGS(m)                                                                              \
    {NULL, PFZ_MEMBER_COUNT, offsetof(T, m) + offsetof(pfz_strings, count), sizeof(size_t), 4}, \
    {#m, PFZ_MEMBER_ARRAY, offsetof(T, m) + offsetof(pfz_strings, items),                       \
     .count_at = offsetof(T, m) + offsetof(pfz_strings, count), .element = &text}

PFZ_SCHEMA(text, const char *, {NULL, PFZ_MEMBER_COUNTED_STRING});
PFZ_SCHEMA(die_id, int32_t, {NULL, PFZ_MEMBER_SIGNED, .size = 4, .wire = 4});

#define T pfz_key_value
PFZ_SCHEMA(key_value, T, TEXT(key), TEXT(value));
#undef T
#define T pfz_cpu_place
PFZ_SCHEMA(cpu_place, T, SIGNED(core_id), SIGNED(socket_id));
#undef T
#define T pfz_numa_node
PFZ_SCHEMA(numa_node, T, UNSIGNED(node), UNSIGNED(total_kb), UNSIGNED(free_kb), TEXT(cpus));
#undef T
#define T pfz_pmu_mapping
PFZ_SCHEMA(pmu, T, UNSIGNED(type), TEXT(name));
#undef T
#define T pfz_group_desc
PFZ_SCHEMA(group, T, TEXT(name), UNSIGNED(leader_index), UNSIGNED(member_count));
#undef T
#define T pfz_extent
PFZ_SCHEMA(extent, T, UNSIGNED(offset), UNSIGNED(size));
#undef T
#define T pfz_cache_desc
PFZ_SCHEMA(cache, T, UNSIGNED(level), UNSIGNED(line_size), UNSIGNED(sets), UNSIGNED(ways),
    TEXT(type), TEXT(size), TEXT(cpus));
#undef T
#define T pfz_memory_node
PFZ_SCHEMA(memory_node, T, UNSIGNED(node), UNSIGNED(size), UNSIGNED(block_count),
    {PFZ_ARRAY(T, blocks, word_count, pfz_schema_hex64), .count = count_block_words});
#undef T
#define T pfz_bpf_program
PFZ_SCHEMA(bpf_program, T, {PFZ_COUNTER(T, info.size, 4)}, {PFZ_COUNTER(T, data.size, 4)},
    HEX(arrays), {PFZ_AT(BYTES, T, info)}, {PFZ_AT(BYTES, T, data)});
#undef T
#define T pfz_btf
PFZ_SCHEMA(btf, T, UNSIGNED(id), {PFZ_COUNTER(T, data.size, 4)}, {PFZ_AT(BYTES, T, data)});
#undef T
#define T pfz_hybrid_pmu
PFZ_SCHEMA(hybrid_pmu, T, TEXT(name), TEXT(cpus));
#undef T
#define T pfz_pmu_caps
PFZ_SCHEMA(caps_of_pmu, T, LIST(caps, count, 4, key_value), TEXT(name));
#undef T
#define T pfz_sched_domain
PFZ_SCHEMA(named_domain, T, UNSIGNED(domain), TEXT(name), TEXT(cpu_mask), TEXT(cpus));
PFZ_SCHEMA(unnamed_domain, T, UNSIGNED(domain), TEXT(cpu_mask), TEXT(cpus));
#undef T
#define T pfz_cpu_domains
PFZ_SCHEMA(named_domains, T, UNSIGNED(cpu), LIST(domains, count, 4, named_domain));
PFZ_SCHEMA(unnamed_domains, T, UNSIGNED(cpu), LIST(domains, count, 4, unnamed_domain));
#undef T
/* clang-format on */

static bool names_domains(const void *body, uint16_t misc)
{
    (void)misc;
    return ((const pfz_features *)body)->schedstat_version >= 17;
}

static bool names_no_domain(const void *body, uint16_t misc)
{
    return !names_domains(body, misc);
}

/* A CPU that is offline is left out, and no count tells. */
static void decode_cpu_domains(pfz_decoding *decoding, void *body)
{
    pfz_features *values = body;
    const pfz_schema *schema = names_domains(body, 0) ? &named_domains : &unnamed_domains;
    pfz_cpu_domains *cpus =
        pfz_arena_zeroed(decoding->arena, decoding->cursor.left / 8 + 1, sizeof *cpus);
    values->cpu_domains = cpus;
    values->cpu_domains_count = 0;
    while (cpus && decoding->cursor.left >= 8)
        pfz_schema_decode(schema, decoding, &cpus[values->cpu_domains_count++]);
}

/* clang-format off */
#define T pfz_features
PFZ_SCHEMA(build_ids, T, {PFZ_ARRAY(T, build_ids, build_id_count, pfz_schema_build_id),
    .decode = decode_build_ids, .encode = encode_build_ids});
PFZ_SCHEMA(hostname, T, TEXT(hostname));
PFZ_SCHEMA(os_release, T, TEXT(os_release));
PFZ_SCHEMA(perf_version, T, TEXT(perf_version));
PFZ_SCHEMA(arch, T, TEXT(arch));
PFZ_SCHEMA(cpu_counts, T, UNSIGNED(cpus_available), UNSIGNED(cpus_online));
PFZ_SCHEMA(cpu_description, T, TEXT(cpu_description));
PFZ_SCHEMA(cpu_id, T, TEXT(cpu_id));
PFZ_SCHEMA(total_memory, T, UNSIGNED(total_memory_kb));
PFZ_SCHEMA(command_line, T, STRINGS(command_line));
/* It grew twice. Fewer than 8 more bytes are the padding of a pipe's record. */
PFZ_SCHEMA(cpu_topology, T, STRINGS(sockets), STRINGS(cores),
    {PFZ_AT(MORE, T, has_cpu_places), .wire = 8},
    {PFZ_ARRAY(T, cpu_places, cpu_place_count, cpu_place), .count = count_cpus},
    {PFZ_AT(MORE, T, has_dies), .wire = 8},
    STRINGS(dies), {PFZ_ARRAY(T, die_ids, cpu_place_count, die_id)});
PFZ_SCHEMA(numa_topology, T, LIST(numa_nodes, numa_node_count, 4, numa_node));
PFZ_SCHEMA(pmu_mappings, T, LIST(pmus, pmu_count, 4, pmu));
PFZ_SCHEMA(groups, T, LIST(groups, group_count, 4, group));
PFZ_SCHEMA(auxtrace_index, T, {PFZ_COUNTER(T, auxtrace_count, 8), .decode = decode_auxtrace_count},
    {PFZ_ARRAY(T, auxtrace_index, auxtrace_count, extent)});
PFZ_SCHEMA(caches, T, UNSIGNED(cache_version), LIST(caches, cache_count, 4, cache));
PFZ_SCHEMA(sample_time, T, UNSIGNED(first_sample_time), UNSIGNED(last_sample_time));
PFZ_SCHEMA(memory_topology, T, UNSIGNED(memory_version), UNSIGNED(memory_block_size),
    LIST(memory_nodes, memory_node_count, 8, memory_node));
PFZ_SCHEMA(clock_resolution, T, UNSIGNED(clock_resolution_ns));
PFZ_SCHEMA(directory_format, T, UNSIGNED(directory_version));
PFZ_SCHEMA(bpf_programs, T, LIST(bpf_programs, bpf_program_count, 4, bpf_program));
PFZ_SCHEMA(btfs, T, LIST(btfs, btf_count, 4, btf));
PFZ_SCHEMA(compression, T, UNSIGNED(compression_version), UNSIGNED(compression_type),
    UNSIGNED(compression_level), UNSIGNED(compression_ratio), UNSIGNED(compression_mmap_size));
PFZ_SCHEMA(cpu_caps, T, LIST(cpu_caps, cpu_cap_count, 4, key_value));
PFZ_SCHEMA(clock_data, T, UNSIGNED(clock_version), SIGNED(clock_id), UNSIGNED(wall_clock_ns),
    UNSIGNED(clock_ns));
PFZ_SCHEMA(hybrid_topology, T, LIST(hybrid_pmus, hybrid_pmu_count, 4, hybrid_pmu));
PFZ_SCHEMA(pmu_caps, T, LIST(pmu_caps, pmu_caps_count, 4, caps_of_pmu));
PFZ_SCHEMA(cpu_domain_info, T, UNSIGNED(schedstat_version), UNSIGNED(max_sched_domains),
    {PFZ_ARRAY(T, cpu_domains, cpu_domains_count, named_domains), .when = names_domains,
     .count = count_cpus, .decode = decode_cpu_domains},
    {PFZ_ARRAY(T, cpu_domains, cpu_domains_count, unnamed_domains), .when = names_no_domain,
     .count = count_cpus, .decode = decode_cpu_domains});
PFZ_SCHEMA(elf_machine, T, UNSIGNED(e_machine), HEX(e_flags));
PFZ_SCHEMA(cache_line, T, UNSIGNED(cache_line_size));
PFZ_SCHEMA(meta_info, T, {PFZ_ARRAY(T, meta_info, meta_info_count, key_value),
    .decode = decode_meta_info, .encode = encode_meta_info});
#undef T

#define FEATURE(name, schema) [PFZ_FEATURE_##name] = {#name, schema}

static const struct {
    const char *name;
    const pfz_schema *schema;
} features[] = {
    FEATURE(TRACING_DATA, NULL),
    FEATURE(BUILD_ID, &build_ids),
    FEATURE(HOSTNAME, &hostname),
    FEATURE(OSRELEASE, &os_release),
    FEATURE(VERSION, &perf_version),
    FEATURE(ARCH, &arch),
    FEATURE(NRCPUS, &cpu_counts),
    FEATURE(CPUDESC, &cpu_description),
    FEATURE(CPUID, &cpu_id),
    FEATURE(TOTAL_MEM, &total_memory),
    FEATURE(CMDLINE, &command_line),
    FEATURE(EVENT_DESC, NULL),
    FEATURE(CPU_TOPOLOGY, &cpu_topology),
    FEATURE(NUMA_TOPOLOGY, &numa_topology),
    FEATURE(BRANCH_STACK, NULL),
    FEATURE(PMU_MAPPINGS, &pmu_mappings),
    FEATURE(GROUP_DESC, &groups),
    FEATURE(AUXTRACE, &auxtrace_index),
    FEATURE(STAT, NULL),
    FEATURE(CACHE, &caches),
    FEATURE(SAMPLE_TIME, &sample_time),
    FEATURE(MEM_TOPOLOGY, &memory_topology),
    FEATURE(CLOCKID, &clock_resolution),
    FEATURE(DIR_FORMAT, &directory_format),
    FEATURE(BPF_PROG_INFO, &bpf_programs),
    FEATURE(BPF_BTF, &btfs),
    FEATURE(COMPRESSED, &compression),
    FEATURE(CPU_PMU_CAPS, &cpu_caps),
    FEATURE(CLOCK_DATA, &clock_data),
    FEATURE(HYBRID_TOPOLOGY, &hybrid_topology),
    FEATURE(PMU_CAPS, &pmu_caps),
    FEATURE(CPU_DOMAIN_INFO, &cpu_domain_info),
    FEATURE(E_MACHINE, &elf_machine),
    FEATURE(CLN_SIZE, &cache_line),
    FEATURE(MEMORY_RANGES, NULL),
    FEATURE(SIMPLEPERF_FILE, NULL),
    FEATURE(SIMPLEPERF_META_INFO, &meta_info),
    FEATURE(SIMPLEPERF_DEBUG_UNWIND, NULL),
    FEATURE(SIMPLEPERF_DEBUG_UNWIND_FILE, NULL),
    FEATURE(SIMPLEPERF_FILE2, NULL),
};
/* clang-format on */

const char *pfz_feature_name(unsigned id)
{
    return id < PFZ_COUNT(features) ? features[id].name : NULL;
}

const pfz_schema *pfz_feature_schema(unsigned id)
{
    return id < PFZ_COUNT(features) ? features[id].schema : NULL;
}

bool pfz_feature_decode(unsigned id, pfz_decoding *decoding, pfz_features *values)
{
    pfz_features decoded = *values;
    if (!pfz_schema_decode(features[id].schema, decoding, &decoded) || decoding->arena->failed)
        return false;
    *values = decoded;
    return true;
}

void pfz_feature_encode(unsigned id, const pfz_features *values, pfz_byte_order order, pfz_buf *out)
{
    pfz_encoding encoding = {out, out->size, order};
    pfz_schema_encode(features[id].schema, &encoding, values);
}
