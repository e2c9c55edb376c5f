/* The fixed parts of the perf.data container. */
#ifndef PFZ_DATA_FORMAT_H
#define PFZ_DATA_FORMAT_H

#include <stdint.h>

/* "PERFILE2", when stored little-endian. */
#define PFZ_DATA_MAGIC UINT64_C(0x32454c4946524550)

enum {
    PFZ_PIPE_HEADER_SIZE = 16,
    PFZ_OLD_FILE_HEADER_SIZE = 72, /* without the bitmap of features */
    PFZ_FILE_HEADER_SIZE = 104,
    PFZ_EXTENT_SIZE = 16, /* an offset and a size */
};

#endif
