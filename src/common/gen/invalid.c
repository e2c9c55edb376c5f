/* Opens that are wrong on purpose. Each starts from a plausible one, to pass the early checks. */
#include "common/gen/builder.h"
#include "common/os/alloc.h"

static void set_length(pfz_attr *attr, size_t length)
{
    if (!pfz_attr_set_length(attr, length))
        out_of_memory();
}

/* What the operation names would overwrite a type or a configuration that is set by number. */
void forget_event(op *open)
{
    for (arg_id id = ARG_FIRST_TEXT; id < ARG_LIMIT; id++)
        op_set_text(open, id, NULL);
    open->arg[ARG_SITE] = SITE_NONE;
    open->arg[ARG_COUNTER] = 0;
}

static void ask_for_hardware(builder *b, op *open)
{
    static const uint8_t types[] = {PFZ_TYPE_HARDWARE, PFZ_TYPE_HW_CACHE, PFZ_TYPE_RAW};
    uint64_t type = PFZ_RNG_PICK(b->rng, types);
    uint64_t config = type == PFZ_TYPE_HW_CACHE
                          ? pmu_cache_config((unsigned)BELOW(b, PMU_CACHE_EVENTS))
                          : BELOW(b, PFZ_COUNT_HW_REF_CPU_CYCLES + 1);
    forget_event(open);
    SET(open->attr, TYPE, type);
    SET(open->attr, CONFIG, config);
    if (b->kernel->pmu_count && CHANCE(b, 30))
        fill_dynamic(b, open, &b->kernel->pmus[BELOW(b, b->kernel->pmu_count)]);
    if (op_text(open, ARG_PMU) && CHANCE(b, 30))
        SET(open->attr, TYPE, type);
}

static void add_refused_feature(builder *b, op *open)
{
    static const pfz_attr_field pmu_features[] = {
        PFZ_ATTR_PRECISE_IP,       PFZ_ATTR_AUX_OUTPUT,   PFZ_ATTR_AUX_SAMPLE_SIZE,
        PFZ_ATTR_AUX_START_PAUSED, PFZ_ATTR_AUX_PAUSE,    PFZ_ATTR_BRANCH_SAMPLE_TYPE,
        PFZ_ATTR_SAMPLE_PERIOD,    PFZ_ATTR_EXCLUDE_USER,
    };
    pfz_attr *attr = open->attr;
    set_length(attr, PFZ_ATTR_KNOWN_SIZE);
    SET(attr, SIZE, attr->length);
    if (CHANCE(b, 35))
        ask_for_hardware(b, open);

    pfz_attr_field field = PFZ_RNG_PICK(b->rng, pmu_features);
    uint64_t bits = pfz_field_known_bits(field) & UINT32_MAX;
    unsigned candidates = 1;
    PFZ_FOR_EACH_FIELD (each) {
        uint64_t refused = pfz_field_known_bits(each) & ~b->kernel->accepted[each];
        if (refused && CHANCE(b, 50) && pfz_rng_one_in(b->rng, ++candidates)) {
            field = each;
            bits = refused;
        }
    }
    pfz_attr_set(attr, field, pfz_attr_get(attr, field) | pfz_rng_bit_of(b->rng, bits));
    if (field == PFZ_ATTR_BRANCH_SAMPLE_TYPE)
        SET(attr, SAMPLE_TYPE, GET(attr, SAMPLE_TYPE) | PFZ_SAMPLE_BRANCH_STACK);
}

/* Changes one thing that some rule of the call looks at. */
static void perturb_call(builder *b, op *open)
{
    static const pfz_attr_field shared_in_group[] = {PFZ_ATTR_INHERIT, PFZ_ATTR_USE_CLOCKID};
    pfz_attr_field field = PFZ_RNG_PICK(b->rng, shared_in_group);
    const uint64_t cpus[] = {UINT64_MAX, builder_pick_cpu(b), MAX_CPUS, (uint64_t)-2};
    int event = builder_pick(b, builder_held_events(b));
    switch (BELOW(b, 5)) {
    case 0:
        open->arg[ARG_FLAGS] |= PFZ_BIT(BETWEEN(b, 4, 63));
        break;
    case 1:
        open->arg[ARG_CPU] = PFZ_RNG_PICK(b->rng, cpus);
        break;
    case 2:
        open->arg[ARG_PID] = CHANCE(b, 50) ? PID_ALL : BETWEEN(b, PID_C0, PID_SELF);
        open->arg[ARG_FLAGS] &= ~(uint64_t)PFZ_FLAG_PID_CGROUP;
        open->arg[ARG_FLAGS] |= pid_is_cgroup(open->arg[ARG_PID]) ? PFZ_FLAG_PID_CGROUP : 0;
        break;
    case 3:
        open->arg[ARG_GROUP] = event == NO_EVENT ? FD_NONE : (uint64_t)event;
        break;
    default:
        pfz_attr_set(open->attr, field, !pfz_attr_get(open->attr, field));
    }
}

static void perturb_attr(builder *b, op *open)
{
    if (GET(open->attr, TYPE) == PFZ_TYPE_BREAKPOINT)
        SET(open->attr, BP_LEN, BELOW(b, 10));
    else if (b->kernel->attr_size < open->attr->length)
        open->attr->bytes[BETWEEN(b, b->kernel->attr_size, open->attr->length - 1)] = 1;
}

static void force_rule(builder *b, op *open, const pfz_attr_rule *rule)
{
    uint64_t type = GET(open->attr, TYPE);
    for (size_t i = 0; i < PFZ_MAX_CONDITIONS && rule->when[i].kind != PFZ_WHEN_END; i++)
        force_condition(&rule->when[i], open->attr, b->rng);
    if (GET(open->attr, TYPE) != type)
        forget_event(open);
}

/* Forces one rule's conditions, and keeps the result only if nothing else broke with it. */
static op open_breaking_one_rule(builder *b, const open_request *base)
{
    enum {
        RULES_TRIED = 200,
        ATTEMPTS_FOR_A_RULE = 40
    };
    for (unsigned tried = 0; tried < RULES_TRIED; tried++) {
        size_t index = BELOW(b, pfz_attr_rule_count + target_rule_count);
        const target_rule *of_target = index < target_rule_count ? &target_rules[index] : NULL;
        const pfz_attr_rule *rule =
            of_target ? &of_target->base : &pfz_attr_rules[index - target_rule_count];
        if (of_target && of_target->needs && b->attr_only)
            continue;
        op plausible = plausible_open(b, base);
        for (unsigned attempt = 0; attempt < ATTEMPTS_FOR_A_RULE; attempt++) {
            op open = op_clone(&plausible);
            force_rule(b, &open, rule);
            if (of_target && attempt > 0)
                (of_target->needs ? perturb_call : perturb_attr)(b, &open);
            open_call call = b->attr_only ? (open_call){open.attr} : builder_call_of(b, &open);
            const pfz_attr_rule *broken[MAX_BROKEN_RULES];
            if (target_check(b->kernel, &call, b->attr_only, broken) == 1 && broken[0] == rule) {
                op_clear(&plausible);
                return open;
            }
            op_clear(&open);
        }
        op_clear(&plausible);
    }
    /* A mutated leader can make every member break two rules. */
    return plausible_open(b, base);
}

void set_boundary_field(pfz_attr *attr, pfz_rng *rng)
{
    pfz_attr_field field;
    do
        field = (pfz_attr_field)pfz_rng_below(rng, PFZ_ATTR_FIELD_COUNT);
    while (pfz_fields[field].width == 1 || field == PFZ_ATTR_SIZE);
    pfz_attr_set(attr, field, pfz_rng_boundary(rng, pfz_fields[field].width));
}

static void set_boundary_size(builder *b, pfz_attr *attr)
{
    size_t page = (size_t)b->kernel->page_size;
    const size_t ends[] = {PFZ_ATTR_FIRST_SIZE, b->kernel->attr_size, PFZ_ATTR_KNOWN_SIZE, page};
    size_t size =
        CHANCE(b, 50) ? BETWEEN(b, 1, PFZ_ATTR_KNOWN_SIZE + 8) : PFZ_RNG_PICK(b->rng, ends) - 1;
    size += BELOW(b, 3);
    set_length(attr, PFZ_MIN(PFZ_MAX(size, 8), PFZ_ATTR_MAX_LENGTH));
    SET(attr, SIZE, size);
    if (CHANCE(b, 15))
        SET(attr, SIZE, pfz_rng_boundary(b->rng, 32));
    else if (CHANCE(b, 15))
        set_length(attr, BETWEEN(b, 1, attr->length));
    else if (CHANCE(b, 20))
        attr->bytes[attr->length - 1] = 0x80;
}

static void set_boundary_argument(builder *b, op *open)
{
    static const arg_value choices[] = {
        WITH(POINTER, POINTER_NULL),
        WITH(POINTER, POINTER_UNMAPPED),
        WITH(POINTER, POINTER_KERNEL),
        WITH(POINTER, POINTER_READ_ONLY),
        WITH(POINTER, POINTER_UNALIGNED),
        WITH(PID, PID_GONE),
        WITH(PID, PID_NEGATIVE),
        WITH(GROUP, FD_BAD),
        WITH(GROUP, FD_FILE),
        WITH(CPU, INT32_MAX),
        WITH(CPU, INT32_MIN),
        WITH(FLAGS, PFZ_FLAG_PID_CGROUP),
        WITH(FLAGS, PFZ_FLAG_FD_OUTPUT),
        WITH(FLAGS, PFZ_FLAG_FD_NO_GROUP),
        WITH(SITE, SITE_NONE),
        WITH(SITE, SITE_TRAP),
        WITH(SITE, SITE_DATA),
        WITH(COUNTER, 1),
    };
    arg_value choice = PFZ_RNG_PICK(b->rng, choices);
    open->arg[choice.id] = choice.value;
}

static void go_to_boundary(builder *b, op *open)
{
    do {
        size_t what = BELOW(b, b->attr_only ? 7 : 10);
        if (what < 4)
            set_boundary_field(open->attr, b->rng);
        else if (what < 7)
            set_boundary_size(b, open->attr);
        else
            set_boundary_argument(b, open);
    } while (CHANCE(b, 25));
}

static void randomize(builder *b, op *open)
{
    pfz_attr *attr = open->attr;
    size_t size = attr->length;
    forget_event(open);
    pfz_rng_fill(b->rng, attr->bytes, size);
    /* Random bytes fail at the first check, so half of them get a head that passes it. */
    if (CHANCE(b, 50)) {
        uint8_t known[PFZ_ATTR_KNOWN_SIZE];
        pfz_attr_known_bytes(known);
        for (size_t at = 0; at < PFZ_MIN(size, sizeof known); at++)
            attr->bytes[at] &= known[at] & (uint8_t)pfz_rng_next(b->rng);
        SET(attr, SIZE, size);
        SET(attr, TYPE, BELOW(b, 12));
        SET(attr, SAMPLE_TYPE, GET(attr, SAMPLE_TYPE) & pfz_field_known_bits(PFZ_ATTR_SAMPLE_TYPE));
        SET(attr, READ_FORMAT, GET(attr, READ_FORMAT) & pfz_field_known_bits(PFZ_ATTR_READ_FORMAT));
    }
    if (CHANCE(b, 50))
        perturb_call(b, open);
}

op invalid_open(builder *b, const open_request *request)
{
    open_request base = *request;
    base.mode = (gen_mode)BETWEEN(b, GEN_COUNTING, GEN_SYSTEM_WIDE);
    op open = request->mode == GEN_BROKEN_RULE ? open_breaking_one_rule(b, &base)
                                               : plausible_open(b, &base);
    if (request->mode == GEN_REFUSED)
        add_refused_feature(b, &open);
    else if (request->mode == GEN_BOUNDARY)
        go_to_boundary(b, &open);
    else if (request->mode == GEN_RANDOM)
        randomize(b, &open);
    open.origin = (uint8_t)request->mode;
    return open;
}
