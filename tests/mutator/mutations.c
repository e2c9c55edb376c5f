/* The mutator's output, as the library's reader sees it. */
#include "lib/record/record.h"
#include "parser/mutator/mutator.h"
#include "perfuzz/data.h"
#include "support/test.h"

enum {
    ROOMY = 1 << 20,
    ROUNDS = 60,
};

typedef struct reading {
    bool clean; /* read to the end with no warning */
    pfz_reader_info info;
    size_t records, samples, inexact, compressed, events;
    uint64_t places; /* a hash of each sample's pid, ip and event */
    uint64_t sample_fields;
} reading;

static bool types_seen[128];

static reading read_file(pfz_span file)
{
    pfz_error error;
    reading got = {0};
    pfz_reader *reader = pfz_reader_open_memory(file.data, file.size, NULL, &error);
    if (!reader)
        return got;
    for (const pfz_record *record; (record = pfz_reader_next(reader, &error));) {
        const pfz_record_kind *kind = pfz_record_kind_of(record->type);
        if (kind)
            types_seen[kind - pfz_record_kinds] = true;
        got.records += pfz_is_kernel_record(record->type);
        got.inexact += pfz_is_kernel_record(record->type) && !record->exact;
        got.compressed += record->compressed;
        if (record->type == PFZ_RECORD_SAMPLE) {
            got.places =
                31 * got.places + record->sample->ip + ((uint64_t)record->sample->pid << 8);
            got.places += record->event->index;
            got.sample_fields |= record->sample->fields;
            got.samples++;
        }
    }
    got.info = *pfz_reader_get_info(reader);
    got.events = pfz_reader_event_count(reader);
    got.clean = error.status == PFZ_OK && got.info.warnings == 0;
    pfz_reader_close(reader);
    return got;
}

static pfz_span keep(pfz_buf *buf, pfz_span file)
{
    pfz_buf_truncate(buf, 0);
    pfz_buf_append(buf, file.data, file.size);
    return pfz_span_of_buf(buf);
}

static size_t index_of(const char *name)
{
    size_t index = 0;
    while (strcmp(mutation_name(index), name) != 0)
        index++;
    return index;
}

typedef void judge_fn(pfz_span before, pfz_span after);

/* Applies one mutation to many generated files. */
static void try_mutation(const char *name, size_t rounds, judge_fn *judge)
{
    mutator *m = mutator_new(NULL);
    pfz_buf input = {0}, donor = {0};
    size_t changed = 0;
    for (size_t round = 0; round < rounds; round++) {
        test_context("%s, round %zu", name, round);
        pfz_rng rng = pfz_rng_seeded(round, 1);
        keep(&donor, mutator_generate(m, &rng, 4096));
        pfz_span before = keep(&input, mutator_generate(m, &rng, 4096));
        if (strcmp(name, "edit_trace") == 0)
            before = keep(&input, mutator_apply(m, &rng, index_of("add_trace"), before,
                                                (pfz_span){0}, ROOMY));
        pfz_span after =
            mutator_apply(m, &rng, index_of(name), before, pfz_span_of_buf(&donor), ROOMY);
        if (after.size &&
            (after.size != before.size || memcmp(after.data, before.data, after.size) != 0)) {
            changed++;
            judge(before, after);
        }
    }
    CHECK(changed >= rounds / 10);
    pfz_buf_free(&input);
    pfz_buf_free(&donor);
    mutator_free(m);
}

TEST(generated_files_are_valid_and_varied)
{
    mutator *m = mutator_new(NULL);
    uint64_t fields = 0;
    unsigned forms = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        test_context("seed %u", (unsigned)seed);
        pfz_rng rng = pfz_rng_seeded(seed, 0);
        size_t max_size = (size_t)1024 << seed % 5;
        pfz_span file = mutator_generate(m, &rng, max_size);
        reading got = read_file(file);
        CHECK(file.size <= max_size && got.clean && got.events > 0);
        CHECK_EQ(got.inexact, 0);
        fields |= got.sample_fields;
        forms |= 1u << (2 * got.info.form + got.info.order);
    }
    CHECK_EQ(forms, 0x7);
    CHECK_EQ(fields, pfz_low_bits(25));
    mutator_free(m);
}

static void expect_same_samples(pfz_span before, pfz_span after)
{
    reading old = read_file(before), new = read_file(after);
    CHECK(new.clean);
    CHECK_EQ(new.records, old.records);
    CHECK_EQ(new.inexact, 0);
    CHECK_EQ(new.places, old.places);
}

static void expect_compressed(pfz_span before, pfz_span after)
{
    expect_same_samples(before, after);
    CHECK(read_file(after).compressed > 0);
}

static void expect_other_order(pfz_span before, pfz_span after)
{
    reading old = read_file(before), new = read_file(after);
    CHECK(new.info.order != old.info.order);
    CHECK_EQ(new.places, old.places);
    CHECK_EQ(new.inexact, 0);
}

TEST(repackaging_keeps_the_samples)
{
    try_mutation("compress", ROUNDS, expect_compressed);
    try_mutation("split_record", ROUNDS, expect_same_samples);
    try_mutation("change_form", ROUNDS, expect_same_samples);
    try_mutation("change_order", ROUNDS, expect_other_order);
}

/* With several events, the mutator sometimes takes away their ids on purpose. */
static void expect_records_to_fit(pfz_span before, pfz_span after)
{
    reading old = read_file(before), new = read_file(after);
    if (old.events == 1) {
        CHECK_EQ(new.samples, old.samples);
        CHECK_EQ(new.records, old.records);
        CHECK_EQ(new.inexact, 0);
    }
}

TEST(records_follow_a_changed_attr)
{
    try_mutation("change_layout", 400, expect_records_to_fit);
    try_mutation("replace_attr", 400, expect_records_to_fit);
}

static size_t spliced_records;

static void expect_more_records(pfz_span before, pfz_span after)
{
    reading old = read_file(before), new = read_file(after);
    CHECK(new.clean &&new.records >= old.records);
    CHECK_EQ(new.inexact, 0);
    spliced_records += new.records - old.records;
}

TEST(spliced_records_take_the_layout_of_their_new_file)
{
    try_mutation("splice_records", ROUNDS, expect_more_records);
    CHECK(spliced_records >= ROUNDS);
}

/* This walk of the file form shares no code with the mutator or the reader. */
static void expect_sound_framing(pfz_span before, pfz_span after)
{
    (void)before;
    pfz_byte_order order = after.data[8] ? PFZ_LITTLE_ENDIAN : PFZ_BIG_ENDIAN;
    bool pipe = pfz_load64(after.data + 8, order) == 16;
    uint64_t at = pipe ? 16 : pfz_load64(after.data + 40, order);
    uint64_t end = pipe ? after.size : at + pfz_load64(after.data + 48, order);
    CHECK(end <= after.size);
    while (at < end) {
        const char *record = after.data + at;
        uint32_t type = pfz_load32(record, order);
        uint64_t size = pfz_load16(record + 6, order);
        size |= type / 64 == 512 ? (uint64_t)pfz_load16(record + 4, order) << 16 : 0;
        CHECK(size >= 8);
        at += size + (type == 71 && size >= 16                 ? pfz_load64(record + 8, order)
                      : type == 66 && size >= 12 && size <= 16 ? pfz_load32(record + 8, order)
                                                               : 0);
    }
    CHECK_EQ(at, end);
    unsigned features = 0;
    for (size_t i = 0; !pipe && i < 32; i++)
        features += pfz_popcount((uint8_t)after.data[72 + i]);
    for (at = end + 16 * features; features--; end += 16) {
        CHECK_EQ(pfz_load64(after.data + end, order), at);
        at += pfz_load64(after.data + end + 8, order);
    }
    CHECK_EQ(at, after.size);
}

TEST(every_mutation_applies_and_leaves_sizes_right)
{
    for (size_t i = 0; strncmp(mutation_name(i), "break_", 6) != 0; i++)
        try_mutation(mutation_name(i), ROUNDS, expect_sound_framing);
}

static void expect_one_number_changed(pfz_span before, pfz_span after)
{
    CHECK_EQ(after.size, before.size);
    size_t first = 0, last = after.size - 1;
    while (after.data[first] == before.data[first])
        first++;
    while (after.data[last] == before.data[last])
        last--;
    CHECK(last - first < 8);
}

TEST(a_break_changes_exactly_one_number)
{
    try_mutation("break_container", ROUNDS, expect_one_number_changed);
    try_mutation("break_record_size", ROUNDS, expect_one_number_changed);
    try_mutation("break_record_count", ROUNDS, expect_one_number_changed);
    try_mutation("break_feature_count", ROUNDS, expect_one_number_changed);
}

static void note_types(pfz_span before, pfz_span after)
{
    (void)before;
    read_file(after);
}

TEST(every_type_of_record_is_made)
{
    memset(types_seen, 0, sizeof types_seen);
    try_mutation("add_record", 1000, note_types);
    for (size_t i = 0; i < pfz_record_kind_count; i++) {
        const char *name = pfz_record_kinds[i].name;
        test_context("%s", name);
        /* The reader hands out only what these hold. */
        CHECK(types_seen[i] || strstr(name, "COMPRESSED") || strstr(name, "SPLIT"));
    }
}

/* The mutator's own output is the likeliest thing to upset it. */
TEST(long_chains_from_any_bytes_stay_in_bounds_and_repeat)
{
    static const size_t limits[] = {0, 1, 15, 16, 103, 300, 4096, 4096, 70000};
    mutator *a = mutator_new(NULL), *b = mutator_new(NULL);
    pfz_buf input = {0}, donor = {0};
    for (uint64_t chain = 0; chain < 90; chain++) {
        pfz_rng rng = pfz_rng_seeded(chain, 2);
        size_t limit = limits[chain % PFZ_COUNT(limits)];
        keep(&input, pfz_span_of(chain % 2 ? "PERFILE2" : ""));
        pfz_rng_fill(&rng, pfz_buf_extend(&input, 2 * chain), 2 * chain);
        for (unsigned step = 0; step < 100; step++) {
            test_context("chain %u, step %u", (unsigned)chain, step);
            pfz_rng twin = rng;
            pfz_span got =
                mutator_mutate(a, &rng, pfz_span_of_buf(&input), pfz_span_of_buf(&donor), limit);
            pfz_span again =
                mutator_mutate(b, &twin, pfz_span_of_buf(&input), pfz_span_of_buf(&donor), limit);
            CHECK(got.size <= limit && again.size == got.size && *mutator_describe(a));
            CHECK(memcmp(got.data, again.data, got.size) == 0);
            keep(step % 8 ? &input : &donor, got);
        }
    }
    pfz_buf_free(&input);
    pfz_buf_free(&donor);
    mutator_free(a);
    mutator_free(b);
}

static shrink_verdict has_a_sample(void *context, pfz_span candidate)
{
    ++*(unsigned *)context;
    reading got = read_file(candidate);
    return got.clean && got.samples ? SHRINK_STILL_FAILS : SHRINK_PASSES;
}

TEST(shrinking_leaves_only_what_matters)
{
    mutator *m = mutator_new(NULL);
    pfz_buf file = {0};
    for (uint64_t seed = 0; seed < 20; seed++) {
        test_context("seed %u", (unsigned)seed);
        pfz_rng rng = pfz_rng_seeded(seed, 3);
        unsigned tries = 0;
        if (read_file(keep(&file, mutator_generate(m, &rng, 16384))).samples == 0)
            continue;
        mutator_shrink(m, &file, has_a_sample, &tries);
        reading got = read_file(pfz_span_of_buf(&file));
        CHECK(got.clean && got.records == 1 && got.samples == 1 && got.events == 1);
        CHECK(tries < 1000);
    }
    pfz_buf_free(&file);
    mutator_free(m);
}
