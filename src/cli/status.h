/* Shows how a campaign is going: redrawn in place on a terminal, and as plain lines elsewhere. */
#ifndef PFZ_CLI_STATUS_H
#define PFZ_CLI_STATUS_H

#include "kernel/campaign/campaign.h"

#include <stdio.h>

typedef struct status_display {
    const campaign_options *options;
    FILE *out;
    unsigned lines_drawn;
    bool introduced;
    uint64_t shown_ms, shown_programs;
    bool has_gcov;     /* the kernel */
    uint64_t in_focus; /* programs of this run */
} status_display;

/* The callbacks of campaign_options, with a status_display as their context. */
void status_message(void *display, const char *message);
void status_progress(void *context, const progress *now);

void status_list_findings(const findings *list, pfz_buf *text);

#endif
