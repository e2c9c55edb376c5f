#include "kernel/triage/suite.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/target/rules.h"
#include "kernel/triage/trace.h"
#include "lib/base/escape.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_FINDING_RUNS = 3,
    LEAST_TO_HOLD = 512, /* fewer programs take only seconds, with all their first opens */
    BATCH = 32           /* programs, after which a guest looks for leaks */
};

typedef struct suite {
    const suite_options *options;
    const case_list *cases;
    _Atomic bool has_held;
    launcher *spare;      /* what the other guests are started from */
    pthread_mutex_t lock; /* guards all that follows */
    case_result **results;
    size_t guests, taken, reported;
    bool has_ended;
    boot_notes boots;
} suite;

typedef struct batch {
    size_t first, end;
} batch;

/* One guest's share. */
typedef struct guest {
    suite *s;
    replayer *r;
    case_result *current;
    bool audits_each; /* this kernel leaks, so each program has to answer for itself */
    bool has_leaked;
    size_t rebooted_at; /* the programs before this one have lost their audit */
} guest;

/* Says what another machine, such as one of another architecture, may have had for this step. */
static void describe_missing(const op *step, int32_t status, const target *kernel, pfz_buf *out)
{
    const char *name, *what = op_lacks(step, status, kernel, &name);
    const pfz_attr_rule *broken[MAX_BROKEN_RULES];
    if (step->kind == OP_OPEN && status == EINVAL &&
        target_check(kernel, &(open_call){.attr = step->attr}, true, broken) &&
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
    guest *g = context;
    case_result *result = g->current;
    const prog *program = answered->job->program;
    g->has_leaked |= answered->answer->seen.leaks != 0;
    result->stuck += is_last && answered->answer->stuck;
    for (size_t i = 0; i < program->count; i++) {
        int32_t status = answered->answer->results[i].status;
        if (result->missing.size == 0)
            describe_missing(&program->ops[i], status, machine_target(g->r->m), &result->missing);
        result->opens += program->ops[i].kind == OP_OPEN;
        result->opened += program->ops[i].kind == OP_OPEN && status == 0;
    }
    if (g->s->options->print_answer)
        g->s->options->print_answer(answered, &result->answers);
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

static void replay_programs(guest *g, case_result *result, bool is_last)
{
    const replay_case *item = result->item;
    trial *t = &result->t;
    t->on_answer = count_answer;
    t->context = g;
    t->repeats |= !item->found.title && g->s->cases->count == 1 && !g->s->options->machine.gdb;
    uint64_t runs = item->programs.count || t->at_boot ? runs_for(g->s->options, &item->found) : 0;
    for (uint64_t left = runs; left && t->status == PFZ_OK; left--) {
        bool settles = item->found.title || (is_last && left == 1);
        /* Until it is minimized, a finding may need the idle events that its campaign held. */
        t->idle_events =
            item->found.title && item->found.repro.state != REPRO_MINIMIZED && (runs - left) % 2;
        trial_result one = trial_run(t, &item->programs, settles ? MACHINE_SETTLE_MS : 0);
        result->runs += one != TRIAL_VOID;
        result->hits += one == TRIAL_HIT;
        if (result->hits && g->s->options->machine.gdb)
            break;
    }
    if (!result->hits)
        explain_miss(runs, result);
}

static case_result *replay_one(guest *g, size_t index, bool is_last)
{
    case_result *result = g->current = xcalloc(1, sizeof *result);
    uint64_t start = clock_now_ms();
    pfz_buf trace = {0};
    result->number = index + 1;
    result->item = &g->s->cases->items[index];
    trial_start(&result->t, g->r, result->item);
    result->t.ignored = &result->ignored;
    if (result->item->source.size)
        replay_c_file(g->s->options, result);
    else
        replay_programs(g, result, is_last);
    result->milliseconds = clock_now_ms() - start;
    if (result->hits)
        machine_stop_for_debugger(g->r->m, result->t.title);
    const char *modules = result->item->found.modules;
    if (!result->hits && modules && !modules_include(&g->s->options->machine.modules, modules)) {
        pfz_buf_printf(&result->reason, "it was found with --module for %s", modules);
        result->untested = result->reason.data;
        result->is_skipped = false;
    }
    trace_print(pfz_span_of_buf(&result->t.trace), g->s->options->vmlinux,
                &g->s->options->machine.modules, &trace);
    pfz_buf_free(&result->t.trace);
    result->t.trace = trace;
    return result;
}

static void free_result(case_result *result)
{
    if (!result)
        return;
    trial_clear(&result->t);
    pfz_buf_free(&result->missing);
    pfz_buf_free(&result->answers);
    pfz_buf_free(&result->reason);
    free(result->ignored.items);
    free(result);
}

static bool is_plain_program(const replay_case *item)
{
    return !item->found.title && !item->source.size;
}

/* Programs that each run once go together. On this kernel the output must show which one runs. */
static batch take_batch(suite *s)
{
    const replay_case *items = s->cases->items;
    pthread_mutex_lock(&s->lock);
    batch next = {s->taken, s->has_ended ? s->taken : PFZ_MIN(s->taken + 1, s->cases->count)};
    /* The last ones are smaller, so that the guests end together. */
    size_t size = PFZ_MIN(BATCH, (s->cases->count - s->taken) / s->guests + BATCH / 8);
    while (next.end > next.first && next.end < PFZ_MIN(next.first + size, s->cases->count) &&
           s->options->machine.kernel && s->options->runs <= 1 &&
           is_plain_program(&items[next.first]) && is_plain_program(&items[next.end]))
        next.end++;
    s->taken = next.end;
    pthread_mutex_unlock(&s->lock);
    return next;
}

static void report_batch(suite *s, batch done, case_result **results)
{
    pthread_mutex_lock(&s->lock);
    memcpy(s->results + done.first, results, (done.end - done.first) * sizeof *results);
    for (; !s->has_ended && s->results[s->reported]; s->reported++) {
        s->has_ended = !s->options->on_result(s->options->context, s->results[s->reported]) ||
                       s->results[s->reported]->t.status != PFZ_OK;
        free_result(s->results[s->reported]);
        s->results[s->reported] = NULL;
    }
    pthread_mutex_unlock(&s->lock);
}

static bool idle_events(suite *s, size_t index)
{
    bool holds = s->cases->count >= LEAST_TO_HOLD && job_may_have_idle_events(index);
    s->has_held |= holds;
    return holds;
}

/* It keeps the guest's queue full, and stops after a failure. It takes the next batch last. */
static size_t run_batch(guest *g, batch now, batch *next, case_result **results)
{
    const replay_case *items = g->s->cases->items;
    g->has_leaked = false;
    g->rebooted_at = now.first;
    for (size_t i = now.first, sent = i; i < now.end; i++) {
        for (;
             now.end - now.first > 1 && sent < now.end && g->r->is_up && machine_has_room(g->r->m);
             sent++)
            replayer_submit(g->r, items[sent].programs.items[0],
                            (job){.audit = g->audits_each || sent + 1 == now.end,
                                  .idle_events = idle_events(g->s, sent)},
                            NULL);
        sent = PFZ_MAX(sent, i + 1);
        if (i + 1 == now.end && next)
            *next = take_batch(g->s);
        results[i - now.first] =
            replay_one(g, i, i + 1 == now.end && next && next->first == next->end);
        if (results[i - now.first]->t.status != PFZ_OK)
            return i + 1 - now.first;
        g->rebooted_at = g->r->is_up ? g->rebooted_at : i;
    }
    return now.end - now.first;
}

static bool shows_leak(const case_result *result)
{
    return result && result->hits && title_is_of_leak(result->t.title);
}

/* A second run tells which program has leaked, and takes back nothing else of the first. */
static pfz_status audit_each(guest *g, batch now, case_result **results)
{
    case_result *again[BATCH] = {0}, *replaced[BATCH] = {0};
    bool had_leaked = g->has_leaked;
    g->audits_each = true;
    size_t count = run_batch(g, now, NULL, again);
    pfz_status status = again[count - 1]->t.status;
    for (size_t i = 0; i < count && results[i]; i++) {
        bool has_recurred = false;
        for (size_t j = 0; j <= i && shows_leak(results[i]); j++)
            has_recurred |=
                shows_leak(again[j]) && strcmp(again[j]->t.title, results[i]->t.title) == 0;
        bool is_replaced =
            results[i]->hits ? has_recurred : again[i]->hits || !results[i]->untested;
        case_result *kept = is_replaced ? again[i] : results[i];
        if (!is_replaced && shows_leak(kept))
            pfz_buf_printf(&kept->t.trace, "any of the last %zu programs may have leaked it\n",
                           i + 1);
        kept->t.status = again[i]->t.status;
        kept->t.error = again[i]->t.error;
        replaced[i] = is_replaced ? results[i] : again[i];
        results[i] = kept;
    }
    for (size_t i = 0; i < count; i++)
        free_result(replaced[i]);
    g->audits_each = had_leaked || g->has_leaked;
    return status;
}

static void run_batches(suite *s, replayer *r)
{
    guest g = {s, r};
    for (batch now = take_batch(s), next = {0}; now.first < now.end;
         now = next, next = (batch){0}) {
        case_result *results[BATCH] = {0};
        machine_options conditions =
            case_conditions(&s->cases->items[now.first], s->options->machine, s->options->chosen);
        replayer_set_conditions(r, &conditions);
        size_t count = run_batch(&g, now, &next, results);
        bool has_failed = results[count - 1]->t.status != PFZ_OK;
        batch unsure = {now.first, g.has_leaked ? now.end : g.rebooted_at};
        if (!has_failed && count > 1 && !g.audits_each && unsure.first < unsure.end &&
            !(conditions.skipped_checks & CHECK_LEAKS))
            has_failed = audit_each(&g, unsure, results) != PFZ_OK;
        report_batch(s, now, results);
        if (has_failed)
            break;
    }
}

static void *run_on_another_guest(void *shared)
{
    suite *s = shared;
    replayer r;
    replayer_adopt(&r, launcher_clone(s->spare));
    run_batches(s, &r);
    pthread_mutex_lock(&s->lock);
    boot_notes_merge(&s->boots, &r.boots);
    pthread_mutex_unlock(&s->lock);
    replayer_close(&r);
    return NULL;
}

bool suite_run(replayer *r, const suite_options *options, const case_list *cases)
{
    /* A guest, or a snapshot of its first boot, pays only over a few batches. */
    size_t worth = cases->count / (2 * BATCH), others = PFZ_MIN(options->jobs - 1, worth),
           started = 0;
    r->from->options.expects_reboots = worth > 1;
    suite s = {options,
               cases,
               false,
               launcher_clone(r->from),
               PTHREAD_MUTEX_INITIALIZER,
               xcalloc(cases->count + 1, sizeof *s.results),
               others + 1};
    pthread_t *threads = xcalloc(others + 1, sizeof *threads);
    while (started < others &&
           pthread_create(&threads[started], NULL, run_on_another_guest, &s) == 0)
        started++;
    run_batches(&s, r);
    while (started)
        pthread_join(threads[--started], NULL);
    boot_notes_merge(&r->boots, &s.boots);
    /* What was found after a gap stands all the same. */
    for (size_t i = s.reported; i < cases->count; i++) {
        if (s.results[i] && s.results[i]->hits)
            options->on_result(options->context, s.results[i]);
        free_result(s.results[i]);
    }
    launcher_close(s.spare);
    free(s.results);
    free(threads);
    return s.has_held;
}
