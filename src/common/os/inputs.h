/* The files that a command has read, under whatever name, so that no output replaces one. */
#ifndef PFZ_OS_INPUTS_H
#define PFZ_OS_INPUTS_H

#include "perfuzz/common.h"

/* Until this is called nothing is remembered. It is for a command with one thread. */
void inputs_remember_from_now_on(void);

/* file_read does this by itself. Anything but a regular file is passed over. */
void inputs_add(const char *path);
/* Each entry that lies directly in the folder. */
void inputs_add_folder(const char *folder);

/* PFZ_ERR_USAGE if the path leads to one of them. file_write_output does this by itself. */
pfz_status inputs_check_output(const char *path, pfz_error *error);

#endif
