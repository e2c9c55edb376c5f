#include "cli/repro_junit.h"

#include "cli/repro_output.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <string.h>

/* XML has no way to write most control characters, nor U+FFFE and U+FFFF. */
static void print_text(const char *text, pfz_buf *out)
{
    for (size_t left = strlen(text), length; left; text += length, left -= length) {
        length = *text == '\n' ? 1 : pfz_printable_length(text, left);
        if (!length || strncmp(text, "\xef\xbf\xbe", 3) == 0 ||
            strncmp(text, "\xef\xbf\xbf", 3) == 0) {
            pfz_buf_printf(out, "\\x%02x", (uint8_t)*text);
            length = 1;
        } else if (strchr("<>&\"", *text)) {
            pfz_buf_printf(out, "&#%d;", *text);
        } else {
            pfz_buf_append(out, text, length);
        }
    }
}

static void print_time(uint64_t milliseconds, pfz_buf *out)
{
    pfz_buf_printf(out, " time=\"%" PRIu64 ".%03" PRIu64 "\">\n", milliseconds / 1000,
                   milliseconds % 1000);
}

/* `element` is NULL for a pass. */
static void add_case(junit *suite, const char *name, uint64_t milliseconds, const char *element,
                     const char *message, const char *details)
{
    pfz_buf *out = &suite->cases;
    suite->tests++;
    suite->milliseconds += milliseconds;
    pfz_buf_puts(out, "    <testcase classname=\"perfuzz\" name=\"");
    print_text(name, out);
    pfz_buf_putc(out, '"');
    print_time(milliseconds, out);
    if (element) {
        pfz_buf_printf(out, "      <%s message=\"", element);
        print_text(message, out);
        pfz_buf_puts(out, "\">");
    } else if (*details) {
        pfz_buf_puts(out, "      <system-out>");
    }
    print_text(details, out);
    if (element || *details)
        pfz_buf_printf(out, "</%s>\n", element ? element : "system-out");
    pfz_buf_puts(out, "    </testcase>\n");
}

void junit_add(junit *suite, const case_result *result)
{
    pfz_buf message = {0}, details = {0};
    bool is_skipped = result->untested && result->is_skipped,
         is_error = result->untested && !is_skipped;
    suite->failures += result->hits != 0;
    suite->errors += is_error;
    suite->skipped += is_skipped;
    pfz_buf_printf(&message, "%s%s", result->untested ? result->untested : result->t.title,
                   known_mark(result->hits ? result->t.known : NULL).text);
    repro_print_evidence(result, "", &details);
    add_case(suite, result->item->path, result->milliseconds,
             result->hits ? "failure"
             : is_error   ? "error"
             : is_skipped ? "skipped"
                          : NULL,
             pfz_buf_string(&message), pfz_buf_string(&details));
    pfz_buf_free(&message);
    pfz_buf_free(&details);
}

void junit_finish(junit *suite, const run_account *account, pfz_buf *out)
{
    if (account->found > suite->failures) {
        suite->failures++;
        add_case(suite, "booting", 0, "failure", "the kernel reported a bug before any program ran",
                 "");
    }
    if ((account->gap[0] || !account->tested) && !suite->errors && !suite->failures) {
        suite->errors++;
        add_case(suite, "the run", 0, "error",
                 account->gap[0] ? account->gap : "nothing was tested", "");
    }
    pfz_buf_printf(out,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite "
                   "name=\"perfuzz\" tests=\"%" PRIu64 "\" failures=\"%" PRIu64
                   "\" errors=\"%" PRIu64 "\" skipped=\"%" PRIu64 "\"",
                   suite->tests, suite->failures, suite->errors, suite->skipped);
    print_time(suite->milliseconds, out);
    pfz_buf_printf(out, "%s  </testsuite>\n</testsuites>\n", pfz_buf_string(&suite->cases));
    pfz_buf_free(&suite->cases);
}
