/* Parse, mutate, emit, and perhaps break one thing. */
#include "parser/mutator/mutator.h"

#include "common/os/alloc.h"
#include "common/target/target.h"
#include "lib/data/format.h"
#include "parser/mutator/editor.h"

#include <stdlib.h>

#define GENERATE "generate"

enum {
    BREAK_PERCENT = 15,
    GENERATE_ATTEMPTS = 64,
    SMALL_SHARE = 32, /* an input of this fraction of the limit is thinned out half of the time */
    FIRST_TIME = 1000000,
};

static const struct mutation {
    const char *name;
    unsigned weight;
    mutation_fn *apply;
} mutations[] = {
#define MUTATION(name, weight) {#name, weight, mutate_##name},
#include "parser/mutator/mutations.def"
};

mutator *mutator_new(byte_mutator *engine)
{
    mutator *self = xcalloc(1, sizeof *self);
    self->kernel = target_everything();
    self->ed = (editor){
        .file = &self->file, .donor = &self->donor, .engine = engine, .kernel = self->kernel};
    return self;
}

void mutator_free(mutator *self)
{
    model_free(&self->file);
    model_free(&self->donor);
    pfz_arena_free(&self->ed.decoder.arena);
    pfz_buf_free(&self->ed.scratch);
    pfz_buf_free(&self->out);
    pfz_buf_free(&self->sites);
    pfz_buf_free(&self->description);
    target_free(self->kernel);
    free(self);
}

model *editor_donor(editor *ed)
{
    if (!ed->donor_parsed && !model_parse(ed->donor, ed->donor_bytes))
        return NULL;
    ed->donor_parsed = true;
    return ed->donor;
}

const char *mutator_describe(const mutator *self)
{
    return pfz_buf_string(&self->description);
}

bool mutator_has_generated(const mutator *self)
{
    return pfz_span_equals(pfz_span_of_buf(&self->description), GENERATE);
}

static void describe(mutator *self, const char *name)
{
    if (self->description.size)
        pfz_buf_putc(&self->description, '+');
    pfz_buf_puts(&self->description, name);
}

static pfz_bytes bytes_of_span(pfz_span span)
{
    return (pfz_bytes){(const uint8_t *)span.data, span.size};
}

static void begin(mutator *self, pfz_rng *rng, pfz_span donor)
{
    editor *ed = &self->ed;
    ed->rng = rng;
    ed->wild = !pfz_rng_one_in(rng, 3);
    ed->clock = FIRST_TIME + 1000 * pfz_rng_below(rng, 32);
    ed->donor_bytes = bytes_of_span(donor);
    ed->donor_parsed = false;
    pfz_buf_truncate(&self->description, 0);
}

/* Drops a part chosen in proportion to its size. Returns how many bytes that saves, or 0. */
static size_t drop_something(model *file, pfz_rng *rng, size_t excess, size_t total)
{
    size_t aim = pfz_rng_below(rng, total);
    for (size_t i = 0; i < file->feature_count; i++) {
        size_t size = file->features[i].bytes.size + PFZ_EXTENT_SIZE;
        if (aim < size || file->record_count == 0) {
            model_remove_feature(file, file->features[i].id);
            return size;
        }
        aim -= size;
    }
    size_t start = pfz_rng_below(rng, file->record_count);
    size_t end = start;
    size_t saved = 0;
    while (end < file->record_count && saved < excess)
        saved += file->records[end++].bytes.size;
    model_remove_records(file, start, end - start);
    if (saved || file->event_count == 0)
        return saved;
    return file->events[--file->event_count].attr->length;
}

static void emit_within(mutator *self, size_t max_size)
{
    pfz_rng *rng = self->ed.rng;
    do
        model_emit(&self->file, rng, &self->out, &self->sites);
    while (self->out.size > max_size &&
           drop_something(&self->file, rng, self->out.size - max_size, self->out.size));
}

static pfz_span finish(mutator *self, size_t max_size)
{
    pfz_buf_truncate(&self->out, PFZ_MIN(self->out.size, max_size));
    return pfz_span_of_buf(&self->out);
}

pfz_span mutator_generate(mutator *self, pfz_rng *rng, size_t max_size)
{
    begin(self, rng, (pfz_span){0});
    describe(self, GENERATE);
    /* Dropping parts could leave one without another that it needs, so start again, smaller. */
    for (size_t attempt = 0; attempt < GENERATE_ATTEMPTS; attempt++) {
        model_clear(&self->file);
        generate_file(&self->ed, max_size >> attempt / 2);
        model_emit(&self->file, rng, &self->out, NULL);
        if (self->out.size <= max_size)
            return finish(self, max_size);
    }
    emit_within(self, max_size);
    return finish(self, max_size);
}

static bool apply_break(mutator *self, const breakage *damage, size_t max_size)
{
    if (damage->in_model && !damage->in_model(&self->ed))
        return false;
    emit_within(self, max_size);
    return damage->in_model || damage->in_bytes(&self->ed, &self->out, &self->sites);
}

/* What has no header gets a few blind changes, in case a parser needs that, or is replaced. */
static pfz_span mutate_unparsed(mutator *self, pfz_rng *rng, pfz_span input, size_t max_size)
{
    if (input.size == 0 || !pfz_rng_one_in(rng, 4))
        return mutator_generate(self, rng, max_size);
    describe(self, "bytes");
    pfz_bytes changed = bytes_mutated(&self->ed, bytes_of_span(input));
    pfz_buf_truncate(&self->out, 0);
    pfz_buf_append(&self->out, changed.data, changed.size);
    return finish(self, max_size);
}

void mutator_prefer_small(mutator *self)
{
    self->prefers_small = true;
}

/* Keeps a few neighbouring records, and a feature and an event or two. */
static void thin_out(model *file, pfz_rng *rng)
{
    size_t start = pfz_rng_below(rng, file->record_count);
    size_t kept = 1 + pfz_rng_below(rng, 4);
    model_remove_records(file, 0, start);
    if (file->record_count > kept)
        model_remove_records(file, kept, file->record_count - kept);
    for (kept = pfz_rng_below(rng, 3); file->feature_count > kept;)
        model_remove_feature(file, file->features[pfz_rng_below(rng, file->feature_count)].id);
    for (kept = 1 + pfz_rng_one_in(rng, 3); file->event_count > kept;) {
        model_event *event = &file->events[pfz_rng_below(rng, file->event_count)];
        model_remove_records_of(file, event);
        model_remove_event(file, event);
    }
}

pfz_span mutator_mutate(mutator *self, pfz_rng *rng, pfz_span input, pfz_span donor,
                        size_t max_size)
{
    begin(self, rng, donor);
    if (!model_parse(&self->file, bytes_of_span(input)))
        return mutate_unparsed(self, rng, input, max_size);
    if (pfz_rng_one_in(rng, 200))
        return mutator_generate(self, rng, max_size);
    size_t small = max_size / SMALL_SHARE;
    if (self->prefers_small && pfz_rng_below(rng, input.size + small) >= small) {
        thin_out(&self->file, rng);
        describe(self, "thin_out");
    }
    bool breaks = pfz_rng_percent(rng, BREAK_PERCENT);
    size_t wanted = breaks ? pfz_rng_below(rng, 2) : (size_t)1 << pfz_rng_below(rng, 3);
    while (wanted) {
        const struct mutation *mutation = PFZ_RNG_PICK_WEIGHTED(rng, mutations);
        if (mutation->apply(&self->ed)) {
            describe(self, mutation->name);
            wanted--;
        }
    }
    if (!breaks)
        emit_within(self, max_size);
    while (breaks) {
        const breakage *damage = &breakages[pfz_rng_weighted(rng, &breakages->weight,
                                                             breakage_count, sizeof *breakages)];
        breaks = !apply_break(self, damage, max_size);
        if (!breaks)
            describe(self, damage->name);
    }
    return finish(self, max_size);
}

const char *mutation_name(size_t index)
{
    if (index < PFZ_COUNT(mutations))
        return mutations[index].name;
    index -= PFZ_COUNT(mutations);
    return index < breakage_count ? breakages[index].name : NULL;
}

pfz_span mutator_apply(mutator *self, pfz_rng *rng, size_t index, pfz_span input, pfz_span donor,
                       size_t max_size)
{
    begin(self, rng, donor);
    describe(self, mutation_name(index));
    bool is_break = index >= PFZ_COUNT(mutations);
    if (!model_parse(&self->file, bytes_of_span(input)) ||
        !(is_break ? apply_break(self, &breakages[index - PFZ_COUNT(mutations)], max_size)
                   : mutations[index].apply(&self->ed)))
        return (pfz_span){0};
    if (!is_break)
        emit_within(self, max_size);
    return finish(self, max_size);
}
