/* Opening and closing a reader, and what it tells about the recording. */
#include "base/text.h"
#include "data/reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    DEFAULT_SORT_MEMORY = 256 << 20
};

bool pfz_copy_options(void *to, size_t size, const void *from, pfz_error *error)
{
    size_t given = from ? *(const size_t *)from : 0;
    if (from && given < sizeof given) {
        pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET, "the options lack their struct_size");
        return false;
    }
    if (given > size && !pfz_is_padding((pfz_bytes){(const uint8_t *)from + size, given - size})) {
        pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET,
                 "the options ask for something that this version of libperfuzz lacks");
        return false;
    }
    if (from)
        memcpy(to, from, PFZ_MIN(given, size));
    return true;
}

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

static bool make_parts(pfz_reader *reader, const char *directory)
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

static bool start(pfz_reader *reader, pfz_input *input, const char *directory)
{
    if (!reader->options.sort_memory)
        reader->options.sort_memory = DEFAULT_SORT_MEMORY;
    reader->events.arena = &reader->arena;
    if (!make_parts(reader, directory))
        return false;
    reader->part->input = *input;
    *input = (pfz_input){0};
    if ((directory && !pfz_part_open(reader->part)) || !pfz_reader_read_header(reader))
        return false;
    const pfz_section *format = reader->sections[PFZ_FEATURE_DIR_FORMAT];
    if (directory) {
        reader->info.form = PFZ_FORM_DIRECTORY;
    } else if (format && reader->features.directory_version) {
        pfz_reader_warn(reader, PFZ_ERR_TRUNCATED, format->offset,
                        "this file is part of a directory; open that to get all the records");
    }
    return pfz_reader_read_ahead(reader);
}

/* Takes over the input. */
static pfz_reader *open_reader(pfz_input input, const char *directory,
                               const pfz_reader_options *options, pfz_error *error)
{
    pfz_reader *reader = calloc(1, sizeof *reader);
    bool started = reader &&
                   pfz_copy_options(&reader->options, sizeof *options, options, &reader->failure) &&
                   start(reader, &input, directory);
    if (started)
        return reader;
    if (!reader)
        pfz_fail_no_memory(error);
    else if (error)
        *error = reader->failure;
    pfz_input_close(&input);
    pfz_reader_close(reader);
    return NULL;
}

pfz_reader *pfz_reader_open(const char *path, const pfz_reader_options *options, pfz_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return open_reader((pfz_input){0}, path, options, error);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        pfz_fail_errno(error, "cannot open");
        return NULL;
    }
    return open_reader(pfz_input_of_fd(fd, true), NULL, options, error);
}

pfz_reader *pfz_reader_open_fd(int fd, const pfz_reader_options *options, pfz_error *error)
{
    return open_reader(pfz_input_of_fd(fd, false), NULL, options, error);
}

pfz_reader *pfz_reader_open_memory(const void *data, size_t size, const pfz_reader_options *options,
                                   pfz_error *error)
{
    return open_reader(pfz_input_of_memory(data, size), NULL, options, error);
}

pfz_reader *pfz_reader_open_stream(pfz_read_fn *read, void *context,
                                   const pfz_reader_options *options, pfz_error *error)
{
    return open_reader(pfz_input_of_stream(read, context), NULL, options, error);
}

void pfz_reader_close(pfz_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->part_count; i++)
        pfz_part_close(&reader->parts[i]);
    pfz_sorter_free(&reader->sorter);
    pfz_events_free(&reader->events);
    pfz_arena_free(&reader->decoder.arena);
    pfz_arena_free(&reader->arena);
    free(reader);
}

const pfz_reader_info *pfz_reader_get_info(const pfz_reader *reader)
{
    return &reader->info;
}

size_t pfz_reader_event_count(const pfz_reader *reader)
{
    return reader->events.count;
}

const pfz_event *pfz_reader_event(const pfz_reader *reader, size_t index)
{
    return index < reader->events.count ? &reader->events.entries[index]->event : NULL;
}

const pfz_event *pfz_reader_event_by_id(const pfz_reader *reader, uint64_t id)
{
    const pfz_event_entry *entry = pfz_id_map_get(&reader->events.by_id, id);
    return entry ? &entry->event : NULL;
}

const pfz_features *pfz_reader_features(const pfz_reader *reader)
{
    return &reader->features;
}

const pfz_section *pfz_reader_section(const pfz_reader *reader, unsigned id)
{
    return id < PFZ_FEATURE_LIMIT ? reader->sections[id] : NULL;
}
