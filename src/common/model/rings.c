/* What becomes of the records that go to a ring: stored or lost, and whether they wake anyone. */
#include "common/model/model.h"
#include "common/os/alloc.h"

#include <string.h>

enum {
    LARGEST_SIDE_BAND = 1024, /* the paths that a program maps are short */
    LARGEST_DEFERRED = 8192,  /* the kernel keeps a page of frames */
    ONE_WORD_FIELDS = PFZ_SAMPLE_IP | PFZ_SAMPLE_TID | PFZ_SAMPLE_TIME | PFZ_SAMPLE_ADDR |
                      PFZ_SAMPLE_ID | PFZ_SAMPLE_CPU | PFZ_SAMPLE_PERIOD | PFZ_SAMPLE_STREAM_ID |
                      PFZ_SAMPLE_WEIGHT | PFZ_SAMPLE_DATA_SRC | PFZ_SAMPLE_IDENTIFIER |
                      PFZ_SAMPLE_TRANSACTION | PFZ_SAMPLE_PHYS_ADDR | PFZ_SAMPLE_CGROUP |
                      PFZ_SAMPLE_DATA_PAGE_SIZE | PFZ_SAMPLE_CODE_PAGE_SIZE |
                      PFZ_SAMPLE_WEIGHT_STRUCT,
    SAMPLE_ID_FIELDS = PFZ_SAMPLE_TID | PFZ_SAMPLE_TIME | PFZ_SAMPLE_ID | PFZ_SAMPLE_STREAM_ID |
                       PFZ_SAMPLE_CPU | PFZ_SAMPLE_IDENTIFIER
};

ring_state *ring_new(model *m, event_state *owner, uint64_t pages, bool overwrites)
{
    ring_state *made = xcalloc(1, sizeof *made);
    uint64_t asked = FIELD(owner, WATERMARK) ? FIELD(owner, WAKEUP_WATERMARK) : 0;
    made->owner = owner;
    made->bytes = pages ? (pages - 1) * m->kernel.page_size : 0;
    made->watermark = asked ? PFZ_MIN(asked, made->bytes) : made->bytes / 2;
    made->keeps_history = overwrites || FIELD(owner, WRITE_BACKWARD);
    made->is_unsure = !made->bytes;
    made->next = m->rings;
    ring_publish(made);
    return m->rings = made;
}

void ring_publish(ring_state *ring)
{
    for (meter_id id = 0; id < METER_LOST; id++)
        ring->published[id] = ring->owner->meters[id].last;
}

void ring_consume(ring_state *ring, bool is_raced)
{
    /* What it raced with may have come before it or after. */
    ring->is_unsure |= is_raced;
    if (!ring->keeps_history)
        memset(&ring->pending, 0, offsetof(struct pending, origins));
}

range model_record_bytes(const model *m, const event_state *writer, uint32_t type)
{
    uint64_t fields = FIELD(writer, SAMPLE_TYPE);
    uint64_t ids = FIELD(writer, SAMPLE_ID_ALL) * 8 * pfz_popcount(fields & SAMPLE_ID_FIELDS);
    uint64_t least = 8 + UINT64_C(8) * pfz_popcount(fields & ~(uint64_t)PFZ_SAMPLE_BRANCH_STACK);
    switch (type) {
    case PFZ_RECORD_SAMPLE:
        return (range){least, fields & ~(uint64_t)ONE_WORD_FIELDS ? model_largest_sample(m, writer)
                                                                  : least};
    case PFZ_RECORD_FORK:
    case PFZ_RECORD_EXIT:
        return EXACTLY(32 + ids);
    case PFZ_RECORD_COMM:
        return (range){24 + ids, 32 + ids};
    case PFZ_RECORD_CALLCHAIN_DEFERRED:
        return (range){8 + ids, LARGEST_DEFERRED + LARGEST_SIDE_BAND};
    default:
        return (range){8 + ids, LARGEST_SIDE_BAND};
    }
}

static void note_origin(struct pending *pending, origin from, range count)
{
    from.count = count.least;
    if (range_is_exact(count) && from.op != NO_OP && pending->origin_count < MOST_ORIGINS)
        pending->origins[pending->origin_count++] = from;
    else
        pending->untraced |= 1u << from.type;
}

/* It may wake up as its head reaches the watermark, and must once that is passed. */
static range watermark_wakeups(const ring_state *ring, const event_state *writer, range count,
                               range size)
{
    range bytes = range_product(count, size), head = ring->head;
    bool is_first = head.least == 0;
    range wakeups = range_crossings((range){head.least - !is_first, head.most},
                                    (range){bytes.least - (is_first && bytes.least), bytes.most},
                                    ring->watermark);
    /* Linux counts the wake-ups of wakeup_events as bytes, and lags behind a small watermark. */
    bool is_shifted =
        ring->has_other_writers || (!FIELD(writer, WATERMARK) && FIELD(writer, WAKEUP_EVENTS));
    bool is_past_first = range_sum(head, bytes).most >= ring->watermark;
    if (FIELD(writer, WRITE_BACKWARD) || (is_shifted && is_past_first))
        return UP_TO(count.most);
    return (range){wakeups.least, is_past_first && (ring->watermark < 2 * size.most ||
                                                    pfz_popcount(ring->types) > 1)
                                      ? count.most
                                      : wakeups.most};
}

static void note_wakeups(ring_state *ring, const event_state *writer, uint32_t type, range count,
                         range size)
{
    uint64_t every = FIELD(writer, WATERMARK) ? 0 : FIELD(writer, WAKEUP_EVENTS);
    range wakeups = watermark_wakeups(ring, writer, count, size);
    if (type == PFZ_RECORD_SAMPLE && every) {
        wakeups = range_sum(wakeups, ring->has_other_writers || every > INT32_MAX
                                         ? UP_TO(count.most)
                                         : range_crossings(ring->samples, count, every));
        ring->samples = range_sum(ring->samples, count);
    }
    ring->wakeups = range_sum(ring->wakeups, wakeups);
    ring->head = range_sum(ring->head, range_product(count, size));
}

/* The next record that is stored brings a LOST record for those that were not. */
static void store(const model *m, event_state *writer, origin from, range count)
{
    ring_state *ring = writer->sink;
    struct pending *pending = &ring->pending;
    range size = model_record_bytes(m, writer, from.type);
    range lost_bytes = UP_TO(ring->untold.most ? LARGEST_LOST : 0);
    uint64_t room = ring->bytes - 1 - PFZ_MIN(pending->bytes.least, ring->bytes - 1);
    uint64_t fitting =
        pfz_popcount(ring->types) == 1 && !ring->has_other_writers && !ring->keeps_history
            ? room / size.least
            : UNBOUNDED;
    pending->bytes = range_sum(
        pending->bytes,
        range_sum(lost_bytes,
                  range_product((range){PFZ_MIN(count.least, fitting), count.most}, size)));
    bool may_be_full = pending->bytes.most >= ring->bytes;
    ring->has_been_full |= may_be_full;
    ring->head = range_sum(ring->head, lost_bytes);
    pending->due[from.type] = range_sum(pending->due[from.type], count);
    pending->cause[from.type] =
        count.least || !pending->cause[from.type] ? writer : pending->cause[from.type];
    note_origin(pending, from, count);
    note_wakeups(ring, writer, from.type, may_be_full ? UP_TO(count.most) : count, size);

    /* These may have taken the room of others of the same operation, which were entered first. */
    bool is_mixed = ring->has_other_writers || pfz_popcount(ring->types) > 1;
    range lost = {count.least - PFZ_MIN(count.least, fitting), !may_be_full ? 0
                                                               : is_mixed   ? UNBOUNDED
                                                                            : count.most};
    pending->told =
        range_sum(pending->told, range_if(state_unless_unsure(count.least), ring->untold));
    pending->told = range_sum(pending->told, UP_TO(lost.most));
    ring->untold = UP_TO(count.least && !may_be_full ? 0 : ring->untold.most);
    /* With records of several sizes, a small one may be stored after a large one is lost. */
    ring->untold = range_sum(ring->untold, range_is_exact(size) ? lost : UP_TO(lost.most));
    writer->meters[METER_LOST].growth = range_sum(writer->meters[METER_LOST].growth, lost);
}

void ring_write(model *m, event_state *writer, origin from, range count)
{
    ring_state *ring = writer->sink;
    range *lost = &writer->meters[METER_LOST].growth;
    if (!count.most)
        return;
    for (ring_state *each = m->rings; writer->may_stray && each; each = each->next)
        each->is_unsure |= model_output_of(each->owner) == model_output_of(writer);
    if (!ring || ring->is_unsure || !model_has_mapped(m, ring->owner)) {
        lost->most = ring || writer->may_stray ? UNBOUNDED : lost->most;
        if (ring)
            ring->is_unsure = true;
        return;
    }
    /* Copies of such an event write from several CPUs at once, which no ring is made for. */
    ring->is_unsure |= FIELD(writer, INHERIT) && writer->call.cpu == ANY_CPU;
    ring->has_other_writers |= ring->writer && ring->writer != writer;
    ring->writer = ring->writer ? ring->writer : writer;
    ring->types |= 1u << from.type;
    /* Another task may have been in the middle of a record as the ring was paused. */
    switch_state paused = ring->paused;
    if (paused == IS_ON && count.most == UNBOUNDED &&
        (writer->call.scope != SCOPE_TASK || writer->may_count != 1u << ring->paused_by ||
         m->raced[m->at] || writer->source == COUNTS_UNKNOWN))
        paused = IS_UNSURE;
    paused = m->raced[m->at] ? IS_UNSURE : paused;
    if (paused != IS_ON)
        store(m, writer, from, paused == IS_OFF ? count : UP_TO(count.most));
    *lost = range_sum(*lost, range_if(paused, count));
    ring->untold = range_sum(ring->untold, range_if(paused, count));
}
