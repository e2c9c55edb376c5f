/* The ways in and out of the library that go through the system, checked against memory. */
#ifndef PFZ_HARNESS_STORAGE_H
#define PFZ_HARNESS_STORAGE_H

#include "harness/recording.h"
#include "perfuzz/writer.h"

/* Copies a recording into the writer and finishes it. */
pfz_status copy_recording(pfz_bytes input, pfz_writer *writer, pfz_error *error);

/* `written` is what a writer to memory with these options made of `input`. */
void storage_check(pfz_bytes input, const pfz_writer_options *options, pfz_bytes written,
                   pfz_rng *rng);

#endif
