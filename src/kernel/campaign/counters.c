/* A campaign's counters on disk: a version line, then "name number" a line. */
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "kernel/campaign/stats.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const file_format format = {"counters", 1};

enum {
    NAME_SIZE = 160
};

/* Either writes each counter to `out`, or sets the one that `name` names. */
typedef struct walk {
    pfz_buf *out;
    pfz_span name;
    uint64_t value;
} walk;

static void visit(walk *w, uint64_t *counter, const char *group, const char *name, const char *part)
{
    char full[NAME_SIZE];
    if (w->out && !*counter)
        return;
    snprintf(full, sizeof full, "%s%s%s", group, name, part);
    if (w->out)
        pfz_buf_printf(w->out, "%s %" PRIu64 "\n", full, *counter);
    else if (pfz_span_is(w->name, full))
        *counter = w->value;
}

static void visit_tally(walk *w, tally *counts, const char *group, const char *name)
{
    visit(w, &counts->tried, group, name, "/tried");
    visit(w, &counts->accepted, group, name, "/accepted");
}

static void visit_attr_bit(void *w, const char *name, tally *counts)
{
    visit_tally(w, counts, "attr/", name);
}

static void visit_numbered(walk *w, uint64_t *counters, size_t count, const char *group)
{
    for (size_t i = 0; i < count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i);
        visit(w, &counters[i], group, number, "");
    }
}

static void visit_all(walk *w, stats *totals)
{
    const struct {
        const char *name;
        uint64_t *counter;
    } plain[] = {
        {"milliseconds", &totals->milliseconds},
        {"boots", &totals->boots},
        {"sequence", &totals->sequence},
        {"generated", &totals->generated},
        {"programs", &totals->programs},
        {"operations", &totals->operations},
        {"stuck", &totals->stuck},
        {"lost", &totals->lost},
        {"in_focus", &totals->in_focus},
        {"held_back", &totals->held_back},
        {"racing_ms", &totals->racing_ms},
        {"holds", &totals->holds},
        {"holds_ran_out", &totals->holds_ran_out},
    };
    for (size_t i = 0; i < PFZ_COUNT(plain); i++)
        visit(w, plain[i].counter, "", plain[i].name, "");
    visit_tally(w, &totals->opens, "", "opens");
    for (prediction_kind kind = 0; kind < PREDICTED_LIMIT; kind++)
        visit_tally(w, &totals->predicted[kind], "predicted/", prediction_names[kind]);
    for (gen_mode mode = 0; mode < GEN_MODE_LIMIT; mode++)
        visit_tally(w, &totals->modes[mode], "mode/", gen_mode_names[mode]);
    for (size_t i = 0; i < totals->pmu_count; i++)
        visit_tally(w, &totals->pmus[i].opens, "pmu/", totals->pmus[i].name);
    visit_numbered(w, totals->errnos, STATS_ERRNOS, "errno/");
    visit_numbered(w, totals->records, STATS_RECORD_TYPES, "record/");
    stats_visit_attr_bits(totals, visit_attr_bit, w);
}

static bool take_counter(void *totals, pfz_span name, pfz_span value)
{
    walk w = {.name = name};
    pfz_span pmu_name;
    if (!pfz_parse_uint(value, &w.value))
        return false;
    if (pfz_span_consume(&name, "pmu/") && pfz_span_cut(&name, '/', &pmu_name))
        stats_pmu(totals, pmu_name);
    visit_all(&w, totals);
    return true;
}

pfz_status stats_load(stats *totals, const char *folder, pfz_error *error)
{
    char *path = xprintf("%s/" STATS_FILE, folder);
    pfz_status status = keyed_read(path, &format, take_counter, totals, error);
    free(path);
    return status == PFZ_ERR_IO && error->os_errno == ENOENT ? PFZ_OK : status;
}

pfz_status stats_save(stats *totals, const char *folder, pfz_error *error)
{
    pfz_buf text = {0};
    format_print_version(&format, &text);
    visit_all(&(walk){.out = &text}, totals);
    pfz_status status = file_replace_in(folder, STATS_FILE, &text, error);
    pfz_buf_free(&text);
    return status;
}
