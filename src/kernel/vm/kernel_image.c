#include "kernel/vm/launcher.h"
#include "lib/base/bytes.h"
#include "lib/base/error.h"

#include <inttypes.h>

/* From the x86 boot protocol, arm64's image header and the ELF header. */
enum {
    SETUP_SECTORS_AT = 0x1f1,
    SYSTEM_SIZE_AT = 0x1f4,
    SETUP_MAGIC_AT = 0x202,
    LOAD_FLAGS_AT = 0x236,
    LOAD_FLAG_64_BIT = 1,
    SECTOR_BYTES = 512,
    ARM64_MAGIC_AT = 0x38,
    ZBOOT_MAGIC_AT = 4,
    ELF_TYPE_AT = 16,
    ELF_MACHINE_AT = 18,
};

static bool has_at(pfz_span image, size_t offset, const char *magic)
{
    image = pfz_span_skip(image, offset);
    return pfz_span_consume(&image, magic);
}

static pfz_status check_bzimage(pfz_span image, pfz_error *error)
{
    const uint8_t *bytes = (const uint8_t *)image.data;
    uint64_t paragraphs = pfz_load32(bytes + SYSTEM_SIZE_AT, PFZ_LITTLE_ENDIAN);
    uint64_t least = (bytes[SETUP_SECTORS_AT] + UINT64_C(1)) * SECTOR_BYTES + 16 * paragraphs - 15;
    if (image.size < least) {
        return pfz_fail(error, PFZ_ERR_TRUNCATED, image.size,
                        "the kernel image is cut short: it has %zu of %" PRIu64 " bytes",
                        image.size, least);
    }
    if (!(bytes[LOAD_FLAGS_AT] & LOAD_FLAG_64_BIT))
        return pfz_fail(error, PFZ_ERR_UNSUPPORTED, LOAD_FLAGS_AT,
                        "a 32-bit kernel; only x86-64 and arm64 are supported");
    return PFZ_OK;
}

pfz_status kernel_image_check(pfz_span image, arch_id *arch, pfz_error *error)
{
    const char *advice =
        "give arch/x86/boot/bzImage, arch/arm64/boot/Image, or a distribution's vmlinuz";
    *arch = has_at(image, ARM64_MAGIC_AT, "ARM\x64") ? ARCH_ARM64 : ARCH_X86_64;
    if (image.size > LOAD_FLAGS_AT && has_at(image, SETUP_MAGIC_AT, "HdrS"))
        return check_bzimage(image, error);
    if (*arch == ARCH_ARM64)
        return PFZ_OK;
    if (has_at(image, 0, "\x1f\x8b") || has_at(image, ZBOOT_MAGIC_AT, "zimg"))
        return pfz_fail(error, PFZ_ERR_UNSUPPORTED, 0, "a compressed image; unpack it, or %s",
                        advice);
    /* QEMU boots a vmlinux that has an entry point for Xen's PVH. */
    if (has_at(image, 0, "\177ELF\2") && has_at(image, ELF_TYPE_AT, "\2") &&
        has_at(image, ELF_MACHINE_AT, "\x3e") && pfz_span_has(image, "Linux version "))
        return PFZ_OK;
    return pfz_fail(error, PFZ_ERR_INVALID, 0, "not a Linux kernel image: %s", advice);
}
