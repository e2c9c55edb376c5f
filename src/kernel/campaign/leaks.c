#include "kernel/campaign/leaks.h"

#include "common/os/alloc.h"

#include <string.h>

enum {
    CENSUS_EVERY = 256, /* programs, and then as soon as no idle events are held */
    VARYING_SLACK = 256
};

void leaks_forget(leak_search *s)
{
    prog_list_clear(&s->programs);
    memset(s->growth, 0, sizeof s->growth);
    s->awaited = 0;
    s->is_narrowing = false;
}

bool leaks_next_job(leak_search *s, job *work)
{
    if (s->next == s->stop)
        return false;
    *work = (job){prog_clone(s->programs.items[s->next++])};
    if (s->next == s->stop)
        work->census = s->stage == REPEATING ? CENSUS_REPEATING : CENSUS_ONCE;
    /* What the repeats leak is passed over, and must not take anything earlier with it. */
    work->audit = work->census == CENSUS_REPEATING;
    return true;
}

void leaks_note_job(leak_search *s, job *work, bool is_last)
{
    if (s->is_narrowing) {
        work->idle_events = false;
    } else {
        *XPUSH(s->programs.items, s->programs.count) = prog_clone(work->program);
        if (is_last || (!s->awaited && s->programs.count >= CENSUS_EVERY && !work->idle_events))
            work->census = CENSUS_ONCE;
    }
    if (work->census) {
        s->awaited = work->sequence;
        s->counted = s->programs.count;
    }
}

static void run_next(leak_search *s, size_t first, size_t end)
{
    s->next = first;
    s->stop = end;
}

static bool varies(const leak_search *s)
{
    return s->kind >= FIRST_VARYING_KIND;
}

/* Where many have leaked, a few will do. */
static void split(leak_search *s)
{
    size_t count = s->end - s->first, parts = varies(s) ? 2 : (size_t)PFZ_MAX(s->amount / 8, 2);
    s->stage = count == 1 ? REPEATING : FIRST_PART;
    run_next(s, s->first, s->first + PFZ_MAX(count / parts, 1));
}

/* What has been looked into must grow twice as much before it is again. A leak explains all. */
static void end_search(leak_search *s, bool has_found)
{
    for (size_t kind = 0; kind < OBJECT_KINDS; kind++) {
        if (has_found || kind == s->kind) {
            s->slack[kind] = PFZ_MAX(s->slack[kind], 2 * s->growth[kind]);
            s->growth[kind] = 0;
        }
    }
    prog_list_clear(&s->programs);
    s->is_narrowing = false;
}

static void narrow(leak_search *s, const evidence *seen)
{
    int64_t growth = seen->growth[s->kind];
    bool has_grown = growth > (varies(s) ? s->amount / 4 : 0);
    if (s->stage == SETTLING) {
        split(s);
    } else if (s->stage != REPEATING && has_grown) {
        s->end = s->stop;
        s->amount = growth;
        split(s);
    } else if (s->stage == FIRST_PART) {
        s->first = s->stop;
        /* A count that varies may have grown by chance, so the rest has to show it again. */
        s->stage = REST;
        s->amount /= varies(s) ? 1 : 2;
        if (varies(s))
            run_next(s, s->first, s->end);
        else
            split(s);
    } else {
        end_search(s, seen->leaks >> LEAK_OBJECTS & 1);
    }
}

static void start_narrowing(leak_search *s, size_t kind, int64_t amount)
{
    s->is_narrowing = true;
    s->kind = kind;
    s->amount = amount;
    s->first = 0;
    s->end = s->programs.count;
    /* What was on its way has run since that census, so one more comes first. */
    s->stage = SETTLING;
    run_next(s, s->end - 1, s->end);
}

static void drop_counted(leak_search *s)
{
    for (size_t i = 0; i < s->counted; i++)
        prog_free(s->programs.items[i]);
    s->programs.count -= s->counted;
    memmove(s->programs.items, s->programs.items + s->counted, s->programs.count * sizeof(prog *));
}

void leaks_note_answer(leak_search *s, const job *work, const evidence *seen)
{
    if (work->sequence != s->awaited)
        return;
    s->awaited = 0;
    if (s->is_narrowing) {
        narrow(s, seen);
        return;
    }
    size_t suspect = OBJECT_KINDS;
    for (size_t kind = OBJECT_KINDS; kind-- > 0;) {
        s->growth[kind] = PFZ_MAX(s->growth[kind] + seen->growth[kind], 0);
        s->slack[kind] = s->growth[kind] ? s->slack[kind] : s->slack[kind] * 3 / 4;
        int64_t allowed = s->slack[kind] + (kind >= FIRST_VARYING_KIND ? VARYING_SLACK : 0);
        suspect = seen->growth[kind] > 0 && s->growth[kind] > allowed ? kind : suspect;
    }
    if (suspect < OBJECT_KINDS)
        start_narrowing(s, suspect, seen->growth[suspect]);
    else
        drop_counted(s);
}
