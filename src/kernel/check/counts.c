/* What `read` gives: its layout, and counts that make sense. */
#include "kernel/check/checker.h"

#include <errno.h>

/* Where things lie in a read, in words. */
typedef struct layout {
    bool is_group;
    size_t first;  /* the first count */
    size_t stride; /* from one member's count to the next */
    size_t id;     /* from a count to its id, or 0 */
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

static void check_count_at(checker *c, event_state *member, const uint64_t *words, size_t word)
{
    reading last = member->last;
    uint64_t value = words[word];
    member->last = (reading){!c->m->raced[c->m->at], model_is_off(member), c->m->at, word, value};
    /* A hardware PMU may count down, or report a level such as a temperature. */
    bool goes_back = value < last.value && event_is_software(member);
    if (!last.valid || c->m->raced[c->m->at] || !(goes_back || (last.idle && value != last.value)))
        return;
    condition expected = {SEEN_AT(READ_WORD, "the count", value, word),
                          last.idle ? EQUALS : IS_AT_LEAST,
                          SEEN_AT(EARLIER_WORD, "count", last.value, last.word)};
    if (last.op == NO_OP)
        expected.right = (operand)NUMBER(0);
    violation wrong = last.idle ? VIOLATION(c, COUNT_DISABLED, member, DISABLED_COUNT, expected)
                                : VIOLATION(c, COUNT_ORDER, member,
                                            ("a count goes back without a reset"), expected);
    wrong.earlier = last.op;
    check_report(c, wrong);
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
    for (size_t i = 0; i < count; i++) {
        size_t word = shape.first + i * shape.stride;
        if (shape.id)
            check_id_at(c, members[i], words, word + shape.id);
        check_count_at(c, members[i], words, word);
    }
}

/*
 * A uprobe changes the instruction that a breakpoint is on. QEMU's emulation charges a hit of one
 * watchpoint to others on the same page too.
 */
static bool has_rival(const checker *c, const event_state *breakpoint)
{
    FOR_EACH_EVENT (c->m, each) {
        if (event_has_pmu(each, "uprobe") ||
            (FIELD(each, TYPE) == PFZ_TYPE_BREAKPOINT && each != breakpoint))
            return true;
    }
    return breakpoint->open.arg[ARG_COPIES];
}

const char *check_what_it_counts(const checker *c, const event_state *counter)
{
    work_kind work = (work_kind)c->step->arg[ARG_KIND];
    const op *open = &counter->open;
    uint64_t type = FIELD(counter, TYPE), config = FIELD(counter, CONFIG),
             site = open->arg[ARG_SITE];
    if (op_text(open, ARG_TRACEPOINT) || op_text(open, ARG_SYMBOL) || counter->may_miss_counts)
        return NULL;
    if (type == PFZ_TYPE_SOFTWARE && work == WORK_FAULT)
        return config == PFZ_COUNT_SW_PAGE_FAULTS || config == PFZ_COUNT_SW_PAGE_FAULTS_MIN
                   ? "page faults"
                   : NULL;
    /* The site's offset reaches the kernel only in an attr that is long enough. */
    const pfz_field_info *place = &pfz_fields[PFZ_ATTR_PROBE_OFFSET];
    if (event_has_pmu(counter, "uprobe"))
        return site == SITE_CALL && work == WORK_CALL && !FIELD(counter, PROBE_OFFSET) &&
                       counter->attr->length >= place->since
                   ? "uprobe hits"
                   : NULL;
    if (type != PFZ_TYPE_BREAKPOINT)
        return NULL;
    uint64_t access = FIELD(counter, BP_TYPE), offset = FIELD(counter, BP_ADDR);
    bool hits = access == PFZ_BREAKPOINT_X
                    ? site == SITE_CALL && work == WORK_CALL && offset == 0
                    : site == SITE_DATA && work == WORK_STORE && (access & PFZ_BREAKPOINT_W) &&
                          offset < 16 && FIELD(counter, BP_LEN) <= 8;
    /* Without x86's resume flag, an instruction that a signal has come before hits again. */
    bool may_repeat = c->seen->signalled && !target_is_x86(&c->m->kernel);
    return hits && !may_repeat && !has_rival(c, counter) ? "breakpoint hits" : NULL;
}

static bool surely_counts(const checker *c, const event_state *counter)
{
    const event_state *leader = counter->leader;
    FOR_EACH_EVENT (c->m, each) {
        /* Throttling or a lack of counters stops a whole group. */
        if (each->leader == leader && (FIELD(each, SAMPLE_PERIOD) || !event_is_software(each)))
            return false;
    }
    return counter->state == IS_ON && leader->state == IS_ON &&
           (leader == counter || !leader->group_changed) &&
           (counter->counted >> c->step->task & 1) && counter->call.cpu == -1 &&
           !FIELD(counter, EXCLUDE_USER) && !c->seen->events_disabled;
}

/* The most that a round may count, or UINT64_MAX. */
static uint64_t most_counted(const checker *c, const event_state *counter, uint64_t rounds)
{
    bool faults = FIELD(counter, TYPE) == PFZ_TYPE_SOFTWARE;
    bool alone = counter->call.scope == SCOPE_TASK && !FIELD(counter, INHERIT);
    bool of_this_task = counter->call.subject == c->step->task;
    /* Other tasks, and signal handlers, have page faults of their own. */
    if (faults && (!alone || !of_this_task || c->seen->signalled))
        return model_is_off(counter) ? 0 : UINT64_MAX;
    bool excluded = FIELD(counter, EXCLUDE_USER) && !event_has_pmu(counter, "uprobe");
    return model_is_off(counter) || excluded || (alone && !of_this_task && !c->m->has_run_exec)
               ? 0
               : rounds;
}

void check_work(checker *c)
{
    const op *work = c->step;
    const event_state *counter = model_event(c->m, ARG_EVENT);
    deferred_note_work(c);
    pfz_bytes bytes = check_evidence(c, sizeof(work_evidence));
    const char *what = counter && bytes.size ? check_what_it_counts(c, counter) : NULL;
    if (!what || c->m->raced[c->m->at] ||
        (layout_of(counter).is_group && counter->leader != counter))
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
    uint64_t rounds = work->arg[ARG_COUNT], most = most_counted(c, counter, rounds);
    uint64_t fewest = PFZ_MIN(counts[1] - counts[0], counts[2] - counts[1]);
    bool too_few = fewest < rounds && surely_counts(c, counter);
    if (!too_few && fewest <= most)
        return;
    condition expected = {SEEN_AT(LEAST_GROWTH, NULL, fewest, word),
                          too_few ? IS_AT_LEAST : IS_AT_MOST, NUMBER(too_few ? rounds : most)};
    if (model_is_off(counter))
        REPORT(c, COUNT_DISABLED, counter, DISABLED_COUNT, expected);
    else
        REPORT(c, COUNT_EXACT, counter, ("too %s %s are counted", too_few ? "few" : "many", what),
               expected);
}
