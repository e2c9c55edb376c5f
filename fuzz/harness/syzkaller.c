/* A program of syzkaller's: a refusal has a clear message, and what is imported can be saved and
 * read back. */
#include "kernel/syzkaller/syzkaller.h"
#include "harness/harness.h"

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    (void)rng;
    pfz_buf notes = {0}, text = {0};
    pfz_error error;
    prog *imported = syzkaller_import((pfz_span){(const char *)data, size}, &notes, &error);
    if (imported) {
        prog_print(imported, &text);
        prog *again = prog_parse(pfz_span_of_buf(&text), NULL);
        REQUIRE(again && again->count == imported->count);
        prog_free(again);
    } else {
        harness_check_error(&error);
    }
    prog_free(imported);
    pfz_buf_free(&notes);
    pfz_buf_free(&text);
}
