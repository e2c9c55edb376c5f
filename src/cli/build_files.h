/* What a kernel's build has left near its image. Each gives NULL if it is not there; free it. */
#ifndef PFZ_CLI_BUILD_FILES_H
#define PFZ_CLI_BUILD_FILES_H

char *vmlinux_of(const char *image);
/* The folder under which gcov's notes lie. */
char *notes_of(const char *image);

#endif
