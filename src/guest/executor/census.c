/* Notices which kinds of kernel object grow in number. */
#include "guest/runtime/census.h"
#include "common/os/clock.h"
#include "guest/executor/executor.h"

enum {
    ROUND_US = 20000, /* about one of RCU's grace periods */
    USUAL_PATIENCE = 3,
    /* kfree_rcu() keeps its objects for up to 5 s. */
    SURE_PATIENCE = 40,
    SURE_VARYING_PATIENCE = 300,
};

#define ALL_KINDS ((uint32_t)pfz_low_bits(OBJECT_KINDS))

static int64_t counts[OBJECT_KINDS];

/*
 * Gives those of the kinds that have grown by `least` or more. Objects are freed in the background,
 * so it counts those again until they have not become fewer for `patience` rounds.
 */
static uint32_t count_growth(queue *shared, uint32_t kinds, int64_t least, unsigned patience,
                             int32_t growth[OBJECT_KINDS])
{
    int64_t before[OBJECT_KINDS];
    memcpy(before, counts, sizeof before);
    for (unsigned round = 0, idle = 0; kinds && idle <= patience; round++, idle++) {
        clock_sleep_us(ROUND_US);
        shared->heartbeat++;
        for (size_t kind = 0; kind < OBJECT_KINDS; kind++) {
            if (!(kinds >> kind & 1))
                continue;
            int64_t now = count_objects(object_kinds[kind]);
            idle = round && now < counts[kind] ? 0 : idle;
            counts[kind] = round ? PFZ_MIN(counts[kind], now) : now;
            growth[kind] = (int32_t)(counts[kind] - before[kind]);
            kinds &= ~((uint32_t)(growth[kind] < least) << kind);
        }
    }
    return kinds;
}

void census_start(void)
{
    for (size_t kind = 0; kind < OBJECT_KINDS; kind++)
        counts[kind] = count_objects(object_kinds[kind]);
}

void census_take(queue *shared, evidence *seen)
{
    count_growth(shared, ALL_KINDS, 1, USUAL_PATIENCE, seen->growth);
}

/* What a first run sets up for good does not grow again, and chance does not last three rounds. */
void census_confirm(queue *shared, bool (*run_again)(void *context), void *context, evidence *seen)
{
    static const unsigned rounds[] = {LEAK_RUNS / 8, LEAK_RUNS / 4, LEAK_RUNS};
    int32_t growth[OBJECT_KINDS];
    uint32_t kinds = ALL_KINDS;
    for (size_t round = 0; kinds && round < PFZ_COUNT(rounds); round++) {
        for (unsigned left = rounds[round]; left; left--) {
            if (!run_again(context))
                return;
        }
        unsigned patience = rounds[round] < LEAK_RUNS                  ? USUAL_PATIENCE
                            : kinds & pfz_low_bits(FIRST_VARYING_KIND) ? SURE_PATIENCE
                                                                       : SURE_VARYING_PATIENCE;
        if (patience == SURE_PATIENCE)
            kinds &= (uint32_t)pfz_low_bits(FIRST_VARYING_KIND);
        kinds = count_growth(shared, kinds, rounds[round] / LEAK_RUNS_PER_OBJECT, patience, growth);
    }
    if (kinds) {
        seen->leaks |= 1u << LEAK_OBJECTS;
        seen->leaked_kind = pfz_popcount((kinds & (0 - kinds)) - 1);
        seen->leaked_objects = growth[seen->leaked_kind];
    }
    /* The kinds that were ruled out early have not been counted since. */
    count_growth(shared, ALL_KINDS, 1, USUAL_PATIENCE, growth);
}
