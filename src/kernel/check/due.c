/* A ring holds the records that are due to it, in their order, and counts those that it has lost.
 */
#include "kernel/check/ring.h"

static uint64_t largest(const checker *c, const consumed *r, uint32_t type)
{
    uint64_t most = 0;
    for (size_t i = 0; i < r->writer_count; i++)
        most = PFZ_MAX(most, model_record_bytes(c->m, r->writers[i], type).most);
    return most + LARGEST_LOST;
}

/* A ring only fills from one `consume` to the next, so what has room at the end always had. */
bool due_has_room(const checker *c, const consumed *r, uint32_t type)
{
    return r->state.pending + largest(c, r, type) <= r->state.ring_bytes;
}

/* A correct kernel may fill the ring with what this one has left out. */
static condition has_room(uint64_t bytes)
{
    return (condition){AT(FREE_BYTES, 0), IS_AT_LEAST, NUMBER(bytes)};
}

static void check_count(checker *c, const consumed *r, uint32_t type)
{
    const struct pending *pending = &r->expected->pending;
    const event_state *cause = pending->cause[type] ? pending->cause[type] : r->owner;
    const char *name = pfz_record_type_name(type);
    range due = pending->due[type];
    operand seen = SEEN_AT(RECORDS, name, r->counts[type], type);
    condition expected = {seen, IS_AT_MOST, NUMBER(due.most)};
    bool is_paused = r->expected->paused == IS_ON;
    if (r->counts[type] > due.most && !due.most && (is_paused || model_is_off(cause)))
        ring_report(c, r,
                    VIOLATION(c, RECORD_DUE, cause,
                              ("a record comes while %s",
                               is_paused ? "its ring is paused" : "its event is disabled"),
                              expected));
    else if (r->counts[type] > due.most)
        ring_report(c, r,
                    VIOLATION(c, RECORD_DUE, cause, ("too many %s records come", name), expected));
    if (r->counts[type] >= due.least || !due_has_room(c, r, type))
        return;
    expected = (condition){seen, IS_AT_LEAST, NUMBER(due.least)};
    ring_report(c, r,
                type == PFZ_RECORD_CALLCHAIN_DEFERRED
                    ? VIOLATION(c, CALLCHAIN, cause, ("deferred callchains do not come"), expected,
                                has_room(largest(c, r, type)))
                    : VIOLATION(c, RECORD_DUE, cause, ("too few %s records come", name), expected,
                                has_room(largest(c, r, type))));
}

static void check_lost(checker *c, const consumed *r)
{
    range told = r->expected->pending.told;
    uint64_t bytes = 0;
    for (uint32_t type = 0; type < RECORD_TYPES && r->lost < told.least; type++)
        bytes = PFZ_MAX(bytes, r->expected->pending.due[type].least ? largest(c, r, type) : 0);
    if (r->lost > told.most)
        ring_report(c, r,
                    VIOLATION(c, RECORD_LOST, r->owner, ("too many lost records are reported"),
                              {SEEN(LOST_RECORDS, r->lost), IS_AT_MOST, NUMBER(told.most)}));
    else if (r->lost < told.least && r->state.pending + bytes <= r->state.ring_bytes)
        ring_report(c, r,
                    VIOLATION(c, RECORD_LOST, r->owner, ("too few lost records are reported"),
                              {SEEN(LOST_RECORDS, r->lost), IS_AT_LEAST, NUMBER(told.least)},
                              has_room(bytes)));
}

/* The event may have been throttled before the first of these records. */
static void check_throttling(checker *c, const consumed *r)
{
    uint64_t on = r->counts[PFZ_RECORD_UNTHROTTLE], off = r->counts[PFZ_RECORD_THROTTLE];
    if (on > off + 1 && r->writer_count == 1 && !FIELD(r->owner, INHERIT) &&
        event_is_software(r->owner) && !r->lost && !r->expected->has_been_paused)
        ring_report(c, r,
                    VIOLATION(c, RECORD_DUE, r->owner,
                              ("an event is unthrottled that was not throttled"),
                              {SEEN(UNTHROTTLED, on - off), IS_AT_MOST, NUMBER(1)}));
}

void check_due(checker *c, const consumed *r)
{
    size_t before = c->found->count;
    bool is_exact = true;
    for (uint32_t type = PFZ_RECORD_MMAP; type < RECORD_TYPES; type++) {
        is_exact &= range_is_exact(r->expected->pending.due[type]);
        if (type != PFZ_RECORD_LOST)
            check_count(c, r, type);
    }
    check_throttling(c, r);
    /* Records that never were cannot be reported as lost either. */
    if (c->found->count == before)
        check_lost(c, r);
    c->found->predicted[PREDICTED_RINGS].exact += is_exact;
}

/* Only if all of its type that were due have come does a record's place tell what caused it. */
const origin *due_origin(const consumed *r, uint32_t type, uint64_t *index)
{
    const struct pending *pending = r->expected ? &r->expected->pending : NULL;
    if (!pending || type >= RECORD_TYPES || (pending->untraced >> type & 1) || r->is_backward ||
        r->counts[type] != pending->due[type].least)
        return NULL;
    *index = r->passed[type];
    for (const origin *each = pending->origins; each < pending->origins + pending->origin_count;
         each++) {
        if (each->type == type && *index < each->count)
            return each;
        *index -= each->type == type ? each->count : 0;
    }
    return NULL;
}

void check_order(checker *c, consumed *r, const origin *from)
{
    const origin *latest = r->latest;
    const struct pending *pending = &r->expected->pending;
    if (!latest || from->op >= latest->op) {
        r->latest = from;
        return;
    }
    uint64_t earlier = 0;
    for (const origin *each = pending->origins; each < latest && each->op <= from->op; each++)
        earlier += each->type == latest->type ? each->count : 0;
    violation wrong = VIOLATION(
        c, RECORD_DUE, r->owner, ("records come out of order"),
        {RECORDS_BEFORE(latest->type, r->passed[latest->type]), IS_AT_MOST, NUMBER(earlier)},
        {RECORDS_BEFORE(from->type, 0), EQUALS, NUMBER(r->passed[from->type])});
    wrong.record_type = from->type;
    ring_report(c, r, wrong);
}
