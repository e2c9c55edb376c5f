/* What a profile holds. Everything is numbered by an intern table, so keys have no padding. */
#ifndef PFZ_PROFILE_MODEL_H
#define PFZ_PROFILE_MODEL_H

#include "common/os/alloc.h"
#include "common/profile/profile.h"
#include "lib/base/intern.h"

#include <string.h>

/* Texts are interned, so equal ones are one pointer. */
typedef struct function {
    uint32_t number;
    const char *path; /* of its object */
    const char *name;
    const char *distinct_name; /* unlike that of any other function of the object */
    const char *file;          /* of its first line that is known, or NULL */
} function;

/* A function that is running at a place. */
typedef struct activation {
    const function *function;
    const char *file; /* NULL when the line is not known */
    uint32_t line;
    bool is_inlined;
} activation;

typedef struct site {
    pfz_frame frame;     /* one of those at this place; with no object if no stack has one */
    size_t first, count; /* its activations, innermost first */
} site;

typedef struct stack {
    uint32_t event;
    uint32_t command;  /* a text's number */
    uint32_t places[]; /* innermost first; there is at least one */
} stack;

struct profile {
    const pfz_reader *reader;
    pfz_intern_table texts;
    pfz_intern_table stacks; /* to profile_cost */
    site *sites;             /* by place */
    size_t site_count;
    profile_cost *totals; /* for each event */
    size_t total_count;
    uint64_t not_unwound;
    const char *last_comm; /* and its text */
    uint32_t last_command;
    pfz_buf scratch;

    /* From profile_name. */
    pfz_intern_table functions;
    activation *activations;
    size_t activation_count;
};

static inline pfz_interned *intern(pfz_intern_table *table, const void *key, size_t size)
{
    return must_have(pfz_intern(table, key, size));
}

static inline pfz_interned *intern_text(pfz_intern_table *table, const char *text)
{
    return intern(table, text, strlen(text));
}

static inline const char *text_of(const profile *p, uint32_t number)
{
    return pfz_key_of(p->texts.entries[number]);
}

static inline const stack *stack_at(const profile *p, uint32_t number)
{
    return pfz_key_of(p->stacks.entries[number]);
}

static inline size_t stack_depth(const profile *p, uint32_t number)
{
    return (p->stacks.entries[number]->key_size - sizeof(stack)) / sizeof(uint32_t);
}

static inline profile_cost stack_cost(const profile *p, uint32_t number)
{
    return *(const profile_cost *)p->stacks.entries[number]->value;
}

static inline void cost_add(profile_cost *sum, profile_cost cost)
{
    sum->samples += cost.samples;
    sum->period += cost.period;
}

static inline uint64_t cost_in(profile_view view, profile_cost cost)
{
    return view.by_samples ? cost.samples : cost.period;
}

/* The table's entries, by a comparison of two pointers to such. Free it with free(). */
const pfz_interned **sorted_entries(const pfz_intern_table *table,
                                    int (*compare)(const void *, const void *));

#endif
