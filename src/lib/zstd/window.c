#include "lib/zstd/block.h"
#include "lib/zstd/zstd.h"

#include <stdlib.h>

const char pfz_zstd_no_memory[] = "out of memory";

void pfz_window_begin_frame(pfz_window *window, size_t reach)
{
    *window = (pfz_window){
        .data = window->data,
        .capacity = window->capacity,
        .reach = reach,
        .block_limit = PFZ_MIN(reach, PFZ_ZSTD_BLOCK_LIMIT),
    };
}

/* Wrapping this late keeps all output within reach a whole chunk ahead of where copies write. */
static size_t wrap_point(const pfz_window *window)
{
    return window->reach + PFZ_COPY_CHUNK;
}

void pfz_window_begin_block(pfz_window *window)
{
    if (window->end > wrap_point(window)) {
        window->wrapped_at = window->end;
        window->end = 0;
    }
    window->block_start = window->end;
}

static pfz_flaw reserve(pfz_window *window, size_t size)
{
    if (size > window->block_limit - (window->end - window->block_start))
        return "a block holds more than its frame allows";
    size_t needed = window->end + size + PFZ_COPY_CHUNK;
    if (needed <= window->capacity)
        return NULL;
    size_t most = wrap_point(window) + window->block_limit + PFZ_COPY_CHUNK;
    size_t capacity = PFZ_MIN(PFZ_MAX(needed, 2 * window->capacity), most);
    uint8_t *data = realloc(window->data, capacity);
    if (!data)
        return pfz_zstd_no_memory;
    window->data = data;
    window->capacity = capacity;
    return NULL;
}

pfz_flaw pfz_window_append(pfz_window *window, const uint8_t *data, size_t size)
{
    pfz_flaw flaw = reserve(window, size);
    if (!flaw) {
        memcpy(window->data + window->end, data, size);
        window->end += size;
    }
    return flaw;
}

pfz_flaw pfz_window_repeat(pfz_window *window, uint8_t byte, size_t size)
{
    pfz_flaw flaw = reserve(window, size);
    if (!flaw) {
        memset(window->data + window->end, byte, size);
        window->end += size;
    }
    return flaw;
}

/* Touches up to a chunk past `size`. The two places are at least a chunk apart. */
static inline void copy_chunks(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t done = 0;
    do {
        memcpy(to + done, from + done, PFZ_COPY_CHUNK);
        done += PFZ_COPY_CHUNK;
    } while (done < size);
}

static inline void copy_match(uint8_t *to, size_t offset, size_t size)
{
    /* A match that overlaps itself is periodic, so each period copied doubles the distance. */
    for (; offset < PFZ_COPY_CHUNK; offset *= 2) {
        uint8_t chunk[PFZ_COPY_CHUNK];
        memcpy(chunk, to - offset, sizeof chunk);
        memcpy(to, chunk, sizeof chunk);
        if (size <= offset)
            return;
        to += offset;
        size -= offset;
    }
    copy_chunks(to, to - offset, size);
}

pfz_flaw pfz_window_execute(pfz_window *window, const pfz_sequence *sequences, size_t count,
                            pfz_cursor *literals)
{
    size_t literal_bytes = 0, match_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        literal_bytes += sequences[i].literals;
        match_bytes += sequences[i].match;
    }
    const uint8_t *literal = pfz_take(literals, literal_bytes);
    if (!literal)
        return "sequences use more literals than there are";
    pfz_flaw flaw = reserve(window, literal_bytes + match_bytes);
    if (flaw)
        return flaw;

    uint8_t *const data = window->data;
    const size_t reach = window->reach;
    size_t end = window->end;
    for (size_t i = 0; i < count; i++) {
        const pfz_sequence sequence = sequences[i];
        copy_chunks(data + end, literal, sequence.literals);
        literal += sequence.literals;
        end += sequence.literals;

        size_t offset = sequence.offset, size = sequence.match;
        if (offset - 1 >= reach)
            return "a match's offset is 0 or beyond the window";
        if (offset > end) {
            if (!window->wrapped_at)
                return "a match starts before its frame";
            size_t older = PFZ_MIN(offset - end, size);
            copy_chunks(data + end, data + window->wrapped_at - (offset - end), older);
            end += older;
            size -= older;
            if (size == 0)
                continue;
        }
        copy_match(data + end, offset, size);
        end += size;
    }
    window->end = end;
    return NULL;
}
