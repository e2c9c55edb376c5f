/* A sample's frames: from its callchain, its branches, its copy of the stack or its raw data. */
#include "lib/resolve/resolver.h"

#include "lib/attr/attr.h"

enum {
    KERNEL = PFZ_RECORD_MISC_KERNEL,
    USER = PFZ_RECORD_MISC_USER,
    SOFTWARE_BPF_OUTPUT = 10,
};

typedef struct builder {
    pfz_resolver *r;
    pfz_stack *stack;
    const pfz_space *space;
    unsigned sample_mode;

    /* Of the callchain. */
    unsigned mode;
    bool is_return;
    size_t user_entries;
    size_t user_start; /* how many frames precede the first in user space */
} builder;

static size_t depth_of(const pfz_stack *stack)
{
    return stack->frames.size / sizeof(pfz_frame);
}

static pfz_place *push(builder *b, unsigned mode, uint64_t address, bool is_return)
{
    pfz_frame *frame = pfz_buf_extend(&b->stack->frames, sizeof *frame);
    return frame ? pfz_frame_find(b->r, b->space, mode, address, is_return, frame) : NULL;
}

static void pop(builder *b)
{
    pfz_buf_truncate(&b->stack->frames, b->stack->frames.size - sizeof(pfz_frame));
}

static void push_entry(builder *b, uint64_t entry)
{
    if (entry >= PFZ_CONTEXT_MAX) {
        b->mode = entry == PFZ_CONTEXT_KERNEL ? KERNEL
                  : entry == PFZ_CONTEXT_USER ? USER
                  : entry == PFZ_CONTEXT_HV   ? PFZ_RECORD_MISC_HYPERVISOR
                                              : PFZ_RECORD_MISC_GUEST_KERNEL;
        b->is_return = false;
        return;
    }
    /* The first entry repeats the sample's own address, which may be more precise. */
    if (!b->stack->repeats_ip || b->mode != b->sample_mode)
        push(b, b->mode, entry, b->is_return);
    if (b->mode == USER && b->user_entries++ == 0)
        b->user_start = depth_of(b->stack) - 1;
    b->stack->repeats_ip = false;
    b->is_return = true;
}

static void push_callchain(builder *b, const pfz_sample *sample, bool without_user_callers)
{
    for (size_t i = 0; i < sample->callchain_count; i++) {
        uint64_t entry = sample->callchain[i];
        if (entry == PFZ_CONTEXT_USER_DEFERRED) {
            b->stack->is_deferred = i + 1 < sample->callchain_count;
            b->stack->cookie = b->stack->is_deferred ? sample->callchain[i + 1] : 0;
            return;
        }
        if (without_user_callers && b->user_entries)
            return;
        push_entry(b, entry);
    }
}

static const pfz_cfi_row *row_of(pfz_resolver *r, pfz_place *place, bool is_return)
{
    if (!place->has_row && place->is_in_file)
        place->row =
            pfz_cfi_row_at(&place->binary->cfi, place->object_address - is_return, &r->arena);
    place->has_row = true;
    return place->row;
}

/* A recording that does not name its machine has that of its binaries. */
static uint16_t machine_at(builder *b, uint64_t address)
{
    pfz_frame frame;
    const pfz_place *place =
        b->r->machine ? NULL : pfz_frame_find(b->r, b->space, USER, address, false, &frame);
    if (place)
        b->r->machine = place->binary->cfi.machine;
    return b->r->machine;
}

static void unwind(builder *b, const pfz_record *record)
{
    pfz_unwinder u;
    pfz_frame innermost;
    if (!pfz_unwind_start(&u, machine_at(b, record->sample->ip), record->sample, record->order) ||
        !u.pc) {
        b->stack->sample.not_unwound = true;
        return;
    }
    bool is_there = b->user_entries || (b->sample_mode == USER && b->stack->repeats_ip);
    pfz_place *place = is_there ? pfz_frame_find(b->r, b->space, USER, u.pc, false, &innermost)
                                : push(b, USER, u.pc, false);
    /* In the middle of an exec, the registers are still those of the old program. */
    if (place && !is_there && place->binary == b->r->unknown && depth_of(b->stack) > 1) {
        pop(b);
        return;
    }
    while (place && pfz_unwind_step(&u, row_of(b->r, place, u.is_return), place->is_at_entry)) {
        place = push(b, USER, u.pc, u.is_return);
        if (place && place->binary == b->r->unknown) {
            if (u.is_guess)
                pop(b);
            return;
        }
        /* A handler returns to the start of that code, where no call precedes. */
        if (place && pfz_cfi_row_is_signal(row_of(b->r, place, u.is_return))) {
            pop(b);
            push(b, USER, u.pc, false);
        }
    }
}

/* On arm64, a function that makes no call leaves its caller in a register, and out of the
 * callchain. */
static void insert_leaf_caller(builder *b, const pfz_record *record)
{
    pfz_buf *frames = &b->stack->frames;
    pfz_unwinder u;
    pfz_frame frame;
    size_t at = b->user_start + 1, depth = depth_of(b->stack);
    if (frames->failed || b->r->machine != PFZ_EM_AARCH64 ||
        !pfz_unwind_start(&u, PFZ_EM_AARCH64, record->sample, record->order))
        return;
    const pfz_frame *known = (const void *)frames->data;
    pfz_place *leaf = pfz_frame_find(b->r, b->space, USER, known[at - 1].address, false, &frame);
    u.stack.size = 0;
    if (!leaf || !pfz_unwind_step(&u, row_of(b->r, leaf, false), leaf->is_at_entry) ||
        (at < depth && known[at].address == u.pc) || !push(b, USER, u.pc, true))
        return;
    pfz_frame *all = (void *)frames->data;
    frame = all[depth];
    memmove(all + at + 1, all + at, (depth - at) * sizeof frame);
    all[at] = frame;
}

static bool is_off_cpu(const pfz_record *record)
{
    const pfz_event *event = record->event;
    return record->sample->raw.size &&
           pfz_attr_get(event->attr, PFZ_ATTR_TYPE) == PFZ_TYPE_SOFTWARE &&
           pfz_attr_get(event->attr, PFZ_ATTR_CONFIG) == SOFTWARE_BPF_OUTPUT &&
           strncmp(event->name, "offcpu-time", 11) == 0;
}

/* The record is about whoever woke the task. Its raw data has the task, the time and the stack. */
static bool push_off_cpu(builder *b, const pfz_record *record)
{
    pfz_resolved_sample *sample = &b->stack->sample;
    pfz_cursor in =
        pfz_cursor_over(record->sample->raw.data, record->sample->raw.size, record->order);
    int32_t first = (int32_t)pfz_take32(&in), second = (int32_t)pfz_take32(&in);
    uint64_t period = pfz_take64(&in), count = pfz_take64(&in);
    if (in.overrun || count > in.left / 8)
        return false;
    /* perf writes the two ids in one order, and its BPF program in the other. */
    bool is_swapped = !pfz_tracker_space(b->r, first) && pfz_tracker_space(b->r, second);
    sample->pid = is_swapped ? second : first;
    sample->tid = is_swapped ? first : second;
    sample->period = period;
    b->space = pfz_tracker_space(b->r, sample->pid);
    b->mode = USER;
    while (count--)
        push_entry(b, pfz_take64(&in));
    return true;
}

static void push_on_cpu(builder *b, const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    bool calls_are_branches =
        sample->branches.count && pfz_attr_get(record->event->attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE) &
                                      PFZ_SAMPLE_BRANCH_CALL_STACK;
    b->space = pfz_tracker_space(b->r, sample->pid);
    b->stack->repeats_ip = sample->fields & PFZ_SAMPLE_IP;
    if (sample->fields & PFZ_SAMPLE_IP)
        push(b, b->sample_mode, sample->ip, false);
    push_callchain(b, sample, calls_are_branches);
    for (size_t i = 0; calls_are_branches && i < sample->branches.count; i++)
        push(b, USER, sample->branches.entries[i].from, false);
    if (calls_are_branches || b->stack->is_deferred || !sample->regs_user.count ||
        pfz_is_guest_mode(b->sample_mode))
        return;
    if (sample->stack_user.size && b->user_entries <= 1)
        unwind(b, record);
    else if (b->user_entries)
        insert_leaf_caller(b, record);
}

void pfz_stack_build(pfz_resolver *r, pfz_stack *stack, const pfz_record *record)
{
    const pfz_sample *sample = record->sample;
    unsigned mode = record->misc & PFZ_RECORD_MISC_CPUMODE_MASK;
    builder b = {r, stack, .sample_mode = mode, .mode = mode};
    pfz_buf_truncate(&stack->frames, 0);
    stack->repeats_ip = stack->is_deferred = false;
    stack->sample = (pfz_resolved_sample){record, .pid = sample->pid, .tid = sample->tid,
                                          .period = sample->period};
    /* Samples at a frequency, with no period, all weigh the same. That weight is perf's. */
    if (!sample->period && !(sample->fields & PFZ_SAMPLE_PERIOD))
        stack->sample.period =
            PFZ_MAX(pfz_attr_get(record->event->attr, PFZ_ATTR_SAMPLE_PERIOD), 1);
    bool has_task = is_off_cpu(record) && push_off_cpu(&b, record);
    if (!has_task)
        push_on_cpu(&b, record);
    has_task |= (sample->fields & PFZ_SAMPLE_TID) != 0;
    stack->sample.comm =
        has_task ? pfz_tracker_comm(r, stack->sample.tid) : pfz_text(r, "[unknown]");
    if (!stack->is_deferred)
        pfz_stack_complete(r, stack, NULL);
}

void pfz_stack_complete(pfz_resolver *r, pfz_stack *stack,
                        const pfz_deferred_callchain_record *chain)
{
    builder b = {r, stack, chain ? pfz_tracker_space(r, stack->sample.pid) : NULL,
                 stack->kept.misc & PFZ_RECORD_MISC_CPUMODE_MASK, USER};
    for (size_t i = 0; chain && i < chain->count; i++)
        push_entry(&b, chain->ips[i]);
    if (stack->frames.size == 0)
        push(&b, PFZ_RECORD_MISC_HYPERVISOR, 0, false);
    r->out_of_memory |= stack->frames.failed;
    stack->sample.frames = (const void *)stack->frames.data;
    stack->sample.frame_count = depth_of(stack);
}
