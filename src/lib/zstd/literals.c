#include "lib/zstd/block.h"

typedef enum literals_type {
    RAW,
    RLE,
    COMPRESSED,
    TREELESS
} literals_type;

/* Where the sizes lie in the header, for each Size_Format. The stored size follows the other. */
typedef struct header_layout {
    uint8_t bytes, shift, size_bits;
    bool four_streams;
} header_layout;

static const header_layout plain_layouts[] = {{1, 3, 5}, {2, 4, 12}, {1, 3, 5}, {3, 4, 20}};
static const header_layout coded_layouts[] = {
    {3, 4, 10, false}, {3, 4, 10, true}, {4, 4, 14, true}, {5, 4, 18, true}};

pfz_flaw pfz_literals_decode(pfz_cursor *block, size_t limit, pfz_huffman *table, pfz_buf *storage,
                             pfz_cursor *literals)
{
    if (block->left == 0)
        return "a compressed block is empty";
    literals_type type = block->at[0] & 3;
    header_layout layout =
        (type < COMPRESSED ? plain_layouts : coded_layouts)[block->at[0] >> 2 & 3];
    const uint8_t *header = pfz_take(block, layout.bytes);
    if (!header)
        return "the literals header runs past its block";
    uint64_t sizes = pfz_load_short(header, layout.bytes) >> layout.shift;
    size_t size = (size_t)(sizes & pfz_low_bits(layout.size_bits));
    size_t stored_size = type == RAW ? size : type == RLE ? 1 : (size_t)(sizes >> layout.size_bits);
    if (size > limit)
        return "there are more literals than a block may hold";
    const uint8_t *stored = pfz_take(block, stored_size);
    if (!stored)
        return "the literals run past their block";

    pfz_buf_truncate(storage, 0);
    uint8_t *out = pfz_buf_extend(storage, size + PFZ_COPY_CHUNK);
    if (!out)
        return pfz_zstd_no_memory;
    *literals = pfz_cursor_over(out, size, PFZ_LITTLE_ENDIAN);

    pfz_cursor in = pfz_cursor_over(stored, stored_size, PFZ_LITTLE_ENDIAN);
    pfz_flaw flaw = NULL;
    switch (type) {
    case RAW:
        memcpy(out, stored, size);
        return NULL;
    case RLE:
        memset(out, *stored, size);
        return NULL;
    case COMPRESSED:
        flaw = pfz_huffman_read(table, &in);
        break;
    case TREELESS:
        flaw = table->max_bits ? NULL : "literals reuse a Huffman table, but there was none";
        break;
    }
    return flaw ? flaw : pfz_huffman_decode(table, in, layout.four_streams, out, size);
}
