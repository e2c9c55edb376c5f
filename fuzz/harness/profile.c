/* Export, from records to text: every format is printable, and its costs add up to the totals. */
#include "common/profile/profile.h"
#include "common/os/alloc.h"
#include "harness/harness.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The output repeats a name for each frame, so it may grow as the square of the input. */
    DECOMPRESSED_LIMIT = 4 << 10
};

static const char kallsyms[] = "ffffffff81000000 T _text\n"
                               "ffffffff81000100 T _stext\n"
                               "ffffffffc0000000 t first [module]\n"
                               "ffffffffc0001000 t last [module]\n";

typedef void printer(const profile *p, profile_view view, pfz_buf *out);

/* Adds up the numbers that follow the last `mark` of each line. */
static uint64_t printed_sum(printer *print, const profile *p, profile_view view, const char *mark)
{
    pfz_buf out = {0};
    print(p, view, &out);
    REQUIRE(!out.failed);
    uint64_t sum = 0;
    pfz_lines lines = {.rest = pfz_span_of_buf(&out)};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        harness_check_printable(line.data, line.size);
        if (!mark)
            continue;
        for (size_t at; (at = pfz_span_find(line, mark)) != SIZE_MAX;)
            line = pfz_span_skip(line, at + strlen(mark));
        sum += strtoull(line.data, NULL, 10);
    }
    pfz_buf_free(&out);
    return sum;
}

static void check_formats(const profile *p, size_t event_count, pfz_rng *rng)
{
    bool *chosen = xcalloc(event_count, sizeof *chosen);
    profile_cost total = {0};
    for (size_t i = 0; i < event_count; i++) {
        chosen[i] = !pfz_rng_one_in(rng, 8);
        total.samples += chosen[i] ? profile_total(p, i).samples : 0;
        total.period += chosen[i] ? profile_total(p, i).period : 0;
    }
    profile_view view = {chosen, pfz_rng_one_in(rng, 2)};
    REQUIRE(printed_sum(profile_print_folded, p, view, " ") ==
            (view.by_samples ? total.samples : total.period));
    REQUIRE(printed_sum(profile_print_json, p, view, ",\"period\":") == total.period);
    printed_sum(profile_print_callgrind, p, view, NULL);
    free(chosen);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    pfz_reader_options options = {sizeof options, .time_order = true,
                                  .max_decompressed = DECOMPRESSED_LIMIT};
    pfz_reader *reader = pfz_reader_open_memory(data, size, &options, NULL);
    if (!reader)
        return;
    profile *p = profile_new(reader);
    for (const pfz_record *record; (record = pfz_reader_next(reader, NULL));)
        profile_add(p, record);
    profile_finish(p);

    /* No path leads out of a root that is no folder, so the input opens no file of this machine. */
    pfz_symbols *kernel;
    REQUIRE(pfz_symbols_from_kallsyms(kallsyms, strlen(kallsyms), &kernel, NULL) == PFZ_OK);
    profile_name(p, &(profile_sources){"/dev/null", "/dev/null", "/dev/null", kernel});
    check_formats(p, pfz_reader_event_count(reader), rng);
    pfz_symbols_free(kernel);
    profile_free(p);
    pfz_reader_close(reader);
}
