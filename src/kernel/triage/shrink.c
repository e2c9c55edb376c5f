#include "kernel/triage/shrink.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_PASSES = 3,
    MOST_MERGED_OPS = 16,     /* there is a candidate for each pair of events */
    MOST_MISSES_IN_A_ROW = 12 /* of sequences, each of which takes a boot and many programs */
};

typedef struct shrinker {
    prog_list *programs;
    size_t at; /* the program being shrunk */
    shrink_test *holds;
    void *context;
    bool progressed;
} shrinker;

/* One simplification of one operation. */
typedef struct edit {
    size_t op;
    enum {
        MAKE_SYNC,
        SET_ARG,
        DROP_TEXT,
        CLEAR_BITS,
        CLEAR_UNKNOWN_BYTES,
        USE_CLOCK_EVENT
    } kind;
    unsigned which; /* the argument or the field */
    uint64_t value;
    bool done;
} edit;

typedef struct edit_list {
    edit *items;
    size_t count;
} edit_list;

static prog *current(const shrinker *s)
{
    return s->programs->items[s->at];
}

static bool are_equal(const prog *a, const prog *b)
{
    pfz_buf texts[2] = {0};
    prog_print(a, &texts[0]);
    prog_print(b, &texts[1]);
    bool equal = strcmp(pfz_buf_string(&texts[0]), pfz_buf_string(&texts[1])) == 0;
    pfz_buf_free(&texts[0]);
    pfz_buf_free(&texts[1]);
    return equal;
}

/* Takes over the candidate, and keeps it if it holds. */
static bool try_candidate(shrinker *s, prog *candidate)
{
    prog *before = current(s);
    prog_repair(candidate);
    s->programs->items[s->at] = candidate;
    bool kept =
        candidate->count && !are_equal(before, candidate) && s->holds(s->context, s->programs);
    s->programs->items[s->at] = kept ? candidate : before;
    prog_free(kept ? before : candidate);
    s->progressed |= kept;
    return kept;
}

void shrink_sequence(prog_list *programs, shrink_test *holds, void *context)
{
    prog_list candidate = {xcalloc(programs->count, sizeof(prog *))};
    size_t misses = 0;
    for (size_t stride = programs->count - 1; stride; stride = stride > 1 ? (stride + 1) / 2 : 0) {
        for (size_t first = 0; first + 1 < programs->count && misses < MOST_MISSES_IN_A_ROW;) {
            size_t end = PFZ_MIN(first + stride, programs->count - 1);
            candidate.count = 0;
            for (size_t i = 0; i < programs->count; i++) {
                if (i < first || i >= end)
                    candidate.items[candidate.count++] = programs->items[i];
            }
            misses = holds(context, &candidate) ? 0 : misses + 1;
            if (misses) {
                first = end;
                continue;
            }
            for (size_t i = first; i < end; i++)
                prog_free(programs->items[i]);
            memcpy(programs->items, candidate.items,
                   (programs->count = candidate.count) * sizeof(prog *));
        }
    }
    free(candidate.items);
}

static void drop_ops(shrinker *s)
{
    for (size_t stride = (current(s)->count + 1) / 2; stride;
         stride = stride > 1 ? (stride + 1) / 2 : 0) {
        for (size_t end = current(s)->count; end;
             end = PFZ_MIN(end - PFZ_MIN(stride, end), current(s)->count)) {
            prog *candidate = prog_clone(current(s));
            for (size_t i = end; i > end - PFZ_MIN(stride, end); i--)
                prog_remove(candidate, i - 1);
            try_candidate(s, candidate);
        }
    }
}

/* Lets a child's parent do its work. */
static void merge_tasks(shrinker *s)
{
    for (size_t fork = current(s)->count; fork-- > 0;) {
        if (fork >= current(s)->count || !op_starts_task(&current(s)->ops[fork]))
            continue;
        prog *candidate = prog_clone(current(s));
        uint8_t parent = candidate->ops[fork].task,
                child = (uint8_t)candidate->ops[fork].arg[ARG_CHILD];
        for (size_t i = candidate->count; i-- > 0;) {
            op *step = &candidate->ops[i];
            bool goes = i == fork || (step->task == child && step->kind == OP_EXIT);
            step->task = step->task == child ? parent : step->task;
            step->arg[ARG_PID] = step->arg[ARG_PID] == child ? parent : step->arg[ARG_PID];
            if (goes)
                prog_remove(candidate, i);
        }
        try_candidate(s, candidate);
    }
}

static const arg_id event_args[] = {ARG_EVENT, ARG_GROUP, ARG_TO};

/* Everything that the later of two opens made is now the earlier one's. */
static void merge_opens(prog *program, size_t earlier, size_t later, bool takes_its_attr)
{
    op *first = &program->ops[earlier], *second = &program->ops[later];
    uint64_t kept = first->arg[ARG_EVENT], dropped = second->arg[ARG_EVENT];
    if (takes_its_attr) {
        op replaced = *first;
        *first = *second;
        *second = replaced;
        first->task = replaced.task;
        first->arg[ARG_EVENT] = kept;
        first->arg[ARG_GROUP] = replaced.arg[ARG_GROUP];
        first->arg[ARG_FLAGS] &= ~(uint64_t)(PFZ_FLAG_FD_OUTPUT | PFZ_FLAG_FD_NO_GROUP);
    }
    prog_remove(program, later);
    for (size_t i = later * PFZ_COUNT(event_args); i < program->count * PFZ_COUNT(event_args);
         i++) {
        uint64_t *name =
            &program->ops[i / PFZ_COUNT(event_args)].arg[event_args[i % PFZ_COUNT(event_args)]];
        *name = *name == dropped && dropped < PROG_EVENTS ? kept : *name;
    }
}

/* One event often only lends its ring to the one that matters, and dropping it would lose both. */
static void merge_events(shrinker *s)
{
    for (size_t later = current(s)->count; later-- > 0 && current(s)->count <= MOST_MERGED_OPS;) {
        bool merged = later >= current(s)->count || current(s)->ops[later].kind != OP_OPEN;
        for (size_t way = 0; way < 2 * later && !merged; way++) {
            if (current(s)->ops[way / 2].kind != OP_OPEN)
                continue;
            prog *candidate = prog_clone(current(s));
            merge_opens(candidate, way / 2, later, way % 2);
            merged = try_candidate(s, candidate);
        }
    }
}

static void use_clock_event(op *open)
{
    static const pfz_attr_field identity[] = {PFZ_ATTR_CONFIG, PFZ_ATTR_CONFIG1, PFZ_ATTR_CONFIG2,
                                              PFZ_ATTR_BP_TYPE};
    for (size_t i = 0; i < PFZ_COUNT(identity); i++) {
        if (pfz_attr_get(open->attr, identity[i]))
            pfz_attr_set(open->attr, identity[i], 0);
    }
    pfz_attr_set(open->attr, PFZ_ATTR_TYPE, PFZ_TYPE_SOFTWARE);
    for (arg_id id = ARG_FIRST_TEXT; id < ARG_LIMIT; id++)
        op_set_text(open, id, NULL);
    open->arg[ARG_SITE] = SITE_NONE;
    open->arg[ARG_COUNTER] = 0;
}

static void clear_unknown_bytes(pfz_attr *attr)
{
    uint8_t known[PFZ_ATTR_KNOWN_SIZE];
    pfz_attr_known_bytes(known);
    for (size_t at = 0; at < attr->length; at++)
        attr->bytes[at] &= at < sizeof known ? known[at] : 0;
}

static void apply(const edit *change, prog *program)
{
    op *step = &program->ops[change->op];
    switch (change->kind) {
    case MAKE_SYNC:
        step->async = false;
        break;
    case SET_ARG:
        step->arg[change->which] = change->value;
        break;
    case DROP_TEXT:
        op_set_text(step, (arg_id)change->which, NULL);
        break;
    case CLEAR_BITS:
        pfz_attr_set(step->attr, (pfz_attr_field)change->which,
                     pfz_attr_get(step->attr, (pfz_attr_field)change->which) & ~change->value);
        break;
    case CLEAR_UNKNOWN_BYTES:
        clear_unknown_bytes(step->attr);
        break;
    case USE_CLOCK_EVENT:
        use_clock_event(step);
        break;
    }
}

static void list_attr_edits(const pfz_attr *attr, size_t index, edit_list *edits)
{
    *XPUSH(edits->items, edits->count) = (edit){index, CLEAR_UNKNOWN_BYTES};
    PFZ_FOR_EACH_FIELD (field) {
        uint64_t value = pfz_attr_get(attr, field);
        bool is_registers =
            field == PFZ_ATTR_SAMPLE_REGS_USER || field == PFZ_ATTR_SAMPLE_REGS_INTR;
        bool is_mask = pfz_field_is_mask(field);
        if (field == PFZ_ATTR_TYPE || field == PFZ_ATTR_SIZE || !value)
            continue;
        if (is_registers && (value & (value - 1)))
            *XPUSH(edits->items, edits->count) =
                (edit){index, CLEAR_BITS, field, value & (value - 1)};
        for (uint64_t bits; value; value &= ~bits) {
            bits = is_mask ? value & (0 - value) : value;
            *XPUSH(edits->items, edits->count) = (edit){index, CLEAR_BITS, field, bits};
        }
    }
}

static edit_list list_edits(const prog *program)
{
    edit_list edits = {0};
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        if (step->async)
            *XPUSH(edits.items, edits.count) = (edit){i, MAKE_SYNC};
        FOR_EACH_ARG (id) {
            bool is_optional = prog_ops[step->kind].allows >> id & 1;
            /* A hold is no plainer at another place. */
            if (step->kind == OP_HOLD)
                break;
            if (id >= ARG_FIRST_TEXT ? op_text(step, id) != NULL
                                     : is_optional && step->arg[id] != prog_args[id].fallback)
                *XPUSH(edits.items, edits.count) = (edit){
                    i, id >= ARG_FIRST_TEXT ? DROP_TEXT : SET_ARG, id, prog_args[id].fallback};
        }
        if (step->kind == OP_MMAP && step->arg[ARG_PAGES] > 2)
            *XPUSH(edits.items, edits.count) = (edit){i, SET_ARG, ARG_PAGES, 2};
        if (step->kind == OP_OPEN)
            *XPUSH(edits.items, edits.count) = (edit){i, USE_CLOCK_EVENT};
        if (step->attr)
            list_attr_edits(step->attr, i, &edits);
    }
    return edits;
}

/* A hit may cost a reboot and a miss is cheap, so many edits are tried at once before few are. */
static void simplify(shrinker *s)
{
    edit_list edits = list_edits(current(s));
    for (size_t stride = edits.count; stride; stride = stride > 1 ? (stride + 1) / 2 : 0) {
        for (size_t first = 0; first < edits.count; first += stride) {
            size_t end = PFZ_MIN(first + stride, edits.count);
            prog *candidate = prog_clone(current(s));
            for (size_t i = first; i < end; i++) {
                if (!edits.items[i].done)
                    apply(&edits.items[i], candidate);
            }
            for (size_t i = try_candidate(s, candidate) ? first : end; i < end; i++)
                edits.items[i].done = true;
        }
    }
    free(edits.items);
}

/* All at once, and then one by one. */
static void give_least_sizes(shrinker *s)
{
    for (size_t only = 0; only <= current(s)->count; only++) {
        prog *candidate = prog_clone(current(s));
        for (size_t i = 0; i < candidate->count; i++) {
            pfz_attr *attr = candidate->ops[i].attr;
            if (!attr || (only && only != i + 1))
                continue;
            /* The executor adds the site's place to a field that must then be there. */
            size_t least = candidate->ops[i].arg[ARG_SITE] != SITE_NONE ? 72 : PFZ_ATTR_FIRST_SIZE;
            pfz_attr_resize(attr, pfz_attr_abi_size(PFZ_MAX(pfz_attr_used_length(attr), least)));
        }
        try_candidate(s, candidate);
    }
}

static void renumber(prog *program, const arg_id *ids, size_t id_count, uint64_t limit)
{
    uint64_t numbers[PROG_EVENTS] = {0}, used = 0;
    for (size_t i = 0; i < program->count * id_count; i++) {
        op *step = &program->ops[i / id_count];
        uint64_t *name = &step->arg[ids[i % id_count]];
        if (!op_takes(step->kind, ids[i % id_count]) || *name >= limit)
            continue;
        numbers[*name] = numbers[*name] ? numbers[*name] : ++used;
        *name = numbers[*name] - 1;
    }
}

void shrink_programs(prog_list *programs, shrink_test *holds, void *context)
{
    static const arg_id rings[] = {ARG_RING, ARG_CONTROL};
    for (shrinker s = {programs, 0, holds, context}; s.at < programs->count; s.at++) {
        s.progressed = true;
        for (unsigned pass = 0; pass < MOST_PASSES && s.progressed; pass++) {
            s.progressed = false;
            drop_ops(&s);
            merge_tasks(&s);
            merge_events(&s);
            simplify(&s);
        }
        give_least_sizes(&s);
        renumber(current(&s), event_args, PFZ_COUNT(event_args), PROG_EVENTS);
        renumber(current(&s), rings, PFZ_COUNT(rings), PROG_RINGS);
    }
}
