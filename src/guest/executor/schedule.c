/* Sets a program's holds up before it runs, and tells afterwards where its race has been. */
#include "common/os/clock.h"
#include "common/prog/places.h"
#include "guest/executor/executor.h"
#include "guest/executor/run.h"
#include "guest/runtime/holds.h"

_Static_assert(2 * MOST_CALLS <= MOST_PLACES &&
                   sizeof symbols->name == sizeof(seen_place){0}.caller,
               "a trace has room for what the board holds");

static const struct symbol *watched[WATCHED_LIMIT];
static bool is_watching;
static uint64_t optimized_at;

int64_t schedule_probes(void)
{
    int64_t count = 0;
    for (const struct probe *each = probes; each < probes_end; each++)
        count += each->event >= 0;
    return count;
}

bool schedule_remove_probes(void)
{
    bool had_any = probes_end > probes;
    while (probes_end > probes)
        close_event(&(--probes_end)->event);
    is_watching = false;
    return had_any;
}

/* The linker keeps kernel/events together, and few of its functions in a row have other names. */
static const struct symbol *edge_of_perf(const struct symbol *from, int step)
{
    const ptrdiff_t longest_gap = 32;
    for (const struct symbol *each = from;
         each > symbols && each < last_symbol - 1 && (each - from) * step < longest_gap;
         each += step) {
        if (strstr(each->name, "perf_") || strstr(each->name, "uprobe") ||
            strstr(each->name, "hw_breakpoint"))
            from = each;
    }
    return from;
}

static void watch_places(void)
{
    const struct symbol *within = find_symbol("perf_event_release_kernel");
    for (size_t i = 0; i < WATCHED_LIMIT; i++)
        watched[i] = probe_function(watched_functions[i].name);
    board->noted_start = within ? edge_of_perf(within, -1)->address : 0;
    board->noted_end = within ? edge_of_perf(within, 1)[1].address : 0;
    is_watching = true;
}

/* A probe on a lock would be hit on a CPU that is going offline, where RCU forbids that. */
static bool needs_probes(const wire_prog *program)
{
    bool has_race = false, has_hotplug = false;
    for (const wire_op *step = program->ops; step < program->ops + program->count; step++) {
        has_race |= step->plan.role == RACE_FIRST;
        has_hotplug |= step->kind == OP_HOTPLUG;
    }
    return has_race && !has_hotplug;
}

bool schedule_keeps_probes(const wire_prog *program)
{
    return needs_probes(program) && probes_end + WATCHED_LIMIT + 3 <= probes + MOST_PROBES;
}

void schedule_prepare(run_state *run, struct turns *shared)
{
    const struct probe *before = probes_end;
    bool has_place = false;
    turns = shared;
    run->race = NO_OP;
    for (size_t i = 0; i < run->program.count; i++) {
        const wire_op *step = &run->program.ops[i];
        const char *at = wire_text(&run->program, step, ARG_AT);
        bool is_ready = run->race != NO_OP;
        if (step->plan.role != HOLDS_FIRST && step->plan.role != HOLDS_SECOND)
            continue;
        if (!is_ready && (is_ready = needs_probes(&run->program) && prepare_race() == 0)) {
            for (run->race = i; run->program.ops[run->race].plan.role != RACE_FIRST;)
                run->race++;
        }
        if (is_ready && run->trace_kind == TRACE_PLACES && !is_watching)
            watch_places();
        run->ops[i].is_missing =
            !is_ready ||
            (at && prepare_hold(step->plan.role == HOLDS_SECOND, at,
                                wire_text(&run->program, step, ARG_IN), step->arg[ARG_COUNT]) != 0);
        has_place |= at && !run->ops[i].is_missing;
    }
    /* A fifth of a campaign's holds block the other side. With lockdep, that side is just slow. */
    if (run->race != NO_OP && run->trace_kind == TRACE_PLACES && access("/proc/lockdep", F_OK) != 0)
        board->wait_bytes /= 4;
    uint64_t now = clock_now_ms();
    optimized_at = probes_end > before ? now + OPTIMIZING_MS : optimized_at;
    if (has_place && now < optimized_at)
        clock_sleep_us(1000 * (optimized_at - now));
}

static const struct symbol *symbol_at(uint64_t address)
{
    const struct symbol *low = symbols, *high = last_symbol;
    while (high - low > 1) {
        const struct symbol *middle = low + (high - low) / 2;
        *(middle->address <= address ? &low : &high) = middle;
    }
    return low;
}

static void collect_places(uint16_t side, queue_answer *answer)
{
    const struct side *own = &board->sides[side];
    for (size_t i = 0; i < PFZ_MIN(own->call_count, MOST_CALLS); i++) {
        const struct call *call = &own->calls[i];
        const struct symbol *caller = symbol_at(call->caller - 1);
        seen_place place = {call->argument, (uint32_t)(call->caller - caller->address), side};
        while (place.function < WATCHED_LIMIT &&
               !(watched[place.function] && call->function - watched[place.function]->address < 16))
            place.function++;
        memcpy(place.caller, caller->name, sizeof place.caller);
        memcpy(answer->trace + answer->trace_count, &place, sizeof place);
        answer->trace_count += place.function < WATCHED_LIMIT ? PLACE_WORDS : 0;
    }
}

void schedule_collect(const run_state *run, queue_answer *answer)
{
    if (run->race == NO_OP)
        return;
    for (size_t i = 0; i < run->race; i++) {
        race_role role = run->program.ops[i].plan.role;
        const struct side *own = &board->sides[role == HOLDS_SECOND];
        if (role == HOLDS_FIRST || role == HOLDS_SECOND)
            answer->results[i].value = !own->was_held                  ? HOLD_NOT_REACHED
                                       : !own->last_seen               ? HOLD_ALONE
                                       : own->last_seen < own->awaited ? HOLD_RAN_OUT
                                                                       : HOLD_KEPT;
    }
    for (uint16_t side = 0; side < 2; side++) {
        /* A task that has exited leaves its id here, and another may get that. */
        board->sides[side].tid = 0;
        if (run->trace_kind == TRACE_PLACES)
            collect_places(side, answer);
    }
}
