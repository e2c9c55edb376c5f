#include "lib/resolve/resolver.h"

#include "lib/base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_UNPACKED = 1 << 30,
    MOST_VDSO = 1 << 20,
};

#ifdef __linux__
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

/* Files of /proc and /sys pass for regular, but mapping some of them touches a device. */
static bool is_made_up(const char *path)
{
    struct statfs system;
    return statfs(path, &system) != 0 || system.f_type == 0x9fa0 || system.f_type == 0x62656572;
}

/* FS_IOC_GETVERSION is declared with a long, but file systems store an int. */
static void identify(pfz_file *file, int fd)
{
    uint32_t generation[2] = {0};
    file->generation = ioctl(fd, _IOR('v', 1, long), generation) == 0 ? generation[0] : 0;
    file->major = major(file->status.st_dev);
    file->minor = minor(file->status.st_dev);
}
#else
#define is_made_up(path) false
#define identify(file, fd) ((void)0)
#endif

pfz_status pfz_file_open(pfz_resolver *r, pfz_file *file, const char *path, pfz_error *error)
{
    *file = (pfz_file){path};
    if (*path && r->options.on_file)
        r->options.on_file(r->options.context, path);
    if (stat(path, &file->status) != 0)
        return pfz_fail_errno(error, "cannot open");
    if (!S_ISREG(file->status.st_mode) || is_made_up(path))
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "not a regular file");
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return pfz_fail_errno(error, "cannot open");
    pfz_status status = PFZ_OK;
    size_t size = 0;
    if (fstat(fd, &file->status) == 0 && S_ISREG(file->status.st_mode))
        size = (size_t)file->status.st_size;
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (data == MAP_FAILED) {
        status = pfz_fail_errno(error, "cannot map");
    } else if (data) {
        file->bytes = (pfz_bytes){data, size};
        file->is_mapped = true;
        identify(file, fd);
    }
    close(fd);
    return status;
}

static void release(pfz_bytes bytes, bool is_mapped)
{
    if (is_mapped)
        munmap((void *)bytes.data, bytes.size);
    else
        free((void *)bytes.data);
}

void pfz_file_close(pfz_file *file)
{
    release(file->bytes, file->is_mapped);
    *file = (pfz_file){0};
}

static bool is_xz(pfz_bytes bytes)
{
    return bytes.size > 6 && memcmp(bytes.data, "\3757zXZ", 6) == 0;
}

static bool is_zstd(pfz_bytes bytes)
{
    return bytes.size > 4 && pfz_load32(bytes.data, PFZ_LITTLE_ENDIAN) == 0xfd2fb528;
}

static pfz_status unzstd(pfz_bytes packed, pfz_bytes *unpacked, pfz_error *error)
{
    pfz_zstd *zstd = pfz_zstd_new();
    pfz_zstd_bytes in = {packed.data, packed.size}, out;
    pfz_buf all = {0};
    pfz_status status = zstd ? PFZ_OK : pfz_fail_no_memory(error);
    while (!status && !(status = pfz_zstd_decode(zstd, &in, &out, error)) && out.size) {
        pfz_buf_append(&all, out.data, out.size);
        if (all.failed || all.size > MOST_UNPACKED)
            status = pfz_fail(error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET, "it unpacks to too much");
    }
    pfz_zstd_free(zstd);
    *unpacked = (pfz_bytes){(const uint8_t *)all.data, all.size};
    return status;
}

pfz_status pfz_file_unpack_elf(pfz_resolver *r, pfz_file *file, pfz_bytes packed, pfz_error *error)
{
    pfz_bytes *to = &file->bytes;
    pfz_status status = PFZ_OK;
    *to = (pfz_bytes){0};
    file->is_mapped = false;
    if (!is_xz(packed))
        status = unzstd(packed, to, error);
    else if (!r->options.unxz ||
             !(to->data = r->options.unxz(r->options.context, packed.data, packed.size, &to->size)))
        status =
            pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET, "its xz data was not unpacked");
    return status ? status : pfz_elf_open(&file->elf, to->data, to->size, error);
}

pfz_status pfz_file_open_elf(pfz_resolver *r, pfz_file *file, const char *path, pfz_error *error)
{
    pfz_status status = pfz_file_open(r, file, path, error);
    pfz_bytes stored = file->bytes;
    if (status)
        return status;
    if (!is_xz(stored) && !is_zstd(stored))
        return pfz_elf_open(&file->elf, stored.data, stored.size, error);
    status = pfz_file_unpack_elf(r, file, stored, error);
    release(stored, true);
    return status;
}

static pfz_bytes find_vdso(pfz_span maps)
{
    pfz_lines lines = {maps};
    for (pfz_span line, first, last; pfz_lines_next(&lines, &line);) {
        uint64_t start, end;
        if (pfz_span_has(line, " [vdso]") && !pfz_span_has(line, "/") &&
            pfz_span_cut(&line, '-', &first) && pfz_span_cut(&line, ' ', &last) &&
            pfz_parse_digits(first, 16, &start) && pfz_parse_digits(last, 16, &end) &&
            end - start <= MOST_VDSO)
            return (pfz_bytes){(const uint8_t *)(uintptr_t)start, (size_t)(end - start)};
    }
    return (pfz_bytes){0};
}

bool pfz_file_open_vdso(pfz_file *file)
{
    pfz_buf maps = {0}, copy = {0};
    pfz_read_whole("/proc/self/maps", PFZ_MOST_READ, &maps, NULL);
    pfz_bytes vdso = find_vdso(pfz_span_of_buf(&maps));
    pfz_buf_free(&maps);
    pfz_buf_append(&copy, vdso.data, vdso.size);
    *file = (pfz_file){.bytes = {(const uint8_t *)copy.data, copy.size}};
    return pfz_elf_open(&file->elf, copy.data, copy.size, NULL) == PFZ_OK;
}

const char *pfz_path_by_id(pfz_resolver *r, const char *folder, const pfz_binary_id *id,
                           const char *suffix)
{
    char digits[2 * sizeof id->bytes + 1] = "";
    if (!folder || !id->size)
        return "";
    for (size_t i = 0; i < (size_t)2 * id->size; i++)
        digits[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return pfz_format(r, "%s/.build-id/%.2s/%s%s", folder, digits, digits + 2, suffix);
}
