/* Judges what a kernel did with a program against the perf ABI. docs/checks.md has each check. */
#ifndef PFZ_CHECK_CHECK_H
#define PFZ_CHECK_CHECK_H

#include "common/prog/evidence.h"
#include "common/target/rules.h"
#include "kernel/check/known.h"
#include "perfuzz/record.h"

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
    X(PRIVILEGE, "privilege")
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

typedef struct violation {
    check_id check;
    char title[128];        /* the same whenever this bug shows */
    char detail[256];       /* the numbers of this time */
    uint64_t value;         /* the id that is wrong, or the type of a record whose size is */
    const known_bug *known; /* the one that accounts for it, or NULL */
    size_t op;              /* the operation that showed it; NO_OP for a leak */
    size_t earlier;         /* the `read` that it is compared with, or NO_OP */
    size_t subject;         /* the `open` of the event in question, or NO_OP */
    /*
     * A C expression that is true of the wrong result, over the helpers of src/kernel/emit. $attr
     * and $id stand for the subject's. For a leak, it is the amount that must not change. It is
     * empty when no expression would do.
     */
    char c_test[320];
} violation;

/* Those of one program, each with another title or known bug. */
typedef struct violations {
    violation items[MOST_VIOLATIONS];
    size_t count;
    /* What it may leave behind for a known bug to show in a later program. */
    uint64_t remapped_pages; /* of rings that were mapped already */
    uint64_t stopped_pmus;   /* bit N: an event of type N may have gone off in a cgroup switch */
} violations;

/* Gets each record that passed its checks, with the id of the event that wrote it, or 0. */
typedef void record_visitor(void *context, size_t consume_op, const pfz_record *record,
                            uint64_t id);

typedef struct check_setup {
    const target *kernel; /* not probed: a wrong kernel must not teach us what is right */
    int32_t paranoid;
    uint32_t skipped;          /* bit N: the check N is off */
    record_visitor *on_record; /* may be NULL */
    void *context;
    uint64_t remapped_pages; /* of the programs since the last audit */
    uint64_t stopped_pmus;   /* of those since the boot */
    uint32_t other_release;  /* its known bugs count as this kernel's too; may be 0 */
} check_setup;

/* The results and the evidence may be nonsense. */
void check_program(const check_setup *setup, const prog *program, const op_result *results,
                   const evidence *seen, violations *found);

/* Gets each open with the rules that it breaks for root, the one that gives the errno first. */
typedef void refusal_visitor(void *context, size_t open_op, const pfz_attr_rule **broken,
                             size_t count);
void check_refusals(const target *kernel, const prog *program, refusal_visitor *visit,
                    void *context);

#endif
