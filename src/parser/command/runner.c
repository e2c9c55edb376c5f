#include "parser/command/runner.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/signals.h"
#include "lib/base/escape.h"
#include "perfuzz/data.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_PATIENCE_MS = 100,
    CONFIRMATIONS = 3,
    MOST_DECOMPRESSED = 64 << 20
};

runner runner_start(const blackbox_options *options, board *shared, const char *scratch)
{
    return (runner){options, shared, subject_new(options->argv, scratch, options->memory_bytes),
                    mutator_new(NULL)};
}

void runner_finish(runner *self)
{
    pfz_buf_free(&self->messages);
    mutator_free(self->mutator);
    subject_free(self->program);
}

void input_assign(pfz_buf *input, pfz_span contents)
{
    pfz_buf_truncate(input, 0);
    pfz_buf_append(input, contents.data, contents.size);
    if (input->failed)
        out_of_memory();
}

static outcome run_for(runner *self, pfz_span input, uint64_t limit_ms)
{
    outcome result;
    pfz_error error;
    if (subject_run(self->program, input, limit_ms, &result, &error) != PFZ_OK) {
        board_fail(self->shared, &error);
        result.kind = OUTCOME_INTERRUPTED;
    }
    if (result.kind == OUTCOME_ACCEPTED || result.kind == OUTCOME_REJECTED) {
        uint64_t took = result.milliseconds + 1;
        self->usual_ms = self->usual_ms ? (7 * self->usual_ms + took + 7) / 8 : took;
    }
    return result;
}

/* Hangs would take most of the time, so one in a known place is not waited for to the end. */
static outcome run_impatiently(runner *self, pfz_span input, bool wait_for_new_hang)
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

outcome runner_run(runner *self, pfz_span input)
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

static bool is_in_group(runner *self, const outcome *result)
{
    bool same = pfz_span_equals(pfz_span_of(result->title), self->shrinking->title);
    pfz_lines later = {result->later_titles};
    for (pfz_span title; pfz_lines_next(&later, &title);)
        same |= pfz_span_equals(title, self->shrinking->title);
    if (same)
        input_assign(&self->messages, result->messages);
    return same;
}

static bool fails_again(runner *self, pfz_span input)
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
    runner *self = context;
    if (clock_now_ms() >= self->shrink_deadline_ms)
        return SHRINK_STOP;
    outcome result = run_impatiently(self, candidate, false);
    if (result.kind == OUTCOME_INTERRUPTED)
        return SHRINK_STOP;
    return is_in_group(self, &result) ? SHRINK_STILL_FAILS : SHRINK_PASSES;
}

static void keep_first(void *first, const pfz_error *warning)
{
    if (((pfz_error *)first)->status == PFZ_OK)
        *(pfz_error *)first = *warning;
}

/* A wrong size or offset is what our own reader can name. */
static void print_damage(pfz_span input, pfz_buf *out)
{
    pfz_error first = {0}, error = {0};
    pfz_reader_options options = {sizeof options, .max_decompressed = MOST_DECOMPRESSED,
                                  .on_warning = keep_first, .context = &first};
    pfz_reader *reader = pfz_reader_open_memory(input.data, input.size, &options, &error);
    while (reader && pfz_reader_next(reader, &error))
        continue;
    pfz_reader_close(reader);
    keep_first(&first, &error);
    if (first.status == PFZ_OK)
        return;
    pfz_buf_puts(out, "\nWhat libperfuzz finds wrong with it:\n  ");
    if (first.offset != PFZ_NO_OFFSET)
        pfz_buf_printf(out, "at %#" PRIx64 ": ", first.offset);
    pfz_buf_printf(out, "%s\n", first.message);
}

/* Shrinks it, and appends what is wrong with it. */
static void shrink(runner *self, pfz_buf *input, pfz_buf *cause)
{
    uint64_t budget_ms = 1000 * self->options->shrink_seconds, started = clock_now_ms();
    pfz_buf needed = {0};
    self->shrink_deadline_ms = started + budget_ms / 2;
    mutator_shrink(self->mutator, input, test_candidate, self);
    print_damage(pfz_span_of_buf(input), cause);
    self->shrink_deadline_ms = started + budget_ms;
    bool is_whole = mutator_shrink_fields(self->mutator, input, test_candidate, self, &needed);
    if (needed.size)
        pfz_buf_printf(cause, "\nThe fields whose values it needs, the likeliest cause first%s:\n",
                       is_whole ? "" : " (time ran out, so there may be more)");
    pfz_lines lines = {pfz_span_of_buf(&needed)};
    for (pfz_span line; pfz_lines_next(&lines, &line);)
        pfz_buf_printf(cause, "  %.*s\n", (int)line.size, line.data);
    pfz_buf_free(&needed);
}

static void save(runner *self, finding_group *group, pfz_span original, pfz_span input,
                 pfz_span cause)
{
    pfz_error error;
    const finding_text text = {original, input, cause, pfz_span_of_buf(&self->messages)};
    group->size = input.size;
    if (group_save(self->options, group, &text, &error) != PFZ_OK)
        board_fail(self->shared, &error);
}

/* A sanitizer takes far longer to name its frames than to fail, so it does that only now. */
static void name_frames(runner *self, pfz_span input)
{
    if (!messages_have_frames(pfz_span_of_buf(&self->messages)))
        return;
    subject_symbolize(self->program, true);
    outcome result = run_for(self, input, 10 * self->options->timeout_ms);
    subject_symbolize(self->program, false);
    if (result.kind == OUTCOME_CRASH)
        input_assign(&self->messages, result.messages);
}

static void work_up(runner *self, finding_group *group, pfz_span input, pfz_span messages)
{
    pfz_buf smaller = {0}, cause = {0};
    self->shrinking = group;
    input_assign(&self->messages, messages);
    save(self, group, input, input, (pfz_span){0});

    input_assign(&smaller, input);
    shrink(self, &smaller, &cause);
    bool is_shrunk = fails_again(self, pfz_span_of_buf(&smaller));
    if (!is_shrunk) {
        input_assign(&smaller, input);
        pfz_buf_truncate(&cause, 0);
        print_damage(input, &cause);
    }
    group->repeats = is_shrunk || fails_again(self, input);
    if (group->repeats) {
        name_frames(self, pfz_span_of_buf(&smaller));
        save(self, group, input, pfz_span_of_buf(&smaller), pfz_span_of_buf(&cause));
    }
    group->finished = true;
    pfz_buf_free(&smaller);
    pfz_buf_free(&cause);
}

void runner_take_findings(runner *self, pfz_span input, const outcome *result, uint64_t times)
{
    /* The next run overwrites both. */
    char *titles = xprintf("%s\n%.*s", result->title, (int)result->later_titles.size,
                           result->later_titles.size ? result->later_titles.data : "");
    pfz_buf messages = {0};
    input_assign(&messages, result->messages);
    pfz_lines lines = {pfz_span_of(titles)};
    for (pfz_span title; pfz_lines_next(&lines, &title);) {
        outcome one = {result->kind};
        memcpy(one.title, title.data, PFZ_MIN(title.size, sizeof one.title - 1));
        finding_group *group = board_add(self->shared, &one, input.size, times);
        if (group)
            work_up(self, group, input, pfz_span_of_buf(&messages));
    }
    pfz_buf_free(&messages);
    free(titles);
}
