/*
 * A callchain is the kernel's marker and frames, and then the user's marker and frames or a marker
 * and a cookie that stand for them. Either part may be missing. The user's frames are whatever lay
 * on its stack, and may look like anything.
 */
#include "kernel/check/subject.h"

typedef struct chain {
    const uint64_t *entries;
    size_t count;
    size_t user;   /* where the user's marker is, or `count` */
    size_t offset; /* of its length, in the record */
    bool has_kernel, is_deferred;
} chain;

static size_t callchain_offset(const subject *s)
{
    const pfz_read_values *values = &s->sample->read;
    size_t words = 0;
    if (s->sample->fields & PFZ_SAMPLE_READ) {
        uint64_t once =
            PFZ_FORMAT_GROUP | PFZ_FORMAT_TOTAL_TIME_ENABLED | PFZ_FORMAT_TOTAL_TIME_RUNNING;
        words = pfz_popcount(values->format & once) +
                values->count * (1 + pfz_popcount(values->format & ~once));
    }
    return (size_t)offset_of(s, PFZ_SAMPLE_READ) + 8 * words;
}

static chain chain_of(const subject *s)
{
    chain c = {s->sample->callchain, s->sample->callchain_count};
    for (; c.user < c.count && c.entries[c.user] != PFZ_CONTEXT_USER && !c.is_deferred;) {
        c.has_kernel |= c.entries[c.user] == PFZ_CONTEXT_KERNEL;
        c.is_deferred = c.entries[c.user] == PFZ_CONTEXT_USER_DEFERRED;
        c.user += !c.is_deferred;
    }
    c.offset = c.count ? callchain_offset(s) : 0;
    return c;
}

/* clang-format off */
#define MARKERS(c, name, count) SEEN_AT(HAS_CONTEXT, "PERF_CONTEXT_" #name, count, (c)->offset)
#define LACKS(c, name) {MARKERS(c, name, 1), EQUALS, NUMBER(0)}
#define HAS_ENTRIES(offset, count) {AT(U64_AT, offset), IS_AT_LEAST, NUMBER(count)}
#define ENTRY(c, name, index) SEEN_AT(U64_AT, name, (c)->entries[index], entry_offset(c, index))
/* clang-format on */

static size_t entry_offset(const chain *c, size_t index)
{
    return c->offset + 8 * (1 + index);
}

bool shows_kernel_callchain(const subject *s)
{
    chain c = chain_of(s);
    return c.has_kernel && (s->writer->call.denied & PRIVILEGE_KERNEL) &&
           !is_bpf_output(s->writer) &&
           WRONG(s, KERNEL_IP, ("an unprivileged user gets a kernel callchain"), LACKS(&c, KERNEL));
}

static bool has_unwanted_part(const subject *s, const chain *c)
{
    if (c->has_kernel && FIELD(s->writer, EXCLUDE_CALLCHAIN_KERNEL))
        return WRONG(s, CALLCHAIN, ("frames despite exclude_callchain_kernel"), LACKS(c, KERNEL));
    if (c->user < c->count && FIELD(s->writer, EXCLUDE_CALLCHAIN_USER))
        return WRONG(s, CALLCHAIN, ("frames despite exclude_callchain_user"),
                     c->is_deferred ? (condition)LACKS(c, USER_DEFERRED)
                                    : (condition)LACKS(c, USER));
    return c->is_deferred && !FIELD(s->writer, DEFER_CALLCHAIN) &&
           WRONG(s, CALLCHAIN, ("a callchain is deferred without defer_callchain"),
                 LACKS(c, USER_DEFERRED));
}

/* Hardware may sample a guest or a hypervisor, which have markers of their own. */
static bool has_wrong_entry(const subject *s, const chain *c)
{
    if (c->entries[0] < PFZ_CONTEXT_MAX) {
        return WRONG(s, CALLCHAIN, ("a callchain starts without a context marker"),
                     {ENTRY(c, "the first entry", 0), IS_AT_LEAST, CONSTANT(CONTEXT_MAX)},
                     HAS_ENTRIES(c->offset, 1));
    }
    for (size_t i = 0; event_is_software(s->writer) && i < c->user; i++) {
        uint64_t entry = c->entries[i];
        if (i ? entry >= PFZ_CONTEXT_MAX : entry != PFZ_CONTEXT_KERNEL)
            return WRONG(s, CALLCHAIN, ("a context marker is out of place"),
                         {SEEN_AT(ODD_ENTRY, NULL, 1, c->offset), EQUALS, NUMBER(0)});
        if (!is_kernel_address(entry))
            return WRONG(s, CALLCHAIN, ("a user address among the kernel's frames"),
                         {SEEN_AT(ODD_ENTRY, NULL, 1, c->offset), EQUALS, NUMBER(0)});
    }
    return false;
}

/* A uretprobe's trampoline starts a page, and a callchain shows the return address in its place. */
static bool may_be_in_trampoline(const subject *s)
{
    FOR_EACH_EVENT (s->c->m, each) {
        if (event_has_pmu(each, "uprobe") && (FIELD(each, CONFIG) & 1))
            return s->sample->ip % 4096 == 0;
    }
    return false;
}

static bool disagrees_with_sample(const subject *s, const chain *c)
{
    bool in_user = mode_of(s) == PFZ_RECORD_MISC_USER;
    if (!is_exact_sample(s))
        return false;
    if (in_user ? c->has_kernel : !c->has_kernel && !FIELD(s->writer, EXCLUDE_CALLCHAIN_KERNEL))
        return WRONG(s, CALLCHAIN, ("a callchain starts in another context than its sample"),
                     {MARKERS(c, KERNEL, in_user), EQUALS, NUMBER(!in_user)},
                     {MODE(s), EQUALS, NUMBER(mode_of(s))}, HAS_ENTRIES(c->offset, 1));
    return in_user && !c->is_deferred && c->count > 1 && (s->sample->fields & PFZ_SAMPLE_IP) &&
           c->entries[1] != s->sample->ip && !may_be_in_trampoline(s) &&
           WRONG(s, CALLCHAIN, ("a user sample's first frame is not its ip"),
                 {ENTRY(c, "the first frame", 1), EQUALS,
                  SEEN_AT(U64_AT, "the ip", s->sample->ip, offset_of(s, PFZ_SAMPLE_IP))},
                 HAS_ENTRIES(c->offset, 2), {ENTRY(c, NULL, 0), EQUALS, CONSTANT(CONTEXT_USER)});
}

static bool has_wrong_length(const subject *s, const chain *c)
{
    /* The cookie counts as a context, and so may be left out along with the markers. */
    size_t cookies = c->count - c->user - 1;
    if (c->is_deferred && (cookies == 1 ? c->entries[c->user + 1] == 0
                                        : cookies || s->c->m->max_contexts > 1u + c->has_kernel))
        return WRONG(s, CALLCHAIN, ("a deferred callchain does not end in one cookie"),
                     {AT(COOKIE, c->offset), IS_NOT, NUMBER(0)},
                     {MARKERS(c, USER_DEFERRED, 1), EQUALS, NUMBER(1)});
    uint64_t most = s->writer->max_stack;
    size_t frames = (c->is_deferred ? c->user : c->count - (c->user < c->count)) - c->has_kernel;
    return frames > most && event_is_software(s->writer) &&
           WRONG(s, CALLCHAIN, ("more frames than sample_max_stack"),
                 {SEEN_AT(FRAMES, NULL, frames, c->offset), IS_AT_MOST, NUMBER(most)});
}

/* See work_compat_spin in runtime/compat.h. On a real machine, other tasks may be 32-bit too. */
static bool lacks_compat_frame(const subject *s, const chain *c)
{
    enum {
        CALLER = 0x5a32
    };
    condition is_compat = is_in_compat_mode(s);
    if (!is_compat.is || !is_exact_sample(s) || !s->c->m->kernel.is_guest || c->user != 0 ||
        c->is_deferred || s->writer->max_stack < 2)
        return false;
    condition is_users = {ENTRY(c, NULL, 0), EQUALS, CONSTANT(CONTEXT_USER)};
    if (c->count < 3)
        return WRONG(s, CALLCHAIN, ("a 32-bit task's frames are missing"),
                     {SEEN_AT(U64_AT, "its length", c->count, c->offset), IS_AT_LEAST, NUMBER(3)},
                     is_compat, is_users);
    return c->entries[2] != CALLER &&
           WRONG(s, CALLCHAIN, ("a 32-bit task's frame is wrong"),
                 {ENTRY(c, "the second frame", 2), EQUALS, NUMBER(CALLER)}, is_compat, is_users);
}

#define NOT_THE_USERS "a deferred callchain has no cookie, or is not the user's"

bool has_wrong_callchain(const subject *s)
{
    if (s->record->type == PFZ_RECORD_CALLCHAIN_DEFERRED) {
        const pfz_deferred_callchain_record *deferred = s->record->deferred_callchain;
        if (!deferred->cookie)
            return WRONG(s, CALLCHAIN, (NOT_THE_USERS),
                         {SEEN_AT(U64_AT, "the cookie", 0, 8), IS_NOT, NUMBER(0)});
        return deferred->count && is_kernel_address(deferred->ips[0]) &&
               WRONG(s, CALLCHAIN, (NOT_THE_USERS),
                     {SEEN_AT(U64_AT, "the first frame", deferred->ips[0], 24), IS_BELOW,
                      KERNEL_HALF},
                     HAS_ENTRIES(16, 1));
    }
    chain c = chain_of(s);
    return c.count &&
           (has_unwanted_part(s, &c) || has_wrong_entry(s, &c) || disagrees_with_sample(s, &c) ||
            has_wrong_length(s, &c) || lacks_compat_frame(s, &c));
}
