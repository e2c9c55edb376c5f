/* Tries a finding as an ordinary user. Only a hit proves anything. */
#include "common/gen/gen.h"
#include "common/target/rules.h"
#include "kernel/triage/state.h"

#include <errno.h>
#include <inttypes.h>

enum {
    LEAST_RUNS = 5
};

static void note_refusals(void *has_refusal, const outcome *answered, bool is_last)
{
    (void)is_last;
    for (size_t i = 0; i < answered->job->program->count; i++)
        *(bool *)has_refusal |= answered->answer->results[i].status == EACCES ||
                                answered->answer->results[i].status == EPERM;
}

/* With the nearest events that the user may open, or as they are: the kernel may lack a check. */
static bool hits_as_nobody(triage *g, prog_list *tried, int32_t paranoid, uint64_t runs,
                           pfz_buf *changes)
{
    machine_options lowered = g->conditions;
    lowered.uid = g->conditions.uid ? g->conditions.uid : PROG_NOBODY;
    lowered.paranoid = paranoid;
    replayer_set_conditions(g->t.r, &lowered);
    prog_list nearest = prog_list_clone(tried);
    for (size_t i = 0; i < nearest.count; i++)
        gen_do_without_privilege(nearest.items[i], machine_target(g->t.r->m), paranoid, changes);
    bool is_changed = changes->size, hits = is_changed && runs_until_hit(g, tried, g->attempts);
    if (hits) {
        pfz_buf_truncate(changes, 0);
    } else {
        *(bool *)g->t.context = false;
        hits = runs_until_hit(g, &nearest, runs);
        prog_list other = *tried;
        *tried = nearest;
        nearest = other;
    }
    prog_list_clear(&nearest);
    replayer_set_conditions(g->t.r, &g->conditions);
    return hits;
}

/* The reproducer should show what the report says, unless it would then hit far less often. */
static bool replace_programs(triage *g, prog_list *programs, const prog_list *tried, uint64_t runs,
                             repro_facts *rate)
{
    repro_facts anew = *rate;
    if (!runs_until_hit(g, tried, runs))
        return false;
    measure_rate(g, tried, SURE_RUNS, RATE_RUNS, &anew);
    if (!anew.hits || 2 * anew.hits * rate->runs < rate->hits * anew.runs)
        return false;
    prog_list_clear(programs);
    *programs = prog_list_clone(tried);
    *rate = anew;
    return true;
}

static void explain_doubt(const trial *t, uint64_t runs, bool has_refusal, pfz_buf *words)
{
    pfz_buf_printf(words,
                   "unsure. Root can; as nobody it was not seen in %" PRIu64
                   " runs%s. That does not rule it out",
                   runs, has_refusal ? ", in which a call was refused" : "");
    if (t->other[0])
        pfz_buf_printf(words, ". As nobody it gave another finding: %s", t->other);
}

void find_privilege(triage *g, prog_list *programs, repro_facts *rate, pfz_buf *words)
{
    static const int32_t levels[] = {DEFAULT_PARANOID, 1, -1};
    uint64_t runs = PFZ_MAX(2 * runs_to_be_sure(rate->hits, rate->runs), LEAST_RUNS);
    bool has_refusal = false, hits = false;
    violation wrong = g->t.wrong;
    uint64_t judged = g->t.judged;
    g->t.other[0] = '\0';
    g->t.on_answer = note_refusals;
    g->t.context = &has_refusal;
    for (size_t i = 0; i < PFZ_COUNT(levels) && !hits && g->t.status == PFZ_OK; i++) {
        bool is_seen = g->conditions.uid && levels[i] <= g->conditions.paranoid;
        int32_t level = is_seen ? g->conditions.paranoid : levels[i];
        prog_list tried = prog_list_clone(programs);
        pfz_buf changes = {0};
        hits = is_seen || hits_as_nobody(g, &tried, level, runs, &changes);
        if (hits && changes.size && level >= DEFAULT_PARANOID &&
            replace_programs(g, programs, &tried, runs, rate)) {
            wrong = g->t.wrong;
            pfz_buf_truncate(&changes, 0);
        }
        g->is_for_anyone = hits && level >= DEFAULT_PARANOID && !changes.size;
        if (hits)
            pfz_buf_printf(words, "%sany user, at perf_event_paranoid %" PRId32 "%s%s%s",
                           level >= DEFAULT_PARANOID ? "none: " : "", level,
                           changes.size ? ", with " : "", pfz_buf_string(&changes),
                           level >= DEFAULT_PARANOID
                               ? ""
                               : ". At 2 it is unsure: not seen, but not ruled out");
        prog_list_clear(&tried);
        pfz_buf_free(&changes);
    }
    if (!hits)
        explain_doubt(&g->t, g->t.judged - judged, has_refusal, words);
    g->t.on_answer = NULL;
    g->t.wrong = wrong;
}
