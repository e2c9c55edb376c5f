/* Which parts a recording has: one, or the files of the directory of `perf record --threads`. */
#include "lib/base/text.h"
#include "lib/data/reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Of the file that holds a part. NULL when memory runs out. */
static const char *path_of(pfz_reader *reader, uint32_t number)
{
    pfz_buf path = {0};
    pfz_buf_printf(&path, "%s/data", reader->directory);
    if (number)
        pfz_buf_printf(&path, ".%" PRIu32, number - 1);
    const char *kept = path.failed ? NULL : pfz_arena_copy(&reader->arena, path.data, path.size);
    reader->arena.failed |= !kept;
    pfz_buf_free(&path);
    return kept;
}

bool pfz_part_open(pfz_part *part)
{
    pfz_reader *reader = part->reader;
    const char *path = path_of(reader, part->number);
    if (!path)
        return pfz_reader_check_memory(reader);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        pfz_fail_errno(&reader->failure, "cannot open %s", path);
        return false;
    }
    part->input = pfz_input_of_fd(fd, true);
    part->unopened = false;
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Appends the part number of each file data.N, as a uint32_t. */
static void list_parts(pfz_reader *reader, pfz_buf *numbers)
{
    DIR *folder = opendir(reader->directory);
    if (!folder) {
        pfz_fail_errno(&reader->failure, "cannot list the directory");
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pfz_span name = pfz_span_of(entry->d_name);
        uint64_t number;
        struct stat status;
        if (pfz_span_consume(&name, "data.") && pfz_parse_digits(name, 10, &number) &&
            number < UINT32_MAX && (name.size == 1 || name.data[0] != '0') &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode)) {
            pfz_buf_put32(numbers, (uint32_t)number + 1, pfz_host_order());
            reader->info.bytes_total += (uint64_t)status.st_size;
        }
    }
    closedir(folder);
}

bool pfz_reader_make_parts(pfz_reader *reader, const char *directory)
{
    pfz_buf listed = {0};
    if (directory)
        reader->directory = pfz_arena_copy(&reader->arena, directory, strlen(directory));
    if (reader->directory)
        list_parts(reader, &listed);
    uint32_t *numbers = (void *)listed.data;
    size_t count = listed.size / sizeof *numbers;
    if (count)
        qsort(numbers, count, sizeof *numbers, compare_numbers);
    reader->arena.failed |= listed.failed;
    reader->part = reader->parts = pfz_arena_alloc(&reader->arena, count + 1, sizeof(pfz_part));
    for (size_t i = 0; reader->parts && i <= count; i++) {
        reader->parts[reader->part_count++] =
            (pfz_part){reader, i ? numbers[i - 1] : 0, .unopened = directory != NULL};
    }
    pfz_buf_free(&listed);
    return pfz_reader_check_memory(reader);
}
