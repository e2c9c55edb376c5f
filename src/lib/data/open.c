/* Opening and closing a reader, and what it tells about the recording. */
#include "lib/data/options.h"
#include "lib/data/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    DEFAULT_SORT_MEMORY = 256 << 20
};

static struct timespec time_of_writing(const pfz_input *input)
{
    struct stat status;
    struct timespec now = {0};
    if (input->seekable && !input->memory && input->size && fstat(input->fd, &status) == 0)
        return status.st_mtim;
    timespec_get(&now, TIME_UTC);
    return now;
}

static bool start(pfz_reader *reader, pfz_input *input, const char *directory)
{
    if (!reader->options.sort_memory)
        reader->options.sort_memory = DEFAULT_SORT_MEMORY;
    reader->events.arena = &reader->arena;
    if (!pfz_reader_make_parts(reader, directory))
        return false;
    reader->part->input = *input;
    *input = (pfz_input){0};
    if (directory && !pfz_part_open(reader->part))
        return false;
    reader->written_at = time_of_writing(&reader->part->input);
    if (!pfz_reader_read_header(reader))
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
