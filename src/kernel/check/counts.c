/* What `read` gives: its layout, and counts that make sense. */
#include "kernel/check/checker.h"

#include <errno.h>

/* Where things lie in a read, in words. */
typedef struct layout {
    bool is_group;
    size_t first;  /* the first count */
    size_t stride; /* from one member's count to the next */
    size_t id;     /* from a count to its id, or 0 */
    size_t lost;   /* likewise */
    size_t head;   /* all that is not a member's */
} layout;

static layout layout_of(const event_state *counter)
{
    uint64_t format = FIELD(counter, READ_FORMAT);
    size_t times =
        pfz_popcount(format & (PFZ_FORMAT_TOTAL_TIME_ENABLED | PFZ_FORMAT_TOTAL_TIME_RUNNING));
    bool is_group = format & PFZ_FORMAT_GROUP;
    return (layout){
        .is_group = is_group,
        .first = is_group ? 1 + times : 0,
        .stride = 1 + pfz_popcount(format & (PFZ_FORMAT_ID | PFZ_FORMAT_LOST)),
        .id = !(format & PFZ_FORMAT_ID) ? 0
              : is_group                ? 1
                                        : 1 + times,
        .lost =
            !(format & PFZ_FORMAT_LOST)
                ? 0
                : (is_group ? 0 : times) + pfz_popcount(format & (PFZ_FORMAT_ID | PFZ_FORMAT_LOST)),
        .head = is_group + times,
    };
}

/* The group's events in the order of a read. Only the event itself is sure once it has changed. */
static size_t members_of(checker *c, event_state *counter, event_state *members[PROG_MAX_OPS])
{
    size_t count = 0;
    FOR_EACH_EVENT (c->m, each) {
        if (layout_of(counter).is_group ? each->leader == counter->leader : each == counter)
            members[count++] = each;
    }
    return count;
}

static bool is_shape_known(const event_state *counter)
{
    return !layout_of(counter).is_group || !counter->leader->group_changed;
}

static bool has_right_size(checker *c, event_state *counter, const uint64_t *words,
                           size_t known_members)
{
    layout shape = layout_of(counter);
    const op_result *result = &c->result;
    uint64_t members = is_shape_known(counter) ? known_members : words ? words[0] : 0;
    uint64_t size = 8 * (shape.head + members * shape.stride);
    uint64_t room = c->step->arg[ARG_SIZE];
    bool is_right = result->status == ENOSPC
                        ? room < size || !members
                        : result->value == size && size <= room &&
                              (!words || !shape.is_group || words[0] == members);
    if (is_right || (!words && !is_shape_known(counter)))
        return true;
    condition expected = {SEEN(READ_BYTES, result->value), EQUALS, NUMBER(size)};
    if (result->status == ENOSPC)
        expected = (condition){SEEN(ERRNO, ENOSPC), IS_NOT, ERROR(ENOSPC)};
    else if (size > room)
        expected = (condition){SEEN(READ_BYTES, result->value), EQUALS, NUMBER(0)};
    else if (words && result->value == size)
        expected = (condition){SEEN_AT(READ_WORD, "nr", words[0], 0), EQUALS, NUMBER(members)};
    else if (!is_shape_known(counter))
        expected.right =
            (operand){QUANTITY_GROUP_BYTES, NULL, size, (int64_t)shape.head, (int64_t)shape.stride};
    REPORT(c, READ_LAYOUT, counter, ("a read does not have the size of its read_format"), expected);
    return false;
}

static void check_id_at(checker *c, const event_state *member, const uint64_t *words, size_t word)
{
    if (member->id && words[word] != member->id)
        REPORT(
            c, READ_LAYOUT, member, ("a read's id is not its event's"),
            {SEEN_AT(READ_WORD, "the id", words[word], word), EQUALS, SEEN(EVENT_ID, member->id)});
}

#define DISABLED_COUNT ("a disabled event's count changes")

static void check_bounds(checker *c, const event_state *member, meter_id id, reading now,
                         range right)
{
    reading last = member->meters[id].last;
    bool is_lost = id == METER_LOST;
    uint64_t growth = now.value - last.value;
    bool is_short = now.value < last.value || growth < right.least;
    if (!is_short && growth <= right.most)
        return;
    const char *name = is_lost ? "the lost count" : "the count";
    condition expected = {check_growth(name, now, last), is_short ? IS_AT_LEAST : IS_AT_MOST,
                          NUMBER(is_short ? right.least : right.most)};
    if (now.value < last.value)
        expected = check_against(name, now, IS_AT_LEAST, last);
    check_report_since(c, last,
                       check_describe(c, is_lost ? CHECK_RECORD_LOST : CHECK_COUNT_EXACT, member,
                                      (const condition[MOST_CONDITIONS]){expected},
                                      "too %s %s are counted", is_short ? "few" : "many",
                                      is_lost ? "lost records" : source_name(member->source)));
}

static void check_count(checker *c, event_state *member, reading now)
{
    meter *count = &member->meters[METER_COUNT];
    reading last = count->last;
    bool is_judged = last.valid && now.valid;
    if (is_judged && last.idle && now.value != last.value)
        REPORT_SINCE(c, last, COUNT_DISABLED, member, DISABLED_COUNT,
                     check_against("the count", now, EQUALS, last));
    /* A hardware PMU may count down, or report a level such as a temperature. */
    else if (is_judged && event_is_software(member) && now.value < last.value)
        REPORT_SINCE(c, last, COUNT_ORDER, member, ("a count goes back without a reset"),
                     check_against("the count", now, IS_AT_LEAST, last));
    else if (is_judged && member->source == COUNTS_TIME)
        check_duration(c, member, METER_COUNT, now);
    else if (is_judged && event_is_software(member))
        check_bounds(c, member, METER_COUNT, now, count->growth);
    *count = (meter){now, now.op};
}

/* Of several events that fill one ring, any may be the one that finds no room. */
static void check_lost_count(checker *c, event_state *member, reading now)
{
    meter *lost = &member->meters[METER_LOST];
    range right = lost->growth;
    for (const ring_state *each = c->m->rings; each; each = each->next)
        right.most = each->has_been_full && each->has_other_writers ? UNBOUNDED : right.most;
    if (lost->last.valid && now.valid)
        check_bounds(c, member, METER_LOST, now, right);
    *lost = (meter){now, now.op};
}

void check_read(checker *c)
{
    const op_result *result = &c->result;
    event_state *counter = model_event(c->m, ARG_EVENT), *members[PROG_MAX_OPS] = {0};
    /* An event in the error state reads as empty. */
    if (!counter || (result->status == 0 ? result->value == 0 : result->status != ENOSPC))
        return;
    pfz_bytes bytes = check_evidence(c, 8);
    const uint64_t *words =
        result->status == 0 && bytes.size == result->value ? (const void *)bytes.data : NULL;
    size_t count = members_of(c, counter, members);
    layout shape = layout_of(counter);
    if (words && shape.is_group && words[0] > bytes.size)
        words = is_shape_known(counter) ? words : NULL;
    if (!has_right_size(c, counter, words, count) || !words)
        return;
    check_times(c, counter, words);
    if (!is_shape_known(counter))
        count = PFZ_MIN(count, counter->leader == counter && words[0]);
    const meter *first = count ? &members[0]->meters[METER_COUNT] : NULL;
    c->found->predicted[PREDICTED_COUNTS].exact +=
        first && first->last.valid && (first->last.idle || range_is_exact(first->growth));
    for (size_t i = 0; i < count; i++) {
        size_t word = shape.first + i * shape.stride;
        if (shape.id)
            check_id_at(c, members[i], words, word + shape.id);
        check_count(c, members[i], check_reading(c, members[i], words, word));
        if (shape.lost)
            check_lost_count(c, members[i], check_reading(c, members[i], words, word + shape.lost));
    }
}

/* Between two reads, a task has no page faults but its workload's and its signals' handlers'. */
static uint64_t most_in_round(const checker *c, const event_state *counter, range both)
{
    bool is_alone = counter->call.scope == SCOPE_TASK && counter->may_count == 1u << c->step->task;
    if (counter->source == COUNTS_FAULTS && c->step->arg[ARG_KIND] == WORK_FAULT && is_alone &&
        !c->seen->signalled && both.most)
        return FIELD(counter, EXCLUDE_USER) ? 0 : c->step->arg[ARG_COUNT];
    return model_is_off(counter) ? 0 : both.most == UNBOUNDED ? UNBOUNDED : both.most / 2;
}

/* It tells a program that it is probed. */
static void check_references(checker *c, const work_evidence *measured)
{
    FOR_EACH_EVENT (c->m, probe) {
        if (probe->source == COUNTS_PROBED_CALLS && probe->open.arg[ARG_COUNTER] &&
            !(FIELD(probe, CONFIG) >> 32) && probe->latest_hits.least &&
            !(measured && measured->references) && c->seen->used < EVIDENCE_BYTES / 2)
            REPORT(c, COUNT_EXACT, probe, ("too few references to a uprobe are counted"),
                   {SEEN(REFERENCES, 0), IS_AT_LEAST, NUMBER(1)});
    }
}

void check_work(checker *c)
{
    const event_state *counter = model_event(c->m, ARG_EVENT);
    pfz_bytes bytes = check_evidence(c, sizeof(work_evidence));
    check_signals(c);
    check_references(c, (const void *)bytes.data);
    if (!counter || !bytes.size || c->m->raced[c->m->at] || counter->source <= COUNTS_TIME ||
        counter->leader->is_limited || (layout_of(counter).is_group && counter->leader != counter))
        return;
    const work_evidence *measured = (const void *)bytes.data;
    size_t word = layout_of(counter).first;
    uint64_t counts[PFZ_COUNT(measured->readings)];
    for (size_t i = 0; i < PFZ_COUNT(counts); i++) {
        if (measured->readings[i].size <= (int64_t)(8 * word))
            return;
        counts[i] = measured->readings[i].words[word];
    }
    /* The first round also faults in the workload's own code, so only both can be too many. */
    range both = counter->latest_hits;
    uint64_t most = most_in_round(c, counter, both);
    uint64_t fewest = PFZ_MIN(counts[1] - counts[0], counts[2] - counts[1]);
    bool too_few = fewest < both.least / 2;
    if (!too_few && fewest <= most)
        return;
    condition expected = {SEEN_AT(LEAST_GROWTH, NULL, fewest, word),
                          too_few ? IS_AT_LEAST : IS_AT_MOST,
                          NUMBER(too_few ? both.least / 2 : most)};
    if (model_is_off(counter))
        REPORT(c, COUNT_DISABLED, counter, DISABLED_COUNT, expected);
    else
        REPORT(c, COUNT_EXACT, counter,
               ("too %s %s are counted", too_few ? "few" : "many", source_name(counter->source)),
               expected);
}
