/* What an outcome, or a boot, has shown. */
#include "runner/machine.h"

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

bool outcome_has_lasting_leak(const outcome *result)
{
    if (result->kind != OUTCOME_DONE)
        return false;
    const evidence *seen = &result->answer->seen;
    return seen->leaks & ~((uint32_t)(seen->leaked_pages > 0) << LEAK_LOCKED_MEMORY);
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
