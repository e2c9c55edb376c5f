/* summary.json, whose keys docs/fuzz-kernel.md lists. */
#ifndef PFZ_CAMPAIGN_SUMMARY_H
#define PFZ_CAMPAIGN_SUMMARY_H

#include "kernel/campaign/options.h"

#define SUMMARY_FILE "summary.json"

pfz_status summary_save(const campaign_options *options, const progress *now, pfz_error *error);
/* The members of one entry of the list `kind`. */
void summary_print_finding(pfz_json *json, const char *kind, const finding *found);

#endif
