/* The fixed parts of the container, which parsing and emitting share. */
#ifndef PFZ_MUTATOR_CONTAINER_H
#define PFZ_MUTATOR_CONTAINER_H

#include "mutator/model.h"

#define OLD_MAGIC "PERFFILE"
#define MAGIC_NUMBER UINT64_C(0x32454c4946524550) /* "PERFILE2" on a little-endian machine */

enum {
    PIPE_HEADER_SIZE = 16,
    SECTION_SIZE = 16, /* an offset and a size */
    /* Places in the file form's header. */
    AT_HEADER_SIZE = 8,
    AT_ATTR_SIZE = 16,
    AT_ATTRS = 24,
    AT_DATA = 40,
    AT_EVENT_TYPES = 56,
    AT_BITMAP = 72,
    FILE_HEADER_SIZE = 104,
};

/* Which byte of the bitmap holds a feature's bit. */
static inline size_t bitmap_byte(const model *file, unsigned id)
{
    unsigned word_size = file->narrow_bitmap ? 4 : 8;
    return file->order == PFZ_BIG_ENDIAN ? id / 8 ^ (word_size - 1) : id / 8;
}

#endif
