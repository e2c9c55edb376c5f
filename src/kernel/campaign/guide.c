#include "kernel/campaign/guide.h"

#include "common/gen/gen.h"
#include "common/os/alloc.h"
#include "kernel/campaign/features.h"
#include "kernel/campaign/focus.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ENTRIES = 20000,
    MOST_HINTS = 32,
    CONFIRM_ATTEMPTS = 3,
    SHRINK_PERCENT = 12,
    MUTATE_PERCENT = 35,
    BLIND_MUTATE_PERCENT = 30, /* without KCOV there is less to build on */
    FOCUSED_MUTATE_PERCENT = 90,
    SEARCHING_MUTATE_PERCENT = 60, /* until a patch is reached */
    TOURNAMENT = 8,
    PATCH_TOURNAMENT = 200, /* the few programs at its lines must come up */
    USUAL_PROGRAM_MS = 8,
};

typedef enum stage {
    IMPORTING,
    CONFIRMING,
    SHRINKING,
    COMPARING,
    SETTLED
} stage;

typedef struct entry {
    prog *program;
    feature_list claimed; /* what it alone brought to the corpus */
    stage stage;
    corpus_name draft; /* while shrinking */
    size_t untried;    /* while shrinking: how many of the first operations may yet go */
    size_t stride;     /* and how many to remove at once */
    hint hints[MOST_HINTS];
    size_t hint_count;
    uint64_t spent_ms;     /* on its mutants */
    uint32_t milliseconds; /* of its quickest run */
    bool in_focus;
    struct entry *next_waiting, *next_made;
} entry;

typedef struct entry_queue {
    entry *first, *last;
} entry_queue;

struct guide {
    const generator *gen;
    uint64_t seed;
    guidance how;
    store *saved;
    stats *totals;
    pfz_rng rng;
    feature_table features;
    entry *made; /* all entries, which jobs may point at */
    entry **corpus;
    entry **focused;
    size_t focused_count;
    guide_sizes sizes;
    entry_queue urgent, leisurely;
};

static void enqueue(entry_queue *waiting, entry *item)
{
    item->next_waiting = NULL;
    *(waiting->first ? &waiting->last->next_waiting : &waiting->first) = item;
    waiting->last = item;
}

static void enqueue_first(entry_queue *waiting, entry *item)
{
    item->next_waiting = waiting->first;
    waiting->last = waiting->first ? waiting->last : item;
    waiting->first = item;
}

static entry *dequeue(entry_queue *waiting)
{
    entry *item = waiting->first;
    waiting->first = item->next_waiting;
    return item;
}

guide *guide_new(const generator *gen, uint64_t seed, guidance how, store *saved, stats *totals)
{
    guide *g = xcalloc(1, sizeof *g);
    *g = (guide){gen, seed, how, saved, totals, pfz_rng_seeded(~seed, totals->sequence)};
    return g;
}

static void empty_entry(entry *item)
{
    prog_free(item->program);
    free(item->claimed.items);
    *item = (entry){.stage = SETTLED, .next_made = item->next_made};
}

void guide_free(guide *g)
{
    if (!g)
        return;
    for (entry *item = g->made, *next; item; item = next) {
        next = item->next_made;
        empty_entry(item);
        free(item);
    }
    feature_table_clear(&g->features);
    free(g->corpus);
    free(g->focused);
    free(g);
}

static entry *add_entry(guide *g, prog *program, stage first_stage)
{
    entry *item = xcalloc(1, sizeof *item);
    *item = (entry){program, .stage = first_stage, .next_made = g->made};
    g->made = item;
    enqueue(first_stage == IMPORTING || g->how == GUIDANCE_MUTATES ? &g->urgent : &g->leisurely,
            item);
    return item;
}

pfz_status guide_import(guide *g, pfz_error *error)
{
    prog_list unseen = {0};
    pfz_status status = store_load_unseen(g->saved, &unseen, error);
    for (size_t i = 0; i < unseen.count; i++)
        add_entry(g, unseen.items[i], IMPORTING);
    free(unseen.items);
    return status;
}

static prog *shrink_candidate(const entry *item)
{
    prog *candidate = prog_clone(item->program);
    for (size_t i = 1; i <= item->stride; i++)
        prog_remove(candidate, item->untried - i);
    prog_repair(candidate);
    if (candidate->count)
        return candidate;
    /* An empty program cannot be saved, and any program may end up in a finding. */
    prog_free(candidate);
    return prog_clone(item->program);
}

static trace_kind usual_trace(const guide *g)
{
    return g->how == GUIDANCE_NONE ? TRACE_NOTHING : TRACE_EDGES;
}

static job job_for(const guide *g, entry *item)
{
    prog *program = item->stage == SHRINKING ? shrink_candidate(item) : prog_clone(item->program);
    return (job){program, 0, item->stage == COMPARING ? TRACE_COMPARISONS : usual_trace(g), item};
}

/* Lower for a program whose rarest feature few runs have shown, that is quick, and whose
 * mutants have had little time yet. */
static uint64_t commonness(guide *g, const entry *item)
{
    uint64_t least = UINT32_MAX;
    for (size_t i = 0; i < item->claimed.count; i++) {
        uint64_t feature = item->claimed.items[i];
        uint64_t hits = feature_table_get(&g->features, feature)->hits;
        /* New code says more than a new pairing of things already seen. */
        hits *= g->gen->kernel->has_kcov && !feature_is_edge(feature) ? 4 : 1;
        least = PFZ_MIN(least, hits * focus_remoteness(g->gen, feature));
    }
    return least * (USUAL_PROGRAM_MS + item->milliseconds) + item->spent_ms;
}

static entry *pick_rare(guide *g, entry *const *entries, size_t count)
{
    entry *best = entries[pfz_rng_below(&g->rng, count)];
    uint64_t least = commonness(g, best);
    for (unsigned left = g->gen->focus.is_on_patch ? PATCH_TOURNAMENT : TOURNAMENT; --left;) {
        entry *rival = entries[pfz_rng_below(&g->rng, count)];
        uint64_t its = commonness(g, rival);
        best = its < least ? rival : best;
        least = PFZ_MIN(its, least);
    }
    return best;
}

static void mutate(guide *g, job *work)
{
    bool narrow = g->focused_count && !g->gen->focus.is_on_patch;
    entry *const *entries = narrow ? g->focused : g->corpus;
    size_t count = narrow ? g->focused_count : g->sizes.programs;
    entry *base = work->parent = pick_rare(g, entries, count);
    base->spent_ms += USUAL_PROGRAM_MS;
    mutation_source source = {base->program, pick_rare(g, entries, count)->program, base->hints,
                              base->hint_count};
    work->program = gen_mutate(g->gen, &g->rng, &source);
}

static job invent(guide *g)
{
    job work = {.trace = usual_trace(g)};
    unsigned percent = g->gen->kernel->has_kcov ? MUTATE_PERCENT : BLIND_MUTATE_PERCENT;
    if (g->focused_count || g->gen->focus.is_on_patch)
        percent = g->focused_count ? FOCUSED_MUTATE_PERCENT : SEARCHING_MUTATE_PERCENT;
    if (g->how == GUIDANCE_MUTATES && g->sizes.programs && pfz_rng_percent(&g->rng, percent)) {
        mutate(g, &work);
    } else {
        pfz_rng rng = pfz_rng_seeded(g->seed, g->totals->generated++);
        work.program = gen_program(g->gen, &rng);
    }
    return work;
}

job guide_next(guide *g)
{
    if (g->urgent.first)
        return job_for(g, dequeue(&g->urgent));
    if (g->leisurely.first && pfz_rng_percent(&g->rng, SHRINK_PERCENT))
        return job_for(g, dequeue(&g->leisurely));
    return invent(g);
}

/* Counts the features, and claims those that no program has. */
static feature_list claim_new(guide *g, const feature_list *seen)
{
    feature_list claimed = {0};
    for (size_t i = 0; i < seen->count; i++) {
        feature_state *state = feature_table_get(&g->features, seen->items[i]);
        if (!state)
            continue;
        if (state->hits == 0)
            (*(feature_is_edge(state->feature) ? &g->sizes.edges : &g->sizes.observations))++;
        state->hits += state->hits < UINT32_MAX;
        if (!state->claimed && state->attempts < CONFIRM_ATTEMPTS &&
            g->sizes.programs < MOST_ENTRIES) {
            state->claimed = true;
            *XPUSH(claimed.items, claimed.count) = state->feature;
        }
    }
    return claimed;
}

/* Gives up the entry's claim on whatever did not happen again. */
static void keep_repeated(guide *g, entry *item, const feature_list *seen)
{
    size_t kept = 0;
    for (size_t i = 0; i < item->claimed.count; i++) {
        uint64_t feature = item->claimed.items[i];
        /* Few programs reach a patch, so one that does it only at times is worth mutating. */
        if (features_contain(seen, feature) || focus_is_in_patch(g->gen, feature)) {
            item->claimed.items[kept++] = feature;
        } else {
            feature_state *state = feature_table_get(&g->features, feature);
            state->claimed = false;
            state->attempts++;
        }
    }
    item->claimed.count = kept;
}

static void admit(guide *g, entry *item, bool in_focus)
{
    for (size_t i = 0; i < item->program->count; i++)
        item->program->ops[i].origin = GEN_OTHER;
    item->in_focus = in_focus;
    item->untried = item->program->count;
    item->stride = 1;
    *XPUSH(g->corpus, g->sizes.programs) = item;
    if (in_focus)
        *XPUSH(g->focused, g->focused_count) = item;
}

static void finish_shrinking(guide *g, entry *item)
{
    item->stage = g->how == GUIDANCE_MUTATES && g->gen->kernel->has_kcov ? COMPARING : SETTLED;
    if (item->stage == COMPARING)
        enqueue(&g->leisurely, item);
}

/* Works from the last operation to the first, and takes longer strides while they succeed. */
static pfz_status continue_shrinking(guide *g, entry *item, pfz_error *error)
{
    /* One at a time, so that the campaigns that share the corpus get programs all along. */
    void (*queue_up)(entry_queue *, entry *) = item->stage == SHRINKING ? enqueue_first : enqueue;
    item->stage = SHRINKING;
    item->untried = PFZ_MIN(item->untried, item->program->count);
    item->stride = PFZ_MIN(item->stride, PFZ_MIN(item->untried, item->program->count - 1));
    if (item->stride) {
        queue_up(&g->leisurely, item);
        return PFZ_OK;
    }
    finish_shrinking(g, item);
    return store_save(g->saved, item->program, &item->draft, error);
}

static void judge_candidate(entry *item, const prog *candidate, const feature_list *seen,
                            bool in_focus)
{
    bool holds = candidate->count < item->program->count && (in_focus || !item->in_focus);
    for (size_t i = 0; holds && i < item->claimed.count; i++)
        holds = features_contain(seen, item->claimed.items[i]);
    if (holds) {
        prog_free(item->program);
        item->program = prog_clone(candidate);
    }
    item->untried -= holds || item->stride == 1 ? item->stride : 0;
    item->stride = holds ? 2 * item->stride : 1;
}

static pfz_status advance(guide *g, entry *item, const job *work, const feature_list *seen,
                          bool in_focus, pfz_error *error)
{
    if (item->stage == SHRINKING) {
        judge_candidate(item, work->program, seen, in_focus);
        return continue_shrinking(g, item, error);
    }
    if (item->stage == CONFIRMING)
        keep_repeated(g, item, seen);
    if (item->claimed.count == 0) {
        empty_entry(item);
        return PFZ_OK;
    }
    admit(g, item, in_focus);
    if (item->stage == CONFIRMING) {
        pfz_status status = store_save_draft(g->saved, item->program, &item->draft, error);
        return status == PFZ_OK ? continue_shrinking(g, item, error) : status;
    }
    finish_shrinking(g, item);
    return PFZ_OK;
}

pfz_status guide_learn(guide *g, const job *work, const queue_answer *answer, pfz_error *error)
{
    entry *item = work->owner, *parent = work->parent;
    if (parent && answer)
        parent->spent_ms += answer->milliseconds;
    if (item && item->stage == COMPARING) {
        item->stage = SETTLED;
        if (answer)
            item->hint_count = gen_find_hints(item->program, answer->trace, answer->trace_count / 2,
                                              &g->rng, item->hints, MOST_HINTS);
        return PFZ_OK;
    }
    /* A program that gets stuck or crashes would cost more than its mutants could find. */
    bool usable = answer && !answer->stuck;
    feature_list seen = usable ? features_of(g->gen->kernel, work, answer) : (feature_list){0};
    focus_narrow(g->gen, &seen);
    bool in_focus = usable && focus_is_set(g->gen) &&
                    focus_is_met(g->gen, work->program, answer->results, &seen);
    g->totals->in_focus += in_focus;
    feature_list claimed = g->how != GUIDANCE_NONE ? claim_new(g, &seen) : (feature_list){0};
    if (item && usable && (!item->milliseconds || answer->milliseconds < item->milliseconds))
        item->milliseconds = answer->milliseconds;
    if (item && item->stage == IMPORTING)
        item->claimed = claimed;
    else if (claimed.count)
        add_entry(g, prog_clone(work->program), CONFIRMING)->claimed = claimed;
    pfz_status status = item ? advance(g, item, work, &seen, in_focus, error) : PFZ_OK;
    free(seen.items);
    return status;
}

pfz_status guide_flush(guide *g, pfz_error *error)
{
    pfz_status status = PFZ_OK;
    for (size_t i = 0; i < g->sizes.programs && status == PFZ_OK; i++) {
        if (g->corpus[i]->stage == SHRINKING)
            status = store_save(g->saved, g->corpus[i]->program, &g->corpus[i]->draft, error);
    }
    return status;
}

guide_sizes guide_get_sizes(const guide *g)
{
    return g->sizes;
}
