#include "common/gen/gen.h"

#include "common/gen/builder.h"

enum {
    LONGEST_MUTANT = 80
};

typedef struct mutation {
    const generator *gen;
    pfz_rng *rng;
    const mutation_source *source;
    prog *program;
} mutation;

static op *any_op(mutation *m)
{
    return &m->program->ops[pfz_rng_below(m->rng, m->program->count)];
}

/* NULL when there is none. */
static op *any_op_with_attr(mutation *m)
{
    op *chosen = NULL;
    unsigned seen = 0;
    for (size_t i = 0; i < m->program->count; i++) {
        if (m->program->ops[i].attr && pfz_rng_one_in(m->rng, ++seen))
            chosen = &m->program->ops[i];
    }
    return chosen;
}

static void copy_ops(builder *b, const prog *from, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        builder_emit(b, op_clone(&from->ops[i]));
}

/* Rebuilds the program, with the generator's own additions where it knows what exists by then. */
static void insert_generated(mutation *m, void (*emit)(builder *b), size_t times)
{
    prog *old = m->program;
    size_t at = pfz_rng_one_in(m->rng, 3) ? old->count : pfz_rng_below(m->rng, old->count + 1);
    builder b = builder_start(m->gen, m->rng);
    for (size_t i = at; i < old->count; i++) {
        if (old->ops[i].kind == OP_OPEN && old->ops[i].arg[ARG_EVENT] < PROG_EVENTS)
            b.reserved_events |= 1u << old->ops[i].arg[ARG_EVENT];
    }
    copy_ops(&b, old, 0, at);
    if (at && prog_task_is_alive(&b.m.tasks, old->ops[at - 1].task))
        b.task = old->ops[at - 1].task;
    for (; times; times--)
        emit(&b);
    copy_ops(&b, old, at, old->count);
    m->program = builder_finish(&b);
    prog_free(old);
}

static void insert_actions(mutation *m)
{
    insert_generated(m, emit_action, pfz_rng_between(m->rng, 1, 6));
}

static void insert_scenario(mutation *m)
{
    insert_generated(m, emit_scenario, 1);
}

static void remove_op(mutation *m)
{
    if (m->program->count > 1)
        prog_remove(m->program, pfz_rng_below(m->rng, m->program->count));
}

static void repeat_op(mutation *m)
{
    op copy = op_clone(any_op(m));
    prog_insert(m->program, pfz_rng_below(m->rng, m->program->count + 1), copy);
}

static void swap_ops(mutation *m)
{
    op *a = any_op(m);
    op *b = any_op(m);
    op kept = *a;
    *a = *b;
    *b = kept;
}

/* Half of the time the partner's events get numbers of their own; else it acts on ours. */
static void splice(mutation *m)
{
    const prog *partner = m->source->partner;
    bool apart = pfz_rng_one_in(m->rng, 2);
    size_t first = apart ? 0 : pfz_rng_below(m->rng, partner->count);
    size_t at = pfz_rng_below(m->rng, m->program->count + 1);
    for (size_t i = first; i < partner->count; i++) {
        op *step = prog_insert(m->program, at, op_clone(&partner->ops[i]));
        for (arg_id id = 0; apart && id < ARG_FIRST_TEXT; id++) {
            if (arg_names_event(id) && step->arg[id] < PROG_EVENTS)
                step->arg[id] = PROG_EVENTS - 1 - step->arg[id];
        }
        at += at + 1 < m->program->count && pfz_rng_one_in(m->rng, 3) ? 2 : 1;
    }
}

static void move_to_other_task(mutation *m)
{
    op *step = any_op(m);
    step->task = any_op(m)->task;
    step->async = pfz_rng_one_in(m->rng, 2);
}

static uint64_t nearby_number(uint64_t value, unsigned width, pfz_rng *rng)
{
    size_t how = pfz_rng_below(rng, 4);
    if (how == 0)
        return pfz_rng_boundary(rng, width);
    if (how == 1)
        return value + pfz_rng_below(rng, 9) - 4;
    return how == 2 ? value * 2 : value / 2;
}

static void change_argument(mutation *m)
{
    op *step = any_op(m);
    uint64_t takes =
        (prog_ops[step->kind].needs | prog_ops[step->kind].allows) & pfz_low_bits(ARG_FIRST_TEXT);
    if (!takes)
        return;
    arg_id id = (arg_id)pfz_popcount(pfz_rng_bit_of(m->rng, takes) - 1);
    const arg_info *info = &prog_args[id];
    if (info->type == ARG_IS_OPEN_FLAGS)
        step->arg[id] ^= PFZ_BIT(pfz_rng_below(m->rng, 4));
    else if (info->type != ARG_IS_WORD)
        step->arg[id] = nearby_number(step->arg[id], 32, m->rng);
    else if (arg_names_event(id) && !pfz_rng_one_in(m->rng, 4))
        step->arg[id] = any_op(m)->arg[ARG_EVENT];
    else
        step->arg[id] = pfz_rng_below(m->rng, info->word_count);
}

static void flip_attr_bits(mutation *m)
{
    op *step = any_op_with_attr(m);
    for (size_t flips = pfz_rng_between(m->rng, 1, 4); step && flips;) {
        pfz_attr_field field = pfz_rng_one_in(m->rng, 3)
                                   ? PFZ_ATTR_SAMPLE_TYPE
                                   : (pfz_attr_field)pfz_rng_below(m->rng, PFZ_ATTR_FIELD_COUNT);
        if (pfz_fields[field].width > 2 && !pfz_field_is_mask(field))
            continue;
        uint64_t bit = pfz_rng_bit_of(m->rng, m->gen->kernel->accepted[field]);
        pfz_attr_set(step->attr, field, pfz_attr_get(step->attr, field) ^ bit);
        const pfz_attr_rule *rule = pfz_attr_check(step->attr, NULL);
        if (rule && !supply_prerequisite(rule, step->attr, m->gen->kernel->accepted))
            undo_rule(rule, step->attr);
        flips--;
    }
}

static void change_attr_number(mutation *m)
{
    op *step = any_op_with_attr(m);
    pfz_attr_field field = (pfz_attr_field)pfz_rng_below(m->rng, PFZ_ATTR_FIELD_COUNT);
    if (!step)
        return;
    /* The next field that is in use. */
    for (size_t left = PFZ_ATTR_FIELD_COUNT;
         left && (pfz_fields[field].width < 16 || !pfz_attr_get(step->attr, field)); left--)
        field = (pfz_attr_field)((field + 1) % PFZ_ATTR_FIELD_COUNT);
    if (pfz_rng_one_in(m->rng, 4))
        set_boundary_field(step->attr, m->rng);
    else
        pfz_attr_set(
            step->attr, field,
            nearby_number(pfz_attr_get(step->attr, field), pfz_fields[field].width, m->rng));
}

/* The same program around another kind of event. */
static void change_event(mutation *m)
{
    op *step = any_op_with_attr(m);
    if (!step || step->kind != OP_OPEN)
        return;
    builder b = builder_start(m->gen, m->rng);
    forget_event(step);
    SET(step->attr, CONFIG, 0);
    SET(step->attr, CONFIG1, 0);
    SET(step->attr, CONFIG2, 0);
    SET(step->attr, BP_TYPE, 0);
    bool sampling = GET(step->attr, SAMPLE_PERIOD) != 0;
    choose_event(&b, step, KIND_ANY, PMU_COUNTS_TASK | (sampling ? PMU_SAMPLES : 0), NULL);
    SET(step->attr, SAMPLE_PERIOD, sampling ? plausible_period(&b, step->attr) : 0);
    prog_free(builder_finish(&b));

    op work = op_make(OP_WORK, step->task);
    work.arg[ARG_KIND] = work_that_fires(step);
    work.arg[ARG_COUNT] = work_amount((work_kind)work.arg[ARG_KIND], m->rng);
    size_t after = (size_t)(step - m->program->ops) + 1;
    prog_insert(m->program, pfz_rng_between(m->rng, after, m->program->count), work);
}

static void apply_hint(prog *program, const hint *taken, pfz_rng *rng)
{
    op *step = &program->ops[taken->op];
    uint64_t value = taken->wanted + (pfz_rng_one_in(rng, 2) ? 0 : pfz_rng_below(rng, 3) - 1);
    if (taken->in_attr)
        pfz_attr_set(step->attr, (pfz_attr_field)taken->place, value);
    else
        step->arg[taken->place] = value;
}

/* A program that reaches a patch seldom has the flags that its new lines test. */
static void set_named_flags(mutation *m)
{
    PFZ_FOR_EACH_FIELD (field) {
        if (!m->gen->focus.named_fields[field] || pfz_fields[field].width != 1 ||
            !pfz_rng_one_in(m->rng, 3))
            continue;
        for (size_t i = 0; i < m->program->count; i++) {
            pfz_attr *attr = m->program->ops[i].attr;
            if (!attr || pfz_rng_one_in(m->rng, 3))
                continue;
            pfz_attr_set(attr, field, 1);
            const pfz_attr_rule *rule = pfz_attr_check(attr, NULL);
            if (rule)
                supply_prerequisite(rule, attr, m->gen->kernel->accepted);
        }
    }
}

prog *gen_mutate(const generator *gen, pfz_rng *rng, const mutation_source *source)
{
    static const struct {
        unsigned weight;
        void (*apply)(mutation *m);
    } mutations[] = {
        {34, insert_actions}, {12, insert_scenario},   {14, splice},
        {14, flip_attr_bits}, {6, change_event},       {5, change_attr_number},
        {8, change_argument}, {3, remove_op},          {4, repeat_op},
        {3, swap_ops},        {4, move_to_other_task},
    };
    for (;;) {
        mutation m = {gen, rng, source, prog_clone(source->program)};
        bool hinted = source->hint_count && pfz_rng_one_in(rng, 8);
        if (hinted)
            apply_hint(m.program, &source->hints[pfz_rng_below(rng, source->hint_count)], rng);
        for (size_t left = hinted ? 0 : pfz_rng_between(rng, 1, 4); left && m.program->count;
             left--) {
            PFZ_RNG_PICK_WEIGHTED(rng, mutations)->apply(&m);
            prog_repair(m.program);
        }
        set_named_flags(&m);
        while (m.program->count > LONGEST_MUTANT)
            prog_remove(m.program, m.program->count - 1);
        gen_limit_load(m.program, gen->kernel);
        for (size_t i = 0; i < m.program->count; i++)
            m.program->ops[i].origin = GEN_OTHER;
        if (m.program->count)
            return m.program;
        prog_free(m.program);
    }
}
