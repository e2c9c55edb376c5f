#include "kernel/compare/difference.h"

#include "common/os/errno_name.h"
#include "kernel/triage/shrink.h"
#include "perfuzz/record.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    RECORD_TYPES = 64,
    DYNAMIC_TYPE_LIMIT = 1024, /* PMUs are numbered upwards from the fixed types */
    ROOMY_BYTES = 2048,        /* half of the smallest ring */
    MOST_WORDS = 63,           /* of a record whose size is compared */
    /* What these hold depends on where a sample fell, or on who is still in the group. */
    VARYING_FIELDS = PFZ_SAMPLE_READ | PFZ_SAMPLE_CALLCHAIN | PFZ_SAMPLE_RAW |
                     PFZ_SAMPLE_BRANCH_STACK | PFZ_SAMPLE_REGS_USER | PFZ_SAMPLE_STACK_USER |
                     PFZ_SAMPLE_AUX,
    /* These hold paths, symbols or code. */
    VARYING_RECORDS = 1 << PFZ_RECORD_MMAP | 1 << PFZ_RECORD_MMAP2 | 1 << PFZ_RECORD_KSYMBOL |
                      1 << PFZ_RECORD_CGROUP | 1 << PFZ_RECORD_TEXT_POKE |
                      1 << PFZ_RECORD_CALLCHAIN_DEFERRED,
    /* A task's own operations cause these, whatever the timing. */
    CERTAIN_RECORDS = 1 << PFZ_RECORD_MMAP | 1 << PFZ_RECORD_MMAP2 | 1 << PFZ_RECORD_COMM |
                      1 << PFZ_RECORD_FORK | 1 << PFZ_RECORD_EXIT | 1 << PFZ_RECORD_NAMESPACES,
};

const char *const side_names[SIDES] = {"base", "patched"};

bool outcome_has_finding(const outcome *result, const char *title, const known_bug *known)
{
    symptom all[MOST_VIOLATIONS];
    for (size_t i = 0, count = outcome_symptoms(result, all); i < count; i++) {
        if (all[i].known == known && strcmp(all[i].title, title) == 0)
            return true;
    }
    return false;
}

/* The first that only one side has, past `skipped` others. */
static difference find_in_findings(const outcome results[SIDES], uint64_t skipped)
{
    uint64_t number = 0;
    for (side which = SIDES; which-- > 0;) {
        symptom all[MOST_VIOLATIONS];
        for (size_t i = 0, count = outcome_symptoms(&results[which], all); i < count; i++) {
            /* A kernel that has crashed cannot say whether it fails the check too. */
            if ((all[i].wrong && results[!which].kind != OUTCOME_DONE) ||
                outcome_has_finding(&results[!which], all[i].title, all[i].known) ||
                number++ < skipped)
                continue;
            difference found = {DIFFERS_IN_FINDING, (size_t)number,
                                .values = {which == BASE, which == PATCHED}, .known = all[i].known};
            snprintf(found.finding, sizeof found.finding, "%s", all[i].title);
            return found;
        }
    }
    return (difference){SAME};
}

static bool is_dynamic_type(uint64_t type)
{
    return type > PFZ_TYPE_BREAKPOINT && type < DYNAMIC_TYPE_LIMIT;
}

/* Which PMU has a number, and where an instruction starts for a kprobe, is up to the build. */
static bool depends_on_build(const op *step, int32_t status)
{
    const char *unit = op_text(step, ARG_PMU);
    if (step->kind == OP_OPEN && !unit)
        return is_dynamic_type(pfz_attr_get(step->attr, PFZ_ATTR_TYPE)) ||
               (pfz_type_is_generic(pfz_attr_get(step->attr, PFZ_ATTR_TYPE)) &&
                is_dynamic_type(pfz_attr_get(step->attr, PFZ_ATTR_CONFIG) >> PFZ_PMU_TYPE_SHIFT));
    return unit && strcmp(unit, "kprobe") == 0 &&
           (!op_text(step, ARG_SYMBOL) || pfz_attr_get(step->attr, PFZ_ATTR_PROBE_OFFSET) ||
            status == ENOENT || status == EADDRNOTAVAIL);
}

static bool was_interrupted(const op *step, int32_t status)
{
    return step->kind == OP_WORK && step->arg[ARG_KIND] == WORK_BUSY && status == EAGAIN;
}

/* For each type of record, sets bit N if one of N words was consumed. */
static void collect_sizes(const queue_answer *answer, size_t at, uint64_t sizes[RECORD_TYPES])
{
    const op_result *result = &answer->results[at];
    uint64_t end = (uint64_t)result->evidence_at + result->evidence_size;
    struct {
        uint32_t type;
        uint16_t misc, size;
    } header;
    for (uint64_t next = result->evidence_at + sizeof(ring_evidence);
         end <= answer->seen.used && next + sizeof header <= end; next += header.size) {
        memcpy(&header, answer->seen.bytes + next, sizeof header);
        if (header.size < sizeof header || header.size % 8 || header.type >= RECORD_TYPES)
            return;
        sizes[header.type] |= PFZ_BIT(PFZ_MIN(header.size / 8, MOST_WORDS));
    }
}

static uint64_t varying_records(const prog *program)
{
    uint64_t types = VARYING_RECORDS;
    for (const op *step = program->ops; step && step < program->ops + program->count; step++) {
        /* What is read from there on may be no record at all. */
        if (step->kind == OP_SCRIBBLE)
            return UINT64_MAX;
        if (step->attr && (pfz_attr_get(step->attr, PFZ_ATTR_SAMPLE_TYPE) & VARYING_FIELDS))
            types |= PFZ_BIT(PFZ_RECORD_SAMPLE);
    }
    return types;
}

/* None if other tasks are seen too, or if a record may have been crowded out. */
static uint64_t certain_records(const prog *program, const outcome results[SIDES], size_t at)
{
    for (size_t i = 0; i <= at; i++) {
        const op *step = &program->ops[i];
        const op_result *base = &results[BASE].answer->results[i];
        const op_result *patched = &results[PATCHED].answer->results[i];
        if (step->kind == OP_SCRIBBLE ||
            (step->kind == OP_OPEN && step->arg[ARG_PID] != PID_SELF) ||
            (step->kind == OP_CONSUME &&
             PFZ_MAX(base->evidence_size, patched->evidence_size) > ROOMY_BYTES))
            return 0;
    }
    return CERTAIN_RECORDS;
}

/* Events that share a ring write records of several sizes, so one size in common will do. */
static bool records_differ(const prog *program, const outcome results[SIDES], difference *found)
{
    uint64_t sizes[SIDES][RECORD_TYPES] = {0}, varying = varying_records(program),
             certain = certain_records(program, results, found->at);
    for (side which = 0; which < SIDES; which++)
        collect_sizes(results[which].answer, found->at, sizes[which]);
    for (unsigned type = 0; type < RECORD_TYPES; type++) {
        uint64_t base = sizes[BASE][type], patched = sizes[PATCHED][type];
        bool is_resized = !(varying >> type & 1) && base && patched && !(base & patched);
        if (!is_resized && !((certain >> type & 1) && !base != !patched))
            continue;
        found->kind = DIFFERS_IN_RECORD;
        found->detail = type;
        for (side which = 0; which < SIDES; which++)
            found->values[which] =
                !sizes[which][type]
                    ? 0
                    : INT64_C(8) *
                          pfz_popcount((sizes[which][type] & (0 - sizes[which][type])) - 1);
        return true;
    }
    return false;
}

static difference find_in_answers(const prog *program, const outcome results[SIDES], size_t first)
{
    for (size_t i = first; i < program->count; i++) {
        const op *step = &program->ops[i];
        const op_result *base = &results[BASE].answer->results[i];
        const op_result *patched = &results[PATCHED].answer->results[i];
        difference found = {DIFFERS_IN_STATUS, i, step->kind, step->arg[ARG_REQUEST],
                            .values = {base->status, patched->status}};
        if (base->status != patched->status) {
            bool is_noise =
                was_interrupted(step, base->status) || was_interrupted(step, patched->status) ||
                base->status == STATUS_MISSING || patched->status == STATUS_MISSING ||
                depends_on_build(step, base->status) || depends_on_build(step, patched->status);
            return is_noise ? find_in_findings(results, 0) : found;
        }
        if (base->value != patched->value &&
            (step->kind == OP_OPEN ? base->status == E2BIG : step->kind == OP_READ)) {
            return (difference){DIFFERS_IN_SIZE, i, step->kind,
                                .values = {(uint32_t)base->value, (uint32_t)patched->value}};
        }
        if (step->kind == OP_CONSUME && records_differ(program, results, &found))
            return found;
    }
    return find_in_findings(results, 0);
}

difference difference_find(const prog *program, const outcome results[SIDES])
{
    if (results[BASE].kind == OUTCOME_DONE && results[PATCHED].kind == OUTCOME_DONE)
        return find_in_answers(program, results, 0);
    /* If both crash, it may be one bug whose function has another name in each build. */
    bool one_is_done = results[BASE].kind == OUTCOME_DONE || results[PATCHED].kind == OUTCOME_DONE;
    bool is_lost = results[BASE].kind == OUTCOME_LOST || results[PATCHED].kind == OUTCOME_LOST;
    return one_is_done && !is_lost ? find_in_findings(results, 0) : (difference){SAME};
}

difference difference_next(const difference *last, const prog *program,
                           const outcome results[SIDES])
{
    if (last->kind == DIFFERS_IN_FINDING)
        return find_in_findings(results, last->at);
    bool is_harmless =
        last->kind != SAME &&
        (last->kind != DIFFERS_IN_STATUS || (last->values[BASE] > 0 && last->values[PATCHED] > 0));
    return is_harmless ? find_in_answers(program, results, last->at + 1) : (difference){SAME};
}

const violation *difference_fault(const difference *found, const outcome *result)
{
    for (size_t i = 0; result->kind == OUTCOME_DONE && i < result->wrong->count; i++) {
        const violation *wrong = &result->wrong->items[i];
        if (wrong->op == found->at)
            return wrong;
    }
    return NULL;
}

/* It says something of the kernel, and nothing of the attr. */
static bool is_of_attr_size(const difference *found)
{
    return found->kind == DIFFERS_IN_SIZE && found->operation == OP_OPEN;
}

bool differences_are_equal(const difference *a, const difference *b)
{
    /* A size that grows with the program is the same difference. */
    bool same_values =
        a->kind == DIFFERS_IN_STATUS || a->kind == DIFFERS_IN_FINDING
            ? memcmp(a->values, b->values, sizeof a->values) == 0
            : (a->values[BASE] < a->values[PATCHED]) == (b->values[BASE] < b->values[PATCHED]);
    return a->kind == b->kind && a->operation == b->operation && a->detail == b->detail &&
           same_values && strcmp(a->finding, b->finding) == 0 && a->known == b->known;
}

static bool is_of_open(const difference *found)
{
    return found->kind == DIFFERS_IN_STATUS && found->operation == OP_OPEN &&
           found->values[BASE] >= 0 && found->values[PATCHED] >= 0;
}

bool difference_is_plainer(const difference *plain, const difference *other)
{
    side refuser = plain->values[BASE] ? BASE : PATCHED;
    return is_of_open(plain) && is_of_open(other) && plain->values[!refuser] == 0 &&
           plain->values[refuser] == other->values[refuser];
}

static void add_feature(pfz_buf *list, const char *name, const char *bit)
{
    char entry[128];
    snprintf(entry, sizeof entry, ", %.60s%s%s,", name, bit ? "=" : "", bit ? bit : "");
    if (list->size == 0)
        pfz_buf_putc(list, ',');
    if (!strstr(pfz_buf_string(list), entry))
        pfz_buf_puts(list, entry + 1);
}

static void add_attr_features(const pfz_attr *attr, pfz_buf *list)
{
    PFZ_FOR_EACH_FIELD (field) {
        uint64_t value = pfz_attr_get(attr, field);
        const pfz_constant_set *set = pfz_attr_constants_of(attr, field);
        bool is_mask = pfz_field_is_mask(field);
        bool is_type = field == PFZ_ATTR_TYPE;
        if (field == PFZ_ATTR_SIZE || pfz_fields[field].style == PFZ_STYLE_OVERLAY ||
            value == (is_type ? PFZ_TYPE_SOFTWARE : 0))
            continue;
        for (size_t i = 0; (is_mask || is_type) && i < set->count; i++) {
            if (is_type ? value == set->items[i].number : (value & set->items[i].number) != 0)
                add_feature(list, pfz_fields[field].name, set->items[i].name);
        }
        if (is_mask ? (value & ~pfz_field_known_bits(field)) != 0 : !is_type)
            add_feature(list, pfz_attr_name_of(attr, field), is_mask ? "unknown" : NULL);
    }
    uint8_t known[PFZ_ATTR_KNOWN_SIZE];
    pfz_attr_known_bytes(known);
    for (size_t at = 0; at < attr->length; at++) {
        if (attr->bytes[at] & (at < sizeof known ? ~known[at] : 0xff))
            add_feature(list, "reserved bits", NULL);
    }
}

/* Gives ", a, b," or nothing. */
static void list_features(const prog *program, pfz_buf *list)
{
    for (const op *step = program->ops; step && step < program->ops + program->count; step++) {
        if (op_text(step, ARG_PMU))
            add_feature(list, op_text(step, ARG_PMU), NULL);
        if (step->attr)
            add_attr_features(step->attr, list);
    }
}

bool difference_is_explained(const difference *seen, const prog *program, const difference *known,
                             const prog *minimal)
{
    bool is_equal = differences_are_equal(seen, known);
    if (seen->kind == DIFFERS_IN_FINDING || is_of_attr_size(seen))
        return is_equal;
    pfz_buf features = {0};
    list_features(minimal, &features);
    bool is_specific = features.size != 0;
    pfz_buf_free(&features);
    if (!is_equal && !(is_specific && difference_is_plainer(known, seen)))
        return false;
    size_t first = minimal->count == 1 ? seen->at : 0;
    return prog_find_like(&(prog){program->ops + first, seen->at + 1 - first}, minimal) != SIZE_MAX;
}

const char *difference_class(const difference *found)
{
    if (found->kind == DIFFERS_IN_FINDING)
        return found->values[PATCHED] ? "new-finding" : "vanished-finding";
    if (found->kind != DIFFERS_IN_STATUS)
        return "layout";
    return is_of_open(found) && !(found->values[BASE] && found->values[PATCHED]) ? "accepted"
                                                                                 : "errno";
}

static void print_subject(const difference *found, pfz_buf *out)
{
    const char *record = pfz_record_type_name((uint32_t)found->detail);
    if (found->kind == DIFFERS_IN_RECORD)
        pfz_buf_printf(out, "a %s record", record ? record : "new");
    else if (is_of_attr_size(found))
        pfz_buf_puts(out, "the size that E2BIG writes back");
    else if (found->operation == OP_IOCTL)
        pfz_buf_printf(out, "ioctl %s", prog_args[ARG_REQUEST].words[found->detail]);
    else
        pfz_buf_puts(out, prog_ops[found->operation].name);
}

void difference_print(const difference *found, const prog *minimal, pfz_buf *out)
{
    if (found->kind == DIFFERS_IN_FINDING) {
        pfz_buf_puts(out, found->finding);
        return;
    }
    print_subject(found, out);
    pfz_buf features = {0};
    list_features(minimal, &features);
    if (features.size && !is_of_attr_size(found))
        pfz_buf_printf(out, " with%.*s", (int)features.size - 2, features.data + 1);
    pfz_buf_free(&features);
    for (side which = 0; which < SIDES; which++) {
        int64_t value = found->values[which];
        pfz_buf_puts(out, which == BASE ? ": " : " -> ");
        if (found->kind == DIFFERS_IN_STATUS)
            pfz_buf_puts(out, value < 0 ? "never ends"
                              : value   ? errno_name((int)value).text
                                        : "ok");
        else if (found->kind == DIFFERS_IN_RECORD && value == 0)
            pfz_buf_puts(out, "none");
        else
            pfz_buf_printf(out, "%" PRId64 " bytes", value);
    }
}
