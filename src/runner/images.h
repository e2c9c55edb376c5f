/* The files that a guest boots from. */
#ifndef PFZ_RUNNER_IMAGES_H
#define PFZ_RUNNER_IMAGES_H

#include "base/text.h"

/* The executor's executable. */
pfz_span executor_image(void);

/* Appends a cpio archive whose /init is the given program. */
void initramfs_build(pfz_span init, pfz_buf *archive);

/* Fails, saying what the file is instead, unless QEMU can boot it as an x86-64 kernel. */
pfz_status kernel_image_check(pfz_span image, pfz_error *error);

#endif
