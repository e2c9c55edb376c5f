#include "kernel/campaign/merge.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/owned.h"
#include "kernel/campaign/summary.h"
#include "lib/base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

pfz_status merger_open(merger *m, const char *folder, pfz_error *error)
{
    static const marked_file marked[] = {
        {SUMMARY_FILE, {"\"campaigns\"", "\"opens_ok\"", "\"findings\""}}, {0}};
    static const folder_use use = {"findings merge", "another merge is writing here", marked};
    *m = (merger){folder, -1};
    bool is_merge = folder_has(folder, SUMMARY_FILE);
    if (folder_has(folder, STATS_FILE) || (!is_merge && folder_has(folder, "findings/.")))
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "%s: holds a campaign; name a folder for the result first", folder);
    if ((m->lock = folder_claim(folder, &use, error)) < 0)
        return PFZ_ERR_IO;
    /* The summary comes first, as it tells a merge's findings from those of a run. */
    if (!is_merge && merger_save(m, error) != PFZ_OK)
        return PFZ_ERR_IO;
    pfz_status status = findings_open(&m->merged, folder, "findings", error);
    for (size_t i = 0; i < m->merged.count; i++)
        m->campaigns = xgrow(m->campaigns, i, sizeof *m->campaigns);
    folder_sweep(m->merged.folder);
    return status == PFZ_OK ? folder_create(m->merged.folder, error) : status;
}

#define MOST_COPIED_BYTES (1 << 30) /* of one file */

/* Its files and folders, but none whose name starts with a dot, and no link. */
static pfz_status copy_folder(const char *from, const char *to, pfz_error *error)
{
    name_list names;
    pfz_status status = folder_list(from, &names, error);
    if (status == PFZ_OK)
        status = folder_create(to, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        char *source = xprintf("%s/%s", from, names.names[i]);
        char *copy = xprintf("%s/%s", to, names.names[i]);
        pfz_buf contents = {0};
        struct stat info;
        if (lstat(source, &info) != 0)
            status = pfz_fail_errno(error, "%s", source);
        else if (S_ISDIR(info.st_mode))
            status = copy_folder(source, copy, error);
        else if (S_ISREG(info.st_mode) &&
                 (status = file_read(source, MOST_COPIED_BYTES, &contents, error)) == PFZ_OK)
            status = file_replace(copy, contents.data, contents.size, error);
        pfz_buf_free(&contents);
        free(source);
        free(copy);
    }
    name_list_free(&names);
    return status;
}

static bool is_better(const repro_facts *a, const repro_facts *b)
{
    static const unsigned ranks[] = {
        [REPRO_FAILED] = 0, [REPRO_PENDING] = 1, [REPRO_MINIMIZED] = 2};
    if (a->state != b->state)
        return ranks[a->state] > ranks[b->state];
    return a->has_c != b->has_c ? a->has_c > b->has_c : a->operations < b->operations;
}

/* The copy is whole before it has the name, and the original is never touched. */
static pfz_status copy_in(const merger *m, const char *from, const char *name, pfz_error *error)
{
    char *final = xprintf("%s/%s", m->merged.folder, name);
    char *partial = partial_path_beside(final);
    pfz_status status = copy_folder(from, partial, error);
    if (status == PFZ_OK)
        status = folder_replace_own(final, partial, FINDING_OWN_FILES, error);
    else
        folder_remove(partial);
    free(partial);
    free(final);
    return status;
}

/* May take over what `seen` holds. */
static pfz_status take(merger *m, const char *campaign, const findings *list, finding *seen,
                       pfz_error *error)
{
    finding *known = findings_find(&m->merged, seen->title, finding_bug(seen));
    bool has_count = known && m->campaigns[known - m->merged.items].count;
    uint64_t count = seen->count + (has_count ? known->count : 0);
    if (!known || is_better(&seen->repro, &known->repro)) {
        char *from = xprintf("%s/%s", list->folder, seen->name);
        free(seen->name);
        seen->name = known
                         ? xstrdup(known->name)
                         : finding_folder_name(seen->title, seen->known ? finding_bug(seen) : NULL);
        pfz_status status = copy_in(m, from, seen->name, error);
        free(from);
        if (status != PFZ_OK)
            return status;
        if (!known) {
            m->campaigns = xgrow(m->campaigns, m->merged.count, sizeof *m->campaigns);
            known = XPUSH(m->merged.items, m->merged.count);
        }
        finding_clear(known);
        *known = *seen;
        *seen = (finding){0};
    }
    known->count = count;
    name_list *campaigns = &m->campaigns[known - m->merged.items];
    *XPUSH(campaigns->names, campaigns->count) = xstrdup(campaign);
    return PFZ_OK;
}

/* True the first time that a campaign is named, by whatever path. */
static bool note_campaign(merger *m, const char *campaign)
{
    char *real = realpath(campaign, NULL);
    real = real ? real : xstrdup(campaign);
    for (size_t i = 0; i < m->added.count; i++) {
        if (strcmp(m->added.names[i], real) == 0) {
            free(real);
            return false;
        }
    }
    *XPUSH(m->added.names, m->added.count) = real;
    return true;
}

static pfz_status add_totals(merger *m, const char *campaign, pfz_error *error)
{
    stats *totals = xcalloc(1, sizeof *totals);
    pfz_status status = stats_load(totals, campaign, error);
    if (status == PFZ_OK) {
        m->programs += totals->programs;
        m->opens += totals->opens.tried;
        m->opens_ok += totals->opens.accepted;
        m->boots += totals->boots;
    }
    stats_clear(totals);
    free(totals);
    return status;
}

pfz_status merger_add(merger *m, const char *campaign, pfz_error *error)
{
    /* A wildcard names it from the second merge on. */
    if (folder_is_same(m->folder, campaign))
        return PFZ_OK;
    if (!folder_has(campaign, "findings/."))
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "%s: not a campaign: it has no folder findings", campaign);
    if (folder_has(campaign, SUMMARY_FILE) && !folder_has(campaign, STATS_FILE))
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "%s: holds an earlier merge; name the campaigns themselves", campaign);
    if (!note_campaign(m, campaign))
        return PFZ_OK;
    findings list;
    pfz_error later;
    pfz_status status = findings_open(&list, campaign, "findings", error);
    for (size_t i = 0; i <= list.count; i++) {
        pfz_error *cause = status == PFZ_OK ? error : &later;
        pfz_status step = i < list.count ? take(m, campaign, &list, &list.items[i], cause)
                                         : add_totals(m, campaign, cause);
        status = status == PFZ_OK ? step : status;
    }
    findings_close(&list);
    return status;
}

static void print_summary(const merger *m, pfz_json *json)
{
    pfz_json_begin_object(json, NULL);
    pfz_json_uint(json, "campaigns", m->added.count);
    pfz_json_uint(json, "programs", m->programs);
    pfz_json_uint(json, "opens", m->opens);
    pfz_json_uint(json, "opens_ok", m->opens_ok);
    pfz_json_uint(json, "boots", m->boots);
    pfz_json_begin_array(json, "findings");
    for (size_t i = 0; i < m->merged.count; i++) {
        pfz_json_begin_object(json, NULL);
        summary_print_finding(json, "findings", &m->merged.items[i]);
        pfz_json_begin_array(json, "campaigns");
        for (size_t each = 0; each < m->campaigns[i].count; each++)
            pfz_json_string(json, NULL, m->campaigns[i].names[each]);
        pfz_json_end_array(json);
        pfz_json_end_object(json);
    }
    pfz_json_end_array(json);
    pfz_json_end_object(json);
}

pfz_status merger_save(merger *m, pfz_error *error)
{
    pfz_status status = PFZ_OK;
    for (size_t i = 0; i < m->merged.count && status == PFZ_OK; i++) {
        char *folder = xprintf("%s/%s", m->merged.folder, m->merged.items[i].name);
        status = finding_save(folder, &m->merged.items[i], error);
        free(folder);
    }
    pfz_buf text = {0};
    print_summary(m, &(pfz_json){&text});
    pfz_buf_putc(&text, '\n');
    if (status == PFZ_OK)
        status = file_replace_in(m->folder, SUMMARY_FILE, &text, error);
    pfz_buf_free(&text);
    return status;
}

void merger_close(merger *m)
{
    for (size_t i = 0; i < m->merged.count; i++)
        name_list_free(&m->campaigns[i]);
    free(m->campaigns);
    name_list_free(&m->added);
    findings_close(&m->merged);
    if (m->lock >= 0)
        close(m->lock);
}
