/* Bytes from memory, a file or a stream, seen through a window that moves forward. */
#ifndef PFZ_DATA_INPUT_H
#define PFZ_DATA_INPUT_H

#include "perfuzz/data.h"

typedef struct pfz_input {
    /* The window. What it showed stays valid until the next fill. */
    const uint8_t *at;
    size_t left;
    uint64_t offset; /* of `at` */
    uint64_t end;    /* where the window stops */

    bool seekable;
    uint64_t size;         /* when seekable */
    const uint8_t *memory; /* the whole input, or NULL */
    pfz_read_fn *read;     /* or NULL, for memory and for `fd` */
    void *context;
    int fd;
    bool owns_fd;
    uint64_t fd_start;
    uint8_t *buffer;
    size_t capacity;
} pfz_input;

pfz_input pfz_input_of_memory(const void *data, size_t size);
pfz_input pfz_input_of_stream(pfz_read_fn *read, void *context);
pfz_input pfz_input_of_fd(int fd, bool owns_fd);
/* Leaves an empty input. */
void pfz_input_close(pfz_input *input);

/* Widens the window to `size` bytes, unless the input ends first. */
pfz_status pfz_input_fill(pfz_input *input, size_t size, pfz_error *error);

static inline void pfz_input_skip(pfz_input *input, size_t size)
{
    input->at += size;
    input->left -= size;
    input->offset += size;
}

/* Copies a stream, of which nothing has been skipped, to memory or to a temporary file. */
pfz_status pfz_input_make_seekable(pfz_input *input, pfz_error *error);
/* These two need a seekable input, and a range inside it. */
void pfz_input_select(pfz_input *input, uint64_t offset, uint64_t size);
pfz_status pfz_input_read_at(const pfz_input *input, uint64_t offset, void *to, size_t size,
                             pfz_error *error);

#endif
