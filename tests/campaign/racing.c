/* Which places the racer tries, given made-up paths through a kernel. */
#include "common/os/alloc.h"
#include "common/prog/places.h"
#include "kernel/campaign/racer.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHARED = 0x100,
    OWN = 0x200,
    LOCK = 0x300
};

static const char text[] =
    "perfuzz-program 1\nt0 sync fork child=t1 as=thread\nt0 sync hold cpu=1\n"
    "t0 async close event=e0\nt1 sync read event=e1\n";

static const seen_place path[] = {
    {SHARED, 1, 0, WATCHED_mutex_lock, "outer"},
    {OWN, 2, 0, WATCHED_mutex_lock, "inside_the_shared_mutex"},
    {OWN, 3, 0, WATCHED_mutex_unlock, "inside_the_shared_mutex"},
    {SHARED, 4, 0, WATCHED_mutex_unlock, "outer"},
    {OWN, 5, 0, WATCHED_mutex_lock, "outer"},
    {LOCK, 6, 0, WATCHED__raw_spin_lock, "inner"},
    {SHARED, 7, 1, WATCHED_mutex_lock, "reader"},
    {SHARED, 8, 1, WATCHED_mutex_unlock, "reader"},
    {LOCK, 9, 1, WATCHED__raw_spin_lock, "reader"},
};

typedef struct bench {
    generator gen;
    stats totals;
    racer r;
    queue_answer answer;
} bench;

static bench *start(void)
{
    bench *b = xcalloc(1, sizeof *b);
    b->gen.kernel = target_everything();
    b->r = racer_start(&b->gen, &b->totals, 0, 0);
    memcpy(b->answer.trace, path, sizeof path);
    b->answer.trace_count = PFZ_COUNT(path) * PLACE_WORDS;
    return b;
}

static void finish(bench *b)
{
    racer_clear(&b->r);
    target_free((target *)b->gen.kernel);
    free(b);
}

/* Gives the holds of what is waiting afterwards. */
static char *show(bench *b, const char *program_text)
{
    job work = {prog_parse(pfz_span_of(program_text), NULL)};
    pfz_buf holds = {0};
    racer_learn(&b->r, &work, &b->answer);
    prog_free(work.program);
    for (; b->r.waiting.count; prog_free(work.program)) {
        work = racer_next(&b->r);
        for (const op *step = work.program->ops; step < work.program->ops + work.program->count;
             step++) {
            if (step->kind == OP_HOLD)
                op_print(step, &holds);
        }
        pfz_buf_putc(&holds, '\n');
    }
    char *result = xstrdup(pfz_buf_string(&holds));
    pfz_buf_free(&holds);
    return result;
}

TEST(it_holds_where_the_other_side_can_run_and_they_meet)
{
    bench *b = start();
    char *holds = show(b, text);
    CHECK_STR(holds, "t0 sync hold cpu=1 at=\"_raw_spin_lock\" in=\"inner\"\n"
                     "t0 sync hold cpu=1 count=2 at=\"mutex_lock\" in=\"outer\"\n"
                     "t0 sync hold cpu=1 at=\"mutex_lock\" in=\"outer\"\n");
    free(holds);
    finish(b);
}

TEST(tried_pairs_grow_rare_until_the_other_side_goes_somewhere_new)
{
    bench *b = start();
    size_t tried = 0;
    for (int round = 0; round < 100; round++) {
        char *holds = show(b, text);
        tried += strstr(holds, "inner") != NULL;
        free(holds);
    }
    CHECK(tried > 1 && tried < 25);
    memcpy(b->answer.trace + b->answer.trace_count,
           &(seen_place){OWN + 1, 10, 1, WATCHED_put_ctx, "error_path"}, sizeof(seen_place));
    b->answer.trace_count += PLACE_WORDS;
    char *holds = show(b, text);
    CHECK_CONTAINS(holds, "inner");
    free(holds);
    finish(b);
}

TEST(a_hold_that_was_kept_leads_to_one_of_the_second_side_once)
{
    bench *b = start();
    size_t seconds = 0;
    b->answer.results[1].value = HOLD_KEPT;
    for (int round = 0; round < 100; round++) {
        char *holds = show(b, "perfuzz-program 1\nt0 sync fork child=t1 as=thread\n"
                              "t0 sync hold cpu=1 at=\"mutex_lock\" in=\"outer\" count=2\n"
                              "t0 async close event=e0\nt1 sync read event=e1\n");
        seconds += strstr(holds, "t1 sync hold cpu=0 at=\"_raw_spin_lock\" in=\"reader\"") != NULL;
        free(holds);
    }
    CHECK_EQ(seconds, 1);
    CHECK_EQ(b->totals.holds, 100);
    finish(b);
}

TEST(a_hold_that_cannot_be_kept_is_told_why)
{
#define FORKED "perfuzz-program 1\nt0 sync fork child=t1 as=thread\nt0 sync hold cpu=1 "
#define SIDES "\nt0 async prctl on=no\nt1 sync exit\n"
    static const char *const cases[][2] = {
        {FORKED "at=\"f\"" SIDES, "nothing"},
        {FORKED "in=\"f\"" SIDES, "'in' without 'at'"},
        {FORKED "at=\"f\" count=0" SIDES, "count=0"},
        {FORKED "at=\"f\"\nt0 sync prctl on=no\nt1 sync exit\n", "no race"},
        {FORKED "at=\"f\"" SIDES "t0 sync hotplug cpu=1 on=no\n", "hotplug"},
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        prog *program = prog_parse(pfz_span_of(cases[i][0]), NULL);
        const char *fault = prog_schedule_fault(program);
        CHECK_CONTAINS(fault ? fault : "nothing", cases[i][1]);
        prog_free(program);
    }
}

TEST(races_get_their_share_unless_the_kernel_cannot_hold)
{
    bench *b = start();
    CHECK(!racer_stretch(&b->r, 5000));
    b->totals.racing_ms = 20000;
    CHECK(racer_stretch(&b->r, 100000) && !racer_stretch(&b->r, 50000));
    b->r = racer_start(&b->gen, &b->totals, 0, 36000000);
    b->totals.racing_ms += 10000;
    CHECK(!racer_stretch(&b->r, 36010000));
    b->totals.racing_ms = 0;
    b->answer.results[1].status = STATUS_MISSING;
    free(show(b, text));
    CHECK(!racer_stretch(&b->r, 100000));
    finish(b);
}
