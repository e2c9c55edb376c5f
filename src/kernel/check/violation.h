/* What a kernel did wrong, as data. Its message, its JSON and its test in C are made from that. */
#ifndef PFZ_CHECK_VIOLATION_H
#define PFZ_CHECK_VIOLATION_H

#include "common/prog/prog.h"
#include "lib/base/json.h"

#define CHECK_TITLE_PREFIX "ABI "

/* clang-format off */
#define CHECKS(X) \
    X(RECORD_SIZE, "record-size") X(RECORD_IDS, "record-ids") X(RECORD_TASK, "record-task") \
    X(RECORD_KIND, "record-kind") X(RECORD_MISC, "record-misc") X(EXCLUDE, "exclude") \
    X(CALLCHAIN, "callchain") X(KERNEL_IP, "kernel-ip") X(BRANCHES, "branches") X(AUX, "aux") \
    X(READ_LAYOUT, "read-layout") \
    X(READ_TIMES, "read-times") X(COUNT_ORDER, "count-order") X(COUNT_DISABLED, "count-disabled") \
    X(COUNT_EXACT, "count-exact") X(RULES, "rules") X(E2BIG_SIZE, "e2big-size") \
    X(LEAK_MEMORY, "leak-memory") X(LEAK_BREAKPOINTS, "leak-breakpoints") X(LEAK_PROBES, "leak-probes") \
    X(LEAK_OBJECTS, "leak-objects") X(PRIVILEGE, "privilege") X(CALL_RESULT, "call-result") \
    X(RECORD_DUE, "record-due") X(RECORD_LOST, "record-lost") X(RECORD_VALUE, "record-value") \
    X(CONTROL_PAGE, "control-page") X(NOTIFICATION, "notification")
/* clang-format on */

typedef enum check_id {
#define CHECK_ID(id, name) CHECK_##id,
    CHECKS(CHECK_ID) CHECK_LIMIT
#undef CHECK_ID
} check_id;

extern const char *const check_names[CHECK_LIMIT];

enum {
    CHECK_LEAKS = 1 << CHECK_LEAK_MEMORY | 1 << CHECK_LEAK_BREAKPOINTS | 1 << CHECK_LEAK_PROBES,
    MOST_VIOLATIONS = 16
};

/* Reads "NAME,..." or "all" into a mask. */
pfz_status checks_parse(const char *list, uint32_t *mask, pfz_error *error);
/* CHECK_LIMIT for a title that is no check's. */
check_id check_of_title(const char *title);
bool title_is_of_check(const char *title);
bool title_is_of_leak(const char *title);

/* Something that both the checks and a reproducer can measure, and what it is called. */
/* clang-format off */
#define QUANTITIES(X) /* %s is the operand's name */ \
    X(NUMBER, "%s") X(EVENT_ID, "what the ID ioctl gave") X(PID, "its task's pid") X(TID, "its task's tid") \
    X(CPUS, "the number of CPUs") X(KERNEL_ATTR_SIZE, "the kernel's attr size") \
    X(SITE, "the address of %s") X(OWN_INODE, "the program's inode") X(CLOCK_NOW, "its clock now") \
    X(CLOCK_THEN, "its clock then") X(TIME_PASSED, "the time in which it may have run") \
    /* Of a call. A read has words, and a group's has a head and then the same for each member. */ \
    X(ERRNO, "errno") X(ATTR_SIZE, "attr.size") X(READ_BYTES, "the read's size") X(READ_WORD, "%s") \
    X(EARLIER_WORD, "the earlier %s") X(EARLIER_PLUS, "the %s by an earlier read") \
    X(GROWTH, "the growth of %s") X(GROUP_BYTES, "the size of its members") X(REVENT, "%s") \
    X(LEAST_GROWTH, "the smaller count of two rounds") X(RECEIVED, "the %s of the workload's signals") \
    X(IS_NEW, "whether its descriptor is new") X(CLOSES_ON_EXEC, "FD_CLOEXEC") X(NEW_ID, "its id") \
    X(RETURNS, "whether it returns") X(REFERENCES, "the reference counter") \
    /* Of what is pending in a ring. */ \
    X(TORN_BYTES, "the number of pending bytes that make no record") X(RECORDS, "the number of %s records") \
    X(FREE_BYTES, "the ring's free bytes") X(AWAITED_COOKIE, "the cookie that no record has") \
    X(UNTHROTTLED, "the excess of UNTHROTTLE records over THROTTLE records") \
    X(LOST_RECORDS, "the sum over the LOST records") X(PAGE_FIELD, "%s") X(RING_BYTES, "the ring's size") \
    /* Of one record, in which a negative offset counts from the end. */ \
    X(RECORD_TYPE, "the type") X(RECORD_SIZE, "the size") X(FIELDS_SIZE, "that of its fields") \
    X(CPUMODE, "the cpumode") X(MISC_BIT, "%s") X(U64_AT, "%s") X(U32_AT, "%s") X(TASK_AT, "%s") \
    X(RECORDS_BEFORE, "the number of %s records before it") X(NAME_IS, "whether the name is \"%s\"") \
    X(FIELD, "a word of %s") X(LOW_HALF, "half a word of %s") X(IN_PAGE, "the offset of %s in its page") \
    X(IS_EXECUTABLE, "") X(AUX_OVERWRITES, "PERF_AUX_FLAG_OVERWRITE") \
    X(AUX_BYTES, "the size of the AUX data") X(KERNEL_BRANCH, "the kernel address in a branch") \
    X(KERNEL_REGISTER, "the kernel address in %s") \
    /* Of the callchain at an offset. */ \
    X(HAS_CONTEXT, "the number of %s markers") X(ODD_ENTRY, "the number of misplaced entries") \
    X(FRAMES, "the number of frames") X(COOKIE, "the cookie that ends it") \
    /* Of the whole system, from before the program to after its last task has ended. */ \
    X(LOCKED_MEMORY, "the change in locked pages") X(BREAKPOINT_SLOTS, "the change in free slots") \
    X(PROBES, "the change in the probes that are set") X(OBJECTS, "the growth of %s over 32 runs")
#define RELATIONS(X) /* with C for it, and for its opposite */ \
    X(EQUALS, "", "==", "!=") X(IS_NOT, "other than ", "!=", "==") X(IS_BELOW, "below ", "<", ">=") \
    X(IS_AT_MOST, "at most ", "<=", ">") X(IS_AT_LEAST, "at least ", ">=", "<")
/* clang-format on */

typedef enum quantity {
#define QUANTITY_ID(id, words) QUANTITY_##id,
    QUANTITIES(QUANTITY_ID) QUANTITY_LIMIT
#undef QUANTITY_ID
} quantity;

typedef enum relation {
#define RELATION_ID(id, ...) id,
    RELATION_NONE,
    RELATIONS(RELATION_ID) RELATION_LIMIT
#undef RELATION_ID
} relation;

typedef struct operand {
    quantity what;
    const char *name; /* of a field, or the kernel's for a constant; may be NULL */
    uint64_t value;   /* in this run */
    int64_t at, more; /* an offset, a word or a task, and whatever else the quantity takes */
    bool is_unknown;  /* its value */
} operand;

typedef struct condition {
    operand left;
    relation is;
    operand right;
} condition;

bool condition_holds(const condition *expected);

enum {
    MOST_CONDITIONS = 4,
    /* Two clocks may be that far apart, and their rates by one part in so many. */
    CLOCK_SLACK_NS = 100000,
    CLOCK_TOLERANCE = 16
};

typedef struct violation {
    check_id check;
    char title[128];                   /* the same whenever this bug shows */
    const struct known_bug *known;     /* the one that accounts for it, or NULL */
    size_t op;                         /* the operation that showed it; NO_OP for a leak */
    size_t earlier;                    /* the `read` that it is compared with, or NO_OP */
    size_t since;                      /* the one before which a clock is read, or NO_OP */
    size_t subject;                    /* the `open` of the event in question, or NO_OP */
    uint64_t needs[PROG_MAX_OPS / 64]; /* bit N: it was expected only as operation N succeeded */
    uint32_t record_type;              /* if it is of one record */
    const char *untestable;            /* why a test in C could fail on a correct kernel, or NULL */
    const char *reason;                /* why it was expected; may be NULL */
    /* What was expected and did not hold, and then what must be so for that to be expected. */
    condition conditions[MOST_CONDITIONS];
} violation;

void violation_print_seen(const violation *wrong, pfz_buf *out);
void violation_print_expected(const violation *wrong, pfz_buf *out);
/* Both, in one sentence. */
void violation_print(const violation *wrong, pfz_buf *out);
void violation_print_json(const violation *wrong, const char *key, pfz_json *json);

typedef enum prediction_kind {
    PREDICTED_CALLS,  /* how an open, a close, a read, a poll, an ioctl or an mmap ends */
    PREDICTED_COUNTS, /* the first count that a read gives */
    PREDICTED_RINGS,  /* how many records of each type a `consume` finds */
    PREDICTED_LIMIT
} prediction_kind;

/* Those of one program, each with another title or known bug. */
typedef struct violations {
    violation items[MOST_VIOLATIONS];
    size_t count;
    struct {
        uint32_t all, exact; /* results, and those that had just one right answer */
    } predicted[PREDICTED_LIMIT];
    /* What it may leave behind for a known bug to show in a later program. */
    uint64_t remapped_pages; /* of rings that were mapped already */
    uint64_t stopped_pmus;   /* bit N: an event of type N may have gone off in a cgroup switch */
} violations;

#endif
