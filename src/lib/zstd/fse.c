#include "lib/zstd/block.h"

enum {
    MIN_LOG = 5
};

/* A table's description is the one bit stream that is read forward. Past its end come zeros. */
static unsigned peek_forward(const pfz_cursor *in, size_t position, unsigned count)
{
    size_t byte = position / 8;
    if (byte >= in->left)
        return 0;
    uint64_t word = pfz_load_short(in->at + byte, PFZ_MIN(in->left - byte, 3));
    return (unsigned)(word >> position % 8 & pfz_low_bits(count));
}

/* A value from 0 to `max`. The codes that `max` leaves unused make the low values a bit shorter. */
static unsigned read_up_to(const pfz_cursor *in, size_t *position, unsigned max)
{
    unsigned short_bits = pfz_top_bit(max), half = 1U << short_bits;
    unsigned unused = 2 * half - 1 - max;
    unsigned value = peek_forward(in, *position, short_bits + 1);
    if (value % half < unused) {
        *position += short_bits;
        return value % half;
    }
    *position += short_bits + 1;
    return value < half ? value : value - unused;
}

pfz_flaw pfz_fse_read_shares(pfz_cursor *in, unsigned max_log, unsigned max_symbols,
                             pfz_fse_shares *shares)
{
    *shares = (pfz_fse_shares){.log = MIN_LOG + peek_forward(in, 0, 4)};
    if (shares->log > max_log)
        return "an FSE table is too large";
    size_t position = 4;
    for (unsigned states = 1U << shares->log; states;) {
        if (shares->count >= max_symbols)
            return "an FSE table has too many symbols";
        int share = (int)read_up_to(in, &position, states + 1) - 1;
        shares->of[shares->count++] = (int16_t)share;
        states -= share < 0 ? 1 : (unsigned)share;
        for (bool more_zeros = share == 0; more_zeros; position += 2) {
            unsigned zeros = peek_forward(in, position, 2);
            shares->count += zeros;
            more_zeros = zeros == 3;
        }
    }
    return pfz_take(in, (position + 7) / 8) ? NULL : "an FSE table runs past its section";
}

void pfz_fse_build(pfz_fse_table *table, const pfz_fse_shares *shares)
{
    const unsigned size = 1U << shares->log;
    uint8_t symbols[1 << PFZ_FSE_MAX_LOG] = {0};
    uint16_t ranks[PFZ_FSE_MAX_SYMBOLS] = {0};

    unsigned first_rare = size;
    for (unsigned symbol = 0; symbol < shares->count; symbol++) {
        bool rare = shares->of[symbol] < 0;
        ranks[symbol] = (uint16_t)(rare ? 1 : shares->of[symbol]);
        if (rare)
            symbols[--first_rare] = (uint8_t)symbol;
    }
    const unsigned step = size / 2 + size / 8 + 3;
    for (unsigned symbol = 0, state = 0; symbol < shares->count; symbol++) {
        for (int i = 0; i < shares->of[symbol]; i++) {
            symbols[state] = (uint8_t)symbol;
            do
                state = (state + step) & (size - 1);
            while (state >= first_rare);
        }
    }
    table->log = shares->log;
    for (unsigned state = 0; state < size; state++) {
        unsigned rank = ranks[symbols[state]]++;
        unsigned bits = shares->log - pfz_top_bit(rank);
        table->states[state] = (pfz_fse_state){
            .base = symbols[state],
            .next = (uint16_t)((rank << bits) - size),
            .next_bits = (uint8_t)bits,
        };
    }
}
