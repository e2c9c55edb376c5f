#include "parser/command/session.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/signals.h"
#include "lib/base/escape.h"
#include "parser/command/runner.h"

#include <stdlib.h>

enum {
    POOL_LIMIT = 512,
    BEHAVIOUR_BITS = 1 << 16,
    /* A session opens with this many well-formed files. */
    OPENING_FILES = 16,
    /* A command that has accepted none of this many files is not being tested. */
    HOPELESS_RUNS = 64,
    /* Nor is one that has read none of this many. */
    UNREAD_RUNS = 3,
};

typedef struct worker {
    const blackbox_options *options;
    board *shared;
    const input_list *seeds;
    runner runs;
    pfz_rng rng;
    input_list pool; /* inputs to mutate */
    uint8_t behaviours[BEHAVIOUR_BITS / 8];
} worker;

void input_list_free(input_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        pfz_buf_free(&list->inputs[i]);
    free(list->inputs);
    *list = (input_list){0};
}

static bool is_new_behaviour(worker *self, uint64_t hash)
{
    uint8_t *byte = &self->behaviours[hash / 8 % sizeof self->behaviours];
    uint8_t before = *byte;
    *byte |= (uint8_t)(1u << hash % 8);
    return *byte != before;
}

/* With no coverage to go by, a message not seen before is the sign of new code. */
static void consider_for_pool(worker *self, pfz_span input, const outcome *result)
{
    bool accepted = result->kind == OUTCOME_ACCEPTED;
    bool is_new = false;
    pfz_lines lines = {.rest = result->messages};
    for (pfz_span line; pfz_lines_next(&lines, &line);)
        is_new |= is_new_behaviour(self, message_kind(line) + (uint64_t)result->exit_code);
    /* What a parser refuses, it mostly refuses after one more change too. */
    if (!(accepted ? is_new || pfz_rng_one_in(&self->rng, 4)
                   : is_new && pfz_rng_one_in(&self->rng, 2)))
        return;
    input_list *pool = &self->pool;
    input_assign(pool->count < POOL_LIMIT ? XPUSH(pool->inputs, pool->count)
                                          : &pool->inputs[pfz_rng_below(&self->rng, POOL_LIMIT)],
                 input);
}

static pfz_span pick_parent(worker *self)
{
    bool from_seeds = !self->pool.count || (self->seeds->count && pfz_rng_one_in(&self->rng, 3));
    const input_list *list = from_seeds ? self->seeds : &self->pool;
    return list->count ? pfz_span_of_buf(&list->inputs[pfz_rng_below(&self->rng, list->count)])
                       : (pfz_span){0};
}

static pfz_span next_input(worker *self, uint64_t run)
{
    size_t max_size = (size_t)self->options->max_length;
    if (run < self->seeds->count)
        return pfz_span_of_buf(&self->seeds->inputs[run]);
    if (run - self->seeds->count < OPENING_FILES || !self->shared->outcomes[OUTCOME_ACCEPTED] ||
        pfz_rng_one_in(&self->rng, 16))
        return mutator_generate(self->runs.mutator, &self->rng, max_size);
    pfz_span parent = pick_parent(self);
    return mutator_mutate(self->runs.mutator, &self->rng, parent, pick_parent(self), max_size);
}

static void note_refusal(worker *self, const outcome *result)
{
    pfz_span last = {0};
    pfz_lines lines = {.rest = result->messages};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (pfz_span_trim(line).size)
            last = pfz_span_trim(line);
    }
    pfz_buf text = {0};
    pfz_buf_printf(&text, "exit code %d%s%.*s", result->exit_code, last.size ? ": " : "",
                   PFZ_SPAN_ARGS(last));
    pfz_copy_printable(self->shared->last_refusal, sizeof self->shared->last_refusal, text.data,
                       text.size);
    pfz_buf_free(&text);
}

static void take_outcome(worker *self, pfz_span input, const outcome *result)
{
    board *shared = self->shared;
    shared->outcomes[result->kind]++;
    if (result->kind == OUTCOME_INTERRUPTED)
        return;
    if (result->read_input)
        shared->input_was_read = true;
    if (outcome_is_finding(result->kind)) {
        /* A command that fails before it opens any input says nothing about its parser. */
        if (!shared->input_was_read) {
            shared->unjudged++;
            return;
        }
        runner_take_findings(&self->runs, input, result, 1);
        return;
    }
    if (result->kind == OUTCOME_REJECTED && !shared->outcomes[OUTCOME_ACCEPTED])
        note_refusal(self, result);
    consider_for_pool(self, input, result);
}

static bool should_stop(const worker *self, uint64_t run)
{
    const blackbox_options *options = self->options;
    const board *shared = self->shared;
    uint64_t runs = board_runs(shared);
    bool hopeless =
        (!shared->input_was_read && runs >= UNREAD_RUNS) ||
        (!shared->outcomes[OUTCOME_ACCEPTED] && runs >= self->seeds->count + HOPELESS_RUNS);
    return hopeless || signals_stop_requested() || shared->failed ||
           (options->runs && run >= options->runs) ||
           (options->seconds && (clock_now_ms() - shared->started_ms) / 1000 >= options->seconds);
}

void blackbox_work(const blackbox_options *options, board *shared, const input_list *seeds,
                   unsigned job, const char *scratch)
{
    worker self = {
        .options = options,
        .shared = shared,
        .seeds = seeds,
        .runs = runner_start(options, shared, scratch),
        .rng = pfz_rng_seeded(options->seed, job),
    };
    pfz_buf input = {0};
    for (uint64_t run; run = shared->runs_begun++, !should_stop(&self, run);) {
        input_assign(&input, next_input(&self, run));
        outcome result = runner_run(&self.runs, pfz_span_of_buf(&input));
        if (run >= seeds->count && !mutator_has_generated(self.runs.mutator) &&
            result.kind != OUTCOME_INTERRUPTED)
            shared->mutated++;
        take_outcome(&self, pfz_span_of_buf(&input), &result);
    }
    pfz_buf_free(&input);
    input_list_free(&self.pool);
    runner_finish(&self.runs);
}
