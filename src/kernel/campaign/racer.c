#include "kernel/campaign/racer.h"

#include "common/os/alloc.h"
#include "common/prog/places.h"
#include "lib/base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHARE_PERCENT = 30,
    STRETCH = 256, /* programs */
    STRETCH_MS = 6000,
    TOURNAMENT = 6,
    MOST_NTH = 3, /* further calls from one place are rounds of a loop */
    MOST_WAITING = 256,
    MOST_MUTEXES = 8,
    UNLIKELY_PERCENT = 15,
    SECOND_HOLD_PERCENT = 40,
    MUTATE_PERCENT = 5,
};

/* A run of a race. */
typedef struct run {
    const prog *program;
    schedule at;
    kernel_path sides[2];
} run;

racer racer_start(const generator *gen, stats *totals, uint64_t seed, uint64_t guest_ms)
{
    /* Earlier runs may have had no races, and are not made up for. */
    uint64_t share_ms = SHARE_PERCENT * guest_ms / 100;
    totals->racing_ms = PFZ_MAX(totals->racing_ms, share_ms - PFZ_MIN(share_ms, STRETCH_MS));
    return (racer){gen, totals, pfz_rng_seeded(seed + 1, ~totals->sequence)};
}

unsigned racer_stretch(const racer *r, uint64_t guest_ms)
{
    bool is_due = 100 * (r->totals->racing_ms + STRETCH_MS) <= SHARE_PERCENT * guest_ms;
    return is_due && !r->cannot_hold && r->gen->kernel->online.count > 1 ? STRETCH : 0;
}

static uint64_t mix(uint64_t key, uint64_t more)
{
    return pfz_hash(key, &more, sizeof more) | 1;
}

static uint32_t *tries_of(racer *r, uint64_t key)
{
    static uint32_t too_many = UINT32_MAX / 2;
    feature_state *state = feature_table_get(&r->tried, key);
    return state ? &state->hits : &too_many;
}

static prog *invent(racer *r)
{
    prog *best = NULL;
    uint64_t best_key = 0;
    for (unsigned round = 0; round < TOURNAMENT; round++) {
        uint64_t variety;
        prog *rival = gen_race(r->gen, &r->rng, &variety);
        uint64_t key = mix(PFZ_HASH_START, variety);
        uint32_t tries = *tries_of(r, key);
        bool is_better = !best || tries < *tries_of(r, best_key);
        prog_free(is_better ? best : rival);
        best = is_better ? rival : best;
        best_key = is_better ? key : best_key;
    }
    ++*tries_of(r, best_key);
    return best;
}

job racer_next(racer *r)
{
    prog *program = r->waiting.count ? r->waiting.items[--r->waiting.count] : invent(r);
    return (job){program, .trace = TRACE_PLACES};
}

/* A call site, and whether this is its first round. */
static uint64_t key_of(const kernel_path *side, size_t index)
{
    const seen_place *place = &side->places[index];
    uint64_t key =
        mix(pfz_hash(PFZ_HASH_START, place->caller, strlen(place->caller)), place->offset);
    for (const seen_place *each = side->places; each < place; each++) {
        if (each->offset == place->offset && strcmp(each->caller, place->caller) == 0)
            return mix(key, 2);
    }
    return key;
}

static uint64_t kind_of(const op *step)
{
    return mix(mix(mix(PFZ_HASH_START, step->kind), step->arg[ARG_REQUEST]), step->arg[ARG_KIND]);
}

static bool touches(const kernel_path *side, uint64_t object)
{
    for (const seen_place *each = side->places; each < side->places + side->count; each++) {
        if (each->object == object)
            return true;
    }
    return false;
}

/* Gives how many mutexes the side has as it comes to that place. */
static size_t mutexes_at(const kernel_path *side, size_t index, uint64_t mutexes[MOST_MUTEXES])
{
    size_t count = 0;
    for (const seen_place *each = side->places; each < side->places + index; each++) {
        lock_use use = watched_functions[each->function].use;
        if (use == TAKES_MUTEX && count < MOST_MUTEXES)
            mutexes[count++] = each->object;
        for (size_t i = count; use == DROPS_MUTEX && i-- > 0;) {
            if (mutexes[i] == each->object)
                mutexes[i] = mutexes[--count];
        }
    }
    return count;
}

/* In percent. A window lies between two critical sections, or before a lock that both take. */
static unsigned promise_of(const run *seen, unsigned side, size_t index)
{
    const kernel_path *own = &seen->sides[side], *other = &seen->sides[!side];
    const seen_place *place = &own->places[index];
    uint64_t mutexes[MOST_MUTEXES];
    size_t count = mutexes_at(own, index, mutexes);
    lock_use use = watched_functions[place->function].use;
    if (use == DROPS_MUTEX)
        return 0;
    for (size_t i = 0; i < count; i++) {
        /* The other side would only wait. */
        if (touches(other, mutexes[i]))
            return index + 1 < own->count && touches(other, place->object) ? UNLIKELY_PERCENT : 0;
    }
    if (use != TAKES_NO_LOCK && touches(other, place->object))
        return 100;
    bool meets_later = false;
    for (size_t i = index; i < own->count; i++)
        meets_later |= touches(other, own->places[i].object);
    return count || use != TAKES_MUTEX ? UNLIKELY_PERCENT
           : meets_later               ? 100
                                       : 2 * UNLIKELY_PERCENT;
}

/* Notes that the place is about to be tried against all that the other side went through. */
static bool is_worth_trying(racer *r, const run *seen, size_t index)
{
    const kernel_path *second = &seen->sides[1];
    uint64_t own =
        mix(key_of(&seen->sides[0], index), kind_of(&seen->program->ops[seen->at.first]));
    uint64_t with_kind = mix(own, kind_of(&seen->program->ops[seen->at.first + 1]));
    uint32_t least = (*tries_of(r, with_kind))++;
    for (size_t i = 0; i < second->count; i++) {
        uint32_t tries = (*tries_of(r, mix(own, key_of(second, i))))++;
        least = PFZ_MIN(least, tries);
    }
    return pfz_rng_one_in(&r->rng, 1 + least / 2);
}

static bool is_first_round(const kernel_path *side, size_t index)
{
    const seen_place *place = &side->places[index];
    size_t rounds = 1;
    for (const seen_place *each = side->places; each < place; each++)
        rounds += each->offset == place->offset && strcmp(each->caller, place->caller) == 0;
    return rounds <= MOST_NTH;
}

static void schedule_first_holds(racer *r, const run *seen)
{
    for (size_t i = 0; i < seen->sides[0].count && r->waiting.count < MOST_WAITING; i++) {
        if (!is_first_round(&seen->sides[0], i) ||
            !pfz_rng_percent(&r->rng, promise_of(seen, 0, i)) || !is_worth_trying(r, seen, i))
            continue;
        prog *held = *XPUSH(r->waiting.items, r->waiting.count) = prog_clone(seen->program);
        hold_at_place(&held->ops[seen->at.holds[0]], &seen->sides[0], i);
    }
}

/* The first side then ends while the second is in the middle of something that they share. */
static void schedule_second_hold(racer *r, const run *seen)
{
    const op *first = &seen->program->ops[seen->at.holds[0]];
    const cpu_list *online = &r->gen->kernel->online;
    uint64_t own = mix(pfz_hash(kind_of(&seen->program->ops[seen->at.first]),
                                op_text(first, ARG_IN), strlen(op_text(first, ARG_IN))),
                       first->arg[ARG_COUNT]);
    size_t chosen = 0;
    unsigned new_ones = 0;
    for (size_t i = 1; i < seen->sides[1].count; i++) {
        uint64_t mutexes[MOST_MUTEXES];
        if (watched_functions[seen->sides[1].places[i].function].use != DROPS_MUTEX &&
            !mutexes_at(&seen->sides[1], i, mutexes) &&
            touches(&seen->sides[0], seen->sides[1].places[i].object) &&
            !*tries_of(r, mix(own, key_of(&seen->sides[1], i))) &&
            pfz_rng_one_in(&r->rng, ++new_ones))
            chosen = i;
    }
    if (!chosen || !pfz_rng_percent(&r->rng, SECOND_HOLD_PERCENT))
        return;
    ++*tries_of(r, mix(own, key_of(&seen->sides[1], chosen)));
    op hold = op_make(OP_HOLD, seen->program->ops[seen->at.first + 1].task);
    hold.arg[ARG_CPU] = online->cpus[online->cpus[0] == first->arg[ARG_CPU]];
    hold_at_place(&hold, &seen->sides[1], chosen);
    prog *held = *XPUSH(r->waiting.items, r->waiting.count) = prog_clone(seen->program);
    prog_insert(held, seen->at.first, hold);
    prog_repair(held);
}

/* The same window, in another state or against other arguments. */
static void schedule_mutant(racer *r, const prog *program)
{
    prog *mutant = gen_mutate(r->gen, &r->rng, &(mutation_source){program, program});
    schedule at = prog_schedule(mutant);
    bool can_hold = at.first != NO_OP && op_text(&mutant->ops[at.holds[0]], ARG_AT);
    for (size_t i = 0; i < mutant->count; i++)
        can_hold &= mutant->ops[i].kind != OP_HOTPLUG;
    if (can_hold)
        *XPUSH(r->waiting.items, r->waiting.count) = mutant;
    else
        prog_free(mutant);
}

void racer_learn(racer *r, const job *work, const queue_answer *answer)
{
    r->totals->racing_ms += answer->milliseconds;
    schedule at = prog_schedule(work->program);
    if (at.first == NO_OP || answer->stuck)
        return;
    const op_result *hold = &answer->results[at.holds[0]];
    bool has_place = op_text(&work->program->ops[at.holds[0]], ARG_AT);
    r->cannot_hold |= !has_place && hold->status == STATUS_MISSING;
    r->totals->holds += hold->value >= HOLD_KEPT;
    r->totals->holds_ran_out += hold->value == HOLD_RAN_OUT;

    run *seen = xcalloc(1, sizeof *seen);
    seen->program = work->program;
    seen->at = at;
    for (unsigned side = 0; side < 2; side++)
        path_take(&seen->sides[side], answer->trace, answer->trace_count, side);
    if (!has_place)
        schedule_first_holds(r, seen);
    else if (at.holds[1] == NO_OP && hold->value == HOLD_KEPT &&
             op_text(&work->program->ops[at.holds[0]], ARG_IN))
        schedule_second_hold(r, seen);
    free(seen);
    if (hold->value == HOLD_KEPT && pfz_rng_percent(&r->rng, MUTATE_PERCENT))
        schedule_mutant(r, work->program);
}

void racer_clear(racer *r)
{
    feature_table_clear(&r->tried);
    prog_list_clear(&r->waiting);
}
