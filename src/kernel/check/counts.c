/* What `read` gives: its layout, its times, and counts that make sense. */
#include "kernel/check/model.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Where things lie in a read, in words. */
typedef struct layout {
    bool is_group;
    size_t first;  /* the first count */
    size_t stride; /* from one member's count to the next */
    size_t id;     /* from a count to its id, or 0 */
    size_t head;   /* all that is not a member's */
} layout;

static layout layout_of(const event *counter)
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
static size_t members_of(model *m, event *counter, event *members[PROG_MAX_OPS])
{
    size_t count = 0;
    for (event *each = m->events; each < m->events + m->event_count; each++) {
        if (layout_of(counter).is_group ? each->leader == counter->leader : each == counter)
            members[count++] = each;
    }
    return count;
}

static bool is_shape_known(const event *counter)
{
    return !layout_of(counter).is_group || !counter->leader->group_changed;
}

static bool has_right_size(model *m, event *counter, const uint64_t *words, size_t known_members)
{
    layout shape = layout_of(counter);
    const op_result *result = &m->results[m->at];
    uint64_t members = is_shape_known(counter) ? known_members : words ? words[0] : 0;
    uint64_t size = 8 * (shape.head + members * shape.stride);
    uint64_t room = m->program->ops[m->at].arg[ARG_SIZE];
    bool is_right = result->status == ENOSPC
                        ? room < size || !members
                        : result->value == size && size <= room &&
                              (!words || !shape.is_group || words[0] == members);
    if (is_right || (!words && !is_shape_known(counter)))
        return true;
    violation wrong = check_describe(m, CHECK_READ_LAYOUT, counter,
                                     "a read does not have the size of its read_format");
    DETAIL(wrong,
           "%" PRIu64 " bytes%s, for %" PRIu64 " event(s) that take %" PRIu64
           " and a buffer of %" PRIu64,
           result->value, result->status ? " and ENOSPC" : "", members, size, room);
    if (result->status == ENOSPC)
        C_TEST(wrong, "got < 0 && errno == ENOSPC");
    else if (size > room)
        C_TEST(wrong, "got > 0");
    else if (!shape.is_group)
        C_TEST(wrong, "got > 0 && got != %" PRIu64, size);
    else if (is_shape_known(counter))
        C_TEST(wrong, "got > 0 && (got != %" PRIu64 " || values[0] != %" PRIu64 ")", size, members);
    else
        C_TEST(wrong, "got > 0 && got != (long)(8 * (%zu + %zu * values[0]))", shape.head,
               shape.stride);
    check_report(m, &wrong);
    return false;
}

static void check_times(model *m, const event *counter, const uint64_t *words)
{
    const uint64_t both = PFZ_FORMAT_TOTAL_TIME_ENABLED | PFZ_FORMAT_TOTAL_TIME_RUNNING;
    if ((FIELD(counter, READ_FORMAT) & both) != both || words[2] <= words[1])
        return;
    violation wrong =
        check_describe(m, CHECK_READ_TIMES, counter, "time running exceeds time enabled");
    DETAIL(wrong, "%" PRIu64 " and %" PRIu64 " ns", words[2], words[1]);
    C_TEST(wrong, "got > 0 && values[2] > values[1]");
    check_report(m, &wrong);
}

static void check_id_at(model *m, const event *member, const uint64_t *words, size_t word)
{
    if (!member->id || words[word] == member->id)
        return;
    violation wrong =
        check_describe(m, CHECK_READ_LAYOUT, member, "a read's id is not its event's");
    DETAIL(wrong, "word %zu is %" PRIu64 ", and the ID ioctl gave %" PRIu64, word, words[word],
           member->id);
    C_TEST(wrong, "got > 0 && values[%zu] != $id", word);
    check_report(m, &wrong);
}

static void check_count_at(model *m, event *member, const uint64_t *words, size_t word)
{
    reading last = member->last;
    uint64_t value = words[word];
    member->last = (reading){!m->raced[m->at], model_is_off(member), m->at, word, value};
    /* A hardware PMU may count down, or report a level such as a temperature. */
    bool goes_back = value < last.value && event_is_software(member);
    if (!last.valid || m->raced[m->at] || !(goes_back || (last.idle && value != last.value)))
        return;
    violation wrong =
        last.idle
            ? check_describe(m, CHECK_COUNT_DISABLED, member, "a disabled event's count changes")
            : check_describe(m, CHECK_COUNT_ORDER, member, "a count goes back without a reset");
    DETAIL(wrong, "from %" PRIu64 " to %" PRIu64, last.value, value);
    wrong.earlier = last.op;
    if (last.op == NO_OP)
        C_TEST(wrong, "got > 0 && values[%zu] != 0", word);
    else
        C_TEST(wrong, "got > 0 && values[%zu] %s $earlier[%zu]", word, last.idle ? "!=" : "<",
               last.word);
    check_report(m, &wrong);
}

void check_read(model *m)
{
    const op_result *result = &m->results[m->at];
    event *counter = model_event(m, ARG_EVENT), *members[PROG_MAX_OPS] = {0};
    /* An event in the error state reads as empty. */
    if (!counter || (result->status == 0 ? result->value == 0 : result->status != ENOSPC))
        return;
    pfz_bytes bytes = check_evidence(m, 8);
    const uint64_t *words =
        result->status == 0 && bytes.size == result->value ? (const void *)bytes.data : NULL;
    size_t count = members_of(m, counter, members);
    layout shape = layout_of(counter);
    if (words && shape.is_group && words[0] > bytes.size)
        words = is_shape_known(counter) ? words : NULL;
    if (!has_right_size(m, counter, words, count) || !words)
        return;
    check_times(m, counter, words);
    if (!is_shape_known(counter))
        count = PFZ_MIN(count, counter->leader == counter && words[0]);
    for (size_t i = 0; i < count; i++) {
        size_t word = shape.first + i * shape.stride;
        if (shape.id)
            check_id_at(m, members[i], words, word + shape.id);
        check_count_at(m, members[i], words, word);
    }
}

/*
 * A uprobe changes the instruction that a breakpoint is on. QEMU's emulation charges a hit of one
 * watchpoint to others on the same page too.
 */
static bool has_rival(const model *m, const event *breakpoint)
{
    for (const event *each = m->events; each < m->events + m->event_count; each++) {
        if (event_has_pmu(each, "uprobe") ||
            (FIELD(each, TYPE) == PFZ_TYPE_BREAKPOINT && each != breakpoint))
            return true;
    }
    return breakpoint->open->arg[ARG_COPIES];
}

/* What the event counts once in each round of the work, or NULL. */
static const char *what_it_counts(const model *m, const event *counter, work_kind work)
{
    const op *open = counter->open;
    uint64_t type = FIELD(counter, TYPE), config = FIELD(counter, CONFIG),
             site = open->arg[ARG_SITE];
    if (op_text(open, ARG_TRACEPOINT) || op_text(open, ARG_SYMBOL) || counter->meddled)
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
    bool may_repeat = m->seen->signalled && !target_is_x86(&m->kernel);
    return hits && !may_repeat && !has_rival(m, counter) ? "breakpoint hits" : NULL;
}

static bool surely_counts(const model *m, const event *counter)
{
    const event *leader = counter->leader;
    for (const event *each = m->events; each < m->events + m->event_count; each++) {
        /* Throttling or a lack of counters stops a whole group. */
        if (each->leader == leader && (FIELD(each, SAMPLE_PERIOD) || !event_is_software(each)))
            return false;
    }
    return counter->state == IS_ON && leader->state == IS_ON &&
           (leader == counter || !leader->group_changed) &&
           (counter->counted >> m->program->ops[m->at].task & 1) && counter->call.cpu == -1 &&
           !FIELD(counter, EXCLUDE_USER) && !m->seen->braked;
}

/* The most that a round may count, or UINT64_MAX. */
static uint64_t most_counted(const model *m, const event *counter, uint64_t rounds)
{
    bool faults = FIELD(counter, TYPE) == PFZ_TYPE_SOFTWARE;
    bool alone = counter->call.scope == SCOPE_TASK && !FIELD(counter, INHERIT);
    bool of_this_task = counter->call.subject == m->program->ops[m->at].task;
    /* Other tasks, and signal handlers, have page faults of their own. */
    if (faults && (!alone || !of_this_task || m->seen->signalled))
        return model_is_off(counter) ? 0 : UINT64_MAX;
    bool excluded = FIELD(counter, EXCLUDE_USER) && !event_has_pmu(counter, "uprobe");
    return model_is_off(counter) || excluded || (alone && !of_this_task && !m->has_run_exec)
               ? 0
               : rounds;
}

void check_work(model *m)
{
    const op *work = &m->program->ops[m->at];
    const event *counter = model_event(m, ARG_EVENT);
    deferred_note_work(m);
    pfz_bytes bytes = check_evidence(m, sizeof(work_evidence));
    const char *what =
        counter && bytes.size ? what_it_counts(m, counter, (work_kind)work->arg[ARG_KIND]) : NULL;
    if (!what || m->raced[m->at] || (layout_of(counter).is_group && counter->leader != counter))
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
    uint64_t rounds = work->arg[ARG_COUNT], most = most_counted(m, counter, rounds);
    uint64_t fewest = PFZ_MIN(counts[1] - counts[0], counts[2] - counts[1]);
    bool too_few = fewest < rounds && surely_counts(m, counter);
    if (!too_few && fewest <= most)
        return;
    violation wrong =
        model_is_off(counter)
            ? check_describe(m, CHECK_COUNT_DISABLED, counter, "a disabled event's count changes")
            : check_describe(m, CHECK_COUNT_EXACT, counter, "too %s %s are counted",
                             too_few ? "few" : "many", what);
    DETAIL(wrong, "%" PRIu64 " and then %" PRIu64 ", where %" PRIu64 " is right",
           counts[1] - counts[0], counts[2] - counts[1], too_few ? rounds : most);
    C_TEST(wrong, "least_growth(%zu) %s %" PRIu64, word, too_few ? "<" : ">",
           too_few ? rounds : most);
    check_report(m, &wrong);
}
