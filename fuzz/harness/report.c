/* Console text: a report gets a printable title, which does not depend on how lines end. */
#include "kernel/console/report.h"
#include "harness/harness.h"

#include <string.h>

/* Reports come in the order of their first lines. */
static bool check_report(const report *found, void *context)
{
    size_t *least_offset = context;
    size_t length = strnlen(found->title, sizeof found->title);
    REQUIRE(found->offset >= *least_offset && length > 0 && length < sizeof found->title);
    harness_check_printable(found->title, length);
    *least_offset = found->offset + 1;
    return true;
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    (void)rng;
    pfz_span console = {(const char *)data, size};
    report found;
    bool has_report = report_find(console, &found);
    size_t least_offset = 0;
    report_each(console, check_report, &least_offset);

    pfz_buf serial = {0};
    size_t first_offset = SIZE_MAX;
    pfz_lines lines = {.rest = console};
    for (pfz_span line; pfz_lines_next(&lines, &line); pfz_buf_puts(&serial, "\r\n")) {
        if (first_offset == SIZE_MAX && report_starts_at(line))
            first_offset = (size_t)(line.data - console.data);
        const char *detector = report_detector_lost_at(line);
        REQUIRE(!detector || *detector);
        pfz_buf_puts(&serial, "\xef\xbb\xbf"); /* in place of one that the line may have lost */
        pfz_buf_append(&serial, line.data, line.size);
    }
    REQUIRE(has_report == (first_offset != SIZE_MAX));
    if (has_report) {
        REQUIRE(found.offset == first_offset);
        report again;
        REQUIRE(report_find(pfz_span_of_buf(&serial), &again));
        REQUIRE(strcmp(found.title, again.title) == 0 && found.program == again.program);
    }
    pfz_buf_free(&serial);
}
