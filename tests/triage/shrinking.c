/* The shrinker against made-up bugs, in generated programs. */
#include "common/gen/gen.h"
#include "common/os/alloc.h"
#include "kernel/triage/shrink.h"
#include "kernel/triage/steady.h"
#include "kernel/triage/trial.h"
#include "support/test.h"

/* It takes an inherited event with callchains, and a later read of it. */
static bool has_bug(const prog *program)
{
    unsigned armed = 0;
    for (const op *step = program->ops; step < program->ops + program->count; step++) {
        if (step->kind == OP_OPEN && pfz_attr_get(step->attr, PFZ_ATTR_INHERIT) &&
            (pfz_attr_get(step->attr, PFZ_ATTR_SAMPLE_TYPE) & PFZ_SAMPLE_CALLCHAIN) &&
            step->arg[ARG_EVENT] < PROG_EVENTS)
            armed |= 1u << step->arg[ARG_EVENT];
        if (step->kind == OP_READ && (armed >> step->arg[ARG_EVENT] & 1))
            return true;
    }
    return false;
}

static bool any_has_bug(void *context, const prog_list *candidate)
{
    bool found = false;
    (void)context;
    for (size_t i = 0; i < candidate->count; i++) {
        pfz_buf text = {0};
        prog_print(candidate->items[i], &text);
        prog *saved = prog_parse(pfz_span_of_buf(&text), NULL);
        CHECK(saved);
        found |= has_bug(saved);
        prog_free(saved);
        pfz_buf_free(&text);
    }
    return found;
}

static prog *generate(const target *kernel, uint64_t *number, bool with_bug)
{
    for (;;) {
        pfz_rng rng = pfz_rng_seeded(5, (*number)++);
        prog *program = gen_program(&(generator){kernel}, &rng);
        if (has_bug(program) == with_bug)
            return program;
        prog_free(program);
    }
}

TEST(only_what_the_bug_needs_is_left)
{
    target *kernel = target_everything();
    for (uint64_t round = 0, number = 0; round < 20; round++) {
        prog *original = generate(kernel, &number, true);
        prog_list programs = prog_list_clone(&(prog_list){&original, 1});
        shrink_programs(&programs, any_has_bug, NULL);
        pfz_buf text = {0};
        prog_print(programs.items[0], &text);
        CHECK_STR(text.data, "perfuzz-program 1\n"
                             "t0 sync open event=e0 attr type=SOFTWARE size=64 config=CPU_CLOCK "
                             "sample_type=CALLCHAIN inherit=1\n"
                             "t0 sync read event=e0\n");
        pfz_buf_free(&text);
        prog_list_clear(&programs);
        prog_free(original);
    }
    target_free(kernel);
}

TEST(a_sequence_keeps_the_guilty_program_and_its_last)
{
    target *kernel = target_everything();
    for (uint64_t guilty = 0, number = 0; guilty < 13; guilty++) {
        prog_list programs = {0};
        for (size_t i = 0; i < 13; i++)
            *XPUSH(programs.items, programs.count) = generate(kernel, &number, i == guilty);
        shrink_sequence(&programs, any_has_bug, NULL);
        CHECK_EQ(programs.count, guilty == 12 ? 1 : 2);
        CHECK(has_bug(programs.items[0]));
        prog_list_clear(&programs);
    }
    target_free(kernel);
}

/* It takes a ring that an event with `comm` writes to. */
static bool comm_has_ring(void *context, const prog_list *candidate)
{
    const prog *program = candidate->items[0];
    uint64_t opened = 0, writes_comm = 0, mapped = 0;
    (void)context;
    for (const op *step = program->ops; step < program->ops + program->count; step++) {
        uint64_t event = PFZ_BIT(step->arg[ARG_EVENT] % 64);
        opened |= step->kind == OP_OPEN ? event : 0;
        if (step->kind == OP_OPEN && pfz_attr_get(step->attr, PFZ_ATTR_COMM))
            writes_comm |= event;
        if (step->kind == OP_MMAP ||
            (step->kind == OP_IOCTL && (mapped & PFZ_BIT(step->arg[ARG_TO] % 64))))
            mapped |= event & opened;
    }
    return writes_comm & mapped;
}

TEST(an_event_that_only_lends_its_ring_goes)
{
    const char *shared = "perfuzz-program 1\n"
                         "t0 sync open event=e0 attr type=SOFTWARE config=DUMMY\n"
                         "t0 sync mmap ring=r0 event=e0 pages=2\n"
                         "t0 sync open event=e1 attr type=SOFTWARE comm=1\n"
                         "t0 sync ioctl event=e1 request=SET_OUTPUT to=e0\n";
    prog_list programs = {0};
    *XPUSH(programs.items, programs.count) = prog_parse(pfz_span_of(shared), NULL);
    CHECK(programs.items[0]);
    shrink_programs(&programs, comm_has_ring, NULL);
    CHECK_EQ(programs.items[0]->count, 2);
    CHECK(comm_has_ring(NULL, &programs));
    prog_list_clear(&programs);
}

TEST(a_rarer_hit_gets_more_runs)
{
    CHECK_EQ(runs_to_be_sure(5, 5), 1);
    CHECK_EQ(runs_to_be_sure(10, 20), 5);
    CHECK_EQ(runs_to_be_sure(2, 20), 29);
}

TEST(a_task_that_lives_on_waits_after_each_release)
{
    prog *program = prog_parse(pfz_span_of("perfuzz-program 1\n"
                                           "t0 sync fork child=t1 as=process\n"
                                           "t1 sync exit\n"
                                           "t0 sync close event=e0\n"
                                           "t0 sync read event=e1\n"),
                               NULL);
    prog *waiting = prog_with_lingering(program);
    pfz_buf text = {0};
    prog_print(waiting, &text);
    CHECK(strstr(text.data, "t1 sync exit\nt0 sync work kind=linger count=60\n"
                            "t0 sync close event=e0\nt0 sync work kind=linger count=60\n"));
    CHECK_EQ(prog_count_lingering(waiting), 2);
    pfz_buf_free(&text);
    prog_free(waiting);
    prog_free(program);
}
