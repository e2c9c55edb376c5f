/* Where a writer's bytes go: memory, a descriptor, or a file that appears only when it is whole. */
#ifndef PFZ_DATA_OUTPUT_H
#define PFZ_DATA_OUTPUT_H

#include "lib/base/buf.h"

typedef struct pfz_output {
    pfz_buf pending; /* append here. For memory, it is all of the output */
    uint64_t flushed;
    int fd; /* -1 for memory */
    bool owns_fd;
    uint64_t fd_start;
    pfz_buf path, temporary_path;
} pfz_output;

static inline uint64_t pfz_output_offset(const pfz_output *output)
{
    return output->flushed + output->pending.size;
}

/* These two take an output of {.fd = -1}, which needs closing even if they fail. */
pfz_status pfz_output_open(pfz_output *output, const char *path, bool seeks, pfz_error *error);
pfz_status pfz_output_use_fd(pfz_output *output, int fd, bool seeks, pfz_error *error);

/* Writes what is pending, once that is worth a system call. */
pfz_status pfz_output_drain(pfz_output *output, pfz_error *error);
/* Writes the rest, replaces the first bytes with `head`, and gives the file its name. */
pfz_status pfz_output_finish(pfz_output *output, const pfz_buf *head, pfz_error *error);
void pfz_output_close(pfz_output *output);

#endif
