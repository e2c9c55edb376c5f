/* A campaign's coverage as one page that needs no other file and no script. */
#ifndef PFZ_COVER_HTML_H
#define PFZ_COVER_HTML_H

#include "kernel/campaign/stats.h"
#include "kernel/cover/snapshots.h"

void coverage_print_html(const coverage *all, const timeline *history, stats *totals, pfz_buf *out);

#endif
