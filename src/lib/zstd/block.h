/* What the parts of the decoder share. Section numbers are those of RFC 8878. */
#ifndef PFZ_ZSTD_BLOCK_H
#define PFZ_ZSTD_BLOCK_H

#include "lib/base/buf.h"
#include "lib/zstd/bits.h"

/* NULL, or what is wrong with the input. */
typedef const char *pfz_flaw;
/* The one flaw that is not the input's fault. */
extern const char pfz_zstd_no_memory[];

enum {
    /* Copies move whole chunks, so buffers have room for one past their end. */
    PFZ_COPY_CHUNK = 16,
    PFZ_FSE_MAX_LOG = 9,
    PFZ_FSE_MAX_SYMBOLS = 53,
    PFZ_HUFFMAN_MAX_BITS = 11,
};

/* Finite state entropy (4.1). A state stands for the value `base` plus `extra_bits` more bits. */
typedef struct pfz_fse_state {
    uint32_t base;
    uint16_t next; /* the next state is this plus `next_bits` more bits */
    uint8_t next_bits;
    uint8_t extra_bits;
} pfz_fse_state;

typedef struct pfz_fse_table {
    unsigned log;
    pfz_fse_state states[1 << PFZ_FSE_MAX_LOG];
} pfz_fse_table;

/* How many of the 2^log states each symbol has. -1 is one state, for a rarer symbol still. */
typedef struct pfz_fse_shares {
    unsigned log;
    unsigned count;
    int16_t of[PFZ_FSE_MAX_SYMBOLS];
} pfz_fse_shares;

pfz_flaw pfz_fse_read_shares(pfz_cursor *in, unsigned max_log, unsigned max_symbols,
                             pfz_fse_shares *shares);
/* Gives each state its symbol as `base`. */
void pfz_fse_build(pfz_fse_table *table, const pfz_fse_shares *shares);

/* Huffman coding (4.2), indexed by the next `max_bits` bits. */
typedef struct pfz_huffman {
    unsigned max_bits; /* 0 while the frame has had no table */
    struct pfz_huffman_code {
        uint8_t symbol;
        uint8_t bits;
    } codes[1 << PFZ_HUFFMAN_MAX_BITS];
} pfz_huffman;

pfz_flaw pfz_huffman_read(pfz_huffman *table, pfz_cursor *in);
pfz_flaw pfz_huffman_decode(const pfz_huffman *table, pfz_cursor in, bool four_streams,
                            uint8_t *out, size_t size);

/* The output that matches may refer to. It grows until it holds `reach` bytes, and then wraps. */
typedef struct pfz_window {
    uint8_t *data;
    size_t capacity;
    size_t reach;       /* the frame's Window_Size */
    size_t block_limit; /* the frame's Block_Maximum_Size */
    size_t block_start;
    size_t end;
    size_t wrapped_at; /* where the older output ends, or 0 */
} pfz_window;

typedef struct pfz_sequence {
    uint32_t literals;
    uint32_t match;
    uint32_t offset;
} pfz_sequence;

void pfz_window_begin_frame(pfz_window *window, size_t reach);
void pfz_window_begin_block(pfz_window *window);
pfz_flaw pfz_window_append(pfz_window *window, const uint8_t *data, size_t size);
pfz_flaw pfz_window_repeat(pfz_window *window, uint8_t byte, size_t size);
/* Executes sequences (3.1.1.4). A chunk past the end of `literals` must be readable. */
pfz_flaw pfz_window_execute(pfz_window *window, const pfz_sequence *sequences, size_t count,
                            pfz_cursor *literals);

enum pfz_sequence_field {
    PFZ_LITERALS_LENGTH,
    PFZ_OFFSET,
    PFZ_MATCH_LENGTH,
    PFZ_SEQUENCE_FIELDS
};

/* What one compressed block leaves to the next. */
typedef struct pfz_sequence_state {
    uint32_t recent_offsets[3];
    bool has_tables;
    pfz_fse_table tables[PFZ_SEQUENCE_FIELDS];
} pfz_sequence_state;

/* Decodes the literals section (3.1.1.3.1) into `storage`, and points `literals` at it. */
pfz_flaw pfz_literals_decode(pfz_cursor *block, size_t limit, pfz_huffman *table, pfz_buf *storage,
                             pfz_cursor *literals);

void pfz_sequences_begin_frame(pfz_sequence_state *state);
/* Decodes the sequences section (3.1.1.3.2), and appends the block's content to the window. */
pfz_flaw pfz_sequences_decode(pfz_sequence_state *state, pfz_cursor section, pfz_cursor literals,
                              pfz_window *window);

#endif
