/* Runs a program's operations through the runtime, whose state lies in this file alone. */
#include "guest/executor/executor.h"
#include "guest/executor/gather.h"
#include "guest/runtime/bpf.h"
#include "guest/runtime/compat.h"
#include "guest/runtime/handlers.h"
#include "guest/runtime/holds.h"
#include "guest/runtime/identity.h"
#include "guest/runtime/modules.h"
#include "guest/runtime/pointers.h"
#include "guest/runtime/probed.h"
#include "guest/runtime/system.h"
#include "guest/runtime/work.h"

#include <alloca.h>

enum {
    STACK_ALIGNMENT = 4096
};

_Static_assert(PFZ_COUNT(events) == PROG_EVENTS && PFZ_COUNT(bpf_progs) == PROG_BPFS &&
                   PFZ_COUNT(rings) == PROG_RINGS && PFZ_COUNT(turns->tasks) == PROG_TASKS &&
                   sizeof turns->task_of > PROG_MAX_OPS && SETTINGS >= SETTING_LIMIT &&
                   sizeof((work_evidence){0}.readings) == sizeof(uint64_t[3][32]),
               "the runtime has room for what a program names");

static void run_body(void);
static void run_rest(void);

/* clang-format off */
#define INT(id) ((int)step->arg[ARG_##id])
#define U64(id) step->arg[ARG_##id]
#define TEXT(id) wire_text(&run->program, step, ARG_##id)
#define HAS_TEXT(id) step->arg[ARG_##id]
#define PLAN(member) step->plan.member
#define WORD(id) prog_args[ARG_##id].words[step->arg[ARG_##id]]
#define OF(id) value_of_##id(step)
#define POINTER(data, size) point_at(step, data, size)
#define ATTR (*passed = bound_attr(step, &run->ops[index]))
#define ROOM PFZ_MIN(U64(SIZE), PROG_READ_BYTES)
#define KEPT kept_capabilities[U64(KEEP)]
#define ITS_CGROUP (INT(PID) - PID_C0)
#define INDEX index
#define BODY run_body
#define REST (run->exec_at[step->task] = index, run_rest)
#define WHEN(condition, call) (condition) ? (long)(call) :
#define CALL(call) (long)(call)

/* What each of an argument's words stands for. */
#define NAME(prefix, id) (prefix##names(step->arg[ARG_##id]))
#define CHOICE(id, name) case id: return (name);
#define AS_WORK(id, text) CHOICE(id, work_##text)
#define AS_HOW(id, text) CHOICE(id, how_##text)
#define AS_THEN(id, text) CHOICE(id, then_##text)
#define AS_USE(id, text) CHOICE(id, probed_##text)
#define AS_START(id, text) CHOICE(id, start_##text)
#define AS_ACTION(id, text) CHOICE(id, cgroup_##text)
#define AS_BODY(id, text) CHOICE(id, bpf_##text)
#define AS_HOOK(id, text) CHOICE(id, hook_##text)
#define AS_ACCESS(id, text) CHOICE(id, access_##text)
#define AS_REQUEST(id, text) CHOICE(id, PERF_EVENT_IOC_##text)
#define AS_SITE(id, text) CHOICE(id, (uintptr_t)site_##text)
#define AS_POINTER(id, text) word == (id) ? pointer_##text(data, size) :
#define NAMES(prefix, choices, other) \
    static __typeof__(other) prefix##names(uint64_t word) { switch (word) { choices default: return (other); } } /* NOLINT: case labels */
#define site_none 0
NAMES(work_, WORK_WORDS(AS_WORK), &work_spin)
NAMES(how_, HOW_WORDS(AS_HOW), &how_read)
NAMES(then_, THEN_WORDS(AS_THEN), &then_read)
NAMES(probed_, USE_WORDS(AS_USE), &probed_call)
NAMES(start_, AS_WORDS(AS_START), &start_process)
NAMES(cgroup_, ACTION_WORDS(AS_ACTION), &cgroup_enter)
NAMES(bpf_, DOES_WORDS(AS_BODY), &bpf_accept)
NAMES(hook_, HOOK_WORDS(AS_HOOK), 0u)
NAMES(access_, ACCESS_WORDS(AS_ACCESS), access_rw)
NAMES(PERF_EVENT_IOC_, REQUEST_WORDS(AS_REQUEST), 0ul)
NAMES(site_, SITE_WORDS(AS_SITE), (uintptr_t)0)

#define VALUE(id, calls) static int value_of_##id(const wire_op *step) { return (int)(calls); }
#include "common/prog/ops.def"
/* clang-format on */

static void *point_at(const wire_op *step, const void *data, size_t size)
{
    uint64_t word = U64(POINTER);
    return POINTER_WORDS(AS_POINTER) NULL;
}

static uint64_t number_from(const wire_op *step, const op_state *state, number_source source)
{
    /* The server has looked these up, since a task may no longer be allowed to. */
#define number_of(what, name) (uint64_t) state->what
#define SOURCE_CHOICE(id, expression) source == SOURCE_##id ? (expression):
    return SOURCES(SOURCE_CHOICE) 0;
}

/* An operation runs once, so its own copy takes the numbers. */
static void *bound_attr(const wire_op *step, const op_state *state)
{
    pfz_attr attr = {step->attr_length, (uint8_t *)run->program.payload + step->attr};
    for (size_t i = 0; i < step->plan.binding_count; i++) {
        const binding *how = &step->plan.bindings[i];
        binding_apply(how, number_from(step, state, (number_source)how->source), &attr);
    }
    return step->plan.fences_attr && U64(POINTER) == POINTER_GOOD
               ? pointer_fenced(attr.bytes, attr.length)
               : POINTER(attr.bytes, attr.length);
}

static long make_call(const wire_op *step, unsigned index, uint64_t *values, void **passed)
{
    switch (step->kind) {
#define OP(id, name, needs, allows, attr, model_step, weight, calls) \
    case OP_##id:                                                    \
        return calls;
#include "common/prog/ops.def"
    }
    return fail_with(ENOSYS);
}

static race_role role_of(unsigned index)
{
    return run->race == NO_OP ? NOT_IN_RACE : run->program.ops[index].plan.role;
}

static void finish_op(unsigned index)
{
    const op_plan *plan = &run->program.ops[index].plan;
    if (role_of(index) == RACE_FIRST || role_of(index) == RACE_SECOND)
        end_side(role_of(index) == RACE_SECOND);
    if (plan->failing_nth)
        fail_nth(0);
    if (!plan->passes_early)
        pass_turn(index);
}

static void run_op(unsigned index)
{
    const wire_op *step = &run->program.ops[index];
    op_state *state = &run->ops[index];
    uint64_t values[PROG_READ_BYTES / sizeof(uint64_t)];
    void *passed = NULL;
    await_turn(index);
    /* The others have taken this task for dead, and gone on. */
    if (turns->turn > index)
        return;
    if (role_of(index) == AFTER_RACE)
        await_sides((unsigned)run->race);
    run->latest = index + 1;
    if (step->plan.passes_early)
        pass_turn(index);
    if (state->is_missing) {
        state->result.status = STATUS_MISSING;
        return;
    }
    if (role_of(index) == RACE_FIRST || role_of(index) == RACE_SECOND)
        start_side(role_of(index) == RACE_SECOND, (unsigned)run->race);
    gather_before(step, &state->result);
    if (step->plan.failing_nth)
        fail_nth(step->plan.failing_nth);
    long returned = make_call(step, index, values, &passed);
    gather_after(step, returned, values, passed, &state->result);
    if (step->plan.asks_for_id && returned >= 0)
        state->result.value = id_of((int)returned);
    if (run->trace_kind == TRACE_EDGES)
        state->result.trace_end = kcov_position(step->task);
}

static void run_from(unsigned index)
{
    map_watch = run->map_watch;
    for (; task_at(index); index++) {
        if (task_at(index) == self) {
            run_op(index);
            finish_op(index);
        }
    }
}

static void run_body(void)
{
    ptrdiff_t task = self - turns->tasks;
    run->seen.tasks[task] = (task_ids){self->pid, self->tid};
    kcov_enable(run->kcov_fds[task], run->trace_kind);
    run_from(0);
}

static void run_rest(void)
{
    run = (run_state *)(turns + 1);
    unsigned index = run->exec_at[self - turns->tasks];
    run->ops[index].result.status = 0;
    finish_op(index);
    run_from(index + 1);
}

static void run_first_body(void)
{
    setpgid(0, 0);
    if (run->uid != 0 && geteuid() == 0 && become(run->uid, 0) != 0)
        _exit(EXIT_FAILURE);
    /* Each boot has the stack elsewhere in its page, which decides where page faults fall. */
    char *padding = alloca((uintptr_t)__builtin_frame_address(0) % STACK_ALIGNMENT);
    run_body();
    __asm__ volatile("" : : "r"(padding));
}

run_state *tasks_share_state(void)
{
    allow_many_files();
    return run = share_turns(sizeof *run) == 0 ? (run_state *)(turns + 1) : NULL;
}

static void note_clocks(uint64_t clocks[EVIDENCE_CLOCKS])
{
    const pfz_constant_set *ids = pfz_constants(PFZ_CONSTANTS_CLOCKS);
    for (size_t i = 0; i < ids->count; i++)
        clocks[ids->items[i].number] = now_ns((clockid_t)ids->items[i].number);
}

static void note_surroundings(evidence *seen)
{
    static uint64_t inode;
    seen->own_inode = inode = inode ? inode : own_inode();
    seen->site_data = (uintptr_t)site_data;
    seen->site_call = (uintptr_t)site_call;
    seen->site_stores = (uintptr_t)site_stores;
    seen->site_stored = (uintptr_t)site_stored;
    note_clocks(seen->clocks[0]);
}

pid_t tasks_start(void)
{
    char task_of[sizeof turns->task_of];
    for (size_t i = 0; i < run->program.count; i++)
        task_of[i] = (char)('0' + run->program.ops[i].task);
    task_of[run->program.count] = '\0';
    schedule_prepare(run, turns);
    find_board();
    note_surroundings(&run->seen);
    return start_program(task_of, run_first_body);
}

void tasks_note_end(void)
{
    note_clocks(run->seen.clocks[1]);
    run->seen.has_ended_late = (uint32_t)turns->has_ended_late;
    run->seen.signalled = turns->signals != 0;
    run->seen.events_disabled = turns->signals >= SIGNALS_BEFORE_DISABLING;
}

void tasks_resume(int argc, char **argv)
{
    resume_after_exec(argc, argv);
}
