/* The fixed parts of the perf.data container. */
#ifndef PFZ_DATA_FORMAT_H
#define PFZ_DATA_FORMAT_H

#include <stdint.h>

/* "PERFILE2", when stored little-endian. */
#define PFZ_DATA_MAGIC UINT64_C(0x32454c4946524550)
/* The same bytes in either order. */
#define PFZ_DATA_OLD_MAGIC "PERFFILE"

enum {
    PFZ_PIPE_HEADER_SIZE = 16,
    PFZ_OLD_FILE_HEADER_SIZE = 72, /* without the bitmap of features */
    PFZ_FILE_HEADER_SIZE = 104,
    PFZ_EXTENT_SIZE = 16, /* an offset and a size */
};

/* Places in the file form's header. The pipe form's ends after the first. */
enum {
    PFZ_AT_HEADER_SIZE = 8,
    PFZ_AT_ATTR_SIZE = 16,
    PFZ_AT_ATTRS = 24, /* these three are extents */
    PFZ_AT_DATA = 40,
    PFZ_AT_EVENT_TYPES = 56,
    PFZ_AT_BITMAP = 72,
};

#endif
