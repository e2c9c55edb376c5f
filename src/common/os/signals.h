/* Turns Ctrl-C and its kin into a flag, so that long work can end cleanly. */
#ifndef PFZ_OS_SIGNALS_H
#define PFZ_OS_SIGNALS_H

#include <stdbool.h>

/* Catches SIGINT, SIGTERM and SIGHUP. A closed pipe or a file size limit becomes a write error. */
void signals_catch_stop(void);
bool signals_stop_requested(void);

#endif
