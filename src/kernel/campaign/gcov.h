/* Saves the counters that a guest has sent. */
#ifndef PFZ_CAMPAIGN_GCOV_H
#define PFZ_CAMPAIGN_GCOV_H

#include "lib/base/text.h"

/* Often, as a crash takes the counters with it. */
enum {
    GCOV_EVERY_MS = 10000
};

/* `files` is what machine_fetch_gcov gave, and may hold nonsense. */
pfz_status gcov_save_files(pfz_span files, const char *folder, pfz_error *error);

#endif
