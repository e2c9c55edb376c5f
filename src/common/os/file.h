/* Whole files. Every error message names the path. */
#ifndef PFZ_OS_FILE_H
#define PFZ_OS_FILE_H

#include "common/os/folder.h"
#include "lib/base/buf.h"
#include "perfuzz/common.h"

/* Appends the file to `contents`. A file of more than `limit` bytes is PFZ_ERR_LIMIT. */
pfz_status file_read(const char *path, size_t limit, pfz_buf *contents, pfz_error *error);

/* Writes under a hidden name, which it gives, or NULL. Free it. */
char *file_write_beside(const char *path, const void *data, size_t size, pfz_error *error);
/* Writes under a hidden name and renames, so that the file is never seen torn. */
pfz_status file_replace(const char *path, const void *data, size_t size, pfz_error *error);

/* The same for a name that perfuzz makes up: a file that has it must hold the same bytes. */
pfz_status file_create(const char *path, const void *data, size_t size, pfz_error *error);

/* For a machine that may crash: file_replace then waits for the disk. Call it before any thread. */
void file_sync_from_now_on(void);

/* The same as file_replace, for a buffer and a name in a folder. */
pfz_status file_replace_in(const char *folder, const char *name, const pfz_buf *contents,
                           pfz_error *error);

void file_remove_in(const char *folder, const char *name);

/*
 * For a path that the user names: follows a link, and writes to a device, a FIFO or /dev/stdout.
 * One of the command's inputs is PFZ_ERR_USAGE, unless it holds the same bytes.
 */
pfz_status file_write_output(const char *path, const pfz_buf *contents, pfz_error *error);

/* inputs.c: the files that a command has read, by any name, so that no output replaces one. */

/* Until this is called nothing is remembered. It is for a command with one thread. */
void inputs_remember_from_now_on(void);

/* file_read does this by itself. Anything but a regular file is passed over. */
void inputs_add(const char *path);
/* Each entry that lies directly in the folder. */
void inputs_add_folder(const char *folder);

/* PFZ_ERR_USAGE if the path leads to one of them. file_write_output does this by itself. */
pfz_status inputs_check_output(const char *path, pfz_error *error);

#endif
