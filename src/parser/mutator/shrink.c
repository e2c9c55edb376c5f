/* Shrinks a failing file: by whole parts, which keeps it well formed, or else by bytes. */
#include "parser/mutator/editor.h"
#include "parser/mutator/mutator.h"

typedef struct shrinker {
    mutator *owner;
    pfz_buf *best;
    shrink_test *test;
    void *context;
    bool stopped;
} shrinker;

/* Tries the mutator's output, and takes it as the best so far if it still fails. */
static bool attempt(shrinker *s)
{
    pfz_buf *candidate = &s->owner->out;
    shrink_verdict verdict = s->test(s->context, pfz_span_of_buf(candidate));
    s->stopped = verdict == SHRINK_STOP;
    if (verdict != SHRINK_STILL_FAILS)
        return false;
    pfz_buf before = *s->best;
    *s->best = *candidate;
    *candidate = before;
    return true;
}

/* A kind of part: how many the file has, and how to drop some. */
typedef struct part_kind {
    size_t (*count)(const model *file);
    void (*drop)(model *file, size_t start, size_t count);
} part_kind;

static size_t count_records(const model *file)
{
    return file->record_count;
}

static size_t count_features(const model *file)
{
    return file->feature_count;
}

static size_t count_events(const model *file)
{
    return file->event_count;
}

static void drop_features(model *file, size_t start, size_t count)
{
    while (count--)
        model_remove_feature(file, file->features[start].id);
}

static void drop_events(model *file, size_t start, size_t count)
{
    while (count--)
        model_remove_event(file, &file->events[start]);
}

static void drop_compression(model *file, size_t start, size_t count)
{
    for (size_t i = start; i < start + count; i++)
        file->records[i].packed = false;
}

static const part_kind part_kinds[] = {
    {count_records, model_remove_records},
    {count_features, drop_features},
    {count_events, drop_events},
    {count_records, drop_compression},
};

static size_t count_parts(shrinker *s, const part_kind *kind)
{
    return model_parse(&s->owner->file, bytes_of_buf(s->best)) ? kind->count(&s->owner->file) : 0;
}

static bool shrink_parts(shrinker *s, const part_kind *kind)
{
    bool progress = false;
    for (size_t step = count_parts(s, kind); step; step = step == 1 ? 0 : (step + 1) / 2) {
        for (size_t start = 0, count; !s->stopped && start < (count = count_parts(s, kind));) {
            pfz_rng rng = pfz_rng_seeded(0, 0);
            kind->drop(&s->owner->file, start, PFZ_MIN(step, count - start));
            model_emit(&s->owner->file, &rng, &s->owner->out, NULL);
            if (s->owner->out.size < s->best->size && attempt(s))
                progress = true;
            else
                start += step;
        }
    }
    return progress;
}

static bool attempt_without(shrinker *s, size_t start, size_t size)
{
    const pfz_buf *best = s->best;
    pfz_buf *out = &s->owner->out;
    pfz_buf_truncate(out, 0);
    pfz_buf_append(out, best->data, start);
    pfz_buf_append(out, best->data + start + size, best->size - start - size);
    return attempt(s);
}

static void cut_tail(shrinker *s)
{
    for (size_t step = s->best->size / 2; step && !s->stopped; step /= 2) {
        while (step < s->best->size && attempt_without(s, s->best->size - step, step))
            continue;
    }
}

static void cut_bytes(shrinker *s)
{
    size_t step = 8;
    while (4 * step <= s->best->size)
        step *= 2;
    for (; step >= 8; step /= 2) {
        for (size_t start = 8; !s->stopped && start + step <= s->best->size;) {
            if (!attempt_without(s, start, step))
                start += step;
        }
    }
}

static bool fails_with_right_sizes(shrinker *s)
{
    pfz_rng rng = pfz_rng_seeded(0, 0);
    if (!model_parse(&s->owner->file, bytes_of_buf(s->best)))
        return false;
    model_emit(&s->owner->file, &rng, &s->owner->out, NULL);
    return attempt(s);
}

void mutator_shrink(mutator *self, pfz_buf *input, shrink_test *test, void *context)
{
    shrinker s = {self, input, test, context};
    /* When a wrong size is the cause, emitting repairs it, and only bytes can go. */
    if (!fails_with_right_sizes(&s)) {
        cut_tail(&s);
        cut_bytes(&s);
        return;
    }
    for (bool progress = true; progress && !s.stopped;) {
        progress = false;
        for (size_t i = 0; i < PFZ_COUNT(part_kinds); i++)
            progress |= shrink_parts(&s, &part_kinds[i]);
    }
}
