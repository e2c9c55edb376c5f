#include "parser/command/session.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/signals.h"
#include "lib/base/escape.h"
#include "parser/command/board.h"
#include "parser/command/subject.h"
#include "parser/mutator/mutator.h"

#include <stdlib.h>

enum {
    POOL_LIMIT = 512,
    BEHAVIOUR_BITS = 1 << 16,
    /* A session opens with this many well-formed files. */
    OPENING_FILES = 16,
    /* A command that has accepted none of this many files is not being tested. */
    HOPELESS_RUNS = 64,
    LEAST_PATIENCE_MS = 100,
    CONFIRMATIONS = 3,
};

typedef struct worker {
    const blackbox_options *options;
    board *shared;
    const input_list *seeds;
    subject *program;
    mutator *mutator;
    pfz_rng rng;
    input_list pool; /* inputs to mutate */
    uint8_t behaviours[BEHAVIOUR_BITS / 8];
    uint64_t usual_ms; /* a moving average, over the runs that ended by themselves */

    const finding_group *shrinking;
    uint64_t shrink_deadline_ms;
    pfz_buf messages; /* of the last input that failed as the group does */
} worker;

void input_list_free(input_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        pfz_buf_free(&list->inputs[i]);
    free(list->inputs);
    *list = (input_list){0};
}

static void assign(pfz_buf *buf, pfz_span contents)
{
    pfz_buf_truncate(buf, 0);
    pfz_buf_append(buf, contents.data, contents.size);
    if (buf->failed)
        out_of_memory();
}

static outcome run_for(worker *self, pfz_span input, uint64_t limit_ms)
{
    outcome result;
    pfz_error error;
    if (subject_run(self->program, input, limit_ms, &result, &error) != PFZ_OK) {
        board_fail(self->shared, &error);
        result.kind = OUTCOME_INTERRUPTED;
    }
    return result;
}

/* Hangs would take most of the time, so one in a known place is not waited for to the end. */
static outcome run_impatiently(worker *self, pfz_span input, bool wait_for_new_hang)
{
    uint64_t full = self->options->timeout_ms;
    uint64_t patience = PFZ_MAX(5 * self->usual_ms, LEAST_PATIENCE_MS);
    if (!self->usual_ms || patience > full / 2)
        return run_for(self, input, full);
    outcome result = run_for(self, input, patience);
    if (result.kind == OUTCOME_HANG && wait_for_new_hang && !board_find(self->shared, result.title))
        return run_for(self, input, full);
    return result;
}

/* The machine can stall or kill any program, so a new finding of that sort must happen twice. */
static outcome run_and_confirm(worker *self, pfz_span input)
{
    outcome result = run_impatiently(self, input, true);
    bool may_be_chance =
        result.kind == OUTCOME_HANG || pfz_span_equals(pfz_span_of(result.title), KILLED_TITLE);
    if (!may_be_chance || board_find(self->shared, result.title))
        return result;
    result = run_for(self, input, self->options->timeout_ms);
    if (result.kind == OUTCOME_ACCEPTED || result.kind == OUTCOME_REJECTED)
        self->shared->unconfirmed++;
    if (result.kind == OUTCOME_INTERRUPTED)
        self->shared->unjudged++;
    return result;
}

static bool is_in_group(worker *self, const outcome *result)
{
    bool same = pfz_span_equals(pfz_span_of(result->title), self->shrinking->title);
    if (same)
        assign(&self->messages, result->messages);
    return same;
}

static bool fails_again(worker *self, pfz_span input)
{
    for (unsigned i = 0; i < CONFIRMATIONS && !signals_stop_requested(); i++) {
        outcome result = run_for(self, input, self->options->timeout_ms);
        if (is_in_group(self, &result))
            return true;
    }
    return false;
}

static shrink_verdict test_candidate(void *context, pfz_span candidate)
{
    worker *self = context;
    if (clock_now_ms() >= self->shrink_deadline_ms)
        return SHRINK_STOP;
    outcome result = run_impatiently(self, candidate, false);
    if (result.kind == OUTCOME_INTERRUPTED)
        return SHRINK_STOP;
    return is_in_group(self, &result) ? SHRINK_STILL_FAILS : SHRINK_PASSES;
}

static void save(worker *self, finding_group *group, pfz_span original, pfz_span input)
{
    pfz_error error;
    group->size = input.size;
    if (group_save(self->options, group, original, input, pfz_span_of_buf(&self->messages),
                   &error) != PFZ_OK)
        board_fail(self->shared, &error);
}

static void handle_new_group(worker *self, finding_group *group, pfz_span input, pfz_span messages)
{
    self->shrinking = group;
    assign(&self->messages, messages);
    save(self, group, input, input);

    pfz_buf smaller = {0};
    assign(&smaller, input);
    self->shrink_deadline_ms = clock_now_ms() + 1000 * self->options->shrink_seconds;
    mutator_shrink(self->mutator, &smaller, test_candidate, self);
    group->repeats = fails_again(self, pfz_span_of_buf(&smaller));
    if (group->repeats)
        save(self, group, input, pfz_span_of_buf(&smaller));
    else if (smaller.size != input.size)
        group->repeats = fails_again(self, input);
    group->finished = true;
    pfz_buf_free(&smaller);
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
    assign(pool->count < POOL_LIMIT ? XPUSH(pool->inputs, pool->count)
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
        return mutator_generate(self->mutator, &self->rng, max_size);
    pfz_span parent = pick_parent(self);
    return mutator_mutate(self->mutator, &self->rng, parent, pick_parent(self), max_size);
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
        finding_group *group = board_add(shared, result, input.size);
        if (group)
            handle_new_group(self, group, input, result->messages);
        return;
    }
    if (result->kind == OUTCOME_REJECTED && !shared->outcomes[OUTCOME_ACCEPTED])
        note_refusal(self, result);
    uint64_t took = result->milliseconds + 1;
    self->usual_ms = self->usual_ms ? (7 * self->usual_ms + took + 7) / 8 : took;
    consider_for_pool(self, input, result);
}

static bool should_stop(const worker *self, uint64_t run)
{
    const blackbox_options *options = self->options;
    const board *shared = self->shared;
    uint64_t runs = board_runs(shared);
    bool hopeless =
        (!shared->input_was_read && runs >= CONFIRMATIONS) ||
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
        .program = subject_new(options->argv, scratch, options->memory_bytes),
        .mutator = mutator_new(NULL),
        .rng = pfz_rng_seeded(options->seed, job),
    };
    pfz_buf input = {0};
    for (uint64_t run; run = shared->runs_begun++, !should_stop(&self, run);) {
        assign(&input, next_input(&self, run));
        outcome result = run_and_confirm(&self, pfz_span_of_buf(&input));
        if (run >= seeds->count && !mutator_has_generated(self.mutator) &&
            result.kind != OUTCOME_INTERRUPTED)
            shared->mutated++;
        take_outcome(&self, pfz_span_of_buf(&input), &result);
    }
    pfz_buf_free(&input);
    pfz_buf_free(&self.messages);
    input_list_free(&self.pool);
    mutator_free(self.mutator);
    subject_free(self.program);
}
