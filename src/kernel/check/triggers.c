/* Tells each known bug from others with its title, as narrowly as the evidence allows. */
#include "kernel/check/triggers.h"

#include "common/os/alloc.h"
#include "lib/base/bytes.h"

#include <string.h>

#define SAMPLES(event, bits) ((FIELD(event, SAMPLE_TYPE) & (bits)) != 0)
#define ATTR(step, name) ((step)->attr ? pfz_attr_get((step)->attr, PFZ_ATTR_##name) : 0)

enum {
    /* Their sizes are added up as each sample is prepared. */
    SIZED_AFTER_STACK = PFZ_SAMPLE_REGS_INTR | PFZ_SAMPLE_AUX,
    SIZED_BY_SAMPLE = SIZED_AFTER_STACK | PFZ_SAMPLE_CALLCHAIN | PFZ_SAMPLE_RAW |
                      PFZ_SAMPLE_REGS_USER | PFZ_SAMPLE_STACK_USER
};

/* One with an empty attr stands for none. */
static event_state *subject_of(const checker *c, const violation *wrong)
{
    static uint8_t zeros[PFZ_ATTR_KNOWN_SIZE];
    static pfz_attr empty = {0, zeros};
    static event_state none = {.attr = &empty, .leader = &none, .output = &none};
    FOR_EACH_EVENT (c->m, each) {
        if (each->opened_at == wrong->subject)
            return each;
    }
    return &none;
}

static bool is_of_time(const violation *wrong)
{
    return wrong->check == CHECK_READ_TIMES;
}

/* Records beside samples need no occurrence, nor an event that is on its PMU. */
static bool is_of_side_band(const violation *wrong)
{
    const operand *seen = &wrong->conditions->left;
    return seen->what == QUANTITY_RECORDS && seen->at != PFZ_RECORD_SAMPLE &&
           seen->at != PFZ_RECORD_CALLCHAIN_DEFERRED;
}

static bool is_other(const event_state *each, const event_state *subject)
{
    return each != subject || each->open.arg[ARG_COPIES];
}

static bool is_software_sampler(const event_state *each)
{
    return FIELD(each, TYPE) == PFZ_TYPE_SOFTWARE &&
           FIELD(each, CONFIG) > PFZ_COUNT_SW_TASK_CLOCK && FIELD(each, SAMPLE_PERIOD);
}

static bool may_have_lent(const event_state *rival, const event_state *writer,
                          const violation *wrong)
{
    quantity bound = wrong->conditions->right.what;
    if (bound == QUANTITY_CLOCK_THEN || bound == QUANTITY_CLOCK_NOW)
        return SAMPLES(rival, PFZ_SAMPLE_TIME) && model_clock_of(rival) != model_clock_of(writer);
    if (wrong->check == CHECK_RECORD_IDS)
        return wrong->conditions->left.value == rival->id || rival->open.arg[ARG_COPIES] ||
               FIELD(rival, INHERIT);
    return SAMPLES(rival, wrong->check == CHECK_CALLCHAIN ? PFZ_SAMPLE_CALLCHAIN : SIZED_BY_SAMPLE);
}

/* All events that one occurrence overflows prepare their samples in the same place. */
bool has_rival_sampler(const checker *c, const violation *wrong)
{
    const event_state *writer = subject_of(c, wrong);
    FOR_EACH_EVENT (c->m, each) {
        if (is_software_sampler(writer) && is_other(each, writer) && is_software_sampler(each) &&
            FIELD(each, CONFIG) == FIELD(writer, CONFIG) && may_have_lent(each, writer, wrong))
            return true;
    }
    return false;
}

bool has_unwinding_bpf(const checker *c, const violation *wrong)
{
    const event_state *writer = subject_of(c, wrong);
    for (size_t i = 0; writer->has_bpf && SAMPLES(writer, PFZ_SAMPLE_CALLCHAIN) && i < c->m->at;
         i++) {
        const op *step = &c->m->program->ops[i];
        if (step->kind == OP_BPF && step->arg[ARG_HOOK] == HOOK_PERF_EVENT &&
            (step->arg[ARG_DOES] == DOES_OUTPUT || step->arg[ARG_DOES] == DOES_STACK))
            return true;
    }
    return false;
}

/*
 * The dump is cut to fit 16 bits before the later fields are added. The sample then runs far past
 * the room that it was given, and around the ring, over the records of every writer.
 */
bool has_fields_past_full_dump(const checker *c, const violation *wrong)
{
    FOR_EACH_EVENT (c->m, writer) {
        if (model_output_of(writer) == model_output_of(subject_of(c, wrong)) &&
            SAMPLES(writer, PFZ_SAMPLE_STACK_USER) && SAMPLES(writer, SIZED_AFTER_STACK) &&
            model_largest_sample(c->m, writer) > UINT16_MAX)
            return true;
    }
    return false;
}

bool has_room_for_deep_callchain(const checker *c, const violation *wrong)
{
    uint64_t depth = 0;
    for (size_t i = 0; i < c->m->at; i++)
        depth = PFZ_MAX(depth, c->m->program->ops[i].arg[ARG_DEPTH]);
    FOR_EACH_EVENT (c->m, writer) {
        if (model_output_of(writer) == model_output_of(subject_of(c, wrong)) &&
            SAMPLES(writer, PFZ_SAMPLE_CALLCHAIN) && PFZ_MIN(writer->max_stack, depth) > 7000 &&
            model_largest_sample(c->m, writer) > UINT16_MAX)
            return true;
    }
    return false;
}

static bool stack_is_empty(const checker *c, const pfz_attr *attr)
{
    const pfz_record *decoded = c->record.size
                                    ? pfz_decoder_decode(c->decoder, attr, c->record.data,
                                                         c->record.size, pfz_host_order(), NULL)
                                    : NULL;
    return decoded && decoded->type == PFZ_RECORD_SAMPLE && decoded->sample->stack_user.size == 0;
}

/* The extra word shifts the later fields, and in a backward ring lands in the next header. */
bool has_empty_dump(const checker *c, const violation *wrong)
{
    const event_state *writer = subject_of(c, wrong);
    if (SAMPLES(writer, PFZ_SAMPLE_STACK_USER) && wrong->check == CHECK_RECORD_VALUE)
        return stack_is_empty(c, writer->attr);
    if (!SAMPLES(writer, PFZ_SAMPLE_STACK_USER) || FIELD(writer, WRITE_BACKWARD))
        return SAMPLES(writer, PFZ_SAMPLE_STACK_USER) && FIELD(writer, SAMPLE_STACK_USER) == 0;
    if (!SAMPLES(writer, SIZED_AFTER_STACK) || !c->record.size)
        return false;
    pfz_attr *up_to_stack = must_have(pfz_attr_clone(writer->attr));
    pfz_attr_set(up_to_stack, PFZ_ATTR_SAMPLE_TYPE,
                 FIELD(writer, SAMPLE_TYPE) & ~(uint64_t)SIZED_AFTER_STACK);
    bool is_empty = stack_is_empty(c, up_to_stack);
    pfz_attr_free(up_to_stack);
    return is_empty;
}

bool has_rival_listener(const checker *c, const violation *wrong)
{
    pfz_attr_field flag = wrong->record_type == PFZ_RECORD_KSYMBOL     ? PFZ_ATTR_KSYMBOL
                          : wrong->record_type == PFZ_RECORD_BPF_EVENT ? PFZ_ATTR_BPF_EVENT
                                                                       : PFZ_ATTR_TEXT_POKE;
    FOR_EACH_EVENT (c->m, each) {
        if (is_other(each, subject_of(c, wrong)) && pfz_attr_get(each->attr, flag) &&
            FIELD(each, SAMPLE_ID_ALL))
            return true;
    }
    return false;
}

bool has_lost_its_leader(const checker *c, const violation *wrong)
{
    const event_state *member = subject_of(c, wrong);
    /* A child that exits takes its copy of the group apart. */
    bool is_of_child = wrong->check == CHECK_RECORD_SIZE && FIELD(member, INHERIT);
    bool is_unplugged = member->call.scope != SCOPE_TASK && member->leader->group_changed;
    return member->leader != member &&
           (member->leader->may_be_closed || is_unplugged || is_of_child) &&
           (FIELD(member, READ_FORMAT) & PFZ_FORMAT_GROUP);
}

bool has_lost_disabled_leader(const checker *c, const violation *wrong)
{
    const event_state *member = subject_of(c, wrong);
    return member->leader != member && member->leader->may_be_detached &&
           member->leader->has_been_off;
}

bool has_leader_of_other_pmu(const checker *c, const violation *wrong)
{
    const event_state *member = subject_of(c, wrong), *leader = member->leader;
    /* Each clock is a PMU of its own. */
    bool has_other_clock =
        FIELD(leader, TYPE) == PFZ_TYPE_SOFTWARE &&
        FIELD(member, CONFIG) != FIELD(leader, CONFIG) &&
        PFZ_MIN(FIELD(member, CONFIG), FIELD(leader, CONFIG)) <= PFZ_COUNT_SW_TASK_CLOCK;
    return member->started_alone && !is_of_side_band(wrong) &&
           (FIELD(member, TYPE) != FIELD(leader, TYPE) || has_other_clock);
}

bool has_enable_on_exec(const checker *c, const violation *wrong)
{
    const event_state *probe = subject_of(c, wrong);
    /* What it has missed is still missing after the exec. */
    const prog *program = c->m->program;
    bool has_missed = !probe->has_seen_exec;
    for (size_t i = probe->opened_at; i < c->m->at && program->ops[i].kind != OP_EXEC; i++)
        has_missed |= program->ops[i].kind == OP_WORK;
    return event_has_pmu(probe, "uprobe") && FIELD(probe, ENABLE_ON_EXEC) && has_missed &&
           !is_of_time(wrong) && !is_of_side_band(wrong);
}

bool has_been_inherited(const checker *c, const violation *wrong)
{
    return FIELD(subject_of(c, wrong)->leader, INHERIT) && c->m->has_forked;
}

/* A workload's child may swap its copy for the parent's event. */
bool is_inherited_clock(const checker *c, const violation *wrong)
{
    const event_state *clock = subject_of(c, wrong);
    bool forks = c->m->has_forked || (WORKS_THAT_FORK >> c->step->arg[ARG_KIND] & 1);
    return clock->source == COUNTS_TIME && FIELD(clock->leader, INHERIT) && forks;
}

/* Each copy has a probe of its own, which goes on filtering by the task that it was made for. */
bool is_inherited_uprobe(const checker *c, const violation *wrong)
{
    return event_has_pmu(subject_of(c, wrong), "uprobe") && has_been_inherited(c, wrong) &&
           !is_of_time(wrong) && !is_of_side_band(wrong);
}

/* After such a read, the true count seems to have grown. */
bool is_read_with_inherited_group(const checker *c, const violation *wrong)
{
    bool is_short = wrong->conditions->is == IS_AT_LEAST;
    const event_state *read = model_event(c->m, ARG_EVENT);
    FOR_EACH_EVENT (c->m, each) {
        if ((is_short ? each == read : each->leader == read->leader) &&
            (FIELD(each, READ_FORMAT) & PFZ_FORMAT_GROUP))
            return has_been_inherited(c, wrong);
    }
    return false;
}

/* It keeps the other inherited events off, or they keep it. */
bool has_inherited_exclusive(const checker *c, const violation *wrong)
{
    FOR_EACH_EVENT (c->m, each) {
        if (FIELD(each, EXCLUSIVE) && FIELD(each, INHERIT))
            return has_been_inherited(c, wrong);
    }
    return false;
}

/* It starts only along with the CPU's own clock. An earlier program may have left it running. */
bool has_cgroup_clock(const checker *c, const violation *wrong)
{
    const event_state *counter = subject_of(c, wrong);
    FOR_EACH_EVENT (c->m, each) {
        if (counter->call.scope == SCOPE_CGROUP && each->call.scope != SCOPE_TASK &&
            each->call.cpu == counter->call.cpu &&
            (wrong->conditions->is == IS_AT_MOST || each->call.scope == SCOPE_ALL_TASKS ||
             each->has_been_off || each->may_stop))
            return true;
    }
    return false;
}

/* It starts from its context's time, which only a switch or a call brings up to date. */
bool is_restarted_task_clock(const checker *c, const violation *wrong)
{
    const event_state *clock = subject_of(c, wrong);
    return FIELD(clock, CONFIG) == PFZ_COUNT_SW_TASK_CLOCK && model_may_throttle(c->m, clock);
}

/* Only these flags put an event on its CPU's list of those that want such records. */
bool asks_for_unlisted_records(const checker *c, const violation *wrong)
{
    static const pfz_attr_field listed[] = {
        PFZ_ATTR_MMAP,    PFZ_ATTR_MMAP_DATA,      PFZ_ATTR_MMAP2,
        PFZ_ATTR_COMM,    PFZ_ATTR_COMM_EXEC,      PFZ_ATTR_TASK,
        PFZ_ATTR_KSYMBOL, PFZ_ATTR_CONTEXT_SWITCH, PFZ_ATTR_TEXT_POKE};
    const event_state *writer = subject_of(c, wrong);
    for (size_t i = 0; i < PFZ_COUNT(listed); i++) {
        if (pfz_attr_get(writer->attr, listed[i]))
            return false;
    }
    return writer->call.scope != SCOPE_TASK &&
           (FIELD(writer, CGROUP) || FIELD(writer, NAMESPACES) || FIELD(writer, BPF_EVENT));
}

/* One that is about another task goes to that task's events, whatever their state. */
bool is_tracepoint_of_task_and_cpu(const checker *c, const violation *wrong)
{
    const event_state *counter = subject_of(c, wrong);
    return FIELD(counter, TYPE) == PFZ_TYPE_TRACEPOINT && counter->call.scope == SCOPE_TASK &&
           counter->call.cpu >= 0 && counter->call.tracepoint &&
           strncmp(counter->call.tracepoint, "sched:", strlen("sched:")) == 0;
}

/* The group moves to that event's PMU, and each member starts anew from its attr's `disabled`. */
bool hardware_has_joined(const checker *c, const violation *wrong)
{
    const event_state *leader = subject_of(c, wrong)->leader;
    /* Tracers and some counters of other PMUs count as software too, but never a core PMU's. */
    bool is_of_core = pfz_type_is_of_core(FIELD(leader, TYPE)) ||
                      (leader->call.unit && leader->call.unit->is_core);
    FOR_EACH_EVENT (c->m, each) {
        if (!is_of_core && each != leader && each->leader == leader && !event_is_software(each))
            return true;
    }
    return false;
}

/* A parent's events are paired with its child's by their places in two lists, which may differ. */
bool has_swapping_neighbour(const checker *c, const violation *wrong)
{
    const event_state *counter = subject_of(c, wrong);
    FOR_EACH_EVENT (c->m, each) {
        if (c->m->has_forked && each != counter && each->call.subject == counter->call.subject &&
            FIELD(counter, INHERIT) && FIELD(each, INHERIT) &&
            (FIELD(each, INHERIT_STAT) || FIELD(counter, INHERIT_STAT)))
            return true;
    }
    return false;
}

bool is_charge_of_remapping(const checker *c, const violation *wrong)
{
    (void)wrong;
    return c->seen->leaked_pages > 0 &&
           (uint64_t)c->seen->leaked_pages <= c->setup->remapped_pages + c->found->remapped_pages;
}

bool follows_cgroup_limit(const checker *c, const violation *wrong)
{
    uint64_t type = FIELD(subject_of(c, wrong), TYPE);
    return type < 64 && !is_of_side_band(wrong) &&
           ((c->setup->stopped_pmus | c->found->stopped_pmus) >> type & 1);
}

/* Adding neither of the two makes the CPU's context active. */
bool is_enabled_after_cgroup_event(const checker *c, const violation *wrong)
{
    const event_state *leader = subject_of(c, wrong)->leader;
    FOR_EACH_EVENT (c->m, each) {
        if (each->call.scope == SCOPE_CGROUP && each->call.cpu == leader->call.cpu &&
            each->opened_at < leader->opened_at)
            return leader->call.scope == SCOPE_ALL_TASKS && FIELD(leader, DISABLED) &&
                   !is_of_side_band(wrong);
    }
    return false;
}

bool has_inactive_child(const checker *c, const violation *wrong)
{
    const event_state *counter = subject_of(c, wrong);
    return has_been_inherited(c, wrong) && counter->call.cpu >= 0;
}

bool ends_redirection_as_compat(const checker *c, const violation *wrong)
{
    const op *step = &c->m->program->ops[wrong->op];
    const process *own = model_process(c->m, step->task);
    return c->plans[wrong->op].is_compat &&
           (step->arg[ARG_TO] == FD_NONE ||
            (step->arg[ARG_TO] < PROG_EVENTS && !own->events[step->arg[ARG_TO]]));
}

bool has_breakpoint_on_uprobe(const checker *c, const violation *wrong)
{
    const prog *program = c->m->program;
    uint64_t probed = 0, watched = 0;
    for (const op *step = program->ops; step < program->ops + wrong->op; step++) {
        const char *unit = op_text(step, ARG_PMU);
        if (unit && strcmp(unit, "uprobe") == 0)
            probed |= PFZ_BIT(step->arg[ARG_SITE]);
        else if (ATTR(step, TYPE) == PFZ_TYPE_BREAKPOINT)
            watched |= PFZ_BIT(step->arg[ARG_SITE]);
    }
    return !target_is_x86(&c->m->kernel) && (probed & watched & ~PFZ_BIT(SITE_NONE));
}

bool has_refused_sig_data(const checker *c, const violation *wrong)
{
    for (size_t i = subject_of(c, wrong)->opened_at; i < wrong->op; i++) {
        const op *step = &c->m->program->ops[i];
        if (step->kind == OP_IOCTL && step->arg[ARG_REQUEST] == IOC_MODIFY_ATTRIBUTES &&
            c->results[i].status > 0 && step->attr &&
            pfz_attr_seen(step->attr, PFZ_ATTR_SIG_DATA) == wrong->conditions->left.value)
            return true;
    }
    return false;
}

bool has_huge_ring(const checker *c, const violation *wrong)
{
    return PFZ_MAX(c->step->arg[ARG_PAGES], subject_of(c, wrong)->ring_pages) > UINT32_MAX;
}

bool needs_only_the_open(const checker *c, const violation *wrong)
{
    (void)c;
    (void)wrong;
    return true;
}

bool has_skidded(const checker *c, const violation *wrong)
{
    return !event_is_software(subject_of(c, wrong));
}

/* The first operation from `start` on for which the test holds, or NO_OP. */
static size_t find(const prog *program, size_t start, bool (*test)(const op *step))
{
    for (size_t i = start; i < program->count; i++) {
        if (test(&program->ops[i]))
            return i;
    }
    return NO_OP;
}

/* clang-format off */
#define OP_TEST(name, condition) static bool name(const op *step) { return condition; }
OP_TEST(is_removed_on_exec, ATTR(step, REMOVE_ON_EXEC))
OP_TEST(is_exec, step->kind == OP_EXEC)
OP_TEST(sets_period, op_makes_ioctl(step, IOC_PERIOD))
OP_TEST(is_cgroup_event, step->kind == OP_OPEN && pid_is_cgroup(step->arg[ARG_PID]))
OP_TEST(limits_contexts, step->kind == OP_SYSCTL && step->arg[ARG_SETTING] == SETTING_MAX_CONTEXTS &&
                         step->arg[ARG_VALUE] <= 2)
OP_TEST(filters_by_proc, op_text(step, ARG_FILTER) && strstr(op_text(step, ARG_FILTER), "@/proc/"))
OP_TEST(pauses_aux, ATTR(step, AUX_PAUSE) || ATTR(step, AUX_RESUME))
OP_TEST(is_breakpoint, ATTR(step, TYPE) == PFZ_TYPE_BREAKPOINT)
OP_TEST(is_hardware_member, step->kind == OP_OPEN && step->arg[ARG_GROUP] < PROG_EVENTS &&
                            pfz_type_is_of_core(ATTR(step, TYPE)))
OP_TEST(is_clock_sampler, ATTR(step, TYPE) == PFZ_TYPE_SOFTWARE && ATTR(step, SAMPLE_PERIOD) &&
                          ATTR(step, CONFIG) <= PFZ_COUNT_SW_TASK_CLOCK)
OP_TEST(probes_trap, step->kind == OP_OPEN && step->arg[ARG_SITE] == SITE_TRAP)
OP_TEST(truncates, step->kind == OP_FILE && step->arg[ARG_USE] == USE_TRUNCATE)
OP_TEST(unplugs, step->kind == OP_HOTPLUG && !step->arg[ARG_ON])
OP_TEST(plugs_in, step->kind == OP_HOTPLUG && step->arg[ARG_ON])
OP_TEST(is_member_on_cpu, step->kind == OP_OPEN && step->arg[ARG_GROUP] < PROG_EVENTS &&
                          (step->arg[ARG_PID] == PID_ALL || pid_is_cgroup(step->arg[ARG_PID])))
OP_TEST(refreshes, op_makes_ioctl(step, IOC_REFRESH))
/* clang-format on */

size_t period_after_exec(const prog *program)
{
    return find(program, find(program, find(program, 0, is_removed_on_exec), is_exec), sets_period);
}

/* The CPU's context stays inactive, until a task's context is scheduled in and takes it along. */
size_t cgroup_event(const prog *program)
{
    return find(program, 0, is_cgroup_event);
}

size_t few_contexts(const prog *program)
{
    return find(program, 0, limits_contexts);
}

size_t filter_through_proc(const prog *program)
{
    return find(program, 0, filters_by_proc);
}

size_t aux_pause_event(const prog *program)
{
    return find(program, 0, pauses_aux);
}

size_t hardware_joins_breakpoint(const prog *program)
{
    return find(program, find(program, 0, is_breakpoint), is_hardware_member);
}

size_t probe_on_trap(const prog *program)
{
    return find(program, 0, probes_trap);
}

size_t truncates_probed_file(const prog *program)
{
    return find(program, 0, truncates);
}

size_t joins_after_replug(const prog *program)
{
    size_t unplugged = find(program, 0, unplugs);
    for (size_t at = find(program, unplugged, plugs_in);
         (at = find(program, at, is_member_on_cpu)) != NO_OP; at++) {
        for (const op *leader = program->ops; leader < program->ops + unplugged; leader++) {
            if (leader->kind == OP_OPEN && leader->arg[ARG_CPU] == program->ops[at].arg[ARG_CPU] &&
                leader->arg[ARG_EVENT] == program->ops[at].arg[ARG_GROUP])
                return at;
        }
    }
    return NO_OP;
}

size_t refresh_of_clock(const prog *program)
{
    return find(program, find(program, 0, is_clock_sampler), refreshes);
}
