/* The schema of every type of record but SAMPLE. */
#include "lib/record/record.h"
#include "lib/record/schema_rows.h"

#include <stdlib.h>

enum {
    BUILD_ID_SIZE = 20
};

/* Defines a member's `when`, as a test of `body`. */
#define CONDITION(name, test)                            \
    static bool name(const void *untyped, uint16_t misc) \
    {                                                    \
        const T *body = untyped;                         \
        (void)body;                                      \
        (void)misc;                                      \
        return (test);                                   \
    }

static uint64_t all_bytes(const void *body, size_t bytes_left)
{
    (void)body;
    return bytes_left;
}

static uint64_t all_words(const void *body, size_t bytes_left)
{
    return all_bytes(body, bytes_left) / 8;
}

static void decode_mmap_build_id(pfz_decoding *decoding, void *body)
{
    pfz_bytes *build_id = &((pfz_mmap_record *)body)->build_id;
    uint8_t size = pfz_take8(&decoding->cursor);
    pfz_take(&decoding->cursor, 3);
    *build_id =
        (pfz_bytes){pfz_take(&decoding->cursor, BUILD_ID_SIZE), PFZ_MIN(size, BUILD_ID_SIZE)};
}

static void put_build_id_size(pfz_encoding *encoding, size_t size)
{
    pfz_buf_put32(encoding->out, (uint32_t)PFZ_MIN(size, BUILD_ID_SIZE), PFZ_LITTLE_ENDIAN);
}

static void encode_mmap_build_id(pfz_encoding *encoding, const void *body)
{
    pfz_bytes build_id = ((const pfz_mmap_record *)body)->build_id;
    put_build_id_size(encoding, build_id.size);
    pfz_put_padded(encoding->out, build_id, BUILD_ID_SIZE);
}

static void decode_build_id(pfz_decoding *decoding, void *body)
{
    pfz_build_id *entry = body;
    entry->misc = decoding->misc;
    entry->build_id = (pfz_bytes){pfz_take(&decoding->cursor, BUILD_ID_SIZE), BUILD_ID_SIZE};
    uint8_t size = pfz_take8(&decoding->cursor);
    pfz_take(&decoding->cursor, 3);
    if (decoding->misc & PFZ_RECORD_MISC_BUILD_ID_SIZE)
        entry->build_id.size = PFZ_MIN(size, BUILD_ID_SIZE);
}

static void encode_build_id(pfz_encoding *encoding, const void *body)
{
    pfz_bytes build_id = ((const pfz_build_id *)body)->build_id;
    pfz_put_padded(encoding->out, build_id, BUILD_ID_SIZE);
    put_build_id_size(encoding, encoding->misc & PFZ_RECORD_MISC_BUILD_ID_SIZE ? build_id.size : 0);
}

/* A name that fills its last word has no NUL. */
static void decode_event_type_name(pfz_decoding *decoding, void *body)
{
    ((pfz_event_type_record *)body)->name =
        pfz_take_fixed_string(decoding, (uint32_t)decoding->cursor.left);
}

static uint64_t count_domain_counters(const void *body, size_t bytes_left)
{
    (void)bytes_left;
    return ((const pfz_schedstat_domain_record *)body)->version < 17 ? 36 : 45;
}

static void encode_domain_counters(pfz_encoding *encoding, const void *body)
{
    const pfz_schedstat_domain_record *domain = body;
    for (size_t i = 0; i < count_domain_counters(body, 0); i++)
        pfz_buf_put32(encoding->out, i < domain->count ? domain->counters[i] : 0, encoding->order);
}

/* clang-format off */

#define T pfz_mmap_record
CONDITION(has_build_id, misc & PFZ_RECORD_MISC_MMAP_BUILD_ID)
CONDITION(has_inode, !(misc & PFZ_RECORD_MISC_MMAP_BUILD_ID))
PFZ_SCHEMA(mmap1, T, SIGNED(pid), SIGNED(tid), HEX(addr), HEX(len), HEX(pgoff), STRING(filename));
PFZ_SCHEMA(mmap2, T, SIGNED(pid), SIGNED(tid), HEX(addr), HEX(len), HEX(pgoff),
    {PFZ_NUMBER(UNSIGNED, T, maj), .when = has_inode},
    {PFZ_NUMBER(UNSIGNED, T, min), .when = has_inode},
    {PFZ_NUMBER(UNSIGNED, T, ino), .when = has_inode},
    {PFZ_NUMBER(UNSIGNED, T, ino_generation), .when = has_inode},
    {PFZ_AT(BYTES, T, build_id), .when = has_build_id, .decode = decode_mmap_build_id,
     .encode = encode_mmap_build_id},
    HEX(prot), HEX(flags), STRING(filename));
#undef T

#define T pfz_lost_record
PFZ_SCHEMA(lost, T, UNSIGNED(id), UNSIGNED(lost));
PFZ_SCHEMA(lost_samples, T, UNSIGNED(lost));
#undef T

#define T pfz_comm_record
PFZ_SCHEMA(comm, T, SIGNED(pid), SIGNED(tid), STRING(name), FLAG(exec, COMM_EXEC));
#undef T

#define T pfz_task_record
PFZ_SCHEMA(task, T, SIGNED(pid), SIGNED(ppid), SIGNED(tid), SIGNED(ptid), UNSIGNED(time));
PFZ_SCHEMA(itrace_start, T, SIGNED(pid), SIGNED(tid));
#undef T

#define T pfz_throttle_record
PFZ_SCHEMA(throttle, T, UNSIGNED(time), UNSIGNED(id), UNSIGNED(stream_id));
#undef T

#define T pfz_read_record
PFZ_SCHEMA(read_values, T, SIGNED(pid), SIGNED(tid), {PFZ_AT(READ_VALUES, T, values)});
#undef T

#define T pfz_aux_record
PFZ_SCHEMA(aux, T, HEX(aux_offset), UNSIGNED(aux_size), HEX(flags));
#undef T

#define T pfz_switch_record
PFZ_SCHEMA(task_switch, T, FLAG(out, SWITCH_OUT), FLAG(preempted, SWITCH_OUT_PREEMPT));
PFZ_SCHEMA(cpu_switch, T, SIGNED(next_prev_pid), SIGNED(next_prev_tid), FLAG(out, SWITCH_OUT),
    FLAG(preempted, SWITCH_OUT_PREEMPT));
#undef T

#define T pfz_namespace
PFZ_SCHEMA(namespace_link, T, UNSIGNED(dev), UNSIGNED(inode));
#undef T
#define T pfz_namespaces_record
PFZ_SCHEMA(namespaces, T, SIGNED(pid), SIGNED(tid), LIST(namespaces, count, 8, namespace_link));
#undef T

#define T pfz_ksymbol_record
PFZ_SCHEMA(ksymbol, T, HEX(addr), UNSIGNED(len), UNSIGNED(ksym_type), HEX(flags), STRING(name));
#undef T

#define T pfz_bpf_event_record
PFZ_SCHEMA(bpf_event, T, UNSIGNED(bpf_type), HEX(flags), UNSIGNED(id),
    {PFZ_AT(BYTES, T, tag), .wire = 8});
#undef T

#define T pfz_cgroup_record
PFZ_SCHEMA(cgroup, T, UNSIGNED(id), STRING(path));
#undef T

#define T pfz_text_poke_record
PFZ_SCHEMA(text_poke, T, HEX(addr),
    {PFZ_COUNTER(T, old_bytes.size, 2)}, {PFZ_COUNTER(T, new_bytes.size, 2)},
    {PFZ_AT(BYTES, T, old_bytes)}, {PFZ_AT(BYTES, T, new_bytes)}, {NULL, PFZ_MEMBER_ALIGN});
#undef T

#define T pfz_hw_id_record
PFZ_SCHEMA(hw_id, T, HEX(hw_id));
#undef T

#define T pfz_deferred_callchain_record
PFZ_SCHEMA(deferred_callchain, T, HEX(cookie), LIST(ips, count, 8, pfz_schema_hex64));
#undef T

#define T pfz_attr_record
PFZ_SCHEMA(header_attr, T, {PFZ_AT(ATTR, T, attr)},
    {PFZ_ARRAY(T, ids, id_count, pfz_schema_decimal64), .count = all_words});
#undef T

#define T pfz_event_type_record
PFZ_SCHEMA(event_type, T, HEX(config),
    {PFZ_AT(STRING, T, name), .decode = decode_event_type_name});
#undef T

#define T pfz_tracing_data_record
PFZ_SCHEMA(tracing_data, T, UNSIGNED(data_size));
#undef T

#define T pfz_build_id
static const pfz_member build_id_members[] = {SIGNED(pid),
    {PFZ_AT(BYTES, T, build_id), .decode = decode_build_id, .encode = encode_build_id},
    STRING(filename)};
const pfz_schema pfz_schema_build_id = {build_id_members, PFZ_COUNT(build_id_members), sizeof(T)};
#undef T

#define T pfz_id_index_entry
PFZ_SCHEMA(id_entry, T, UNSIGNED(id), UNSIGNED(idx), SIGNED(cpu), SIGNED(tid));
#undef T
#define T pfz_id_index_guest
PFZ_SCHEMA(id_guest, T, SIGNED(machine_pid), SIGNED(vcpu));
#undef T
#define T pfz_id_index_record
PFZ_SCHEMA(id_index, T, LIST(entries, count, 8, id_entry),
    {PFZ_AT(MORE, T, has_guests), .wire = 16}, {PFZ_ARRAY(T, guests, count, id_guest)});
#undef T

#define T pfz_auxtrace_info_record
PFZ_SCHEMA(auxtrace_info, T, UNSIGNED(trace_type), {PFZ_PADDING(4)},
    {PFZ_ARRAY(T, words, count, pfz_schema_hex64), .count = all_words});
#undef T

#define T pfz_auxtrace_record
PFZ_SCHEMA(auxtrace, T, UNSIGNED(data_size), HEX(aux_offset), HEX(reference), UNSIGNED(idx),
    SIGNED(tid), SIGNED(cpu), {PFZ_PADDING(4)});
#undef T

#define T pfz_auxtrace_error_record
CONDITION(has_time, body->format >= 1)
CONDITION(has_guest, body->format >= 2)
CONDITION(has_no_guest, body->format < 2)
PFZ_SCHEMA(auxtrace_error, T, UNSIGNED(error_type), UNSIGNED(code), SIGNED(cpu), SIGNED(pid),
    SIGNED(tid), UNSIGNED(format), HEX(ip),
    {PFZ_NUMBER(UNSIGNED, T, time), .when = has_time},
    {PFZ_AT(STRING, T, message), .when = has_no_guest},
    {PFZ_AT(FIXED_STRING, T, message), .wire = 64, .when = has_guest},
    {PFZ_NUMBER(SIGNED, T, machine_pid), .when = has_guest},
    {PFZ_NUMBER(SIGNED, T, vcpu), .when = has_guest});
#undef T

#define T pfz_thread_map_entry
PFZ_SCHEMA(thread, T, SIGNED(pid), {PFZ_AT(FIXED_STRING, T, comm), .wire = 16});
#undef T
#define T pfz_thread_map_record
PFZ_SCHEMA(thread_map, T, LIST(threads, count, 8, thread));
#undef T

#define T pfz_cpu_map
CONDITION(is_list, body->kind == PFZ_CPU_MAP_LIST)
CONDITION(is_mask, body->kind == PFZ_CPU_MAP_MASK)
CONDITION(is_mask32, body->kind == PFZ_CPU_MAP_MASK && body->word_size == 4)
CONDITION(is_mask64, body->kind == PFZ_CPU_MAP_MASK && body->word_size != 4)
CONDITION(is_range, body->kind == PFZ_CPU_MAP_RANGE)
CONDITION(has_count, body->kind <= PFZ_CPU_MAP_MASK)
PFZ_SCHEMA(cpu_number, int16_t, {NULL, PFZ_MEMBER_SIGNED, .size = 2, .wire = 2});
PFZ_SCHEMA(mask_word32, uint64_t, {NULL, PFZ_MEMBER_HEX, .size = 8, .wire = 4});
PFZ_SCHEMA(cpu_map, T, UNSIGNED(kind),
    {PFZ_COUNTER(T, count, 2), .when = has_count},
    {PFZ_ARRAY(T, cpus, count, cpu_number), .when = is_list},
    {PFZ_NUMBER(UNSIGNED, T, word_size), .when = is_mask},
    {PFZ_ARRAY(T, mask, count, mask_word32), .when = is_mask32},
    {PFZ_PADDING(4), .when = is_mask64},
    {PFZ_ARRAY(T, mask, count, pfz_schema_hex64), .when = is_mask64},
    {PFZ_NUMBER(UNSIGNED, T, any_cpu), .when = is_range},
    {PFZ_PADDING(1), .when = is_range},
    {PFZ_NUMBER(UNSIGNED, T, first_cpu), .when = is_range},
    {PFZ_NUMBER(UNSIGNED, T, last_cpu), .when = is_range},
    {NULL, PFZ_MEMBER_ALIGN});
#undef T

#define T pfz_stat_term
PFZ_SCHEMA(stat_term, T, UNSIGNED(tag), UNSIGNED(value));
#undef T
#define T pfz_stat_config_record
PFZ_SCHEMA(stat_config, T, LIST(terms, count, 8, stat_term));
#undef T

#define T pfz_stat_record
PFZ_SCHEMA(stat_values, T, UNSIGNED(id), UNSIGNED(cpu), UNSIGNED(thread), UNSIGNED(value),
    UNSIGNED(time_enabled), UNSIGNED(time_running));
#undef T

#define T pfz_stat_round_record
PFZ_SCHEMA(stat_round, T, UNSIGNED(round_type), UNSIGNED(time));
#undef T

#define T pfz_event_update_record
CONDITION(is_text, body->kind == PFZ_EVENT_UPDATE_UNIT || body->kind == PFZ_EVENT_UPDATE_NAME)
CONDITION(is_scale, body->kind == PFZ_EVENT_UPDATE_SCALE)
CONDITION(is_cpus, body->kind == PFZ_EVENT_UPDATE_CPUS)
PFZ_SCHEMA(event_update, T, UNSIGNED(kind), UNSIGNED(id),
    {PFZ_AT(STRING, T, text), .when = is_text},
    {PFZ_NUMBER(REAL, T, scale), .when = is_scale},
    {PFZ_AT(STRUCT, T, cpus), .element = &cpu_map, .when = is_cpus});
#undef T

#define T pfz_time_conv_record
PFZ_SCHEMA(time_conv, T, UNSIGNED(time_shift), UNSIGNED(time_mult), HEX(time_zero),
    {PFZ_AT(MORE, T, is_long), .wire = 24}, HEX(time_cycles), HEX(time_mask),
    UNSIGNED(cap_user_time_zero), UNSIGNED(cap_user_time_short), {PFZ_PADDING(6)});
#undef T

#define T pfz_feature_record
PFZ_SCHEMA(feature, T, UNSIGNED(feature), {PFZ_AT(BYTES, T, data), .count = all_bytes});
#undef T

#define T pfz_blob_record
PFZ_SCHEMA(blob, T, {PFZ_AT(BYTES, T, data), .count = all_bytes});
PFZ_SCHEMA(blob32, T, {PFZ_COUNTER(T, data.size, 4)}, {PFZ_AT(BYTES, T, data)});
PFZ_SCHEMA(blob64, T, {PFZ_COUNTER(T, data.size, 8)}, {PFZ_AT(BYTES, T, data)},
    {NULL, PFZ_MEMBER_ALIGN});
#undef T

#define T pfz_key_value
PFZ_SCHEMA(bpf_variable, T, {PFZ_AT(FIXED_STRING, T, key), .wire = 64},
    {PFZ_AT(FIXED_STRING, T, value), .wire = 256});
#undef T
#define T pfz_bpf_metadata_record
PFZ_SCHEMA(bpf_metadata, T, {PFZ_AT(FIXED_STRING, T, prog_name), .wire = 512},
    LIST(entries, count, 8, bpf_variable));
#undef T

#define T pfz_schedstat_cpu_record
PFZ_SCHEMA(schedstat_cpu, T, UNSIGNED(timestamp), UNSIGNED(cpu), UNSIGNED(version), {PFZ_PADDING(2)},
    UNSIGNED(yld_count), UNSIGNED(array_exp), UNSIGNED(sched_count), UNSIGNED(sched_goidle),
    UNSIGNED(ttwu_count), UNSIGNED(ttwu_local), UNSIGNED(rq_cpu_time), UNSIGNED(run_delay),
    UNSIGNED(pcount));
#undef T

#define T pfz_schedstat_domain_record
CONDITION(has_fewer_counters, body->version < 17)
PFZ_SCHEMA(counter32, uint32_t, {NULL, PFZ_MEMBER_UNSIGNED, .size = 4, .wire = 4});
/* Every version takes the room of the longest. */
PFZ_SCHEMA(schedstat_domain, T, UNSIGNED(timestamp), UNSIGNED(cpu), UNSIGNED(version), UNSIGNED(domain),
    {PFZ_ARRAY(T, counters, count, counter32), .count = count_domain_counters, .encode = encode_domain_counters},
    {PFZ_PADDING(36), .when = has_fewer_counters}, {NULL, PFZ_MEMBER_ALIGN});
#undef T

#define T pfz_dso_record
PFZ_SCHEMA(dso, T, UNSIGNED(dso_type), UNSIGNED(dso_id), HEX(min_vaddr), STRING(name));
#undef T

#define T pfz_symbol_record
PFZ_SCHEMA(symbol, T, HEX(addr), UNSIGNED(len), UNSIGNED(dso_id), STRING(name));
#undef T

#define T pfz_event_id
PFZ_SCHEMA(event_id, T, UNSIGNED(event_index), UNSIGNED(id));
#undef T
#define T pfz_event_id_record
PFZ_SCHEMA(event_ids, T, LIST(ids, count, 8, event_id));
#undef T

#define T pfz_unwound_record
PFZ_SCHEMA(unwound, T, SIGNED(pid), SIGNED(tid), UNSIGNED(chain_type), UNSIGNED(time),
    LIST(ips, count, 8, pfz_schema_hex64),
    {PFZ_ARRAY(T, sps, count, pfz_schema_hex64)});
#undef T

#define KIND(name, schema) {PFZ_RECORD_##name, #name, schema}
#define RAW(name) {PFZ_RECORD_##name, #name, .raw = true}

const pfz_record_kind pfz_record_kinds[] = {
    KIND(MMAP, &mmap1),
    KIND(LOST, &lost),
    KIND(COMM, &comm),
    KIND(EXIT, &task),
    KIND(THROTTLE, &throttle),
    KIND(UNTHROTTLE, &throttle),
    KIND(FORK, &task),
    KIND(READ, &read_values),
    KIND(SAMPLE, NULL),
    KIND(MMAP2, &mmap2),
    KIND(AUX, &aux),
    KIND(ITRACE_START, &itrace_start),
    KIND(LOST_SAMPLES, &lost_samples),
    KIND(SWITCH, &task_switch),
    KIND(SWITCH_CPU_WIDE, &cpu_switch),
    KIND(NAMESPACES, &namespaces),
    KIND(KSYMBOL, &ksymbol),
    KIND(BPF_EVENT, &bpf_event),
    KIND(CGROUP, &cgroup),
    KIND(TEXT_POKE, &text_poke),
    KIND(AUX_OUTPUT_HW_ID, &hw_id),
    KIND(CALLCHAIN_DEFERRED, &deferred_callchain),
    KIND(HEADER_ATTR, &header_attr),
    KIND(HEADER_EVENT_TYPE, &event_type),
    KIND(HEADER_TRACING_DATA, &tracing_data),
    KIND(HEADER_BUILD_ID, &pfz_schema_build_id),
    KIND(FINISHED_ROUND, NULL),
    KIND(ID_INDEX, &id_index),
    KIND(AUXTRACE_INFO, &auxtrace_info),
    KIND(AUXTRACE, &auxtrace),
    KIND(AUXTRACE_ERROR, &auxtrace_error),
    KIND(THREAD_MAP, &thread_map),
    KIND(CPU_MAP, &cpu_map),
    KIND(STAT_CONFIG, &stat_config),
    KIND(STAT, &stat_values),
    KIND(STAT_ROUND, &stat_round),
    KIND(EVENT_UPDATE, &event_update),
    KIND(TIME_CONV, &time_conv),
    KIND(HEADER_FEATURE, &feature),
    KIND(COMPRESSED, &blob),
    KIND(FINISHED_INIT, NULL),
    KIND(COMPRESSED2, &blob64),
    KIND(BPF_METADATA, &bpf_metadata),
    KIND(SCHEDSTAT_CPU, &schedstat_cpu),
    KIND(SCHEDSTAT_DOMAIN, &schedstat_domain),
    KIND(SIMPLEPERF_KERNEL_SYMBOL, &blob32),
    KIND(SIMPLEPERF_DSO, &dso),
    KIND(SIMPLEPERF_SYMBOL, &symbol),
    KIND(SIMPLEPERF_SPLIT, &blob),
    KIND(SIMPLEPERF_SPLIT_END, NULL),
    KIND(SIMPLEPERF_EVENT_ID, &event_ids),
    KIND(SIMPLEPERF_CALLCHAIN, &unwound),
    RAW(SIMPLEPERF_UNWINDING_RESULT),
    KIND(SIMPLEPERF_TRACING_DATA, &blob32),
    RAW(SIMPLEPERF_DEBUG),
};
/* clang-format on */

const size_t pfz_record_kind_count = PFZ_COUNT(pfz_record_kinds);

static int compare_type(const void *type, const void *kind)
{
    uint32_t wanted = *(const uint32_t *)type;
    uint32_t found = ((const pfz_record_kind *)kind)->type;
    return (wanted > found) - (wanted < found);
}

const pfz_record_kind *pfz_record_kind_of(uint32_t type)
{
    /* The kernel's types, which are nearly all that a file holds, need no search. */
    if (type - 1 < PFZ_COUNT(pfz_record_kinds) && pfz_record_kinds[type - 1].type == type)
        return &pfz_record_kinds[type - 1];
    return bsearch(&(uint32_t){type}, pfz_record_kinds, PFZ_COUNT(pfz_record_kinds),
                   sizeof *pfz_record_kinds, compare_type);
}

const char *pfz_record_type_name(uint32_t type)
{
    const pfz_record_kind *kind = pfz_record_kind_of(type);
    return kind ? kind->name : NULL;
}
