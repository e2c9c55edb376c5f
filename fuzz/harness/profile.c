/* Export, from records to text: every format is printable, and its costs add up to the totals. */
#include "common/profile/profile.h"
#include "common/os/alloc.h"
#include "harness/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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
    size_t count;
    profile_gap *gaps = profile_gaps(p, view, &count);
    for (size_t i = 0; i < count; i++) {
        pfz_buf text = {0};
        profile_gap_describe(&gaps[i], &text);
        REQUIRE(gaps[i].samples <= total.samples);
        pfz_buf_free(&text);
    }
    free(gaps);
    free(chosen);
}

static const char *kallsyms_path(void)
{
    static char path[32];
    if (!*path) {
        int fd = memfd_create("kallsyms", 0);
        REQUIRE(dprintf(fd, "%s", kallsyms) > 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    }
    return path;
}

static void export(pfz_reader *reader, pfz_resolver *resolver, pfz_rng *rng)
{
    profile *p = profile_new(reader);
    for (const pfz_resolved_sample *sample; (sample = pfz_resolver_next(resolver, NULL));) {
        REQUIRE(sample->frame_count && sample->comm && sample->record->type == PFZ_RECORD_SAMPLE);
        profile_add(p, sample);
    }
    REQUIRE(profile_name(p, (profile_naming){.mangled = true}, NULL) == PFZ_OK);
    check_formats(p, pfz_reader_event_count(reader), rng);
    profile_free(p);
}

static void run_out_of_memory(pfz_reader *reader, const pfz_resolver_options *sources, pfz_rng *rng)
{
    pfz_error error;
    allocations_fail_after(pfz_rng_below(rng, 40));
    pfz_resolver *resolver = pfz_resolver_new(reader, sources, &error);
    for (const pfz_resolved_sample *sample;
         resolver && (sample = pfz_resolver_next(resolver, &error));)
        REQUIRE(sample->frames[sample->frame_count - 1].object->path);
    allocations_restore();
    if (error.status)
        harness_check_error(&error);
    pfz_resolver_free(resolver);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    pfz_reader_options options = {sizeof options, .time_order = true,
                                  .max_decompressed = DECOMPRESSED_LIMIT};
    /* No path leads out of a root that is no folder, so the input opens no file of this machine. */
    const pfz_resolver_options sources = {sizeof sources, "/dev/null", "/dev/null", "/dev/null",
                                          kallsyms_path()};
    pfz_reader *reader = pfz_reader_open_memory(data, size, &options, NULL);
    if (reader && pfz_rng_one_in(rng, 8)) {
        run_out_of_memory(reader, &sources, rng);
    } else if (reader) {
        pfz_resolver *resolver = pfz_resolver_new(reader, &sources, NULL);
        REQUIRE(resolver);
        export(reader, resolver, rng);
        pfz_resolver_free(resolver);
    }
    pfz_reader_close(reader);
}
