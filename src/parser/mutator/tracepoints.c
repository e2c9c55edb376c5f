/* Tracepoints that readers know by name, with samples whose raw data fits their formats. */
#include "lib/base/text.h"
#include "parser/mutator/editor.h"

#include <stdio.h>

enum {
    /* Of the first in the table. No kernel has so many. */
    FIRST_ID = 0x7000,
    COMMON_SIZE = 8,
    MOST_RAW = 132,
    MOST_OF_A_TOPIC = 6,
};

/* clang-format off */
#define INT(name) {"int " #name, 4, true}
#define LONG(name) {"unsigned long " #name, 8}
#define COMM(name) {"char " #name "[16]", 16}
#define TEXT(name) {"__data_loc char[] " #name, 4}
#define WAKING {COMM(comm), INT(pid), INT(prio), INT(target_cpu)}
#define ALLOCATION {LONG(call_site), LONG(ptr), LONG(bytes_req), LONG(bytes_alloc), LONG(gfp_flags), INT(node)}
#define SWITCH {COMM(prev_comm), INT(prev_pid), INT(prev_prio), LONG(prev_state), COMM(next_comm), INT(next_pid), INT(next_prio)}

/* Those of a topic are recorded together. */
static const known_tracepoint known[] = {
    {0, "sched", "sched_switch", SWITCH},
    {0, "sched", "sched_waking", WAKING},
    {0, "sched", "sched_wakeup", WAKING},
    {0, "sched", "sched_stat_runtime", {COMM(comm), INT(pid), LONG(runtime)}},
    {0, "sched", "sched_migrate_task", {COMM(comm), INT(pid), INT(prio), INT(orig_cpu), INT(dest_cpu)}},
    {0, "sched", "sched_stat_sleep", {COMM(comm), INT(pid), LONG(delay)}},
    {1, "lock", "lock_acquire", {LONG(lockdep_addr), INT(flags), TEXT(name)}},
    {1, "lock", "lock_contended", {LONG(lockdep_addr), TEXT(name)}},
    {1, "lock", "lock_acquired", {LONG(lockdep_addr), TEXT(name)}},
    {1, "lock", "lock_release", {LONG(lockdep_addr), TEXT(name)}},
    {2, "lock", "contention_begin", {LONG(lock_addr), INT(flags)}},
    {2, "lock", "contention_end", {LONG(lock_addr), INT(ret)}},
    {3, "kmem", "kmalloc", ALLOCATION},
    {3, "kmem", "kfree", {LONG(call_site), LONG(ptr)}},
    {3, "kmem", "mm_page_alloc", {LONG(pfn), INT(order), INT(migratetype), LONG(gfp_flags)}},
    {3, "kmem", "mm_page_free", {LONG(pfn), INT(order)}},
    {4, "irq", "irq_handler_entry", {INT(irq), TEXT(name)}},
    {4, "irq", "irq_handler_exit", {INT(irq), INT(ret)}},
    {4, "irq", "softirq_raise", {INT(vec)}},
    {4, "irq", "softirq_entry", {INT(vec)}},
    {4, "irq", "softirq_exit", {INT(vec)}},
    {4, "sched", "sched_switch", SWITCH},
    {5, "workqueue", "workqueue_activate_work", {LONG(work)}},
    {5, "workqueue", "workqueue_execute_start", {LONG(work), LONG(function)}},
    {5, "workqueue", "workqueue_execute_end", {LONG(work), LONG(function)}},
    {6, "power", "cpu_idle", {INT(state), INT(cpu_id)}},
    {6, "power", "cpu_frequency", {INT(state), INT(cpu_id)}},
    {6, "sched", "sched_switch", SWITCH},
    {6, "sched", "sched_wakeup", WAKING},
    {7, "raw_syscalls", "sys_enter", {LONG(id), {"unsigned long args[6]", 48}}},
    {7, "raw_syscalls", "sys_exit", {LONG(id), LONG(ret)}},
    {8, "kvm", "kvm_entry", {INT(vcpu_id), LONG(rip)}},
    {8, "kvm", "kvm_exit", {INT(exit_reason), LONG(guest_rip), INT(isa)}},
};
/* clang-format on */

const known_tracepoint *tracepoint_known(uint64_t id)
{
    return id - FIRST_ID < PFZ_COUNT(known) ? &known[id - FIRST_ID] : NULL;
}

static uint64_t draw_field(editor *ed, const field_form *field)
{
    pfz_span name = pfz_span_of(field->declaration);
    if (pfz_span_has(name, "pid"))
        return pfz_rng_one_in(ed->rng, 4) ? 0 : value_number(ed, "pid", 4);
    if (pfz_span_has(name, "call_site") || pfz_span_has(name, "function"))
        return value_number(ed, "ip", 8);
    /* Few values, so that an end finds its beginning. */
    return value_number(ed, pfz_rng_one_in(ed->rng, 4) ? "value" : NULL, PFZ_MIN(field->size, 8));
}

pfz_bytes tracepoint_raw(editor *ed, uint64_t id)
{
    uint8_t *raw = model_alloc(ed->file, MOST_RAW, 1);
    pfz_byte_order order = ed->file->order;
    const size_t text_at = MOST_RAW - 16;
    size_t at = COMMON_SIZE;
    pfz_store16(raw, (uint16_t)id, order);
    pfz_store32(raw + 4, (uint32_t)value_number(ed, "pid", 4), order);
    snprintf((char *)raw + text_at, 16, "%s", value_text(ed, NULL));
    for (const field_form *field = known[id - FIRST_ID].fields; field->size; at += field++->size) {
        if (field->size == 16)
            memcpy(raw + at, raw + text_at, 16);
        else if (field->declaration[0] == '_')
            pfz_store32(raw + at, (uint32_t)(16 << 16 | text_at), order);
        for (size_t word = 0;
             word < field->size && field->size != 16 && field->declaration[0] != '_'; word += 8)
            pfz_store_sized(raw + at + word, draw_field(ed, field), PFZ_MIN(field->size, 8), order);
    }
    return (pfz_bytes){raw, MOST_RAW};
}

bool mutate_add_tracepoints(editor *ed)
{
    const uint64_t needed = PFZ_SAMPLE_IP | PFZ_SAMPLE_TID | PFZ_SAMPLE_TIME | PFZ_SAMPLE_CPU |
                            PFZ_SAMPLE_PERIOD | PFZ_SAMPLE_RAW;
    uint64_t topic = pfz_rng_below(ed->rng, known[PFZ_COUNT(known) - 1].topic + 1U);
    size_t first = ed->file->event_count;
    if (first + MOST_OF_A_TOPIC > MODEL_MAX_EVENTS)
        return false;
    pfz_attr *attr = event_draw_attr(ed);
    pfz_attr_set(attr, PFZ_ATTR_TYPE, PFZ_TYPE_TRACEPOINT);
    pfz_attr_set(attr, PFZ_ATTR_SAMPLE_TYPE,
                 needed | (pfz_rng_next(ed->rng) & PFZ_SAMPLE_CALLCHAIN));
    for (size_t i = 0; i < PFZ_COUNT(known); i++) {
        pfz_attr_set(attr, PFZ_ATTR_CONFIG, FIRST_ID + i);
        if (known[i].topic == topic)
            event_add(ed, attr);
    }
    event_change(ed, ed->file->events, NULL, true);
    /* Its names would hide those of the tracepoints. Wild formats would all but never parse. */
    bool was_wild = ed->wild;
    ed->wild = false;
    model_remove_feature(ed->file, PFZ_FEATURE_EVENT_DESC);
    features_follow_events(ed);
    ed->wild = was_wild;
    size_t count = ed->file->event_count - first;
    for (size_t i = 0, total = count * (1 + pfz_rng_below(ed->rng, 4)); i < total; i++) {
        const model_event *event =
            &ed->file->events[first + (pfz_rng_one_in(ed->rng, 4) ? pfz_rng_below(ed->rng, count)
                                                                  : i % count)];
        model_record sample =
            record_make(ed, PFZ_RECORD_SAMPLE, PFZ_RECORD_MISC_KERNEL, NULL, event);
        model_insert_record(ed->file, ed->file->record_count, sample);
    }
    return true;
}
