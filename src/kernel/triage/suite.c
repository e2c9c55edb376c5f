#include "kernel/triage/suite.h"

#include "common/os/alloc.h"
#include "common/target/rules.h"
#include "lib/base/escape.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_FINDING_RUNS = 3,
    BATCH = 32 /* programs, after which a guest looks for leaks */
};

typedef struct suite {
    const suite_options *options;
    const case_list *cases;
    launcher *spare;      /* what the other guests are started from */
    pthread_mutex_t lock; /* guards all that follows */
    case_result **results;
    size_t taken, told;
    bool has_ended;
    boot_notes boots;
} suite;

typedef struct batch {
    size_t first, end;
} batch;

/* One guest's share. */
typedef struct player {
    suite *s;
    replayer *r;
    case_result *current;
    bool audits_each; /* this kernel leaks, so each program has to answer for itself */
    bool has_leaked, has_lost_audit;
} player;

/* Says what another machine, such as one of another architecture, may have had for this open. */
static void describe_missing(const op *open, int32_t status, const target *kernel, pfz_buf *out)
{
    const char *name, *what = open_lacks(open, status, kernel, &name);
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    if (status == EINVAL && target_check(kernel, &(open_call){.attr = open->attr}, true, broken) &&
        broken[0]->stage == PFZ_STAGE_PMU && strncmp(broken[0]->name, "x86-", 4) == 0) {
        what = "that kind of breakpoint, as ";
        name = broken[0]->explanation;
    }
    if (what && name) {
        pfz_buf_puts(out, what);
        pfz_buf_printable(out, name, strlen(name));
    }
}

static void count_answer(void *context, const outcome *answered, bool is_last)
{
    player *p = context;
    case_result *result = p->current;
    const prog *program = answered->job->program;
    p->has_leaked |= answered->answer->seen.leaks != 0;
    result->stuck += is_last && answered->answer->stuck;
    for (size_t i = 0; i < program->count; i++) {
        int32_t status = answered->answer->results[i].status;
        if (program->ops[i].kind != OP_OPEN)
            continue;
        if (result->missing.size == 0)
            describe_missing(&program->ops[i], status, machine_target(p->r->m), &result->missing);
        result->opens++;
        result->opened += status == 0;
    }
    if (p->s->options->print_answer)
        p->s->options->print_answer(answered, &result->answers);
}

/* Twice what makes a miss unlikely, since one wrong answer ruins a whole bisection. */
static uint64_t runs_for(const suite_options *options, const finding *found)
{
    if (options->runs || !found->title)
        return PFZ_MAX(options->runs, 1);
    return PFZ_MAX(found->repro.hits ? 2 * runs_to_be_sure(found->repro.hits, found->repro.runs)
                                     : 0,
                   LEAST_FINDING_RUNS);
}

static void explain_miss(uint64_t wanted_runs, case_result *result)
{
    const trial *t = &result->t;
    bool is_whole = wanted_runs && result->runs == wanted_runs;
    result->is_skipped = is_whole && !t->loss[0] && !t->cut_short && t->lacks_events;
    result->untested = !wanted_runs                             ? "nothing ran"
                       : is_whole || t->loss[0] || t->cut_short ? trial_hindrance(t)
                                                                : "a run ended another way";
}

static case_result *replay_one(player *p, size_t index, bool is_last)
{
    const replay_case *item = &p->s->cases->items[index];
    case_result *result = p->current = xcalloc(1, sizeof *result);
    trial *t = &result->t;
    result->number = index + 1;
    result->item = item;
    trial_start(t, p->r, item);
    t->on_answer = count_answer;
    t->context = p;
    t->ignored = &result->ignored;
    uint64_t runs = item->programs.count || t->at_boot ? runs_for(p->s->options, &item->found) : 0;
    for (uint64_t left = runs; left && t->status == PFZ_OK; left--) {
        bool settles = item->found.title || (is_last && left == 1);
        trial_result one = trial_run(t, &item->programs, settles ? MACHINE_SETTLE_MS : 0);
        result->runs += one != TRIAL_VOID;
        result->hits += one == TRIAL_HIT;
    }
    if (!result->hits)
        explain_miss(runs, result);
    return result;
}

static void free_result(case_result *result)
{
    if (!result)
        return;
    trial_clear(&result->t);
    pfz_buf_free(&result->missing);
    pfz_buf_free(&result->answers);
    free(result->ignored.items);
    free(result);
}

/* Programs that each run once go together. On this kernel the output must show which one runs. */
static batch take_batch(suite *s)
{
    const replay_case *items = s->cases->items;
    pthread_mutex_lock(&s->lock);
    batch next = {s->taken, s->has_ended ? s->taken : PFZ_MIN(s->taken + 1, s->cases->count)};
    while (next.end > next.first && next.end < PFZ_MIN(next.first + BATCH, s->cases->count) &&
           s->options->machine.kernel && s->options->runs <= 1 && !items[next.first].found.title &&
           !items[next.end].found.title)
        next.end++;
    s->taken = next.end;
    pthread_mutex_unlock(&s->lock);
    return next;
}

static void tell(suite *s, batch done, case_result **results)
{
    pthread_mutex_lock(&s->lock);
    memcpy(s->results + done.first, results, (done.end - done.first) * sizeof *results);
    for (; !s->has_ended && s->results[s->told]; s->told++) {
        s->has_ended = !s->options->on_result(s->options->context, s->results[s->told]) ||
                       s->results[s->told]->t.status != PFZ_OK;
        free_result(s->results[s->told]);
        s->results[s->told] = NULL;
    }
    pthread_mutex_unlock(&s->lock);
}

/* It keeps the guest's queue full, and stops after a failure. It takes the next batch last. */
static size_t play(player *p, batch now, batch *next, case_result **results)
{
    const replay_case *items = p->s->cases->items;
    p->has_leaked = p->has_lost_audit = false;
    for (size_t i = now.first, sent = i; i < now.end; i++) {
        for (;
             now.end - now.first > 1 && sent < now.end && p->r->is_up && machine_has_room(p->r->m);
             sent++)
            replayer_submit(
                p->r, items[sent].programs.items[0],
                (job){.audit = p->audits_each || sent + 1 == now.end, .is_one_of_many = true},
                NULL);
        sent = PFZ_MAX(sent, i + 1);
        if (i + 1 == now.end && next)
            *next = take_batch(p->s);
        results[i - now.first] =
            replay_one(p, i, i + 1 == now.end && next && next->first == next->end);
        if (results[i - now.first]->t.status != PFZ_OK)
            return i + 1 - now.first;
        p->has_lost_audit |= !p->r->is_up;
    }
    return now.end - now.first;
}

/* A second run tells which program has leaked, and takes back nothing else of the first. */
static void audit_each(player *p, batch now, case_result **results)
{
    case_result *again[BATCH] = {0};
    bool had_leaked = p->has_leaked;
    p->audits_each = true;
    size_t count = play(p, now, NULL, again);
    for (size_t i = 0; i < count && results[i]; i++) {
        bool gives_way = results[i]->hits ? p->has_leaked && title_is_of_leak(results[i]->t.title)
                                          : again[i]->hits || !results[i]->untested;
        free_result(gives_way ? results[i] : again[i]);
        results[i] = gives_way ? again[i] : results[i];
    }
    p->audits_each = had_leaked || p->has_leaked;
}

static void play_all(suite *s, replayer *r)
{
    player p = {s, r};
    for (batch now = take_batch(s), next = {0}; now.first < now.end;
         now = next, next = (batch){0}) {
        case_result *results[BATCH] = {0};
        machine_options conditions =
            case_conditions(&s->cases->items[now.first], s->options->machine, s->options->chosen);
        replayer_set_conditions(r, &conditions);
        size_t count = play(&p, now, &next, results);
        bool has_failed = results[count - 1]->t.status != PFZ_OK;
        if (!has_failed && count > 1 && !p.audits_each && (p.has_leaked || p.has_lost_audit))
            audit_each(&p, now, results);
        tell(s, now, results);
        if (has_failed)
            break;
    }
}

static void *play_on_another_guest(void *shared)
{
    suite *s = shared;
    replayer r;
    replayer_adopt(&r, launcher_clone(s->spare));
    play_all(s, &r);
    pthread_mutex_lock(&s->lock);
    boot_notes_merge(&s->boots, &r.boots);
    pthread_mutex_unlock(&s->lock);
    replayer_close(&r);
    return NULL;
}

void suite_run(replayer *r, const suite_options *options, const case_list *cases)
{
    suite s = {options, cases, launcher_clone(r->from), PTHREAD_MUTEX_INITIALIZER,
               xcalloc(cases->count + 1, sizeof *s.results)};
    /* A guest is worth its boot only for a few batches. */
    size_t others = PFZ_MIN(options->jobs - 1, cases->count / (2 * BATCH)), started = 0;
    pthread_t *threads = xcalloc(others + 1, sizeof *threads);
    while (started < others &&
           pthread_create(&threads[started], NULL, play_on_another_guest, &s) == 0)
        started++;
    play_all(&s, r);
    while (started)
        pthread_join(threads[--started], NULL);
    boot_notes_merge(&r->boots, &s.boots);
    /* What was found after a gap stands all the same. */
    for (size_t i = s.told; i < cases->count; i++) {
        if (s.results[i] && s.results[i]->hits)
            options->on_result(options->context, s.results[i]);
        free_result(s.results[i]);
    }
    launcher_close(s.spare);
    free(s.results);
    free(threads);
}
