/* Finds the fields whose values a failure needs, and clears the others. */
#include "common/os/alloc.h"
#include "lib/base/escape.h"
#include "parser/mutator/editor.h"
#include "parser/mutator/fields.h"
#include "parser/mutator/mutator.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_LISTED = 12,
    MOST_TEXT_SHOWN = 40
};

typedef struct suspect {
    stored_field field;
    bool is_needed;
} suspect;

typedef struct search {
    pfz_buf *best, candidate;
    pfz_byte_order order;
    shrink_test *test;
    void *context;
    bool stopped;
} search;

static uint64_t value_of(const search *s, const stored_field *field)
{
    return field->is_text ? field->size
                          : pfz_load_sized(s->best->data + field->offset, field->size, s->order);
}

/* A text gets that length. */
static bool fails_with(search *s, suspect *const *some, size_t count, uint64_t value)
{
    pfz_buf_truncate(&s->candidate, 0);
    pfz_buf_append(&s->candidate, s->best->data, s->best->size);
    if (s->candidate.failed)
        out_of_memory();
    for (size_t i = 0; i < count; i++) {
        const stored_field *field = &some[i]->field;
        char *at = s->candidate.data + field->offset;
        if (field->is_text)
            memset(at + value, 0, field->size - (size_t)value);
        else
            pfz_store_sized(at, value, field->size, s->order);
    }
    shrink_verdict verdict = s->test(s->context, pfz_span_of_buf(&s->candidate));
    s->stopped |= verdict == SHRINK_STOP;
    return verdict == SHRINK_STILL_FAILS;
}

static void keep_candidate(search *s)
{
    memcpy(s->best->data, s->candidate.data, s->best->size);
}

/* Marks those that cannot take the value. With `keeps`, the others take it. */
static void bisect(search *s, suspect *const *some, size_t count, uint64_t value, bool keeps)
{
    if (!count || s->stopped)
        return;
    if (fails_with(s, some, count, value)) {
        if (keeps)
            keep_candidate(s);
    } else if (count == 1) {
        some[0]->is_needed = !s->stopped;
    } else {
        /* The later half first: it has the likelier causes. */
        bisect(s, some + count / 2, count - count / 2, value, keeps);
        bisect(s, some, count / 2, value, keeps);
    }
}

static void print_suspect(const search *s, const stored_field *field, pfz_buf *out)
{
    pfz_buf_printf(out, "%s, at %#zx: ", field->name, field->offset);
    if (field->is_text) {
        pfz_buf_printf(out, "%zu bytes of text: ", field->size);
        pfz_buf_printable(out, s->best->data + field->offset,
                          PFZ_MIN(field->size, MOST_TEXT_SHOWN));
    } else {
        pfz_buf_printf(out, value_of(s, field) < 1024 ? "%" PRIu64 : "%#" PRIx64,
                       value_of(s, field));
    }
    pfz_buf_putc(out, '\n');
}

static void find_needed(search *s, suspect *all, size_t count)
{
    suspect **set = xcalloc(count + 1, sizeof(suspect *)),
            **zero = xcalloc(count + 1, sizeof(suspect *));
    size_t set_count = 0, zero_count = 0;
    for (suspect *each = all; each < all + count; each++) {
        if (value_of(s, &each->field))
            set[set_count++] = each;
        else if (!each->field.of_attr)
            zero[zero_count++] = each;
    }
    bisect(s, set, set_count, 0, true);
    /* One that only has to be there is not wrong. */
    for (size_t i = set_count; i-- > 0 && !s->stopped;) {
        if (set[i]->is_needed && value_of(s, &set[i]->field) != 1 && !set[i]->field.of_attr &&
            fails_with(s, &set[i], 1, 1)) {
            keep_candidate(s);
            set[i]->is_needed = false;
        }
    }
    bisect(s, zero, zero_count, 1, false);
    free(zero);
    free(set);
}

bool mutator_shrink_fields(mutator *self, pfz_buf *input, shrink_test *test, void *context,
                           pfz_buf *needed)
{
    if (!model_parse(&self->file, bytes_of_buf(input)))
        return true;
    field_list fields = model_fields(&self->file, bytes_of_buf(input));
    suspect *all = xcalloc(fields.count + 1, sizeof *all);
    search s = {input, {0}, self->file.order, test, context};
    for (size_t i = 0; i < fields.count; i++)
        all[i].field = fields.items[i];
    find_needed(&s, all, fields.count);
    /* Large values come first, and of each kind those that a reader meets last. */
    size_t listed = 0;
    for (int wants_large = 1; wants_large >= 0; wants_large--) {
        for (size_t i = fields.count; i-- > 0 && listed < MOST_LISTED;) {
            const stored_field *field = &all[i].field;
            bool is_large = !field->of_attr && value_of(&s, field) >= 32;
            if (all[i].is_needed && is_large == wants_large) {
                print_suspect(&s, field, needed);
                listed++;
            }
        }
    }
    pfz_buf_free(&s.candidate);
    free(all);
    free(fields.items);
    return !s.stopped;
}
