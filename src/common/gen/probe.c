#include "common/gen/gen.h"

#include "common/gen/builder.h"
#include "common/os/alloc.h"

#include <errno.h>
#include <string.h>

enum {
    QUESTIONS_AT_ONCE = 48
};

typedef struct prober {
    target *kernel;
    probe_runner *run;
    void *context;
    prog *program;
    struct question {
        size_t op;
        uint64_t *answers;
        uint64_t bit;
    } questions[QUESTIONS_AT_ONCE];
    size_t count;
} prober;

/* Gets the answers to the questions asked so far. */
static void flush(prober *p)
{
    op_result results[PROG_MAX_OPS];
    bool answered = p->count && p->run(p->context, p->program, results);
    for (size_t i = 0; answered && i < p->count; i++) {
        const struct question *question = &p->questions[i];
        int32_t status = results[question->op].status;
        if (status == 0)
            *question->answers |= question->bit;
        else if (status != STATUS_NOT_RUN)
            *question->answers &= ~question->bit;
    }
    prog_free(p->program);
    p->program = prog_new();
    p->count = 0;
}

static size_t append(prober *p, op step, uint64_t event)
{
    step.arg[ARG_EVENT] = event;
    prog_insert(p->program, p->program->count, step);
    return p->program->count - 1;
}

/* Will set or clear the bit, as the open succeeds or fails. It joins `leader` if that is given. */
static void ask_in_group(prober *p, const op *leader, op open, uint64_t *answers, uint64_t bit)
{
    if (leader) {
        append(p, op_clone(leader), 1);
        open.arg[ARG_GROUP] = 1;
    }
    struct question *asked = &p->questions[p->count++];
    *asked = (struct question){append(p, open, 0), NULL, bit};
    asked->answers = answers;
    append(p, op_make(OP_CLOSE, 0), 0);
    if (leader)
        append(p, op_make(OP_CLOSE, 0), 1);
    if (p->count == QUESTIONS_AT_ONCE)
        flush(p);
}

static void ask(prober *p, op open, uint64_t *answers, uint64_t bit)
{
    ask_in_group(p, NULL, open, answers, bit);
}

/* A disabled event of the calling task that anyone may open. */
static op simplest_open(const target *kernel, uint64_t type, uint64_t config)
{
    op open = op_make(OP_OPEN, 0);
    open.attr = must_have(pfz_attr_new(kernel->attr_size));
    SET(open.attr, TYPE, type);
    SET(open.attr, CONFIG, config);
    SET(open.attr, DISABLED, 1);
    SET(open.attr, EXCLUDE_KERNEL, 1);
    SET(open.attr, EXCLUDE_CALLCHAIN_KERNEL, 1);
    return open;
}

static op clock_open(const target *kernel)
{
    return simplest_open(kernel, PFZ_TYPE_SOFTWARE, PFZ_COUNT_SW_TASK_CLOCK);
}

/* A copy of the open with more bits set in one field. */
static op with(const op *open, pfz_attr_field field, uint64_t bits)
{
    op copy = op_clone(open);
    pfz_attr_set(copy.attr, field, pfz_attr_get(copy.attr, field) | bits);
    return copy;
}

static op on_cpu(op open, uint64_t cpu)
{
    open.arg[ARG_PID] = PID_ALL;
    open.arg[ARG_CPU] = cpu;
    return open;
}

/* The kernel answers a size that is too small by writing back its own. */
static int32_t probe_size(prober *p)
{
    op_result results[2];
    prog *program = p->program;
    op first = clock_open(p->kernel);
    op second = op_clone(&first);
    SET(second.attr, SIZE, 1);
    append(p, first, 0);
    append(p, second, 1);
    bool answered = p->run(p->context, program, results);
    flush(p);
    if (answered && results[1].status == E2BIG && results[1].value >= PFZ_ATTR_FIRST_SIZE)
        p->kernel->attr_size = (size_t)PFZ_MIN(results[1].value, PFZ_ATTR_KNOWN_SIZE);
    PFZ_FOR_EACH_FIELD (field) {
        if ((size_t)pfz_fields[field].offset + pfz_fields[field].bytes > p->kernel->attr_size)
            p->kernel->accepted[field] = 0;
    }
    return answered ? results[0].status : STATUS_NOT_RUN;
}

static void probe_registers(prober *p, const op *base)
{
    op sampled = with(base, PFZ_ATTR_SAMPLE_TYPE, PFZ_SAMPLE_REGS_USER);
    uint64_t *accepted = p->kernel->accepted;
    for (unsigned bit = 0; bit < 64; bit++) {
        ask(p, with(&sampled, PFZ_ATTR_SAMPLE_REGS_USER, PFZ_BIT(bit)),
            &accepted[PFZ_ATTR_SAMPLE_REGS_USER], PFZ_BIT(bit));
    }
    flush(p);
    accepted[PFZ_ATTR_SAMPLE_REGS_INTR] &= accepted[PFZ_ATTR_SAMPLE_REGS_USER];
    op_clear(&sampled);
}

static void probe_bits(prober *p, const op *base)
{
    uint64_t *accepted = p->kernel->accepted;
    uint64_t registers = accepted[PFZ_ATTR_SAMPLE_REGS_USER];
    PFZ_FOR_EACH_FIELD (field) {
        if (pfz_fields[field].width != 1 && field != PFZ_ATTR_SAMPLE_TYPE &&
            field != PFZ_ATTR_READ_FORMAT)
            continue;
        for (uint64_t left = accepted[field]; left; left &= left - 1) {
            uint64_t bit = left & (0 - left);
            op open = with(base, field, bit);
            SET(open.attr, SAMPLE_REGS_USER, registers);
            SET(open.attr, SAMPLE_REGS_INTR, registers);
            const pfz_attr_rule *rule = pfz_attr_check(open.attr, NULL);
            if (rule)
                supply_prerequisite(rule, open.attr, accepted);
            ask(p, open, &accepted[field], bit);
        }
    }
}

static void probe_core(prober *p)
{
    target *kernel = p->kernel;
    op base = clock_open(kernel);
    op in_kernel = op_clone(&base);
    SET(in_kernel.attr, EXCLUDE_KERNEL, 0);
    ask(p, in_kernel, &kernel->allows, TARGET_KERNEL_MODE);
    ask(p, on_cpu(op_clone(&base), kernel->online.cpus[0]), &kernel->allows, TARGET_CPU_SCOPE);
    op in_cgroup = on_cpu(op_clone(&base), kernel->online.cpus[0]);
    in_cgroup.arg[ARG_PID] = PID_C0;
    in_cgroup.arg[ARG_FLAGS] = PFZ_FLAG_PID_CGROUP;
    ask(p, in_cgroup, &kernel->has_cgroups, 1);
    op inherited = with(&base, PFZ_ATTR_SAMPLE_TYPE, PFZ_SAMPLE_READ | PFZ_SAMPLE_TID);
    SET(inherited.attr, INHERIT, 1);
    ask(p, inherited, &kernel->allows, TARGET_INHERITED_READ);
    for (unsigned id = 0; id < pfz_constants(PFZ_CONSTANTS_SOFTWARE_IDS)->count; id++)
        ask(p, simplest_open(kernel, PFZ_TYPE_SOFTWARE, id), &kernel->software_ids, PFZ_BIT(id));
    probe_registers(p, &base);
    probe_bits(p, &base);
    flush(p);
    op_clear(&base);
}

static void probe_symbols(prober *p, const op *kprobe)
{
    for (size_t i = 0; i < kprobe_trigger_count; i++) {
        op open = op_clone(kprobe);
        op_set_text(&open, ARG_SYMBOL, kprobe_triggers[i].name);
        ask(p, open, &p->kernel->symbols, PFZ_BIT(i));
    }
    flush(p);
}

/* The event that a PMU is most likely to have. */
static op typical_open(const target *kernel, const pmu *unit)
{
    pfz_rng rng = {0};
    op open = simplest_open(kernel, PFZ_TYPE_RAW, 0);
    if (unit->type == PFZ_TYPE_SOFTWARE) {
        SET(open.attr, TYPE, unit->type);
    } else if (unit->type == PFZ_TYPE_TRACEPOINT) {
        SET(open.attr, TYPE, unit->type);
        op_set_text(&open, ARG_TRACEPOINT,
                    kernel->tracepoint_count ? kernel->tracepoints[0].name : "");
    } else if (unit->type == PFZ_TYPE_BREAKPOINT) {
        SET(open.attr, TYPE, unit->type);
        SET(open.attr, BP_TYPE, PFZ_BREAKPOINT_W);
        SET(open.attr, BP_LEN, 4);
        open.arg[ARG_SITE] = SITE_DATA;
    } else {
        op_set_text(&open, ARG_PMU, unit->name);
        open.arg[ARG_SITE] = strcmp(unit->name, "uprobe") == 0 ? SITE_CALL : SITE_NONE;
        if (unit->alias_count)
            pmu_apply_terms(unit, pfz_span_of(unit->aliases[0].text), &rng, open.attr);
    }
    return open;
}

static void probe_generic_events(prober *p, pmu *unit)
{
    unsigned hardware_events = (unsigned)pfz_constants(PFZ_CONSTANTS_HARDWARE_IDS)->count;
    for (unsigned i = 0; i < hardware_events + PMU_CACHE_EVENTS; i++) {
        bool cache = i >= hardware_events;
        unsigned id = cache ? i - hardware_events : i;
        op open = cache ? simplest_open(p->kernel, PFZ_TYPE_HW_CACHE, pmu_cache_config(id))
                        : simplest_open(p->kernel, PFZ_TYPE_HARDWARE, id);
        if (model_pmu_of(&open, p->kernel) != unit)
            op_set_text(&open, ARG_PMU, unit->name);
        ask(p, open, cache ? &unit->cache_ids : &unit->hardware_ids, PFZ_BIT(id));
    }
}

static void probe_sampling(prober *p, pmu *unit, const op *sampling)
{
    for (uint64_t level = 1; level <= 3; level++)
        ask(p, with(sampling, PFZ_ATTR_PRECISE_IP, level), &unit->precise_levels, PFZ_BIT(level));
    op branches = with(sampling, PFZ_ATTR_SAMPLE_TYPE, PFZ_SAMPLE_BRANCH_STACK);
    SET(branches.attr, EXCLUDE_HV, GET(branches.attr, EXCLUDE_KERNEL));
    for (uint64_t left = pfz_field_known_bits(PFZ_ATTR_BRANCH_SAMPLE_TYPE); left;
         left &= left - 1) {
        /* A call stack is a mode of its own; every other bit goes with ANY. */
        uint64_t bit = left & (0 - left);
        uint64_t bits = bit == PFZ_SAMPLE_BRANCH_CALL_STACK ? bit : bit | PFZ_SAMPLE_BRANCH_ANY;
        ask(p, with(&branches, PFZ_ATTR_BRANCH_SAMPLE_TYPE, bits), &unit->branch_bits, bit);
    }
    op_clear(&branches);
}

static void probe_aux_mapping(prober *p, pmu *unit, const op *tracer)
{
    op ring = op_make(OP_MMAP, 0);
    ring.arg[ARG_PAGES] = 2;
    op area = ring;
    area.arg[ARG_RING] = 1;
    area.arg[ARG_CONTROL] = 0;
    area.arg[ARG_OFFSET] = ring.arg[ARG_PAGES];
    flush(p);
    append(p, op_clone(tracer), 0);
    append(p, ring, 0);
    p->questions[p->count++] =
        (struct question){append(p, area, 0), &unit->abilities, PMU_AUX_AREA};
    flush(p);
}

static void probe_aux_members(prober *p, pmu *unit, const op *leader)
{
    op member = clock_open(p->kernel);
    member.arg[ARG_PID] = leader->arg[ARG_PID];
    member.arg[ARG_CPU] = leader->arg[ARG_CPU];
    ask_in_group(p, leader, with(&member, PFZ_ATTR_AUX_SAMPLE_SIZE, 8), &unit->abilities,
                 PMU_AUX_SAMPLES);
    ask(p, with(leader, PFZ_ATTR_AUX_START_PAUSED, 1), &unit->abilities, PMU_AUX_PAUSE);
    /* Only precise samples of a core PMU can be sent to an AUX area. */
    SET(member.attr, TYPE, PFZ_TYPE_HARDWARE);
    SET(member.attr, CONFIG, PFZ_COUNT_HW_CPU_CYCLES);
    SET(member.attr, SAMPLE_PERIOD, 1000003);
    SET(member.attr, PRECISE_IP, 1);
    SET(member.attr, AUX_OUTPUT, 1);
    ask_in_group(p, leader, member, &unit->abilities, PMU_AUX_OUTPUT);
}

static void probe_pmu(prober *p, pmu *unit)
{
    target *kernel = p->kernel;
    uint64_t cpu = unit->cpus.count ? unit->cpus.cpus[0] : kernel->online.cpus[0];
    op base = typical_open(kernel, unit);
    if (strcmp(unit->name, "kprobe") == 0) {
        probe_symbols(p, &base);
        for (size_t i = 0; i < kprobe_trigger_count && !op_text(&base, ARG_SYMBOL); i++)
            op_set_text(&base, ARG_SYMBOL,
                        kernel->symbols >> i & 1 ? kprobe_triggers[i].name : NULL);
    }
    SET(base.attr, EXCLUDE_KERNEL, !(kernel->allows & TARGET_KERNEL_MODE));
    ask(p, op_clone(&base), &unit->abilities, PMU_COUNTS_TASK);
    ask(p, on_cpu(op_clone(&base), cpu), &unit->abilities, PMU_COUNTS_CPU);
    flush(p);
    if (!(unit->abilities & PMU_COUNTS_TASK))
        base = on_cpu(base, cpu);

    op sampling = with(&base, PFZ_ATTR_SAMPLE_PERIOD, 1000003);
    ask(p, with(&base, PFZ_ATTR_EXCLUDE_KERNEL, 1), &unit->abilities, PMU_EXCLUDES);
    ask(p, with(&base, PFZ_ATTR_USE_CLOCKID, 1), &unit->abilities, PMU_ANY_CLOCK);
    ask(p, op_clone(&sampling), &unit->abilities, PMU_SAMPLES);
    flush(p);
    if (pmu_is_in_software(unit)) {
        unit->precise_levels = pfz_low_bits(4);
    } else if (unit->abilities & (PMU_COUNTS_TASK | PMU_COUNTS_CPU)) {
        if (unit->abilities & PMU_SAMPLES)
            probe_sampling(p, unit, &sampling);
        if (unit->is_core)
            probe_generic_events(p, unit);
        else
            probe_aux_mapping(p, unit, &base);
        if ((unit->abilities & PMU_AUX_AREA) && kernel->accepted[PFZ_ATTR_AUX_SAMPLE_SIZE])
            probe_aux_members(p, unit, &base);
    }
    op_clear(&sampling);
    op_clear(&base);
}

int32_t gen_probe(target *kernel, probe_runner *run, void *context)
{
    prober p = {kernel, run, context, prog_new()};
    int32_t status = probe_size(&p);
    if (status <= 0) {
        probe_core(&p);
        for (size_t i = 0; i < kernel->pmu_count; i++)
            probe_pmu(&p, &kernel->pmus[i]);
        flush(&p);
    }
    prog_free(p.program);
    return status;
}
