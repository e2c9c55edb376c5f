/* How a check gets its evidence, and hands in what it finds. */
#include "kernel/check/checker.h"
#include "kernel/check/known.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

pfz_bytes check_evidence(const checker *c, size_t least)
{
    uint32_t used = c->seen->used, at = c->result.evidence_at, size = c->result.evidence_size;
    if (size < least || at % 8 || at > used || size > used - at)
        return (pfz_bytes){0};
    return (pfz_bytes){c->seen->bytes + at, size};
}

bool check_is_on(const checker *c, check_id check)
{
    return !(c->setup->skipped >> check & 1);
}

violation check_describe(const checker *c, check_id check, const event_state *subject,
                         const condition conditions[MOST_CONDITIONS], const char *title, ...)
{
    violation wrong = {check, .op = c->step ? c->m->at : NO_OP, .earlier = NO_OP, .since = NO_OP,
                       .subject = subject ? subject->opened_at : NO_OP};
    memcpy(wrong.conditions, conditions, sizeof wrong.conditions);
    int length =
        snprintf(wrong.title, sizeof wrong.title, CHECK_TITLE_PREFIX "%s: ", check_names[check]);
    va_list args;
    va_start(args, title);
    vsnprintf(wrong.title + length, sizeof wrong.title - (size_t)length, title, args);
    va_end(args);
    return wrong;
}

/* A prediction rests on all that has been set up, and not on its own event alone. */
static void note_needs(const checker *c, violation *wrong)
{
    const uint32_t predictions = 1u << CHECK_CALL_RESULT | 1u << CHECK_RECORD_DUE |
                                 1u << CHECK_READ_TIMES | 1u << CHECK_COUNT_EXACT |
                                 1u << CHECK_RECORD_LOST | 1u << CHECK_RECORD_VALUE |
                                 1u << CHECK_CONTROL_PAGE | 1u << CHECK_NOTIFICATION;
    const uint64_t harmless = PFZ_BIT(OP_READ) | PFZ_BIT(OP_CONSUME) | PFZ_BIT(OP_POLL) |
                              PFZ_BIT(OP_CLOSE) | PFZ_BIT(OP_EXEC) | PFZ_BIT(OP_EXIT);
    for (size_t i = 0; (predictions >> wrong->check & 1) && i < wrong->op; i++) {
        op_kind kind = c->m->program->ops[i].kind;
        if ((!(harmless >> kind & 1) || i == wrong->earlier) && c->results[i].status == 0 &&
            !c->m->raced[i])
            wrong->needs[i / 64] |= PFZ_BIT(i % 64);
    }
}

void check_report(checker *c, violation wrong)
{
    violations *found = c->found;
    if (!check_is_on(c, wrong.check))
        return;
    note_needs(c, &wrong);
    wrong.known = known_bug_of_violation(c, &wrong);
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].known == wrong.known && strcmp(found->items[i].title, wrong.title) == 0)
            return;
    }
    /* Known bugs must leave room for a new one. */
    if (found->count < (wrong.known ? MOST_VIOLATIONS / 2 : MOST_VIOLATIONS))
        found->items[found->count++] = wrong;
}

void check_report_since(checker *c, reading earlier, violation wrong)
{
    wrong.earlier = earlier.op;
    check_report(c, wrong);
}

reading check_reading(const checker *c, const event_state *counter, const uint64_t *words,
                      size_t word)
{
    return (reading){
        !c->m->raced[c->m->at], model_is_off(counter), false, c->m->at, word, words[word]};
}

operand check_growth(const char *name, reading now, reading earlier)
{
    return (operand){earlier.op == NO_OP ? QUANTITY_READ_WORD : QUANTITY_GROWTH, name,
                     now.value - earlier.value, (int64_t)now.word, (int64_t)earlier.word};
}

condition check_against(const char *name, reading now, relation is, reading earlier)
{
    return (condition){SEEN_AT(READ_WORD, name, now.value, now.word), is,
                       earlier.op == NO_OP
                           ? (operand)NUMBER(0)
                           : (operand)SEEN_AT(EARLIER_WORD, "value", earlier.value, earlier.word)};
}

operand check_watched_address(const checker *c, event_source source, uint64_t offset)
{
    return source == COUNTS_CALLS
               ? (operand)SEEN_AT(SITE, "site_call", c->seen->site_call, 0)
               : (operand)SEEN_AT(SITE, "site_data", c->seen->site_data + offset, offset);
}
