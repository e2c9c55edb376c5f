/* Finding the symbols of a recorded object, and proving that they are its own. */
#ifndef PFZ_PROFILE_SOURCES_H
#define PFZ_PROFILE_SOURCES_H

#include "common/profile/model.h"

typedef pfz_status symbol_parser(const void *data, size_t size, pfz_symbols **symbols,
                                 pfz_error *error);

void refuse_symbols(const profile_sources *sources, const char *path, const char *reason);
/* Frees `path`. NULL when there is no such file, or it is refused. */
pfz_symbols *load_symbols(const profile_sources *sources, char *path, symbol_parser *parse);
/* "FOLDER/.build-id/ab/cdef...SUFFIX". Free it with free(). */
char *path_by_id(const char *folder, const pfz_binary_id *id, const char *suffix);

typedef struct file_symbols {
    pfz_symbols *binary; /* NULL when it is not at hand */
    pfz_symbols *debug;  /* from a separate debug file, or NULL */
} file_symbols;

/* `id` is the recorded one, or empty. */
file_symbols file_symbols_find(const profile_sources *sources, const object *file, const char *path,
                               const pfz_binary_id *id);

typedef struct kernel_symbols {
    const pfz_symbols *table; /* NULL when there is none */
    pfz_symbols *owned;
    uint64_t shift; /* a recorded address plus this is the table's */
} kernel_symbols;

kernel_symbols kernel_symbols_find(const profile *p, const profile_sources *sources,
                                   const pfz_binary_id *id);
/* The module's name in the table, or NULL unless the table has it where it was recorded. */
const char *kernel_module_name(const kernel_symbols *kernel, const char *path, uint64_t base);

#endif
