/* A fuzzing campaign: a folder, and the runs that have added to it. */
#ifndef PFZ_CAMPAIGN_CAMPAIGN_H
#define PFZ_CAMPAIGN_CAMPAIGN_H

#include "kernel/campaign/options.h"

/* Runs until the time is up or signals_stop_requested(). A failure is also a gap in the account. */
pfz_status campaign_run(const campaign_options *options, run_account *account);

#endif
