/* The values in a software event's sample, as far as the workload or the attr knows them. */
#include "kernel/check/subject.h"

#include <string.h>

enum {
    MARK = 0x5a00,        /* see site_store in runtime/sites.h */
    FAULT_OFFSET = 0x5a8, /* see fault_in in runtime/work.h */
    NO_DATA_SOURCE = 0x5080021
};

/* By their numbers in linux/perf_regs.h. */
static const struct register_set {
    unsigned ip, argument;
    uint64_t marked;
} x86 = {8, 5, 0xf001d}, arm64 = {32, 0, 0xfe};

/* clang-format off */
#define HAS(s, field) (((s)->sample->fields & PFZ_SAMPLE_##field) != 0)
#define IN(field, value, offset) SEEN_AT(FIELD, #field, value, offset)
#define HALF(field, value, offset) SEEN_AT(LOW_HALF, #field, value, offset)
#define SITE(s, name) SEEN_AT(SITE, #name, (s)->c->seen->name, 0)
#define PAGE_BYTES(s) SEEN_AT(NUMBER, "PAGE", (s)->c->m->kernel.page_size, 0)
/* True if the field is there and is not as expected. The rest is why that was expected. */
#define FAILS(s, field, value, is, right, ...) \
    (HAS(s, field) && fails(s, (const condition[MOST_CONDITIONS]){{IN(field, value, 0), is, right}, __VA_ARGS__}))
#define ALWAYS {.is = RELATION_NONE}
/* clang-format on */

static bool fails(const subject *s, const condition conditions[MOST_CONDITIONS])
{
    if (condition_holds(conditions))
        return false;
    *s->wrong = check_describe(s->c, CHECK_RECORD_VALUE, s->writer, conditions,
                               "a sample has the wrong %s", conditions->left.name);
    return true;
}

static uint64_t period_of(const event_state *sampler)
{
    uint64_t asked = FIELD(sampler, SAMPLE_PERIOD);
    if (sampler->source != COUNTS_TIME)
        return !FIELD(sampler, FREQ) && sampler->source != COUNTS_UNKNOWN;
    return sampler->has_new_period || !asked ? 0
           : FIELD(sampler, FREQ)            ? 1000000000 / asked
                                             : asked;
}

static bool has_wrong_constant(const subject *s)
{
    const pfz_sample *sample = s->sample;
    event_source source = s->writer->source;
    bool has_no_address =
        source == COUNTS_TIME || source == COUNTS_SWITCHES || source == COUNTS_MIGRATIONS;
    uint64_t weight =
        sample->weight | (uint64_t)sample->weight2 << 32 | (uint64_t)sample->weight3 << 48;
    return FAILS(s, WEIGHT, weight, EQUALS, NUMBER(0), ALWAYS) ||
           FAILS(s, WEIGHT_STRUCT, weight, EQUALS, NUMBER(0), ALWAYS) ||
           FAILS(s, TRANSACTION, sample->transaction, EQUALS, NUMBER(0), ALWAYS) ||
           FAILS(s, CGROUP, sample->cgroup, IS_NOT, NUMBER(0), ALWAYS) ||
           (HAS(s, DATA_SRC) &&
            fails(s,
                  (const condition[MOST_CONDITIONS]){{HALF(DATA_SRC, (uint32_t)sample->data_src, 0),
                                                      EQUALS, NUMBER(NO_DATA_SOURCE)}})) ||
           (has_no_address && FAILS(s, ADDR, sample->addr, EQUALS, NUMBER(0), ALWAYS)) ||
           (has_no_address && FAILS(s, PHYS_ADDR, sample->phys_addr, EQUALS, NUMBER(0), ALWAYS)) ||
           (has_no_address &&
            FAILS(s, DATA_PAGE_SIZE, sample->data_page_size, EQUALS, NUMBER(0), ALWAYS)) ||
           (period_of(s->writer) &&
            FAILS(s, PERIOD, sample->period, EQUALS, NUMBER(period_of(s->writer)), ALWAYS));
}

/* A tracepoint's data starts with its id and the task's. A system call's number follows. */
static bool has_wrong_raw_data(const subject *s)
{
    const pfz_sample *sample = s->sample;
    const target *kernel = &s->c->m->kernel;
    event_source source = s->writer->source;
    uint32_t halves[3];
    if ((source != COUNTS_GETPPID && source != COUNTS_SYSTEM_CALLS) || !HAS(s, RAW))
        return false;
    if (sample->raw.size < sizeof halves)
        return fails(s, (const condition[MOST_CONDITIONS]){
                            {HALF(RAW, sample->raw.size, 0), IS_AT_LEAST, NUMBER(sizeof halves)}});
    memcpy(halves, sample->raw.data, sizeof halves);
    const condition task[MOST_CONDITIONS] = {
        {HALF(RAW, halves[1], 8), EQUALS, HALF(TID, (uint32_t)sample->tid, 4)}};
    const condition call[MOST_CONDITIONS] = {
        {HALF(RAW, halves[2], 12), EQUALS, NUMBER(target_getppid(kernel))}, is_this_one(s)};
    /* TID is by the namespace of the event's owner, and -1 once the task has been reaped. */
    return (HAS(s, TID) && sample->tid > 0 && kernel->is_guest && fails(s, task)) ||
           (source == COUNTS_GETPPID && s->ring->from && s->ring->writer_count == 1 &&
            target_getppid(kernel) && fails(s, call));
}

static const struct register_set *registers_of(const subject *s)
{
    return target_is_x86(&s->c->m->kernel) ? &x86 : &arm64;
}

/* `at_store` says why the sample is of site_store's one store, if it is. */
static bool has_wrong_registers(const subject *s, bool of_interrupt, condition at_store)
{
    const pfz_regs *regs = of_interrupt ? &s->sample->regs_intr : &s->sample->regs_user;
    const char *name = of_interrupt ? "REGS_INTR" : "REGS_USER";
    const struct register_set *set = registers_of(s);
    condition in_user = {MODE(s), EQUALS, CONSTANT(RECORD_MISC_USER)};
    if (!(of_interrupt ? HAS(s, REGS_INTR) : HAS(s, REGS_USER)))
        return false;
    if (fails(s, (const condition[MOST_CONDITIONS]){
                     {SEEN_AT(FIELD, name, regs->abi, 0), IS_NOT, NUMBER(0)}, in_user}))
        return true;
    uint64_t left = regs->mask;
    for (size_t i = 0; i < regs->count; i++, left &= left - 1) {
        unsigned number = pfz_popcount((left & (0 - left)) - 1);
        operand seen = SEEN_AT(FIELD, name, regs->values[i], 8 + 8 * i);
        condition all[MOST_CONDITIONS] = {{seen, EQUALS, seen}, in_user, at_store};
        if (number == set->ip && HAS(s, IP))
            all[0].right = (operand)IN(IP, s->sample->ip, 0);
        else if (at_store.is && (set->marked >> number & 1))
            all[0].right = (operand)NUMBER(MARK + number);
        else if (at_store.is && number == set->argument && HAS(s, ADDR) &&
                 s->writer->source == COUNTS_FAULTS)
            all[0].right = (operand)IN(ADDR, s->sample->addr, 0);
        if (fails(s, all))
            return true;
    }
    return false;
}

static bool has_wrong_stack(const subject *s, condition at_store)
{
    const pfz_sample *sample = s->sample;
    uint64_t asked = FIELD(s->writer, SAMPLE_STACK_USER), top = 0;
    if (!HAS(s, STACK_USER) || !asked || model_largest_sample(s->c->m, s->writer) > UINT16_MAX)
        return false;
    if (sample->stack_user.size >= sizeof top)
        memcpy(&top, sample->stack_user.data, sizeof top);
    const condition filled[MOST_CONDITIONS] = {
        {IN(STACK_USER, sample->stack_user_used, 8 + asked), IS_NOT, NUMBER(0)}, at_store};
    const condition marked[MOST_CONDITIONS] = {{IN(STACK_USER, top, 8), EQUALS, NUMBER(MARK)},
                                               at_store};
    return FAILS(s, STACK_USER, sample->stack_user.size, EQUALS, NUMBER(asked), at_store) ||
           fails(s, filled) || fails(s, marked);
}

/* A fault is counted before its page is there, and a minor one afterwards. */
static bool has_wrong_page(const subject *s, condition at_store)
{
    const pfz_sample *sample = s->sample;
    uint64_t page = s->c->m->kernel.page_size;
    condition is_new = {IN(ADDR, sample->addr, 0), IS_AT_LEAST,
                        SEEN_AT(SITE, "site_data", s->c->seen->site_data + 64, 64)};
    bool is_before = FIELD(s->writer, CONFIG) == PFZ_COUNT_SW_PAGE_FAULTS;
    if (FAILS(s, CODE_PAGE_SIZE, sample->code_page_size, IS_AT_LEAST, PAGE_BYTES(s), at_store))
        return true;
    if (s->writer->source != COUNTS_FAULTS || !HAS(s, ADDR))
        return false;
    if (FAILS(s, ADDR, sample->addr, IS_AT_LEAST, SITE(s, site_data), at_store))
        return true;
    const condition in_page[MOST_CONDITIONS] = {
        {SEEN_AT(IN_PAGE, "ADDR", sample->addr % page, 0), EQUALS, NUMBER(FAULT_OFFSET)},
        at_store,
        is_new};
    const condition physical[MOST_CONDITIONS] = {
        {SEEN_AT(IN_PAGE, "PHYS_ADDR", sample->phys_addr % page, 0), EQUALS,
         NUMBER(is_before ? 0 : FAULT_OFFSET)},
        at_store,
        is_new};
    /* Another task's fork may take the page's write access away, and bring a second fault. */
    return condition_holds(&is_new) && !s->c->m->has_races &&
           (fails(s, in_page) || (HAS(s, PHYS_ADDR) && fails(s, physical)) ||
            (is_before ? FAILS(s, DATA_PAGE_SIZE, sample->data_page_size, EQUALS, NUMBER(0),
                               at_store, is_new)
                       : FAILS(s, DATA_PAGE_SIZE, sample->data_page_size, IS_AT_LEAST,
                               PAGE_BYTES(s), at_store, is_new)));
}

/* The count includes the occurrence that is sampled. */
static bool has_wrong_count(const subject *s, const origin *from)
{
    const pfz_read_values *values = &s->sample->read;
    const event_state *leader = s->writer->leader;
    bool is_group = values->format & PFZ_FORMAT_GROUP;
    uint64_t members = 0,
             head = is_group * pfz_popcount(values->format &
                                            (PFZ_FORMAT_GROUP | PFZ_FORMAT_TOTAL_TIME_ENABLED |
                                             PFZ_FORMAT_TOTAL_TIME_RUNNING));
    if (!HAS(s, READ) || FIELD(s->writer, INHERIT) || (is_group && leader->group_changed))
        return false;
    size_t place = 0;
    FOR_EACH_EVENT (s->c->m, each) {
        place = each == s->writer && is_group ? members : place;
        members += each->leader == leader && each->opened_at < from->op;
    }
    if (is_group && FAILS(s, READ, values->count, EQUALS, NUMBER(members), is_this_one(s)))
        return true;
    uint64_t word =
        head + place * (1 + pfz_popcount(values->format & (PFZ_FORMAT_ID | PFZ_FORMAT_LOST)));
    bool has_enabled = values->format & PFZ_FORMAT_TOTAL_TIME_ENABLED;
    const condition count[MOST_CONDITIONS] = {
        {IN(READ, values->counters[place].value, 8 * word), EQUALS,
         NUMBER(from->first_value + s->ring->index * from->period)},
        is_this_one(s)};
    const condition enabled[MOST_CONDITIONS] = {
        {IN(READ, values->time_enabled, 8), IS_NOT, NUMBER(0)}};
    const condition running[MOST_CONDITIONS] = {
        {IN(READ, values->time_running, 8 + 8 * has_enabled), IS_NOT, NUMBER(0)}};
    bool has_times = s->c->m->kernel.has_fine_clock;
    return (from->period && fails(s, count)) || (has_times && has_enabled && fails(s, enabled)) ||
           (has_times && (values->format & PFZ_FORMAT_TOTAL_TIME_RUNNING) && fails(s, running));
}

static bool has_wrong_place(const subject *s, const origin *from, bool is_store)
{
    bool is_call = from->source == COUNTS_CALLS ||
                   (from->source == COUNTS_PROBED_CALLS && !(FIELD(s->writer, CONFIG) & 1));
    operand store = target_is_x86(&s->c->m->kernel) ? (operand)SITE(s, site_stored)
                                                    : (operand)SITE(s, site_stores);
    return (source_is_breakpoint(from->source) &&
            FAILS(s, ADDR, s->sample->addr, EQUALS,
                  check_watched_address(s->c, from->source, from->watched), is_this_one(s))) ||
           (is_call && FAILS(s, IP, s->sample->ip, EQUALS, SITE(s, site_call), is_this_one(s))) ||
           (is_store && FAILS(s, IP, s->sample->ip, EQUALS, store, is_this_one(s)));
}

bool has_wrong_sample(const subject *s)
{
    const model *m = s->c->m;
    if (!is_exact_sample(s))
        return false;
    const origin *from = s->ring->writer_count == 1 ? s->ring->from : NULL;
    condition is_compat = is_in_compat_mode(s);
    if (is_compat.is && FAILS(s, REGS_USER, s->sample->regs_user.abi, EQUALS, NUMBER(1), is_compat))
        return true;
    if (has_wrong_constant(s) || has_wrong_raw_data(s) || (from && has_wrong_count(s, from)))
        return true;
    /* An exec may load the sites elsewhere, and other programs have other code there. */
    bool knows_sites = !m->has_run_exec && s->c->seen->site_stores &&
                       (m->kernel.is_guest || s->writer->call.scope == SCOPE_TASK);
    bool is_store = from && m->program->ops[from->op].arg[ARG_KIND] == WORK_STORE;
    if (knows_sites && from && has_wrong_place(s, from, is_store))
        return true;
    if (mode_of(s) != PFZ_RECORD_MISC_USER || !knows_sites)
        return false;
    condition at_store = is_store
                             ? is_this_one(s)
                             : (condition){IN(IP, s->sample->ip, 0), EQUALS, SITE(s, site_stores)};
    at_store.is = is_store || (HAS(s, IP) && condition_holds(&at_store)) ? EQUALS : RELATION_NONE;
    return has_wrong_registers(s, false, at_store) || has_wrong_registers(s, true, at_store) ||
           (at_store.is && (has_wrong_stack(s, at_store) || has_wrong_page(s, at_store)));
}
