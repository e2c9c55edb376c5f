/* The files that come with the command, wherever it is installed or built. */
#ifndef PFZ_SETUP_SHIPPED_H
#define PFZ_SETUP_SHIPPED_H

#include "perfuzz/common.h"

typedef enum shipped_id {
    SHIPPED_CORPUS,
    SHIPPED_DATA_SEEDS,
    SHIPPED_KNOWN_BUGS,
    SHIPPED_SCRIPTS,
    SHIPPED_AFL_MUTATOR,
    SHIPPED_LIBFUZZER_MUTATOR,
    SHIPPED_LIMIT
} shipped_id;

const char *shipped_name(shipped_id id);
/* Its absolute path, to be freed. NULL if it is not there. */
char *shipped_find(shipped_id id, pfz_error *error);

#endif
