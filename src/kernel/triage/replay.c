#include "kernel/triage/replay.h"

#include "common/os/alloc.h"
#include "common/os/owned.h"
#include "common/prog/corpus.h"
#include "lib/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_FOLDER = 8,
    MOST_CONSOLE_BYTES = 8 << 20,
    MOST_SOURCE_BYTES = 16 << 20
};

static pfz_status add_program(replay_case *to, prog *program)
{
    if (program)
        *XPUSH(to->programs.items, to->programs.count) = program;
    return program ? PFZ_OK : PFZ_ERR_INVALID;
}

static replay_case *new_case(case_list *cases, const char *path)
{
    replay_case *added = XPUSH(cases->items, cases->count);
    added->path = xstrdup(path);
    return added;
}

/* What perfuzz 0.2.0 stored may have another title under today's rules. Its log tells which. */
static void find_title(replay_case *item)
{
    char *path = xprintf("%s/" FINDING_CONSOLE, item->path);
    pfz_buf log = {0};
    report first;
    snprintf(item->title, sizeof item->title, "%s", item->found.title);
    if (!item->found.known && !title_is_of_check(item->title) &&
        file_read(path, MOST_CONSOLE_BYTES, &log, NULL) == PFZ_OK) {
        pfz_span text = pfz_span_of_buf(&log);
        size_t booted = pfz_span_find(text, EXECUTOR_CONSOLE_MARK);
        if (report_find(pfz_span_skip(text, booted == SIZE_MAX ? 0 : booted), &first))
            memcpy(item->title, first.title, sizeof item->title);
    }
    pfz_buf_free(&log);
    free(path);
}

/* After minimizing has failed, those of its latest hit. Free it. */
static char *programs_folder(const replay_case *item)
{
    char *repeats = xprintf("%s/" FINDING_REPEATS, item->path), *folder = NULL;
    name_list names = folder_list_matching(repeats, "[0-9]{1,18}");
    for (uint64_t i = 0, latest = 0; item->found.failed_attempts && i < names.count; i++) {
        char *repeat = xprintf("%s/%s/" FINDING_PROGRAMS, repeats, names.names[i]);
        bool is_later = strtoull(names.names[i], NULL, 10) > latest && folder_exists(repeat);
        latest = is_later ? strtoull(names.names[i], NULL, 10) : latest;
        free(is_later ? folder : repeat);
        folder = is_later ? repeat : folder;
    }
    name_list_free(&names);
    free(repeats);
    return folder ? folder : xprintf("%s/" FINDING_PROGRAMS, item->path);
}

static pfz_status add_finding(case_list *cases, const char *path, pfz_error *error)
{
    replay_case *added = new_case(cases, path);
    name_list names = {0};
    pfz_status status = finding_load(path, &added->found, error);
    if (status != PFZ_OK)
        return status;
    find_title(added);
    char *folder = programs_folder(added);
    /* What an interrupted run had shrunk may have been the dead end. */
    if (!added->found.failed_attempts || added->found.repro.state == REPRO_MINIMIZED ||
        !folder_exists(folder))
        status = finding_load_minimal(path, &added->programs, error);
    if (status == PFZ_OK && added->programs.count == 0 && !added->found.at_boot)
        status = corpus_list(folder, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++)
        status = add_program(added, corpus_load(folder, names.names[i], error));
    name_list_free(&names);
    free(folder);
    return status;
}

static pfz_status add_path(case_list *cases, const char *path, unsigned depth, pfz_error *error)
{
    if (!folder_exists(path)) {
        bool wanted = depth == 0 || is_program_name(path);
        return wanted ? add_program(new_case(cases, path), prog_load(path, error)) : PFZ_OK;
    }
    if (folder_has(path, FINDING_FILE))
        return add_finding(cases, path, error);

    name_list names;
    pfz_status status = folder_list(path, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK && depth < DEEPEST_FOLDER; i++) {
        char *inner =
            xprintf("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", names.names[i]);
        if (strcmp(names.names[i], CORPUS_PRUNED) != 0)
            status = add_path(cases, inner, depth + 1, error);
        free(inner);
    }
    name_list_free(&names);
    return status;
}

pfz_status cases_add(case_list *cases, const char *path, pfz_error *error)
{
    size_t before = cases->count;
    pfz_status status = add_path(cases, path, 0, error);
    if (status == PFZ_OK && cases->count == before)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "%s: holds no *" PROG_SUFFIX " file and no finding", path);
    return status;
}

bool is_c_file(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && pfz_span_is(pfz_span_of(suffix), ".c") && !folder_exists(path);
}

pfz_status cases_add_c(case_list *cases, const char *path, pfz_error *error)
{
    replay_case *added = new_case(cases, path);
    pfz_status status = file_read(path, MOST_SOURCE_BYTES, &added->source, error);
    if (status == PFZ_OK && !added->source.size)
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s: is empty", path);
    return status;
}

void cases_clear(case_list *cases)
{
    for (size_t i = 0; i < cases->count; i++) {
        replay_case *item = &cases->items[i];
        prog_list_clear(&item->programs);
        free(item->path);
        pfz_buf_free(&item->source);
        finding_clear(&item->found);
    }
    free(cases->items);
    *cases = (case_list){0};
}

machine_options case_conditions(const replay_case *item, machine_options options,
                                chosen_options chosen)
{
    const finding *found = &item->found;
    if (!found->title)
        return options;
    options.skipped_checks &= ~(1u << check_of_title(found->title));
    if (!chosen.user)
        options.uid = (uint32_t)found->uid;
    if (!chosen.paranoid)
        options.paranoid = (int32_t)found->paranoid;
    if (!chosen.append)
        options.append = found->append;
    if (!chosen.cpus && found->cpus)
        options.cpus = found->cpus;
    if (!chosen.memory && found->memory_mb)
        options.memory_mb = found->memory_mb;
    return options;
}

void replayer_adopt(replayer *r, launcher *from)
{
    *r = (replayer){from, from ? machine_new(from) : NULL};
}

pfz_status replayer_open(replayer *r, const machine_options *options, pfz_error *error)
{
    replayer_adopt(r, launcher_open(options, error));
    return r->from ? PFZ_OK : PFZ_ERR_INVALID;
}

void replayer_close(replayer *r)
{
    machine_free(r->m);
    launcher_close(r->from);
    *r = (replayer){0};
}

void replayer_set_conditions(replayer *r, const machine_options *wanted)
{
    machine_options *now = &r->from->options;
    bool is_same =
        now->uid == wanted->uid && now->paranoid == wanted->paranoid && now->cpus == wanted->cpus &&
        now->memory_mb == wanted->memory_mb &&
        strcmp(now->append ? now->append : "", wanted->append ? wanted->append : "") == 0;
    r->is_up &= is_same;
    if (!is_same)
        machine_forget_snapshot(r->m);
    now->uid = wanted->uid;
    now->paranoid = wanted->paranoid;
    now->cpus = wanted->cpus;
    now->memory_mb = wanted->memory_mb;
    now->append = wanted->append;
    now->silence_ms = wanted->silence_ms;
    now->skipped_checks = wanted->skipped_checks;
}

pfz_status replayer_boot(replayer *r, pfz_error *error)
{
    if (r->is_up)
        return PFZ_OK;
    pfz_status status = machine_boot(r->m, error);
    r->is_up = status == PFZ_OK;
    boot_notes_merge(&r->boots, machine_boot_notes(r->m));
    return status;
}

pfz_status replayer_submit(replayer *r, const prog *program, job how, pfz_error *error)
{
    pfz_status status = replayer_boot(r, error);
    if (status != PFZ_OK)
        return status;
    how.program = prog_clone(program);
    how.sequence = ++r->sequence;
    machine_submit(r->m, how);
    return PFZ_OK;
}

pfz_status replayer_wait(replayer *r, outcome *result, pfz_error *error)
{
    *result = machine_finish(r->m);
    r->is_up = result->kind == OUTCOME_DONE && !outcome_has_lasting_damage(result);
    return result->kind == OUTCOME_NONE ? pfz_fail(error, PFZ_ERR_IO, PFZ_NO_OFFSET, "interrupted")
                                        : PFZ_OK;
}

pfz_status replayer_run(replayer *r, const prog *program, job how, outcome *result,
                        pfz_error *error)
{
    pfz_status status =
        machine_pending(r->m) ? replayer_boot(r, error) : replayer_submit(r, program, how, error);
    return status == PFZ_OK ? replayer_wait(r, result, error) : status;
}

outcome replayer_settle(replayer *r, uint64_t milliseconds)
{
    outcome result = r->is_up ? machine_settle(r->m, milliseconds) : (outcome){0};
    r->is_up &= result.kind == OUTCOME_NONE;
    return result;
}
