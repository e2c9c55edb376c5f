/* What is a kernel campaign's own in its folder. */
#ifndef PFZ_CAMPAIGN_CLAIM_H
#define PFZ_CAMPAIGN_CLAIM_H

#include "perfuzz/common.h"

/* Creates and locks the folder, or gives -1. It refuses one where a run would replace what no
 * campaign has written. */
int campaign_claim_folder(const char *folder, pfz_error *error);

#endif
