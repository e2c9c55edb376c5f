#include "kernel/triage/capture.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "perfuzz/writer.h"

#include <inttypes.h>
#include <stdlib.h>

struct capture {
    char *folder;
    pfz_writer *writer;
    size_t consume_op, count;
    uint64_t id;
    pfz_status status;
    pfz_error error;
};

capture *capture_open(const char *folder, pfz_error *error)
{
    if (folder_create(folder, error) != PFZ_OK)
        return NULL;
    capture *files = xcalloc(1, sizeof *files);
    files->folder = xstrdup(folder);
    return files;
}

static void save(capture *files)
{
    if (files->writer && files->status == PFZ_OK &&
        (files->status = pfz_writer_finish(files->writer, &files->error)) == PFZ_OK) {
        pfz_bytes bytes = pfz_writer_bytes(files->writer);
        char *path = xprintf("%s/%016" PRIx64 ".data", files->folder,
                             pfz_hash(PFZ_HASH_START, bytes.data, bytes.size));
        files->status = file_create(path, bytes.data, bytes.size, &files->error);
        files->count++;
        free(path);
    }
    pfz_writer_close(files->writer);
    files->writer = NULL;
}

/* At its least size, which the most versions of perf take. */
static void start(capture *files, const pfz_attr *attr)
{
    pfz_attr *least = must_have(pfz_attr_clone(attr));
    pfz_attr_resize(least,
                    pfz_attr_abi_size(PFZ_MAX(pfz_attr_used_length(least), PFZ_ATTR_FIRST_SIZE)));
    files->writer = must_have(pfz_writer_open_memory(NULL, NULL));
    files->status = pfz_writer_add_event(files->writer, least, NULL, &files->id, 1, &files->error);
    pfz_attr_free(least);
}

void capture_record(void *context, size_t consume_op, const pfz_record *record, uint64_t id)
{
    capture *files = context;
    /* perf reads a tracepoint's samples only with its format, and a group's with all members. */
    bool needs_more = pfz_attr_get(record->attr, PFZ_ATTR_TYPE) == PFZ_TYPE_TRACEPOINT ||
                      record->sample->read.count > 1;
    if (consume_op != files->consume_op || id != files->id)
        save(files);
    files->consume_op = consume_op;
    files->id = id;
    if (files->status == PFZ_OK && !files->writer && !needs_more)
        start(files, record->attr);
    if (files->status == PFZ_OK && !needs_more)
        files->status = pfz_writer_add_record(files->writer, record, &files->error);
}

pfz_status capture_close(capture *files, size_t *count, pfz_error *error)
{
    if (!files)
        return PFZ_OK;
    save(files);
    pfz_status status = files->status;
    *count = files->count;
    if (status != PFZ_OK)
        *error = files->error;
    free(files->folder);
    free(files);
    return status;
}
