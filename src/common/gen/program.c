#include "common/gen/builder.h"

/* An order that no sensible program would use: a read before its open, a close before its use. */
static void disorder(prog *program, pfz_rng *rng)
{
    for (size_t swaps = pfz_rng_between(rng, 1, 3); swaps; swaps--) {
        op *a = &program->ops[pfz_rng_below(rng, program->count)];
        op *b = &program->ops[pfz_rng_below(rng, program->count)];
        op kept = *a;
        *a = *b;
        *b = kept;
    }
    prog_repair(program);
}

prog *gen_program(const generator *gen, pfz_rng *rng)
{
    for (;;) {
        builder b = builder_start(gen, rng);
        emit_scenario(&b);
        for (size_t count = pfz_rng_below(rng, CHANCE(&b, 85) ? 10 : 30); count; count--)
            emit_action(&b);
        /* KCOV is off by the time that a task's exit releases its events. */
        if (CHANCE(&b, 40))
            emit_release_all(&b);
        builder_finish(&b);
        if (b.program->count && CHANCE(&b, 8))
            disorder(b.program, rng);
        gen_limit_load(b.program, gen->kernel);
        if (b.program->count)
            return b.program;
        prog_free(b.program);
    }
}

prog *gen_program_around(const generator *gen, pfz_rng *rng, op open)
{
    builder b = builder_start(gen, rng);
    open.arg[ARG_EVENT] = 0;
    bool sampling = GET(open.attr, SAMPLE_PERIOD) != 0;
    if (builder_emit(&b, open)) {
        EMIT(&b, MMAP, WITH(RING, 0), WITH(EVENT, 0), WITH(PAGES, sampling ? 33 : 2));
        EMIT(&b, IOCTL, WITH(EVENT, 0), WITH(REQUEST, IOC_ENABLE));
        emit_trigger(&b, 0);
        EMIT(&b, CONSUME, WITH(RING, 0));
        EMIT(&b, READ, WITH(EVENT, 0));
    }
    gen_limit_load(b.program, gen->kernel);
    return builder_finish(&b);
}
