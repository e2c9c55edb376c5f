/* A ring's control page describes that ring, and agrees with what `read` gives. */
#include "kernel/check/ring.h"

enum {
    PAGE_STRUCT_BYTES = 96 /* up to its reserved part */
};

#define IN_PAGE(r, name) SEEN_AT(PAGE_FIELD, #name, (r)->state.name, 0)

static void check_layout(checker *c, const consumed *r)
{
    const condition fixed[] = {
        {IN_PAGE(r, data_offset), EQUALS, SEEN_AT(NUMBER, "PAGE", c->m->kernel.page_size, 0)},
        {IN_PAGE(r, data_size), EQUALS, SEEN(RING_BYTES, r->state.ring_bytes)},
        {IN_PAGE(r, size), IS_AT_LEAST, NUMBER(PAGE_STRUCT_BYTES)},
        {IN_PAGE(r, cap_bit0), EQUALS, NUMBER(0)},
        {IN_PAGE(r, cap_bit0_is_deprecated), EQUALS, NUMBER(1)},
        {IN_PAGE(r, index), EQUALS, NUMBER(0)},
    };
    for (const condition *each = fixed; each < fixed + PFZ_COUNT(fixed); each++) {
        if (!condition_holds(each))
            REPORT(c, CONTROL_PAGE, r->owner, ("its %s is wrong", each->left.name), *each);
    }
}

static void compare(checker *c, const consumed *r, operand seen, relation is, reading read,
                    int64_t margin)
{
    condition expected = {seen,
                          is,
                          {QUANTITY_EARLIER_PLUS, seen.name, read.value + (uint64_t)margin,
                           (int64_t)read.word, margin}};
    if (read.op == NO_OP)
        expected.right = (operand)NUMBER(margin);
    if (!read.valid || (margin < 0 && read.value < (uint64_t)-margin) || condition_holds(&expected))
        return;
    violation wrong = VIOLATION(
        c, CONTROL_PAGE, r->owner,
        ("its %s is %s what a read gives", seen.name, is == IS_AT_MOST ? "ahead of" : "behind"),
        expected);
    wrong.earlier = read.op;
    check_report(c, wrong);
}

/* It is brought up to date only now and then, but surely by mmap, RESET and ENABLE. */
void check_control_page(checker *c, const consumed *r)
{
    const event_state *owner = r->owner;
    const ring_state *ring = event_own_ring(owner);
    const operand fields[METER_LOST] = {IN_PAGE(r, offset), IN_PAGE(r, time_enabled),
                                        IN_PAGE(r, time_running)};
    if (!ring || ring->is_scribbled || r->writer_count > 1 || owner->leader->group_has_hardware)
        return;
    check_layout(c, r);
    for (meter_id id = 0; id < METER_LOST && !FIELD(owner, INHERIT) && !c->m->raced[c->m->at];
         id++) {
        const meter *own = &owner->meters[id];
        bool is_time = id != METER_COUNT || owner->source == COUNTS_TIME;
        int64_t slack = is_time ? CLOCK_SLACK_NS : 0;
        if (is_time && !c->m->kernel.has_fine_clock)
            continue;
        compare(c, r, fields[id], IS_AT_LEAST, ring->published[id], -slack);
        if (own->growth.most < INT32_MAX)
            compare(c, r, fields[id], IS_AT_MOST, own->last, (int64_t)own->growth.most + slack);
    }
}
