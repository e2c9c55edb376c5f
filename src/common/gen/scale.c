/* Goes to the kernel's limits, and past them. */
#include "common/gen/builder.h"

enum {
    NARROW = 0,
    /* Past what 16 bits can measure of the widest read, and past the limit on descriptors. */
    MOST_MEMBERS = 4200,
    DEEPEST_STACK = 9000
};

/* It is off, or each one's open would schedule all the others anew. */
static op counter(builder *b, int leader, uint64_t read_format)
{
    op open = plausible_open(b, &(open_request){GEN_COUNTING, leader, KIND_CLOCK, true, PID_SELF,
                                                "!inherit !inherit_thread !sigtrap"});
    SET(open.attr, DISABLED, 1);
    SET(open.attr, READ_FORMAT, read_format & b->kernel->accepted[PFZ_ATTR_READ_FORMAT]);
    open.arg[ARG_FLAGS] &= ~(uint64_t)PFZ_FLAG_FD_NO_GROUP;
    return open;
}

/*
 * A group grows in steps, and is read after each. One of its events has a wide read format, so a
 * correct kernel stops it early, and the steps after that cost nothing.
 */
void scenario_large_group(builder *b)
{
    open_request request = {choose_mode(b), NO_EVENT, KIND_SOFTWARE,
                            true,           PID_SELF, "!inherit !inherit_thread disabled"};
    request.mode = gen_mode_is_plausible(request.mode) ? request.mode : GEN_COUNTING;
    op open = plausible_open(b, &request);
    bool is_leader_wide = CHANCE(b, 60), is_small = CHANCE(b, 50);
    uint64_t wide = CHANCE(b, 80) ? UINT64_MAX : PFZ_FORMAT_GROUP | PFZ_FORMAT_ID;
    if (is_leader_wide)
        SET(open.attr, READ_FORMAT, wide & b->kernel->accepted[PFZ_ATTR_READ_FORMAT]);
    int leader = emit_open(b, open), reader = leader;
    if (!holds_event(b, leader))
        return;
    emit_mmap(b, leader);
    if (!is_leader_wide)
        reader = emit_open(b, counter(b, leader, wide));
    op member = counter(b, leader, CHANCE(b, 85) ? NARROW : pfz_rng_next(b->rng));
    member.arg[ARG_COPIES] = is_small ? BETWEEN(b, 8, 60) : MOST_COPIES;
    for (size_t steps = is_small ? 1 : MOST_MEMBERS / MOST_COPIES; steps && reader != NO_EVENT;
         steps--) {
        builder_emit(b, op_clone(&member));
        EMIT(b, READ, WITH(EVENT, reader), WITH(SIZE, PROG_READ_BYTES));
    }
    op_clear(&member);
    EMIT(b, IOCTL, WITH(EVENT, leader), WITH(REQUEST, IOC_ENABLE));
    exercise_event(b, leader);
    /* While the leader is there, each member's release walks through all the others. */
    if (!is_small || CHANCE(b, 50))
        EMIT(b, CLOSE, WITH(EVENT, leader));
}

/* What follows is refused, as there is no descriptor left. */
void scenario_all_descriptors(builder *b)
{
    op open = counter(b, NO_EVENT, NARROW);
    open.arg[ARG_COPIES] = MOST_COPIES;
    for (size_t steps = MOST_MEMBERS / MOST_COPIES; steps; steps--)
        builder_emit(b, op_clone(&open));
    op_clear(&open);
}

uint64_t large_ring_pages(builder *b)
{
    return PFZ_BIT(CHANCE(b, 70) ? BELOW(b, 13) : BETWEEN(b, 19, 34)) + CHANCE(b, 90);
}

/* Samples from the bottom of a stack that is as deep as the callchain may be, or deeper. */
void scenario_deep_stack(builder *b)
{
    static const uint16_t depths[] = {127, 127, 1024, 4096, 8192};
    uint64_t limit = b->kernel->max_stack;
    if (builder_is_privileged(b) && CHANCE(b, 60)) {
        limit = PFZ_RNG_PICK(b->rng, depths) + BELOW(b, 17) - 8;
        EMIT(b, SYSCTL, WITH(SETTING, SETTING_MAX_STACK), WITH(VALUE, limit));
    }
    op open = plausible_open(b, &(open_request){GEN_SAMPLING, NO_EVENT, KIND_ANY, true, PID_SELF,
                                                "!disabled !exclude_user !exclude_callchain_user"});
    SET(open.attr, SAMPLE_TYPE, GET(open.attr, SAMPLE_TYPE) | PFZ_SAMPLE_CALLCHAIN);
    if (!builder_is_privileged(b))
        SET(open.attr, EXCLUDE_CALLCHAIN_KERNEL, 1);
    const uint64_t asked[] = {0, limit, limit + 1, UINT16_MAX};
    SET(open.attr, SAMPLE_MAX_STACK, asked[BELOW(b, CHANCE(b, 70) ? 2 : PFZ_COUNT(asked))]);
    work_kind work = work_that_fires(&open);
    int event = emit_open(b, open);
    if (!holds_event(b, event))
        return;
    int ring = emit_mmap(b, event);
    EMIT(b, WORK, WITH(KIND, work), WITH(COUNT, work == WORK_SPIN ? work_most(work) : 2),
         WITH(DEPTH, CHANCE(b, 70) ? limit + 16 : DEEPEST_STACK));
    if (ring != NO_RING)
        EMIT(b, CONSUME, WITH(RING, ring));
}
