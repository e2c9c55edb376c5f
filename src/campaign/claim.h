/* What is a kernel campaign's own in its folder. */
#ifndef PFZ_CAMPAIGN_CLAIM_H
#define PFZ_CAMPAIGN_CLAIM_H

#include "perfuzz/common.h"

/* All that perfuzz writes in a finding's folder, as a pattern for os/owned.h. */
#define FINDING_OWN_FILES                                               \
    "repeats/|(repeats/[0-9]+/)?((finding|report)\\.txt|console\\.log|" \
    "(repro|unconfirmed)\\.c|(repro|before-[0-9]+|programs/[0-9]{12,})\\.prog|programs/)"

/* Creates and locks the folder, or gives -1. It refuses one where a run would replace what no
 * campaign has written. */
int campaign_claim_folder(const char *folder, pfz_error *error);

#endif
