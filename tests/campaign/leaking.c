/* The search for a program that leaks objects, against a made-up kernel. */
#include "kernel/campaign/leaks.h"
#include "support/test.h"

enum {
    TASKS = 2,
    KMALLOC = OBJECT_KINDS - 1,
    NO_PROGRAM = -1
};

typedef struct kernel {
    size_t kind;
    int64_t guilty;     /* the program that leaks one each time */
    int32_t first_time; /* what each program leaves on its first run alone */
    uint64_t sequence, made, searched;
    int64_t repeated; /* the last program that was */
    int32_t growth;
} kernel;

static void run(leak_search *s, kernel *k, job work, bool is_last)
{
    work.sequence = ++k->sequence;
    work.idle_events = job_may_have_idle_events(work.sequence);
    leaks_note_job(s, &work, is_last);
    int64_t number = (int64_t)work.program->ops[0].arg[ARG_COUNT];
    k->growth += (number == k->guilty) + (s->is_narrowing ? 0 : k->first_time);
    k->repeated = work.census == CENSUS_REPEATING ? number : k->repeated;
    static evidence seen;
    seen.growth[k->kind] = work.census ? k->growth : 0;
    k->growth -= seen.growth[k->kind];
    leaks_note_answer(s, &work, &seen);
    seen.growth[k->kind] = 0;
    prog_free(work.program);
}

static void fuzz(kernel *k, uint64_t programs)
{
    leak_search s = {0};
    k->repeated = NO_PROGRAM;
    for (job work; k->made < programs || s.is_narrowing;) {
        if (s.is_narrowing) {
            CHECK(leaks_next_job(&s, &work));
            k->searched++;
        } else {
            work = (job){prog_new()};
            prog_insert(work.program, 0, op_make(OP_WORK, 0))->arg[ARG_COUNT] = k->made++;
        }
        run(&s, k, work, k->made == programs);
    }
    leaks_forget(&s);
}

TEST(one_object_leaked_by_any_program_leads_to_that_program)
{
    for (int64_t guilty = 0; guilty < 1000; guilty += guilty < 990 ? 33 : 1) {
        kernel k = {TASKS, guilty};
        fuzz(&k, 1000);
        CHECK_EQ(k.repeated, guilty);
        CHECK(k.searched < 1000);
    }
}

TEST(a_kernel_that_does_not_leak_costs_no_search)
{
    kernel k = {TASKS, NO_PROGRAM};
    fuzz(&k, 3000);
    CHECK_EQ(k.searched, 0);
}

TEST(growth_that_does_not_repeat_is_searched_ever_less_and_blames_nothing)
{
    kernel k = {KMALLOC, NO_PROGRAM, 3};
    fuzz(&k, 100000);
    CHECK_EQ(k.repeated, NO_PROGRAM);
    CHECK(k.searched > 0 && k.searched < 5000);
}
