#include "kernel/vm/outcome.h"

#include "common/prog/places.h"

#include <errno.h>
#include <string.h>

size_t outcome_symptoms(const outcome *result, symptom all[MOST_VIOLATIONS])
{
    size_t count = 0;
    if (result->kind == OUTCOME_CRASH)
        all[count++] = (symptom){result->title, result->known};
    for (; result->kind == OUTCOME_DONE && count < result->wrong->count; count++) {
        const violation *wrong = &result->wrong->items[count];
        all[count] = (symptom){wrong->title, wrong->known, wrong};
    }
    return count;
}

bool outcome_has_lasting_damage(const outcome *result)
{
    if (result->kind != OUTCOME_DONE)
        return false;
    for (size_t i = 0; i < result->wrong->count; i++) {
        if (result->wrong->items[i].known && result->wrong->items[i].known->lasts)
            return true;
    }
    /* A module that is loaded again has other addresses, and its PMUs may have other numbers. */
    for (size_t i = 0; i < result->job->program->count; i++) {
        if (result->job->program->ops[i].kind == OP_MODULE &&
            result->answer->results[i].status == 0)
            return true;
    }
    const evidence *seen = &result->answer->seen;
    return seen->leaks &
           ~((uint32_t)(seen->leaked_pages > 0) << LEAK_LOCKED_MEMORY | 1u << LEAK_OBJECTS);
}

bool outcome_has_tested(const outcome *result)
{
    for (size_t i = 0;
         result->kind == OUTCOME_DONE && !result->answer->stuck && i < result->job->program->count;
         i++) {
        if (result->job->program->ops[i].kind == OP_OPEN && result->answer->results[i].status == 0)
            return true;
    }
    return false;
}

const char *outcome_cut_short(const outcome *result)
{
    if (result->kind != OUTCOME_DONE)
        return NULL;
    if (result->answer->stuck)
        return "it got stuck and was killed";
    const char *fault = prog_schedule_fault(result->job->program);
    if (fault)
        return fault;
    for (size_t i = 0; i < result->job->program->count; i++) {
        /* An async operation may lose its race with an exec or an exit. */
        if (result->answer->results[i].status == STATUS_NOT_RUN &&
            !result->job->program->ops[i].async)
            return "a task died before its last operation";
        if (op_text(&result->job->program->ops[i], ARG_AT) &&
            result->answer->results[i].status != STATUS_MISSING &&
            result->answer->results[i].value == HOLD_NOT_REACHED)
            return "an operation never came to the place of its hold";
        if (op_text(&result->job->program->ops[i], ARG_AT) &&
            result->answer->results[i].value == HOLD_ALONE)
            return "the other side could not start during a hold, which takes two CPUs";
    }
    return NULL;
}

const char *op_lacks(const op *step, int32_t status, const target *kernel, const char **name)
{
    *name = "";
    if (step->kind == OP_HOLD && status == STATUS_MISSING) {
        *name = op_text(step, ARG_AT) ? op_text(step, ARG_AT) : "any place";
        return "kprobes, BPF, or the function 'at' or 'in', for a hold at ";
    }
    if (step->kind == OP_MODULE && (status == ENOPKG || status == ENOSYS)) {
        *name = op_text(step, ARG_MODULE);
        return status == ENOPKG ? "the module " : "CONFIG_MODULE_UNLOAD, for ";
    }
    if (step->kind == OP_COMPAT && status == ENOSYS)
        return "32-bit tasks";
    if (step->kind != OP_OPEN)
        return step->kind == OP_FAIL && status == ENOENT  ? "fault injection"
               : step->kind == OP_BPF && status == ENOSYS ? "BPF"
                                                          : NULL;
    const char *unit = op_text(step, ARG_PMU);
    if (status == STATUS_MISSING) {
        bool lacks_pmu = unit && (!kernel || !target_find_pmu(kernel, unit));
        *name = lacks_pmu ? unit : op_text(step, ARG_TRACEPOINT);
        return lacks_pmu ? "the PMU " : "the tracepoint ";
    }
    *name = op_text(step, ARG_SYMBOL);
    if (*name && strcmp(*name, PROG_PROBED_FILE) != 0 &&
        (status == ENOENT || status == EADDRNOTAVAIL))
        return "the symbol ";
    *name = "";
    return status == ENOENT && !unit && pfz_type_is_of_core(pfz_attr_get(step->attr, PFZ_ATTR_TYPE))
               ? "a hardware PMU with that event"
               : NULL;
}

bool outcome_lacks_events(const outcome *result, bool needs_every_open)
{
    for (size_t i = 0; result->kind == OUTCOME_DONE && i < result->job->program->count; i++) {
        const op *step = &result->job->program->ops[i];
        int32_t status = result->answer->results[i].status;
        const char *name;
        if (status == STATUS_MISSING || (needs_every_open && op_lacks(step, status, NULL, &name)))
            return true;
    }
    return false;
}

static bool is_hindered(int32_t status)
{
    static const int32_t causes[] = {EACCES, EPERM, ENOSYS, ENOENT, ENODEV, EOPNOTSUPP};
    for (size_t i = 0; i < PFZ_COUNT(causes); i++) {
        if (status == causes[i])
            return true;
    }
    return false;
}

bool outcome_was_refused(const outcome *result)
{
    bool has_dropped = false, has_opened = false, was_hindered = false;
    for (size_t i = 0; result->kind == OUTCOME_DONE && i < result->job->program->count; i++) {
        const op *step = &result->job->program->ops[i];
        int32_t status = result->answer->results[i].status;
        has_dropped |= step->kind == OP_DROP && status == 0;
        if (step->kind != OP_OPEN)
            continue;
        has_opened |= status == 0;
        /* A program that gives up its privileges tests being refused. */
        was_hindered |= is_hindered(status) && !(has_dropped && status == EACCES);
    }
    return was_hindered && !has_opened;
}

bool boot_notes_have(const boot_notes *notes, const char *title)
{
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->reports[i].title, title) == 0)
            return true;
    }
    return false;
}

void boot_notes_add(boot_notes *notes, const report *found)
{
    if (notes->count < MOST_BOOT_REPORTS && !boot_notes_have(notes, found->title))
        notes->reports[notes->count++] = *found;
}

static bool note_report(const report *found, void *notes)
{
    boot_notes_add(notes, found);
    return true;
}

void boot_notes_read(boot_notes *notes, pfz_span text)
{
    report_each(text, note_report, notes);
}

void boot_notes_merge(boot_notes *notes, const boot_notes *more)
{
    for (size_t i = 0; i < more->count; i++)
        boot_notes_add(notes, &more->reports[i]);
    notes->lost_detector = more->lost_detector ? more->lost_detector : notes->lost_detector;
}
