/* Notes what an operation saw, for the host to judge. It makes only the calls of a reproducer. */
#ifndef PFZ_EXECUTOR_GATHER_H
#define PFZ_EXECUTOR_GATHER_H

#include "guest/executor/run.h"
#include "guest/runtime/sites.h"
#include "guest/runtime/tasks.h"

static run_state *run;

/* Room for it, or NULL. */
static void *reserve_evidence(op_result *result, size_t size)
{
    uint32_t rounded = ((uint32_t)size + 7) & ~7u, at = run->seen.used;
    do {
        if (rounded > EVIDENCE_BYTES - at)
            return NULL;
    } while (!atomic_compare_exchange_weak(&run->seen.used, &at, at + rounded));
    result->evidence_at = at;
    return run->seen.bytes + at;
}

static void keep_evidence(op_result *result, const void *data, size_t size)
{
    void *copy = size ? reserve_evidence(result, size) : NULL;
    if (copy) {
        memcpy(copy, data, size);
        result->evidence_size = (uint32_t)size;
    }
}

/* Copies what is pending. The record that crosses the limit is kept, or no large one would be. */
static void keep_records(void *its_result, uint64_t name)
{
    op_result *result = its_result;
    struct ring ring = rings[name];
    if (!ring.start)
        return;
    const char *data = ring.start + PAGE;
    uint64_t size = ring.size - PAGE, head = ((control_page *)ring.start)->data_head, first;
    uint64_t pending = pending_bytes(&ring, head, &first), kept = pending > size ? 0 : pending;
    for (uint64_t at = 0, end = kept; at + sizeof(struct perf_event_header) <= end;) {
        struct perf_event_header header;
        memcpy(&header, data + ((first + at) % size & ~UINT64_C(7)), sizeof header);
        kept = at >= EVIDENCE_RING_BYTES ? PFZ_MIN(kept, at) : kept;
        if (header.size < sizeof header || header.size > end - at)
            break;
        result->value |= PFZ_BIT(header.type % 64);
        at += header.size;
    }
    kept = PFZ_MIN(kept, EVIDENCE_RING_BYTES + UINT16_MAX);
    ring_evidence *copy = reserve_evidence(result, sizeof *copy + kept);
    if (!copy)
        return;
    size_t start = kept ? first % size : 0, to_end = PFZ_MIN(kept, size - start);
    memcpy(copy + 1, data + start, to_end);
    memcpy((char *)(copy + 1) + to_end, data, kept - to_end);
    atomic_thread_fence(memory_order_acquire);
    control_page *page = (control_page *)ring.start;
#define PAGE_VALUE(name) .name = (uint64_t)page->name,
    *copy = (ring_evidence){pending, size, page->data_head != head, PAGE_FIELDS(PAGE_VALUE)};
    result->evidence_size = (uint32_t)(sizeof *copy + kept);
}

static void keep_work(const wire_op *step, const uint64_t *values, op_result *result)
{
    bool has_readings = step->arg[ARG_EVENT] < PROG_EVENTS;
    /* First, so that a signal which comes meanwhile is not counted without its data. */
    result->value = received.sigios | (uint64_t)received.sigtraps << 32;
    work_evidence kept = {received.code, received.addr, received.perf_data, received.perf_type,
                          site_counters[0]};
    if (has_readings)
        memcpy(kept.readings, values, sizeof kept.readings);
    if (has_readings || result->value || kept.references)
        keep_evidence(result, &kept, sizeof kept);
}

static void gather_before(const wire_op *step, op_result *result)
{
    result->started_ns = now_ns(CLOCK_MONOTONIC);
    if (step->kind == OP_CONSUME)
        guarded(keep_records, result, step->arg[ARG_RING]);
    if (step->kind == OP_EXIT)
        result->status = 0;
}

static void gather_after(const wire_op *step, long returned, const uint64_t *values, void *passed,
                         op_result *result)
{
    result->status = returned < 0 ? errno : 0;
    if (step->kind == OP_OPEN && result->status == E2BIG && step->attr_length >= 8)
        result->value = pfz_attr_get(&(pfz_attr){8, passed}, PFZ_ATTR_SIZE);
    if (returned >= 0 && (step->kind == OP_READ || step->kind == OP_POLL))
        result->value = (uint64_t)returned;
    if (step->kind == OP_READ && step->arg[ARG_POINTER] == POINTER_GOOD)
        keep_evidence(result, values, PFZ_MIN(result->value, PROG_READ_BYTES));
    if (step->kind == OP_WORK)
        keep_work(step, values, result);
    if (step->kind == OP_OPEN && returned >= 0) {
        result->is_new = (uint32_t)is_new_descriptor(returned);
        result->closes_on_exec = fcntl((int)returned, F_GETFD) == FD_CLOEXEC;
    }
    if (step->kind == OP_READ || step->kind == OP_CONSUME)
        result->ended_ns = now_ns(CLOCK_MONOTONIC);
}

#endif
