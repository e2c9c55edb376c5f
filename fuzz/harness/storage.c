#include "harness/recording.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "lib/base/io.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FITS_A_PIPE = 4096,
    /* The reader spills a stream of the file form that is this long. */
    SPILLED_SIZE = (8 << 20) + 1,
};

static const char *const scratch_names[] = {"data", "data.0", "data.1", "data.01"};

typedef struct scratch {
    char folder[512];
    char paths[PFZ_COUNT(scratch_names)][544];
} scratch;

typedef struct trial {
    pfz_bytes input, written;
    const pfz_writer_options *options;
    const scratch *files;
    const char *path;
    pfz_rng *rng;
} trial;

/* A full disk is no finding. */
static void insist(bool done, const char *path)
{
    if (!done) {
        perror(path);
        _exit(125);
    }
}

static void put_file(const char *path, pfz_bytes contents)
{
    insist(file_replace(path, contents.data, contents.size, NULL) == PFZ_OK, path);
}

pfz_status copy_recording(pfz_bytes input, pfz_writer *writer, pfz_error *error)
{
    recording summary;
    recording_begin(&summary, false);
    pfz_reader *reader = pfz_reader_open_memory(input.data, input.size, &summary.options, error);
    if (!reader)
        return error->status;
    const pfz_record *record;
    pfz_status status;
    do {
        record = pfz_reader_next(reader, error);
        status = !record && error->status ? error->status
                                          : pfz_writer_copy(writer, reader, record, error);
    } while (record && status == PFZ_OK);
    pfz_reader_close(reader);
    return status == PFZ_OK ? pfz_writer_finish(writer, error) : status;
}

static void require_as_from_memory(pfz_bytes input, recording *summary, pfz_reader *reader)
{
    recording_read(summary, reader);
    recording expected;
    recording_begin(&expected, summary->options.time_order);
    recording_read(&expected, pfz_reader_open_memory(input.data, input.size, &expected.options,
                                                     &expected.error));
    recording_require_same(&expected, summary);
}

static void read_path(const trial *t)
{
    recording summary;
    recording_begin(&summary, false);
    REQUIRE(!pfz_reader_open(t->path, NULL, &summary.error) && summary.error.status == PFZ_ERR_IO);
    REQUIRE(!pfz_reader_open(t->files->folder, NULL, &summary.error) &&
            summary.error.status == PFZ_ERR_IO);
    put_file(t->path, t->input);
    require_as_from_memory(t->input, &summary,
                           pfz_reader_open(t->path, &summary.options, &summary.error));
}

static void read_pipe(const trial *t)
{
    int ends[2];
    pfz_bytes input = {t->input.data, PFZ_MIN(t->input.size, FITS_A_PIPE)};
    insist(pipe(ends) == 0 && pfz_write_all(ends[1], input.data, input.size), "pipe");
    close(ends[1]);
    recording summary;
    recording_begin(&summary, true);
    require_as_from_memory(input, &summary,
                           pfz_reader_open_fd(ends[0], &summary.options, &summary.error));
    close(ends[0]);
}

static void read_long_stream(const trial *t)
{
    pfz_buf padded = {0};
    pfz_put_padded(&padded, t->input, PFZ_MAX(t->input.size, SPILLED_SIZE));
    pfz_bytes input = {must_have(padded.data), padded.size};
    cut_stream stream = {input, t->rng, 24};
    recording summary;
    recording_begin(&summary, false);
    require_as_from_memory(
        input, &summary,
        pfz_reader_open_stream(cut_stream_read, &stream, &summary.options, &summary.error));
    pfz_buf_free(&padded);
}

/* Each data.N gets the input from a record of its own choosing on. */
static void read_directory(const trial *t)
{
    pfz_reader *reader = pfz_reader_open_memory(t->input.data, t->input.size, NULL, NULL);
    put_file(t->path, t->input);
    for (size_t i = 1; i < PFZ_COUNT(scratch_names); i++) {
        const pfz_record *record = pfz_reader_next(reader, NULL);
        size_t start = record ? (size_t)record->offset : t->input.size;
        put_file(t->files->paths[i], (pfz_bytes){t->input.data + start, t->input.size - start});
    }
    pfz_reader_close(reader);

    recording readings[2];
    for (size_t i = 0; i < PFZ_COUNT(readings); i++) {
        recording *summary = &readings[i];
        recording_begin(summary, i == 1);
        if (i == 1 && pfz_rng_one_in(t->rng, 2))
            allocations_fail_after(pfz_rng_below(t->rng, 8));
        recording_read(summary,
                       pfz_reader_open(t->files->folder, &summary->options, &summary->error));
        if (allocations_restore())
            REQUIRE(summary->error.status != PFZ_OK);
    }
}

static void require_written(const trial *t, pfz_writer *writer)
{
    pfz_error error;
    pfz_buf contents = {0};
    REQUIRE(writer != NULL);
    pfz_status status = copy_recording(t->input, writer, &error);
    insist(status != PFZ_ERR_IO, t->path);
    REQUIRE(status == PFZ_OK && pfz_writer_finish(writer, NULL) == PFZ_ERR_USAGE);
    pfz_writer_close(writer);
    REQUIRE(file_read(t->path, SIZE_MAX, &contents, NULL) == PFZ_OK);
    REQUIRE(harness_same_bytes(contents.data, contents.size, t->written.data, t->written.size));
    pfz_buf_free(&contents);
}

static void write_path(const trial *t)
{
    /* An abandoned writer leaves nothing, which the removal of the folder confirms. */
    pfz_writer_close(pfz_writer_open(t->path, t->options, NULL));
    REQUIRE(access(t->path, F_OK) != 0);
    REQUIRE(pfz_writer_open(t->files->folder, t->options, NULL) == NULL);
    require_written(t, pfz_writer_open(t->path, t->options, NULL));
}

static void write_descriptor(const trial *t)
{
    int fd = open(t->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    insist(fd >= 0, t->path);
    require_written(t, pfz_writer_open_fd(fd, t->options, NULL));
    REQUIRE(close(fd) == 0);
    REQUIRE(pfz_writer_open_fd(-1, t->options, NULL) == NULL);
}

/* A descriptor that takes no writes, and perhaps no seeks, gives an error and no false success. */
static void write_in_vain(const trial *t)
{
    put_file(t->path, (pfz_bytes){0});
    int fd = open(t->path, O_RDONLY | O_CLOEXEC | (pfz_rng_one_in(t->rng, 2) ? O_APPEND : 0));
    insist(fd >= 0, t->path);
    pfz_error error;
    pfz_writer *writer = pfz_writer_open_fd(fd, t->options, &error);
    REQUIRE(!writer || copy_recording(t->input, writer, &error) == PFZ_ERR_IO);
    harness_check_error(&error);
    pfz_writer_close(writer);
    close(fd);
}

void storage_check(pfz_bytes input, const pfz_writer_options *options, pfz_bytes written,
                   pfz_rng *rng)
{
    static const struct {
        void (*run)(const trial *t);
        unsigned weight;
    } trials[] = {
        {read_path, 16},  {read_pipe, 16},        {read_long_stream, 1}, {read_directory, 32},
        {write_path, 16}, {write_descriptor, 16}, {write_in_vain, 16},
    };
    scratch files;
    const char *temporary = getenv("TMPDIR");
    snprintf(files.folder, sizeof files.folder, "%s/perfuzz-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    insist(mkdtemp(files.folder) != NULL, files.folder);
    for (size_t i = 0; i < PFZ_COUNT(scratch_names); i++)
        snprintf(files.paths[i], sizeof files.paths[i], "%s/%s", files.folder, scratch_names[i]);

    PFZ_RNG_PICK_WEIGHTED(rng, trials)
        ->run(&(trial){input, written, options, &files, files.paths[0], rng});

    for (size_t i = 0; i < PFZ_COUNT(scratch_names); i++)
        unlink(files.paths[i]);
    REQUIRE(rmdir(files.folder) == 0);
}
