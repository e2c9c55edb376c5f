#include "kernel/campaign/journal.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/owned.h"
#include "lib/base/error.h"
#include "lib/base/io.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

typedef struct entry_name {
    char text[32];
} entry_name;

static entry_name name_of(uint64_t sequence)
{
    entry_name name;
    snprintf(name.text, sizeof name.text, "%012" PRIu64 PROG_SUFFIX, sequence);
    return name;
}

static char *unused_name(const char *campaign)
{
    for (unsigned number = 1;; number++) {
        char *path = xprintf("%s/interrupted-%u", campaign, number);
        if (access(path, F_OK) != 0)
            return path;
        free(path);
    }
}

pfz_status journal_open(journal *log, const char *campaign, char **interrupted, pfz_error *error)
{
    *log = (journal){xprintf("%s/journal", campaign), -1};
    *interrupted = NULL;
    name_list left = folder_list_matching(log->folder, "[0-9]{12,}\\" PROG_SUFFIX);
    log->owns_folder = left.count || !folder_exists(log->folder);
    pfz_status status = folder_create(log->folder, error);
    if (status == PFZ_OK && left.count) {
        *interrupted = unused_name(campaign);
        status = folder_move_entries(log->folder, *interrupted, &left, error);
    }
    name_list_free(&left);
    if (status != PFZ_OK)
        return status;
    log->folder_fd = open(log->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (log->folder_fd < 0 || syncfs(log->folder_fd) != 0)
        return pfz_fail_errno(error, "%s", log->folder);
    return PFZ_OK;
}

static bool write_durably(journal *log, uint64_t sequence, const pfz_buf *text)
{
    uint64_t *oldest = &log->written[log->count++ % MACHINE_HISTORY];
    if (*oldest)
        unlinkat(log->folder_fd, name_of(*oldest).text, 0);
    *oldest = sequence;
    int fd = openat(log->folder_fd, ".next", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool written = fd >= 0 && pfz_write_all(fd, text->data, text->size) && fsync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return written &&
           renameat(log->folder_fd, ".next", log->folder_fd, name_of(sequence).text) == 0 &&
           fsync(log->folder_fd) == 0;
}

pfz_status journal_add(journal *log, const job *work, pfz_error *error)
{
    pfz_buf text = {0};
    pfz_buf_printf(&text, "# program %" PRIu64 "\n", work->sequence);
    prog_print(work->program, &text);
    bool written = log->folder ? write_durably(log, work->sequence, &text)
                               : pfz_write_all(STDOUT_FILENO, text.data, text.size);
    pfz_status status = written ? PFZ_OK
                                : pfz_fail_errno(error, "cannot write to %s",
                                                 log->folder ? log->folder : "standard output");
    if (!log->folder)
        tcdrain(STDOUT_FILENO);
    pfz_buf_free(&text);
    return status;
}

void journal_close(journal *log)
{
    if (log->folder && log->folder_fd >= 0) {
        for (size_t i = 0; i < MACHINE_HISTORY; i++)
            unlinkat(log->folder_fd, name_of(log->written[i]).text, 0);
        close(log->folder_fd);
        if (log->owns_folder)
            rmdir(log->folder);
    }
    free(log->folder);
    *log = (journal){0};
}
