#include "kernel/campaign/summary.h"

#include "common/os/alloc.h"
#include "common/os/errno_name.h"
#include "common/os/file.h"
#include "perfuzz/record.h"

#include <stdlib.h>

static void print_tally(pfz_json *json, const char *name, const tally *counts)
{
    pfz_json_begin_object(json, name);
    pfz_json_uint(json, "opens", counts->tried);
    pfz_json_uint(json, "opens_ok", counts->accepted);
    pfz_json_end_object(json);
}

static void print_repro(pfz_json *json, const repro_facts *facts)
{
    pfz_json_begin_object(json, "repro");
    pfz_json_string(json, "state", repro_state_names[facts->state]);
    pfz_json_uint(json, "operations", facts->operations);
    pfz_json_uint(json, "hits", facts->hits);
    pfz_json_uint(json, "runs", facts->runs);
    pfz_json_bool(json, "c", facts->has_c);
    pfz_json_end_object(json);
}

void summary_print_finding(pfz_json *json, const char *kind, const finding *found)
{
    char *folder = xprintf("%s/%s", kind, found->name);
    pfz_json_string(json, "title", found->title);
    if (finding_bug(found))
        pfz_json_string(json, "known", finding_bug(found)->name);
    pfz_json_string(json, "dir", folder);
    pfz_json_uint(json, "count", found->count);
    pfz_json_uint(json, "first_seconds", found->first_seconds);
    print_repro(json, &found->repro);
    free(folder);
}

static void print_findings(pfz_json *json, const char *kind, const findings *found)
{
    pfz_json_begin_array(json, kind);
    for (size_t i = 0; i < found->count; i++) {
        pfz_json_begin_object(json, NULL);
        summary_print_finding(json, kind, &found->items[i]);
        pfz_json_end_object(json);
    }
    pfz_json_end_array(json);
}

static void print_breakdowns(pfz_json *json, const stats *totals)
{
    pfz_json_begin_object(json, "predicted");
    for (prediction_kind kind = 0; kind < PREDICTED_LIMIT; kind++) {
        pfz_json_begin_object(json, prediction_names[kind]);
        pfz_json_uint(json, "results", totals->predicted[kind].tried);
        pfz_json_uint(json, "exactly", totals->predicted[kind].accepted);
        pfz_json_end_object(json);
    }
    pfz_json_end_object(json);
    pfz_json_begin_object(json, "modes");
    for (gen_mode mode = 0; mode < GEN_MODE_LIMIT; mode++)
        print_tally(json, mode == GEN_OTHER ? "corpus" : gen_mode_names[mode],
                    &totals->modes[mode]);
    pfz_json_end_object(json);
    pfz_json_begin_object(json, "pmus");
    for (size_t i = 0; i < totals->pmu_count; i++)
        print_tally(json, totals->pmus[i].name, &totals->pmus[i].opens);
    pfz_json_end_object(json);
    pfz_json_begin_object(json, "errnos");
    for (int number = 0; number < STATS_ERRNOS; number++) {
        if (totals->errnos[number])
            pfz_json_uint(json, errno_name(number).text, totals->errnos[number]);
    }
    pfz_json_end_object(json);
    pfz_json_begin_object(json, "rings_holding");
    for (uint32_t type = 0; type < STATS_RECORD_TYPES; type++) {
        if (totals->records[type] && pfz_record_type_name(type))
            pfz_json_uint(json, pfz_record_type_name(type), totals->records[type]);
    }
    pfz_json_end_object(json);
}

pfz_status summary_save(const campaign_options *options, const progress *now, pfz_error *error)
{
    const stats *totals = now->totals;
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"programs", totals->programs},
        {"opens", totals->opens.tried},
        {"opens_ok", totals->opens.accepted},
        {"boots", totals->boots},
        {"operations", totals->operations},
        {"stuck", totals->stuck},
        {"lost", totals->lost},
        {"in_focus", totals->in_focus},
        {"held_back", totals->held_back},
        {"holds", totals->holds},
        {"corpus", now->sizes.programs},
        {"edges", now->sizes.edges},
        {"observations", now->sizes.observations},
    };
    pfz_buf text = {0};
    pfz_json json = {&text};
    pfz_json_begin_object(&json, NULL);
    for (size_t i = 0; i < PFZ_COUNT(numbers); i++)
        pfz_json_uint(&json, numbers[i].key, numbers[i].value);
    pfz_json_real(&json, "seconds", (double)totals->milliseconds / 1000);
    pfz_json_hex(&json, "seed", options->seed);
    pfz_json_bool(&json, "running", !now->is_final);
    pfz_json_string(&json, "untested", now->account->gap[0] ? now->account->gap : NULL);
    pfz_json_string(&json, "kernel", now->kernel ? now->kernel->release : NULL);
    pfz_json_string(&json, "accel", options->machine.kernel ? accel_names[now->accel] : NULL);
    print_findings(&json, "findings", now->found);
    print_findings(&json, "ignored", now->ignored);
    print_breakdowns(&json, totals);
    pfz_json_end_object(&json);
    pfz_buf_putc(&text, '\n');
    pfz_status status = file_replace_in(options->folder, SUMMARY_FILE, &text, error);
    pfz_buf_free(&text);
    return status;
}
