/* Tries a finding's C file: it has to hit, and to pass on a healthy kernel. */
#include "common/target/rules.h"
#include "kernel/emit/emit.h"
#include "kernel/triage/compile.h"
#include "kernel/triage/state.h"
#include "kernel/triage/triage.h"
#include "lib/base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* It boots without the finding's arguments, since those may be what brings the fault. */
static bool passes_on_healthy_kernel(triage *g, pfz_span binary, const prog *made_from)
{
    replayer r;
    outcome result;
    machine_options conditions = g->conditions;
    conditions.append = NULL;
    replayer_adopt(&r, launcher_clone(g->options->healthy));
    replayer_set_conditions(&r, &conditions);
    r.from->options.cancel = g->t.r->from->options.cancel;
    g->t.status = replayer_run(&r, made_from, (job){.binary = binary}, &result, &g->t.error);
    if (g->t.status == PFZ_OK && result.kind == OUTCOME_DONE && result.answer->exit_status == 0)
        result = replayer_settle(&r, LATE_SETTLE_MS);
    if (g->t.status == PFZ_OK && result.kind == OUTCOME_LOST)
        g->t.status = pfz_fail(&g->t.error, PFZ_ERR_IO, PFZ_NO_OFFSET, "on the healthy kernel, %s",
                               result.title);
    bool passes = g->t.status == PFZ_OK && result.kind == OUTCOME_NONE;
    g->is_refuted = !passes;
    if (!passes)
        snprintf(g->note, sizeof g->note, "it did not pass on the healthy kernel");
    replayer_close(&r);
    return passes;
}

static void explain_miss(triage *g, const emit_request *request)
{
    const trial *t = &g->t;
    if (t->saw_other || t->loss[0])
        snprintf(g->note, sizeof g->note, "its run ended another way: %.280s",
                 t->saw_other ? t->other : t->loss);
    else if (t->exit_code)
        snprintf(g->note, sizeof g->note, "it could not test, and %s %d",
                 t->exit_code < 0 ? "died of signal" : "exited with", abs(t->exit_code));
    else
        snprintf(g->note, sizeof g->note, "it did not hit in %" PRIu64 " rounds", request->rounds);
}

/* Gives in how many of its runs the file hit. It is run again only if it did in the first. */
static unsigned run_c(triage *g, const emit_request *request, unsigned runs, pfz_buf *source)
{
    pfz_buf binary = {0};
    pfz_error error;
    unsigned hits = 0;
    machine_options conditions = g->conditions;
    conditions.paranoid = request->paranoid;
    pfz_buf_truncate(source, 0);
    /* With a user of its own, it becomes that one itself. */
    uint32_t user = emit_c(request, source) || request->uid ? 0 : PROG_NOBODY;
    if (compile_static(g->t.r->from->arch, source, &binary, &error) != PFZ_OK) {
        snprintf(g->note, sizeof g->note, "it was not run: %.280s", error.message);
        runs = 0;
    }
    pfz_span file = pfz_span_of_buf(&binary);
    replayer_set_conditions(g->t.r, &conditions);
    for (unsigned run = 0; run < runs && (hits || !run); run++) {
        g->t.r->is_up = false;
        hits += trial_run_binary(&g->t, (job){.binary = file, .binary_uid = user},
                                 request->programs[0], LATE_SETTLE_MS) == TRIAL_HIT;
    }
    replayer_set_conditions(g->t.r, &g->conditions);
    if (runs && !hits)
        explain_miss(g, request);
    if (hits && g->options->healthy && !passes_on_healthy_kernel(g, file, request->programs[0]))
        hits = 0;
    pfz_buf_free(&binary);
    return hits;
}

/* The file says "as any user" only if it has hit that way. */
static unsigned try_c(triage *g, emit_request *request, unsigned runs, pfz_buf *source)
{
    request->is_for_anyone = g->is_for_anyone && !request->uid && !request->holds;
    request->paranoid = DEFAULT_PARANOID;
    unsigned hits = request->is_for_anyone ? run_c(g, request, runs, source) : 0;
    if (hits)
        return hits;
    request->is_for_anyone = false;
    request->paranoid = g->conditions.paranoid;
    return g->is_refuted ? 0 : run_c(g, request, runs, source);
}

/* A swept delay needs nothing of the kernel, so holds are only for a window that it misses. */
static bool confirm_race(triage *g, emit_request request, pfz_buf *source)
{
    uint64_t held_rounds = PFZ_MAX(request.rounds, RATE_RUNS);
    request.rounds = SWEEP_ROUNDS;
    unsigned hits = try_c(g, &request, QUICK_RUNS, source);
    if (!hits && !g->is_refuted) {
        request.holds = true;
        request.rounds = held_rounds;
        hits = try_c(g, &request, QUICK_RUNS, source);
    }
    g->is_narrow = hits && request.holds;
    if (!hits)
        return false;
    snprintf(g->note, sizeof g->note, "in %u of %d runs, each of %" PRIu64 " rounds with %s", hits,
             QUICK_RUNS, request.rounds, request.holds ? "a kprobe that holds" : "a swept delay");
    request.hits = g->note;
    pfz_buf_truncate(source, 0);
    emit_c(&request, source);
    return true;
}

/* A file that has to repeat itself is longer, so it comes second unless the rate asks for it. */
bool confirm_c(triage *g, const prog_list *programs, const repro_facts *rate, pfz_buf *source)
{
    emit_request request = {programs->items,
                            programs->count,
                            g->t.title,
                            g->item->found.kernel,
                            g->conditions.uid,
                            g->conditions.paranoid,
                            rate->hits < rate->runs ? 3 * runs_to_be_sure(rate->hits, rate->runs)
                                                    : 1,
                            title_is_of_check(g->t.title) ? &g->t.wrong : NULL};
    request.is_plain = true;
    if (check_of_title(g->t.title) == CHECK_LEAK_OBJECTS)
        request.rounds = LEAK_RUNS;
    if (request.wrong && request.wrong->untestable) {
        snprintf(g->note, sizeof g->note, "it cannot test for the fault, as %s",
                 request.wrong->untestable);
        request.wrong = NULL;
        emit_c(&request, source);
        return false;
    }
    if (prog_schedule(programs->items[programs->count - 1]).first != NO_OP)
        return confirm_race(g, request, source);
    for (unsigned attempt = 0; attempt < QUICK_RUNS && !g->is_refuted; attempt++) {
        if (try_c(g, &request, 1, source)) {
            snprintf(g->note, sizeof g->note, "when it was run");
            return true;
        }
        bool was_plain = request.is_plain && check_of_title(g->t.title) == CHECK_LEAK_MEMORY;
        request.is_plain = false;
        request.rounds = was_plain ? request.rounds : PFZ_MIN(request.rounds * 30, 2000);
    }
    return false;
}
