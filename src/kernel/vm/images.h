/* The files that a guest boots from. */
#ifndef PFZ_VM_IMAGES_H
#define PFZ_VM_IMAGES_H

#include "kernel/vm/arch.h"
#include "lib/base/text.h"

/* The executor's executable. */
pfz_span executor_image(arch_id arch);

/* Appends a cpio archive whose /init is the given program. */
void initramfs_build(pfz_span init, pfz_buf *archive);

/* Fails, saying what the file is instead, unless QEMU can boot it. */
pfz_status kernel_image_check(pfz_span image, arch_id *arch, pfz_error *error);

#endif
