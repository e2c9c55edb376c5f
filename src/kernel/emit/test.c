/* A violation as a test in C. */
#include "kernel/emit/emitter.h"

#include <inttypes.h>
#include <string.h>

typedef enum scope {
    AFTER_CALL,
    AFTER_READ,
    AFTER_PROGRAM,
    OF_RING,
    OF_RECORD
} scope;

/* In C, @ is the subject's attr, # the operand's name, and $1 or $2 its `at` or `more`. */
/* clang-format off */
static const struct {
    scope where;
    const char *c;
} quantities[QUANTITY_LIMIT] = {
#define ROW(id, where, c) [QUANTITY_##id] = {where, c}
    ROW(EVENT_ID, 0, "event_id"),
    ROW(PID, 0, "(uint32_t)turns->tasks[$1].pid"),
    ROW(TID, 0, "(uint32_t)tid_of($1)"),
    ROW(CPUS, 0, "(uint64_t)sysconf(_SC_NPROCESSORS_CONF)"),
    ROW(KERNEL_ATTR_SIZE, 0, "kernel_attr_size()"),
    ROW(SITE, 0, "(uintptr_t)# + $1"),
    ROW(OWN_INODE, 0, "own_inode()"),
    ROW(CLOCK_NOW, 0, "now_ns($1) + CLOCK_SLACK_NS"),
    ROW(CLOCK_THEN, 0, "since - CLOCK_SLACK_NS"),
    ROW(TIME_PASSED, 0, "$1 * at_most_since(since) - $2"),
    ROW(ERRNO, AFTER_CALL, "error_of(got)"),
    ROW(ATTR_SIZE, AFTER_CALL, "passed->size"),
    ROW(READ_BYTES, AFTER_READ, "(uint64_t)got"),
    ROW(READ_WORD, AFTER_READ, "values[$1]"),
    ROW(EARLIER_WORD, AFTER_READ, "earlier[$1]"),
    ROW(EARLIER_PLUS, AFTER_READ, "earlier[$1] + $2"),
    ROW(GROWTH, AFTER_READ, "(int64_t)(values[$1] - earlier[$2])"),
    ROW(REVENT, AFTER_CALL, "(got > 0 && got & #)"),
    ROW(RECEIVED, AFTER_CALL, "received.#"),
    ROW(IS_NEW, AFTER_CALL, "is_new_descriptor(got)"),
    ROW(CLOSES_ON_EXEC, AFTER_CALL, "fcntl((int)got, F_GETFD)"),
    ROW(NEW_ID, AFTER_CALL, "id_of((int)got)"),
    ROW(RETURNS, AFTER_PROGRAM, "(turns->has_tested >= 0)"),
    ROW(REFERENCES, AFTER_CALL, "site_counters[0]"),
    ROW(GROUP_BYTES, AFTER_READ, "8 * ($1 + $2 * values[0])"),
    ROW(LEAST_GROWTH, AFTER_CALL, "least_growth(values, $1)"),
    ROW(TORN_BYTES, OF_RING, "torn_bytes(&rings[INT(RING)])"),
    ROW(RECORDS, OF_RING, "records_in(&rings[INT(RING)], PERF_RECORD_#)"),
    ROW(FREE_BYTES, OF_RING, "free_bytes(&rings[INT(RING)])"),
    ROW(AWAITED_COOKIE, OF_RING, "awaits_cookie(@, &rings[INT(RING)])"),
    ROW(UNTHROTTLED, OF_RING, "unthrottled_in(&rings[INT(RING)])"),
    ROW(LOST_RECORDS, OF_RING, "lost_in(&rings[INT(RING)])"),
    ROW(PAGE_FIELD, OF_RING, "page_of(&rings[INT(RING)])->#"),
    ROW(RING_BYTES, OF_RING, "rings[INT(RING)].size - PAGE"),
    ROW(RECORD_TYPE, OF_RECORD, "record->type"),
    ROW(RECORD_SIZE, OF_RECORD, "record->size"),
    ROW(FIELDS_SIZE, OF_RECORD, "size_under(@, record)"),
    ROW(CPUMODE, OF_RECORD, "(record->misc & PERF_RECORD_MISC_CPUMODE_MASK)"),
    ROW(MISC_BIT, OF_RECORD, "!!(record->misc & #)"),
    ROW(U64_AT, OF_RECORD, "u64_at(record, $1)"),
    ROW(U32_AT, OF_RECORD, "u32_at(record, $1)"),
    ROW(TASK_AT, OF_RECORD, "task_id_at(record, $1)"),
    ROW(RECORDS_BEFORE, OF_RECORD, "records_before[PERF_RECORD_#]"),
    ROW(NAME_IS, OF_RECORD, "(strcmp((const char *)record + $1, \"#\") == 0)"),
    ROW(FIELD, OF_RECORD, "u64_at(record, offset_of(@, record, PERF_SAMPLE_#) + $1)"),
    ROW(LOW_HALF, OF_RECORD, "u32_at(record, offset_of(@, record, PERF_SAMPLE_#) + $1)"),
    ROW(IN_PAGE, OF_RECORD, "u64_at(record, offset_of(@, record, PERF_SAMPLE_#)) % PAGE"),
    ROW(IS_EXECUTABLE, OF_RECORD, "!!(u32_at(record, 64) & PROT_EXEC)"),
    ROW(AUX_OVERWRITES, OF_RECORD, "!!(u64_at(record, 24) & PERF_AUX_FLAG_OVERWRITE)"),
    ROW(AUX_BYTES, OF_RECORD, "u64_at(record, offset_of(@, record, PERF_SAMPLE_AUX))"),
    ROW(KERNEL_BRANCH, OF_RECORD, "has_kernel_branch(@, record, $1)"),
    ROW(KERNEL_REGISTER, OF_RECORD, "has_kernel_register(@, record, $1, $2)"),
    ROW(HAS_CONTEXT, OF_RECORD, "has_context(record, $1, #)"),
    ROW(ODD_ENTRY, OF_RECORD, "has_odd_kernel_entry(record, $1)"),
    ROW(FRAMES, OF_RECORD, "frames_in(record, $1)"),
    ROW(COOKIE, OF_RECORD, "cookie_of(record, $1)"),
    ROW(LOCKED_MEMORY, 0, "locked_memory($1)"),
    ROW(BREAKPOINT_SLOTS, 0, "free_breakpoint_slots()"),
    ROW(PROBES, 0, "probes_in_place()"),
    ROW(OBJECTS, 0, "count_objects(\"#\")"),
};
/* clang-format on */

#define RELATION_SIGNS(id, words, is, is_not) {is, is_not},
static const char *const signs[RELATION_LIMIT][2] = {{0}, RELATIONS(RELATION_SIGNS)};

static scope scope_of(const violation *wrong)
{
    return quantities[wrong->conditions->left.what].where;
}

bool test_comes_first(const violation *wrong)
{
    return scope_of(wrong) >= OF_RING;
}

bool test_comes_last(const violation *wrong)
{
    return scope_of(wrong) == AFTER_PROGRAM;
}

bool test_measures(const violation *wrong, quantity what)
{
    return wrong->conditions->left.what == what || wrong->conditions->right.what == what;
}

static void print_operand(const emitter *e, const operand *each, pfz_buf *out)
{
    const char *at = quantities[each->what].c;
    if (!at && !each->name)
        emit_number(each->value, out);
    for (at = at ? at : each->name ? "#" : ""; *at; at++) {
        if (strncmp(at, " + $1", 5) == 0 && !each->at)
            at += 4;
        else if (*at == '$')
            pfz_buf_printf(out, "%" PRId64, *++at == '1' ? each->at : each->more);
        else if (*at == '@')
            pfz_buf_puts(out, emit_attr_pointer(e, e->wrong->subject).text);
        else if (*at == '#')
            pfz_buf_puts(out, each->name);
        else
            pfz_buf_putc(out, *at);
    }
}

static void print_condition(const emitter *e, const condition *each, bool fails, pfz_buf *out)
{
    print_operand(e, &each->left, out);
    pfz_buf_printf(out, " %s ", signs[each->is][fails]);
    print_operand(e, &each->right, out);
}

void emit_test(const emitter *e, pfz_buf *out)
{
    const violation *wrong = e->wrong;
    const char *indent = scope_of(wrong) == OF_RECORD ? "        " : "    ";
    const char *type = pfz_record_type_name(wrong->record_type);
    pfz_buf test = {0};
    if (scope_of(wrong) == OF_RECORD)
        pfz_buf_puts(&test, "    while (next_record(&rings[INT(RING)]))\n");
    pfz_buf_printf(&test, "%sif (%s", indent, scope_of(wrong) == AFTER_READ ? "got > 0 && " : "");
    if (type && wrong->record_type < PFZ_RECORD_HEADER_ATTR &&
        !test_measures(wrong, QUANTITY_RECORD_TYPE))
        pfz_buf_printf(&test, "record->type == PERF_RECORD_%s &&\n%s    ", type, indent);
    for (size_t i = 1; i < MOST_CONDITIONS; i++) {
        if (!wrong->conditions[i].is)
            continue;
        print_condition(e, &wrong->conditions[i], false, &test);
        pfz_buf_printf(&test, " &&\n%s    ", indent);
    }
    print_condition(e, wrong->conditions, true, &test);
    pfz_buf_printf(&test, ")\n%s    bug();\n", indent);
    emit_expanded(e, wrong->op, pfz_span_of_buf(&test), out);
    pfz_buf_free(&test);
}

void emit_clock_reading(const emitter *e, pfz_buf *out)
{
    const operand *then = &e->wrong->conditions->right;
    if (then->what == QUANTITY_CLOCK_THEN && then->at != PFZ_CLOCK_MONOTONIC)
        pfz_buf_printf(out, "    since = now_ns(%" PRId64 ");\n", then->at);
    else
        pfz_buf_puts(out, "    since = now_ns(CLOCK_MONOTONIC);\n");
}

void emit_amount(const emitter *e, pfz_buf *out)
{
    operand amount = e->request->wrong->conditions->left;
    amount.at = e->request->uid ? e->request->uid : PROG_NOBODY;
    print_operand(e, &amount, out);
}
