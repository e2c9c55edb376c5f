/* What only a hardware PMU has: too few counters, AUX areas and address filters. */
#include "common/gen/builder.h"

#include <inttypes.h>

void scenario_multiplexing(builder *b)
{
    open_request request = {.kind = KIND_HARDWARE, .pid = PID_SELF};
    int event = NO_EVENT;
    request.has_pid = CHANCE(b, 70);
    for (size_t count = BETWEEN(b, 3, 9); count; count--) {
        request.mode =
            request.has_pid ? (gen_mode)BETWEEN(b, GEN_COUNTING, GEN_SAMPLING) : GEN_SYSTEM_WIDE;
        request.leader = CHANCE(b, 35) ? event : NO_EVENT;
        int opened = start_event(b, request);
        event = request.leader == NO_EVENT ? opened : event;
    }
    /* The kernel rotates the events once a tick, by default. */
    spin_past_tick(b);
    exercise_event(b, builder_pick(b, builder_held_events(b)));
}

void scenario_tracing(builder *b)
{
    int tracer = open_aux_leader(b);
    if (!holds_event(b, tracer))
        return;
    emit_attach(b, tracer);
    add_members(b, tracer, BELOW(b, 3));
    if (CHANCE(b, 25))
        emit_fork(b, CHANCE(b, 50) ? AS_THREAD : AS_PROCESS);
    for (size_t round = BETWEEN(b, 1, 3); round; round--) {
        exercise_event(b, CHANCE(b, 50) ? tracer : builder_pick(b, builder_held_events(b)));
        /* A filter on a file follows its mappings. */
        if (CHANCE(b, 30))
            emit_work(b, CHANCE(b, 60) ? WORK_MAP_CODE : WORK_SLEEP);
        else if (CHANCE(b, 10))
            EMIT_BARE(b, EXEC);
    }
}

void emit_aux_area(builder *b, int event)
{
    int control = builder_event(b, event)->ring;
    int ring = builder_pick(b, ~b->m.named_rings & pfz_low_bits(PROG_RINGS));
    if (control == NO_RING || ring == NO_RING)
        return;
    op step =
        MAKE(b, MMAP, WITH(RING, ring), WITH(EVENT, event), WITH(CONTROL, control),
             WITH(OFFSET, builder_event(b, event)->ring_pages), WITH(PAGES, PFZ_BIT(BELOW(b, 4))));
    /* An area that cannot be written is a snapshot, which overwrites itself. */
    step.arg[ARG_ACCESS] = CHANCE(b, 35) ? ACCESS_RO : ACCESS_RW;
    builder_emit(b, step);
}

static void append_address_filter(builder *b, pfz_buf *text)
{
    static const char *const actions[] = {"filter", "filter", "filter", "start", "stop"};
    static const char *const odd_files[] = {"/proc/self/exe", "/proc", "/missing", "/dev/kmsg"};
    const char *executable = b->kernel->is_guest && CHANCE(b, 50) ? "/init" : "/proc/self/exe";
    const uint64_t kernel_text = UINT64_C(0xffffffff81000000);
    bool in_file = CHANCE(b, 65);
    pfz_buf_printf(text, "%s ", PFZ_RNG_PICK(b->rng, actions));
    uint64_t start = CHANCE(b, 85) ? 0x1000 * BELOW(b, 256) : pfz_rng_boundary(b->rng, 64);
    pfz_buf_printf(text, "%#" PRIx64, start + (in_file ? 0 : kernel_text));
    if (CHANCE(b, 85))
        pfz_buf_printf(text, "/%#" PRIx64,
                       CHANCE(b, 85) ? PFZ_BIT(BETWEEN(b, 8, 24)) : pfz_rng_boundary(b->rng, 64));
    if (in_file)
        pfz_buf_printf(text, "@%s", CHANCE(b, 94) ? executable : PFZ_RNG_PICK(b->rng, odd_files));
}

void make_address_filters(builder *b, const pmu *unit, pfz_buf *text)
{
    size_t most = (size_t)PFZ_MIN(unit->address_filters, 8) + CHANCE(b, 10);
    for (size_t count = BETWEEN(b, 1, PFZ_MAX(most, 1)); count; count--) {
        append_address_filter(b, text);
        pfz_buf_puts(text, count > 1 ? "," : "");
    }
}
