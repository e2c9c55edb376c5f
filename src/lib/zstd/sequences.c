#include "lib/zstd/block.h"

enum {
    /* Decoding a batch first tells how far the window has to grow for it. */
    BATCH = 128
};

typedef enum table_mode {
    PREDEFINED,
    RLE,
    DESCRIBED,
    REPEATED
} table_mode;

/* Each code covers 2^extra_bits values, and starts where the one before it ends. */
typedef struct field_coding {
    unsigned max_log;
    unsigned codes;
    uint32_t first_value;
    uint8_t extra_bits[PFZ_FSE_MAX_SYMBOLS];
    pfz_fse_shares predefined;
} field_coding;

/* clang-format off */
static const field_coding codings[PFZ_SEQUENCE_FIELDS] = {
    [PFZ_LITERALS_LENGTH] = {
        .max_log = 9, .codes = 36, .first_value = 0,
        .extra_bits = {[16] = 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
        .predefined = {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1,
                               2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}},
    },
    [PFZ_OFFSET] = {
        .max_log = 8, .codes = 32, .first_value = 1,
        .extra_bits = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                       16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
        .predefined = {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1,
                               1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}},
    },
    [PFZ_MATCH_LENGTH] = {
        .max_log = 9, .codes = 53, .first_value = 3,
        .extra_bits = {[32] = 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16},
        .predefined = {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1,
                               1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                               1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1,
                               -1, -1, -1, -1, -1}},
    },
};
/* clang-format on */

void pfz_sequences_begin_frame(pfz_sequence_state *state)
{
    static const uint32_t first_offsets[] = {1, 4, 8};
    memcpy(state->recent_offsets, first_offsets, sizeof first_offsets);
    state->has_tables = false;
}

static void turn_codes_into_values(pfz_fse_table *table, const field_coding *coding)
{
    uint32_t bases[PFZ_FSE_MAX_SYMBOLS] = {coding->first_value};
    for (unsigned code = 1; code < coding->codes; code++)
        bases[code] = bases[code - 1] + (UINT32_C(1) << coding->extra_bits[code - 1]);
    for (unsigned i = 0; i < 1U << table->log; i++) {
        pfz_fse_state *state = &table->states[i];
        state->extra_bits = coding->extra_bits[state->base];
        state->base = bases[state->base];
    }
}

static pfz_flaw read_table(pfz_sequence_state *state, unsigned field, table_mode mode,
                           pfz_cursor *in)
{
    const field_coding *coding = &codings[field];
    pfz_fse_table *table = &state->tables[field];
    switch (mode) {
    case PREDEFINED:
        pfz_fse_build(table, &coding->predefined);
        break;
    case RLE:
        table->log = 0;
        table->states[0] = (pfz_fse_state){.base = pfz_take8(in)};
        if (table->states[0].base >= coding->codes)
            return "a sequence has an unknown code";
        break;
    case DESCRIBED: {
        pfz_fse_shares shares;
        pfz_flaw flaw = pfz_fse_read_shares(in, coding->max_log, coding->codes, &shares);
        if (flaw)
            return flaw;
        pfz_fse_build(table, &shares);
        break;
    }
    case REPEATED:
        return state->has_tables ? NULL : "sequences reuse an FSE table, but there was none";
    }
    turn_codes_into_values(table, coding);
    return NULL;
}

static pfz_flaw read_tables(pfz_sequence_state *state, pfz_cursor *in)
{
    unsigned modes = pfz_take8(in);
    if (modes & 3)
        return "a reserved bit of the sequences header is set";
    for (unsigned field = 0; field < PFZ_SEQUENCE_FIELDS; field++) {
        pfz_flaw flaw = read_table(state, field, modes >> (6 - 2 * field) & 3, in);
        if (flaw)
            return flaw;
    }
    state->has_tables = true;
    return NULL;
}

static size_t read_count(pfz_cursor *in)
{
    size_t first = pfz_take8(in);
    if (first < 128)
        return first;
    return first < 255 ? (first - 128) * 256 + pfz_take8(in) : (size_t)pfz_take16(in) + 0x7f00;
}

/* Values 1 to 3 choose among recent offsets (3.1.1.5). The window refuses a result of 0. */
static inline uint32_t resolve_offset(uint32_t recent[3], uint32_t value, bool no_literals)
{
    uint32_t choice = value > 3 ? 4 : value - 1 + no_literals;
    if (choice == 0)
        return recent[0];
    uint32_t offset = choice == 4   ? value - 3
                      : choice == 1 ? recent[1]
                      : choice == 2 ? recent[2]
                                    : recent[0] - 1;
    recent[2] = choice == 1 ? recent[2] : recent[1];
    recent[1] = recent[0];
    recent[0] = offset;
    return offset;
}

typedef struct sequence_reader {
    pfz_bits bits;
    uint32_t states[PFZ_SEQUENCE_FIELDS];
    size_t left;
} sequence_reader;

static void read_batch(sequence_reader *reader, pfz_sequence_state *state, pfz_sequence *batch,
                       size_t count)
{
    /* Local copies stay in registers. */
    sequence_reader r = *reader;
    uint32_t recent[3];
    memcpy(recent, state->recent_offsets, sizeof recent);
    for (pfz_sequence *sequence = batch; sequence < batch + count; sequence++) {
        const pfz_fse_state *literals =
            &state->tables[PFZ_LITERALS_LENGTH].states[r.states[PFZ_LITERALS_LENGTH]];
        const pfz_fse_state *offset = &state->tables[PFZ_OFFSET].states[r.states[PFZ_OFFSET]];
        const pfz_fse_state *match =
            &state->tables[PFZ_MATCH_LENGTH].states[r.states[PFZ_MATCH_LENGTH]];

        pfz_bits_refill(&r.bits);
        uint32_t offset_value = offset->base + pfz_bits_read(&r.bits, offset->extra_bits);
        sequence->match = match->base + pfz_bits_read(&r.bits, match->extra_bits);
        if (offset->extra_bits + match->extra_bits + literals->extra_bits >
            PFZ_BITS_PER_REFILL - PFZ_SEQUENCE_FIELDS * PFZ_FSE_MAX_LOG)
            pfz_bits_refill(&r.bits);
        sequence->literals = literals->base + pfz_bits_read(&r.bits, literals->extra_bits);
        sequence->offset = resolve_offset(recent, offset_value, sequence->literals == 0);
        if (--r.left == 0)
            break;
        r.states[PFZ_LITERALS_LENGTH] =
            literals->next + pfz_bits_read(&r.bits, literals->next_bits);
        r.states[PFZ_MATCH_LENGTH] = match->next + pfz_bits_read(&r.bits, match->next_bits);
        r.states[PFZ_OFFSET] = offset->next + pfz_bits_read(&r.bits, offset->next_bits);
    }
    memcpy(state->recent_offsets, recent, sizeof recent);
    *reader = r;
}

static pfz_flaw run_sequences(pfz_sequence_state *state, pfz_cursor in, size_t count,
                              pfz_cursor *literals, pfz_window *window)
{
    pfz_flaw flaw = read_tables(state, &in);
    if (flaw)
        return flaw;
    sequence_reader reader = {.left = count};
    if (!pfz_bits_open(&reader.bits, in.at, in.left))
        return "the sequences are cut short or have no end mark";
    for (unsigned field = 0; field < PFZ_SEQUENCE_FIELDS; field++)
        reader.states[field] = pfz_bits_read(&reader.bits, state->tables[field].log);
    while (reader.left) {
        pfz_sequence batch[BATCH];
        size_t size = PFZ_MIN(reader.left, BATCH);
        read_batch(&reader, state, batch, size);
        if (reader.bits.left < 0)
            return "the sequences run past their block";
        flaw = pfz_window_execute(window, batch, size, literals);
        if (flaw)
            return flaw;
    }
    return reader.bits.left ? "bits are left after the last sequence" : NULL;
}

pfz_flaw pfz_sequences_decode(pfz_sequence_state *state, pfz_cursor section, pfz_cursor literals,
                              pfz_window *window)
{
    size_t count = read_count(&section);
    if (section.overrun)
        return "the sequences header runs past its block";
    if (count == 0 && section.left)
        return "bytes are left in a block without sequences";
    pfz_flaw flaw = count ? run_sequences(state, section, count, &literals, window) : NULL;
    return flaw ? flaw : pfz_window_append(window, literals.at, literals.left);
}
