/* Generated and mutated programs: repeatable, valid, complete and of a limited load. */

#include "common/gen/builder.h"
#include "common/gen/gen.h"
#include "support/test.h"

static prog *generate(const target *kernel, uint64_t seed)
{
    pfz_rng rng = pfz_rng_seeded(seed, 0);
    return gen_program(&(generator){.kernel = kernel}, &rng);
}

static prog *parse(const char *text)
{
    pfz_error error;
    prog *program = prog_parse(pfz_span_of(text), &error);
    if (!program)
        FAIL("%s\n%s", error.message, text);
    return program;
}

static void check_same(const prog *a, const prog *b)
{
    pfz_buf first = {0}, second = {0};
    prog_print(a, &first);
    prog_print(b, &second);
    CHECK_STR(pfz_buf_string(&first), pfz_buf_string(&second));
    pfz_buf_free(&first);
    pfz_buf_free(&second);
}

/* The parser refuses whatever is not valid. */
static void check_survives_text(const prog *program)
{
    pfz_buf text = {0};
    prog_print(program, &text);
    prog *again = parse(pfz_buf_string(&text));
    check_same(again, program);
    prog_free(again);
    pfz_buf_free(&text);
}

TEST(a_seed_gives_one_program_which_survives_its_text)
{
    target *kernel = target_everything();
    for (uint64_t seed = 0; seed < 300; seed++) {
        test_context("seed %u", (unsigned)seed);
        prog *first = generate(kernel, seed), *second = generate(kernel, seed);
        check_same(first, second);
        check_survives_text(first);
        prog_free(first);
        prog_free(second);
    }
    target_free(kernel);
}

TEST(a_scenario_leaves_a_task_to_go_on_with)
{
    target *kernel = target_everything();
    for (uint64_t seed = 0; seed < 5000; seed++) {
        test_context("seed %u", (unsigned)seed);
        pfz_rng rng = pfz_rng_seeded(seed, 2);
        generator gen = {.kernel = kernel};
        builder b = builder_start(&gen, &rng);
        scenario_decidable(&b);
        CHECK(b.task < PROG_TASKS && builder_live_tasks(&b));
        prog_free(builder_finish(&b));
    }
    target_free(kernel);
}

TEST(mutants_of_mutants_stay_valid)
{
    target *kernel = target_everything();
    for (uint64_t seed = 0; seed < 60; seed++) {
        pfz_rng rng = pfz_rng_seeded(seed, 1);
        prog *program = generate(kernel, seed), *partner = generate(kernel, seed + 1000);
        for (unsigned round = 0; round < 25; round++) {
            test_context("seed %u, round %u", (unsigned)seed, round);
            prog *mutant = gen_mutate(&(generator){.kernel = kernel}, &rng,
                                      &(mutation_source){program, partner});
            check_survives_text(mutant);
            prog_free(program);
            program = mutant;
        }
        prog_free(program);
        prog_free(partner);
    }
    target_free(kernel);
}

TEST(each_race_has_a_schedule_and_most_operations_meet_in_one)
{
    target *kernel = target_everything();
    uint64_t sides[2] = {0}, variety;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        test_context("seed %u", (unsigned)seed);
        pfz_rng rng = pfz_rng_seeded(seed, 2);
        prog *program = gen_race(&(generator){.kernel = kernel}, &rng, &variety);
        check_survives_text(program);
        size_t first = prog_schedule(program).first;
        CHECK(first != NO_OP);
        for (size_t side = 0; side < 2; side++)
            sides[side] |= PFZ_BIT(program->ops[first + side].kind);
        prog *mutant =
            gen_mutate(&(generator){.kernel = kernel}, &rng, &(mutation_source){program, program});
        check_survives_text(mutant);
        prog_free(mutant);
        prog_free(program);
    }
    const uint64_t wanted = PFZ_BIT(OP_OPEN) | PFZ_BIT(OP_CLOSE) | PFZ_BIT(OP_MMAP) |
                            PFZ_BIT(OP_MUNMAP) | PFZ_BIT(OP_IOCTL) | PFZ_BIT(OP_EXEC) |
                            PFZ_BIT(OP_EXIT) | PFZ_BIT(OP_CGROUP);
    CHECK_EQ(sides[0] & sides[1] & wanted, wanted);
    target_free(kernel);
}

TEST(every_operation_request_workload_and_scope_is_generated)
{
    uint64_t kinds = 0, requests = 0, workloads = 0, pids = 0, flags = 0, raced = 0;
    target *kernel = target_everything();
    for (uint64_t seed = 0; seed < 8000; seed++) {
        prog *program = generate(kernel, seed);
        for (const op *step = program->ops; step < program->ops + program->count; step++) {
            kinds |= PFZ_BIT(step->kind);
            requests |= step->kind == OP_IOCTL ? PFZ_BIT(step->arg[ARG_REQUEST]) : 0;
            workloads |= step->kind == OP_WORK ? PFZ_BIT(step->arg[ARG_KIND]) : 0;
            pids |= step->kind == OP_OPEN ? PFZ_BIT(step->arg[ARG_PID]) : 0;
            flags |= step->arg[ARG_FLAGS];
            raced |= step->async ? PFZ_BIT(step->kind) : 0;
        }
        prog_free(program);
    }
    CHECK_EQ(kinds,
             pfz_low_bits(OP_LIMIT) & ~(PFZ_BIT(OP_PANIC) | PFZ_BIT(OP_HOLD) | PFZ_BIT(OP_MODULE)));
    CHECK_EQ(requests, pfz_low_bits(IOC_LIMIT));
    CHECK_EQ(workloads, pfz_low_bits(WORK_LIMIT));
    CHECK_EQ(pids | PFZ_BIT(PID_T3), pfz_low_bits(PID_NEGATIVE + 1));
    CHECK_EQ(flags & 0xf, 0xf);
    const uint64_t must_race = PFZ_BIT(OP_IOCTL) | PFZ_BIT(OP_CLOSE) | PFZ_BIT(OP_MUNMAP) |
                               PFZ_BIT(OP_EXEC) | PFZ_BIT(OP_EXIT) | PFZ_BIT(OP_HOTPLUG);
    CHECK_EQ(raced & must_race, must_race);
    target_free(kernel);
}

TEST(a_program_cannot_ask_the_kernel_to_starve)
{
    target *kernel = target_everything();
    prog *program = parse("perfuzz-program 1\n"
                          "t0 sync panic\n"
                          "t0 sync sysctl setting=cpu_time_max_percent value=0\n"
                          "t0 sync work kind=spin count=4000000000\n"
                          "t0 sync poll event=e0 value=-1\n"
                          "t0 sync open event=e0 tracepoint=\"irq:softirq_entry\" copies=999 "
                          "attr type=TRACEPOINT sample_period=1\n");
    gen_limit_load(program, kernel);
    CHECK_EQ(program->count, 4);
    CHECK_EQ(program->ops[0].arg[ARG_VALUE], 1);
    CHECK(program->ops[1].arg[ARG_COUNT] <= 100000);
    CHECK_EQ(program->ops[2].arg[ARG_VALUE], 0);
    CHECK_EQ(pfz_attr_get(program->ops[3].attr, PFZ_ATTR_SAMPLE_PERIOD), 0);
    CHECK(program->ops[3].arg[ARG_COPIES] < 999);
    prog_free(program);
    target_free(kernel);
}

TEST(a_large_program_goes_past_the_limits_but_is_not_interrupted)
{
    target *kernel = target_everything();
    prog *program = parse("perfuzz-program 1\n"
                          "t0 sync open event=e0 attr type=SOFTWARE sample_period=10000\n"
                          "t0 sync open event=e1 group=e0 copies=200 attr type=SOFTWARE\n"
                          "t0 sync ioctl event=e0 request=PERIOD value=1\n"
                          "t0 sync mmap ring=r0 event=e0 pages=262145\n"
                          "t0 sync mmap ring=r1 event=e0 pages=1048577\n");
    gen_limit_load(program, kernel);
    CHECK(pfz_attr_get(program->ops[0].attr, PFZ_ATTR_SAMPLE_PERIOD) >= 10000000);
    CHECK_EQ(program->ops[1].arg[ARG_COPIES], 200);
    CHECK(program->ops[2].arg[ARG_VALUE] >= 10000000);
    /* The first would take a gigabyte, and the second is refused at once. */
    CHECK(program->ops[3].arg[ARG_PAGES] < 10000);
    CHECK_EQ(program->ops[4].arg[ARG_PAGES], 1048577);
    prog_free(program);
    target_free(kernel);
}

TEST(an_event_is_adjusted_or_throttled_across_a_whole_tick_wherever_that_is_inserted)
{
    target *kernel = target_everything();
    unsigned adjusted = 0, throttled = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        pfz_rng rng = pfz_rng_seeded(seed, 0);
        generator gen = {.kernel = kernel};
        kernel->tick_us = seed % 2 ? 10000 : 1000;
        builder b = builder_start(&gen, &rng);
        emit_work(&b, WORK_YIELD);
        scenario_across_ticks(&b);
        bool is_limited = b.program->ops[1].kind == OP_SYSCTL, crosses = false;
        const pfz_attr *attr = b.program->ops[1 + is_limited].attr;
        CHECK_EQ(GET(attr, FREQ), !is_limited);
        adjusted += !is_limited && !is_clock(attr);
        throttled += is_limited;
        prog *program = builder_finish(&b);
        gen_limit_load(program, kernel);
        for (const op *step = program->ops; step < program->ops + program->count; step++)
            crosses |= step->kind == OP_WORK && step->arg[ARG_KIND] == WORK_SPIN &&
                       step->arg[ARG_COUNT] > kernel->tick_us;
        CHECK(crosses);
        prog_free(program);
    }
    CHECK(adjusted >= 10 && throttled >= 10);
    target_free(kernel);
}

TEST(a_compared_value_is_tried)
{
    const uint64_t pairs[] = {4242, 0x123456, 99, 7};
    target *kernel = target_everything();
    prog *program = parse("perfuzz-program 1\nt0 sync open event=e0 attr type=1 config1=4242\n");
    pfz_rng rng = {1};
    hint hints[4];
    mutation_source source = {program, program, hints,
                              gen_find_hints(program, pairs, 2, &rng, hints, PFZ_COUNT(hints))};
    CHECK_EQ(source.hint_count, 1);
    bool tried = false;
    for (unsigned round = 0; round < 100; round++) {
        prog *mutant = gen_mutate(&(generator){.kernel = kernel}, &rng, &source);
        tried |=
            mutant->ops[0].attr && pfz_attr_get(mutant->ops[0].attr, PFZ_ATTR_CONFIG1) == pairs[1];
        prog_free(mutant);
    }
    CHECK(tried);
    prog_free(program);
    target_free(kernel);
}

TEST(no_call_enables_thousands_of_events)
{
#define MANY "t0 sync open event=e0 copies=280 attr type=SOFTWARE disabled\n"
    target *kernel = target_everything();
    prog *program = parse("perfuzz-program 1\n" MANY MANY MANY "t0 sync prctl on=yes\n"
                          "t0 sync ioctl event=e0 request=ENABLE value=1\n");
    gen_limit_load(program, kernel);
    CHECK_EQ(program->ops[3].arg[ARG_ON], 0);
    CHECK_EQ(program->ops[4].arg[ARG_VALUE], 0);
    prog_free(program);
    target_free(kernel);
}
