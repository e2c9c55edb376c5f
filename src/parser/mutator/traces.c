/* AUX traces: an event, the words that set its decoder up, and data that is made of its packets. */
#include "parser/mutator/editor.h"

enum {
    TRACE_PMU = 9,
    SAMPLING_PAGE = 4096
};

/* A packet starts with fixed bytes. Then comes an address of that width, or any bytes. */
typedef struct packet {
    const char *start;
    uint8_t address_width, free_bytes;
} packet;

/* clang-format off */
#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
/* By Intel's manual. The first is a synchronisation point in 64-bit mode, with an address. */
static const packet intel_pt[] = {
    {PSB "\x99\x01\xdd", 8}, {"\x02\x23"}, {"\x02\x23"}, {"\x19", 0, 7}, {"\x99", 0, 1}, {"\x99\x21"},
    {"\xdd", 8}, {"\x5d", 4}, {"\xcd", 8}, {"\x4d", 4}, {"\x2d", 2}, {"\xd1", 8}, {"\x51", 4}, {"\x01"},
    {"\xc1", 8}, {"\x06"}, {"\xaa"}, {"\xfe"}, {"\x02\xa3", 0, 6}, {"\x02\x43", 0, 6}, {"\x02\x03", 0, 2},
    {"\x02\xf3"}, {"\x59", 0, 1}, {"\x02\x73", 0, 5}, {"\x0b"}, {"\x0f", 0, 1}, {"\x02\xc8", 0, 5},
    {"\x02\x83"}, {"\x02\xc3\x88", 0, 8}, {"\x02\x12", 0, 4}, {"\x02\xb2", 0, 8}, {"\x02\x62"},
    {"\x02\xe2"}, {"\x02\xc2", 0, 8}, {"\x02\x22", 0, 2}, {"\x02\xa2", 0, 5}, {"\x02\x63", 0, 1},
    {"\x04", 0, 8}, {"\x02\x33"}, {"\x02\xb3"}, {"\x02\x13", 0, 2}, {"\x02\x53", 0, 9},
};
/* By Arm's manual of the Statistical Profiling Extension. */
static const packet arm_spe[] = {
    {"\xb0", 8}, {"\xb1", 8}, {"\xb2", 8}, {"\xb3", 8}, {"\xb4", 8}, {"\x01"}, {"\x71", 0, 8},
    {"\x42", 0, 1}, {"\x52", 0, 2}, {"\x62", 0, 4}, {"\x72", 0, 8}, {"\x43", 0, 1}, {"\x53", 0, 2},
    {"\x64", 0, 4}, {"\x65", 0, 4}, {"\x48", 0, 1}, {"\x49", 0, 1}, {"\x4a", 0, 1}, {"\x98", 0, 2},
    {"\x99", 0, 2}, {"\x9a", 0, 2}, {"\x20\xb0", 8},
};
static const packet words[] = {{"", 8}, {"", 8}, {"", 0, 8}};

static const struct trace_kind {
    uint32_t type; /* of AUXTRACE_INFO */
    const char *arch;
    const packet *packets;
    size_t packet_count, unit; /* the data is a whole number of units */
    size_t setup_count;
    uint64_t setup[18];
} kinds[] = {
#define PACKETS(table) table, PFZ_COUNT(table)
    /* Its PMU, how to convert times, where its config has which switch, and its clocks' ratios. */
    {1, "x86_64", PACKETS(intel_pt), 8, 18, {TRACE_PMU, 0, 1, 0, 1, 0x400, 0x800, 0, 0, 0, 0x200, 0x3c000, 2, 1, 2, 20, 0, 1}},
    {1, "x86_64", PACKETS(intel_pt), 8, 10, {TRACE_PMU, 0, 1, 0, 1, 0x400, 0x800, 0, 0, 1}},
    {2, "x86_64", PACKETS(words), 24, 6, {TRACE_PMU, 0, 1, 0, 1, 0}},
    {4, "aarch64", PACKETS(arm_spe), 8, 2, {TRACE_PMU, 0}},
    /* A header, and what is known of one CPU. */
    {4, "aarch64", PACKETS(arm_spe), 8, 11, {2, 4, TRACE_PMU, 1, 0x1010101010101010, 0, 4, 0x410fd0c0, TRACE_PMU, 256, 0}},
    {5, "s390x", PACKETS(words), SAMPLING_PAGE, 0, {0}},
    {6, "aarch64", PACKETS(words), 32, 1, {TRACE_PMU}},
    {7, "ppc64le", PACKETS(words), 48, 1, {TRACE_PMU}},
};
/* clang-format on */

static void put_packets(editor *ed, const struct trace_kind *kind, bool synchronises, pfz_buf *out)
{
    for (size_t left = 2 + pfz_rng_below(ed->rng, 24); left; left--, synchronises = false) {
        const packet *next =
            &kind->packets[synchronises ? 0 : pfz_rng_below(ed->rng, kind->packet_count)];
        uint8_t address[8];
        pfz_store64(address, value_number(ed, "ip", 8), PFZ_LITTLE_ENDIAN);
        pfz_buf_puts(out, next->start);
        pfz_buf_append(out, address, next->address_width);
        pfz_buf_append(out, value_bytes(ed, next->free_bytes).data, next->free_bytes);
    }
}

/* s390 samples into pages. Each entry starts with its format, and the trailer with their sizes. */
static void mark_sampling_page(uint8_t *page)
{
    const size_t basic = 32, diagnostic = 112, trailer = SAMPLING_PAGE - 64;
    for (size_t at = 0; at + basic + diagnostic <= trailer; at += basic + diagnostic) {
        pfz_store16(page + at, 1, PFZ_BIG_ENDIAN);
        pfz_store16(page + at + basic, 0x8001, PFZ_BIG_ENDIAN);
    }
    pfz_store16(page + trailer + 4, (uint16_t)basic, PFZ_BIG_ENDIAN);
    pfz_store16(page + trailer + 6, (uint16_t)diagnostic, PFZ_BIG_ENDIAN);
}

static pfz_bytes keep_data(editor *ed, const struct trace_kind *kind, pfz_buf *data)
{
    pfz_buf_zeros(data, (kind->unit - data->size % kind->unit) % kind->unit);
    if (kind->unit == SAMPLING_PAGE && data->size && !data->failed)
        mark_sampling_page((uint8_t *)data->data);
    pfz_bytes kept = model_keep(ed->file, data->data, data->size);
    pfz_buf_free(data);
    return kept;
}

static void append(editor *ed, model_record record)
{
    model_insert_record(ed->file, ed->file->record_count, record);
}

static void add_data(editor *ed, const struct trace_kind *kind, const model_event *event)
{
    pfz_buf data = {0};
    put_packets(ed, kind, true, &data);
    pfz_bytes payload = keep_data(ed, kind, &data);
    uint32_t cpu = (uint32_t)pfz_rng_below(ed->rng, 2);
    pfz_auxtrace_record body = {.reference = 1, .idx = cpu, .tid = FIRST_PID, .cpu = (int32_t)cpu};
    model_record record = record_make(ed, PFZ_RECORD_AUXTRACE, 0, &body, NULL);
    append(ed, model_make_record(ed->file, record.type, 0, model_record_body(&record), payload));
    append(ed, record_make(ed, PFZ_RECORD_AUX, 0, &(pfz_aux_record){0, payload.size}, event));
}

bool mutate_add_trace(editor *ed)
{
    const struct trace_kind *kind = &kinds[pfz_rng_below(ed->rng, PFZ_COUNT(kinds))];
    pfz_attr *attr = event_draw_attr(ed);
    pfz_attr_set(attr, PFZ_ATTR_TYPE, kind->unit == SAMPLING_PAGE ? PFZ_TYPE_RAW : TRACE_PMU);
    pfz_attr_set(attr, PFZ_ATTR_CONFIG,
                 kind->unit == SAMPLING_PAGE ? 0xbd000 : pfz_rng_next(ed->rng) & 0xee13);
    const model_event *event = event_add(ed, attr);
    if (!event)
        return false;
    event_change(ed, ed->file->events, NULL, true);
    features_follow_events(ed);
    feature_add(ed, PFZ_FEATURE_CPUID);
    model_set_feature(ed->file, PFZ_FEATURE_ARCH,
                      feature_encode(ed, PFZ_FEATURE_ARCH, &(pfz_features){.arch = kind->arch}));
    pfz_auxtrace_info_record info = {kind->type, kind->setup_count, kind->setup};
    model_insert_record(ed->file, 0, record_make(ed, PFZ_RECORD_AUXTRACE_INFO, 0, &info, NULL));
    append(ed, record_make(ed, PFZ_RECORD_ITRACE_START, 0,
                           &(pfz_task_record){.pid = FIRST_PID, .tid = FIRST_PID}, event));
    for (size_t left = 1 + pfz_rng_below(ed->rng, 2); left; left--)
        add_data(ed, kind, event);
    append(ed, record_make(ed, PFZ_RECORD_EXIT, 0, NULL, event));
    return true;
}

static const struct trace_kind *kind_of_file(editor *ed)
{
    for (size_t i = 0; i < ed->file->record_count; i++) {
        pfz_bytes body = model_record_body(&ed->file->records[i]);
        if (ed->file->records[i].type != PFZ_RECORD_AUXTRACE_INFO || body.size < 4)
            continue;
        for (const struct trace_kind *kind = kinds; kind < kinds + PFZ_COUNT(kinds); kind++) {
            if (kind->type == pfz_load32(body.data, ed->file->order))
                return kind;
        }
    }
    return NULL;
}

/* Puts packets into a trace, in place of a part of it, or changes its bytes. */
bool mutate_edit_trace(editor *ed)
{
    const struct trace_kind *kind = kind_of_file(ed);
    model_record *record = NULL;
    for (size_t i = 0, seen = 0; kind && i < ed->file->record_count; i++) {
        if (ed->file->records[i].type == PFZ_RECORD_AUXTRACE && !ed->file->records[i].packed &&
            pfz_rng_one_in(ed->rng, (unsigned)++seen))
            record = &ed->file->records[i];
    }
    if (!record)
        return false;
    pfz_bytes old = model_record_payload(record);
    pfz_buf data = {0};
    if (pfz_rng_one_in(ed->rng, 2)) {
        old = bytes_mutated(ed, old);
        pfz_buf_append(&data, old.data,
                       kind->unit == SAMPLING_PAGE ? PFZ_MIN(old.size, SAMPLING_PAGE) : old.size);
    } else {
        size_t start = pfz_rng_below(ed->rng, old.size + 1);
        size_t end = start + pfz_rng_below(ed->rng, old.size - start + 1);
        pfz_buf_append(&data, old.data, start);
        put_packets(ed, kind, false, &data);
        pfz_buf_append(&data, old.data + end, old.size - end);
    }
    *record = model_make_record(ed->file, record->type, 0, model_record_body(record),
                                keep_data(ed, kind, &data));
    return true;
}
