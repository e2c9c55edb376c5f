/* A diff: a refusal has a clear message, and what is read does not depend on how lines end. */
#include "kernel/patch/patch.h"
#include "harness/harness.h"

#include <string.h>

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    (void)rng;
    pfz_span text = {(const char *)data, size};
    pfz_buf windows = {0};
    pfz_lines lines = {.rest = text};
    for (pfz_span line; pfz_lines_next(&lines, &line); pfz_buf_puts(&windows, "\r\n")) {
        pfz_buf_puts(&windows, "\xef\xbb\xbf"); /* in place of one that the line may have lost */
        pfz_buf_append(&windows, line.data, line.size);
    }
    patch first = {0}, second = {0};
    pfz_error error;
    pfz_status status = patch_parse(text, &first, &error);
    if (status != PFZ_OK)
        harness_check_error(&error);
    REQUIRE(patch_parse(pfz_span_of_buf(&windows), &second, NULL) == status);
    REQUIRE(first.count == second.count);
    REQUIRE(strcmp(pfz_buf_string(&first.functions), pfz_buf_string(&second.functions)) == 0);
    for (size_t i = 0; i < first.count; i++) {
        REQUIRE(first.files[i].line_count == second.files[i].line_count);
        for (size_t line = 0; line < first.files[i].line_count; line++)
            REQUIRE(first.files[i].lines[line].number == second.files[i].lines[line].number);
    }
    patch_clear(&first);
    patch_clear(&second);
    pfz_buf_free(&windows);
}
