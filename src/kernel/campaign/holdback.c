#include "kernel/campaign/holdback.h"

#include "common/os/alloc.h"
#include "kernel/triage/shrink.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUDGET_PERCENT = 8,
    MOST_SEARCHES = 8
};

static costly_bug *first_entry(const holdback *h, const char *name)
{
    for (size_t i = 0; i < h->count; i++) {
        if (strcmp(h->bugs[i].name, name) == 0)
            return &h->bugs[i];
    }
    return NULL;
}

bool holdback_has(const holdback *h, const char *name)
{
    return first_entry(h, name) != NULL;
}

void holdback_add(holdback *h, const char *name, const known_bug *known, prog *minimal)
{
    *XPUSH(h->bugs, h->count) = (costly_bug){xstrdup(name), known, minimal};
}

bool holdback_is_over_budget(const holdback *h, uint64_t guest_ms)
{
    return 100 * h->lost_ms > BUDGET_PERCENT * guest_ms;
}

static size_t find_trigger(const costly_bug *bug, const prog *program)
{
    return bug->minimal ? prog_find_like(program, bug->minimal) : bug->known->trigger(program);
}

bool holdback_would_hit(const holdback *h, const prog *program)
{
    for (size_t i = 0; i < h->count; i++) {
        if (h->bugs[i].minimal && find_trigger(&h->bugs[i], program) != NO_OP)
            return true;
    }
    return false;
}

void holdback_note_hit(holdback *h, const char *name, const prog *program)
{
    costly_bug *bug = first_entry(h, name);
    if (bug && bug->minimal && bug->searches < MOST_SEARCHES && !holdback_would_hit(h, program) &&
        (!bug->escaped || program->count < bug->escaped->count)) {
        prog_free(bug->escaped);
        bug->escaped = prog_clone(program);
    }
}

prog *holdback_take_escaped(holdback *h, const char *name)
{
    costly_bug *bug = first_entry(h, name);
    prog *program = bug ? bug->escaped : NULL;
    if (!program)
        return NULL;
    bug->escaped = NULL;
    if (!holdback_would_hit(h, program)) {
        bug->searches++;
        return program;
    }
    prog_free(program);
    return NULL;
}

bool holdback_apply(const holdback *h, prog *program)
{
    bool changed = false;
    for (size_t i = 0; i < h->count; i++) {
        for (size_t at; (at = find_trigger(&h->bugs[i], program)) != NO_OP;) {
            prog_remove(program, at);
            prog_repair(program);
            changed = true;
        }
    }
    /* An empty program cannot be saved, and any program may end up in a finding. */
    if (program->count == 0)
        prog_insert(program, 0, op_make(OP_WORK, 0));
    return changed;
}

void holdback_clear(holdback *h)
{
    for (size_t i = 0; i < h->count; i++) {
        free(h->bugs[i].name);
        prog_free(h->bugs[i].minimal);
        prog_free(h->bugs[i].escaped);
    }
    free(h->bugs);
    *h = (holdback){0};
}
