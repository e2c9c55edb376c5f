#include "lib/zstd/block.h"

enum {
    MAX_SYMBOLS = 256,
    WEIGHTS_MAX_LOG = 6,
    FIRST_DIRECT_HEADER = 128,
    STREAMS = 4,
    CODES_PER_REFILL = PFZ_BITS_PER_REFILL / PFZ_HUFFMAN_MAX_BITS,
};

/* A symbol of weight w has 2^(w-1) of the table's rows. The last weight is never stored. */
typedef struct weight_list {
    unsigned count;
    uint8_t of[MAX_SYMBOLS];
} weight_list;

static pfz_flaw read_coded_weights(pfz_cursor in, weight_list *weights)
{
    pfz_fse_shares shares;
    pfz_flaw flaw = pfz_fse_read_shares(&in, WEIGHTS_MAX_LOG, PFZ_HUFFMAN_MAX_BITS + 1, &shares);
    if (flaw)
        return flaw;
    pfz_fse_table table;
    pfz_fse_build(&table, &shares);

    pfz_bits bits;
    if (!pfz_bits_open(&bits, in.at, in.left))
        return "the Huffman weights have no end mark";
    uint32_t states[2];
    states[0] = pfz_bits_read(&bits, table.log);
    states[1] = pfz_bits_read(&bits, table.log);
    if (bits.left < 0)
        return "the Huffman weights are cut short";
    /* Two states take turns. When one runs out of bits, the other holds the final weight. */
    for (unsigned turn = 0; weights->count < MAX_SYMBOLS - 1; turn ^= 1) {
        const pfz_fse_state *state = &table.states[states[turn]];
        weights->of[weights->count++] = (uint8_t)state->base;
        if (bits.left < 0)
            return NULL;
        pfz_bits_refill(&bits);
        states[turn] = state->next + pfz_bits_read(&bits, state->next_bits);
    }
    return "a Huffman table has too many symbols";
}

static pfz_flaw read_weights(pfz_cursor *in, weight_list *weights)
{
    unsigned header = pfz_take8(in);
    bool direct = header >= FIRST_DIRECT_HEADER;
    weights->count = direct ? header - FIRST_DIRECT_HEADER + 1 : 0;
    size_t size = direct ? (weights->count + 1) / 2 : header;
    const uint8_t *bytes = pfz_take(in, size);
    if (in->overrun)
        return "a Huffman table runs past its section";
    if (!direct)
        return read_coded_weights(pfz_cursor_over(bytes, size, PFZ_LITTLE_ENDIAN), weights);
    for (unsigned i = 0; i < weights->count; i++)
        weights->of[i] = i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4;
    return NULL;
}

static unsigned rows_of(unsigned weight)
{
    return 1U << weight >> 1;
}

pfz_flaw pfz_huffman_read(pfz_huffman *table, pfz_cursor *in)
{
    weight_list weights;
    pfz_flaw flaw = read_weights(in, &weights);
    if (flaw)
        return flaw;
    unsigned rows = 0;
    for (unsigned i = 0; i < weights.count; i++)
        rows += rows_of(weights.of[i]);
    if (rows == 0 || rows >= PFZ_COUNT(table->codes))
        return "a Huffman table is empty or too deep";
    unsigned max_bits = pfz_top_bit(rows) + 1, missing = (1U << max_bits) - rows;
    if (missing & (missing - 1))
        return "the Huffman weights do not make a whole tree";
    weights.of[weights.count++] = (uint8_t)(pfz_top_bit(missing) + 1);

    /* Rows are in order of weight, and then of symbol. */
    unsigned next_row[PFZ_HUFFMAN_MAX_BITS + 2] = {0};
    for (unsigned i = 0; i < weights.count; i++)
        next_row[weights.of[i] + 1] += rows_of(weights.of[i]);
    if (next_row[2] == 0)
        return "a Huffman table has no code of its full depth";
    for (unsigned weight = 1; weight <= max_bits; weight++)
        next_row[weight] += next_row[weight - 1];
    for (unsigned i = 0; i < weights.count; i++) {
        unsigned weight = weights.of[i];
        struct pfz_huffman_code code = {(uint8_t)i, (uint8_t)(max_bits + 1 - weight)};
        for (unsigned left = rows_of(weight); left; left--)
            table->codes[next_row[weight]++] = code;
    }
    table->max_bits = max_bits;
    return NULL;
}

static inline uint8_t next_symbol(const pfz_huffman *table, unsigned shift, pfz_bits *bits)
{
    struct pfz_huffman_code code = table->codes[bits->ahead >> shift];
    pfz_bits_skip(bits, code.bits);
    return code.symbol;
}

static pfz_flaw finish_stream(const pfz_huffman *table, pfz_bits bits, uint8_t *out, size_t size)
{
    const unsigned shift = 64 - table->max_bits;
    for (size_t i = 0; i < size; i++) {
        pfz_bits_refill(&bits);
        out[i] = next_symbol(table, shift, &bits);
    }
    return bits.left == 0 ? NULL : "a Huffman stream does not end with its last literal";
}

/* Decodes nearly `size` symbols of each stream in step, which hides the latency of the lookups. */
static size_t decode_in_step(const pfz_huffman *table, pfz_bits streams[STREAMS], uint8_t *out,
                             size_t stride, size_t size)
{
    const unsigned shift = 64 - table->max_bits;
    pfz_bits a = streams[0], b = streams[1], c = streams[2], d = streams[3];
    size_t done = 0;
    while (size - done >= CODES_PER_REFILL) {
        pfz_bits_refill(&a);
        pfz_bits_refill(&b);
        pfz_bits_refill(&c);
        pfz_bits_refill(&d);
        for (unsigned i = 0; i < CODES_PER_REFILL; i++, done++) {
            out[done] = next_symbol(table, shift, &a);
            out[done + stride] = next_symbol(table, shift, &b);
            out[done + 2 * stride] = next_symbol(table, shift, &c);
            out[done + 3 * stride] = next_symbol(table, shift, &d);
        }
    }
    streams[0] = a;
    streams[1] = b;
    streams[2] = c;
    streams[3] = d;
    return done;
}

pfz_flaw pfz_huffman_decode(const pfz_huffman *table, pfz_cursor in, bool four_streams,
                            uint8_t *out, size_t size)
{
    const size_t count = four_streams ? STREAMS : 1;
    const size_t stride = (size + count - 1) / count;
    if ((count - 1) * stride > size)
        return "there are too few literals for four streams";
    const size_t last_size = size - (count - 1) * stride;

    size_t sizes[STREAMS] = {0};
    for (size_t i = 0; i < count - 1; i++)
        sizes[i] = pfz_take16(&in);
    pfz_bits streams[STREAMS];
    for (size_t i = 0; i < count; i++) {
        size_t bytes = i == count - 1 ? in.left : sizes[i];
        const uint8_t *data = pfz_take(&in, bytes);
        if (in.overrun || !pfz_bits_open(&streams[i], data, bytes))
            return "a Huffman stream is cut short or has no end mark";
    }
    size_t done = four_streams ? decode_in_step(table, streams, out, stride, last_size) : 0;
    pfz_flaw flaw = NULL;
    for (size_t i = 0; i < count && !flaw; i++)
        flaw = finish_stream(table, streams[i], out + i * stride + done,
                             (i == count - 1 ? last_size : stride) - done);
    return flaw;
}
