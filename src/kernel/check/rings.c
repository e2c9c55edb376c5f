/* Cuts what a ring held into records, and finds an event that can have written each. */
#include "kernel/check/known.h"
#include "kernel/check/ring.h"
#include "lib/base/bytes.h"

#include <string.h>

typedef struct record_header {
    uint32_t type;
    uint16_t misc, size;
} record_header;

void ring_report(checker *c, const consumed *r, violation wrong)
{
    size_t subject = wrong.subject;
    for (size_t i = 0; i < r->writer_count && !known_bug_of_violation(c, &wrong); i++)
        wrong.subject = r->writers[i]->opened_at;
    wrong.subject = known_bug_of_violation(c, &wrong) ? wrong.subject : subject;
    check_report(c, wrong);
}

static void report_torn(checker *c, const consumed *r, const char *title, uint64_t bytes)
{
    ring_report(c, r,
                VIOLATION(c, RECORD_SIZE, r->owner, ("%s", title),
                          {SEEN(TORN_BYTES, bytes), EQUALS, NUMBER(0)}));
}

static violation wrong_size(const checker *c, const event_state *writer, record_header header)
{
    const char *name = pfz_record_type_name(header.type);
    violation wrong =
        VIOLATION(c, RECORD_SIZE, writer, ("a %s record's fields do not fill its size", name),
                  {SEEN(RECORD_SIZE, header.size), EQUALS, UNKNOWN(FIELDS_SIZE)});
    wrong.record_type = header.type;
    return wrong;
}

static const pfz_record *decode_under(checker *c, const pfz_attr *attr)
{
    const pfz_record *record = pfz_decoder_decode(c->decoder, attr, c->record.data, c->record.size,
                                                  pfz_host_order(), NULL);
    return record && record->exact && !record->no_trailer ? record : NULL;
}

/* Branch counters belong to the group: every member's stack has them if one asks for them. */
static const pfz_record *decode(checker *c, event_state *writer)
{
    const pfz_record *record = decode_under(c, writer->attr);
    FOR_EACH_EVENT (c->m, each) {
        uint64_t own = FIELD(writer, BRANCH_SAMPLE_TYPE);
        if (record || each->leader != writer->leader ||
            !(FIELD(each, BRANCH_SAMPLE_TYPE) & ~own & PFZ_SAMPLE_BRANCH_COUNTERS))
            continue;
        /* The decoder takes a stack that lacks them too. */
        pfz_attr_set(writer->attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE, own | PFZ_SAMPLE_BRANCH_COUNTERS);
        record = decode_under(c, writer->attr);
    }
    return record;
}

/* How well the event fits as the writer. A known bug's faults count for less than any other. */
static size_t judge_as(checker *c, consumed *r, event_state *writer, record_header header,
                       record_faults *faults)
{
    bool is_named = header.type < PFZ_RECORD_HEADER_ATTR && pfz_record_type_name(header.type);
    const pfz_record unnamed = {header.type, header.misc, &(pfz_sample){0}};
    const pfz_record *record = is_named ? decode(c, writer) : &unnamed;
    faults->count = 0;
    if (record)
        check_record(c, r, writer, record, faults);
    else
        faults->items[faults->count++] = wrong_size(c, writer, header);
    if (record && is_named && (faults->count == 0 || r->writer_count == 1))
        deferred_note_record(c, r, writer, record);
    if (faults->count == 0 && is_named && c->setup->on_record)
        c->setup->on_record(c->setup->context, c->m->at, record, writer->id);
    size_t rank = record ? 2 + faults->passed : 1, known = 0;
    while (known < faults->count && known_bug_of_violation(c, &faults->items[known]))
        known++;
    /* Nor may another writer's known bug explain a record with this one's id, or a leak. */
    bool is_own = record && faults->passed &&
                  (record->sample->fields & (PFZ_SAMPLE_ID | PFZ_SAMPLE_IDENTIFIER));
    bool leaks = faults->count && faults->items[0].check == CHECK_KERNEL_IP;
    return rank + (known == faults->count || is_own || leaks ? 2 * RECORD_CHECKS : 0);
}

/* One fitting writer acquits the record. Otherwise the one that fits best names the faults. */
static bool judge_record(checker *c, consumed *r, record_header header)
{
    record_faults both[2], *best = &both[0], *faults = &both[1];
    size_t best_rank = 0;
    best->count = 0;
    for (size_t i = 0; i < r->writer_count; i++) {
        size_t rank = judge_as(c, r, r->writers[i], header, faults);
        if (faults->count == 0)
            return true;
        if (rank > best_rank) {
            record_faults *worse = best;
            best = faults;
            faults = worse;
            best_rank = rank;
        }
    }
    for (size_t i = 0; i < best->count; i++) {
        best->items[i].untestable = r->writer_count > 1 ? "events share the ring" : NULL;
        check_report(c, best->items[i]);
    }
    r->may_lack_cookie |= r->writer_count > 1;
    return best->count == 0 || best->items[0].check != CHECK_RECORD_SIZE;
}

static void count_records(consumed *r, pfz_bytes records)
{
    record_header header;
    for (size_t at = 0; records.size - at >= sizeof header; at += header.size) {
        uint64_t lost = 0;
        memcpy(&header, records.data + at, sizeof header);
        if (header.size < sizeof header || header.size > records.size - at)
            return;
        if (header.type == PFZ_RECORD_LOST && header.size >= 24)
            memcpy(&lost, records.data + at + 16, sizeof lost);
        r->lost += lost;
        if (header.type < RECORD_TYPES)
            r->counts[header.type]++;
    }
}

/* False if it stops short of their end. */
static bool judge_records(checker *c, consumed *r, pfz_bytes records, bool is_cut)
{
    for (record_header header; records.size;) {
        header = (record_header){0};
        memcpy(&header, records.data, PFZ_MIN(records.size, sizeof header));
        bool overhangs = records.size < PFZ_MAX(header.size, sizeof header);
        if (overhangs && is_cut)
            return false;
        if (overhangs || header.size < sizeof header || header.size % 8) {
            report_torn(c, r, "a record's header has an impossible size", records.size);
            return false;
        }
        r->from = due_origin(r, header.type, &r->index);
        if (r->from)
            check_order(c, r, r->from);
        c->record = (pfz_bytes){records.data, header.size};
        bool is_in_step = judge_record(c, r, header);
        c->record = (pfz_bytes){0};
        if (header.type < RECORD_TYPES)
            r->passed[header.type]++;
        /* After a wrong size, what follows is no record. */
        if (!is_in_step)
            return false;
        records = (pfz_bytes){records.data + header.size, records.size - header.size};
    }
    return !is_cut;
}

/* Only then is nothing half written over old records while the task looks at them. */
static bool is_only_writer(const checker *c, const consumed *r)
{
    for (size_t i = 0; i < r->writer_count; i++) {
        const event_state *writer = r->writers[i];
        if (FIELD(writer, INHERIT) || FIELD(writer, TYPE) == PFZ_TYPE_TRACEPOINT ||
            writer->counted != 1u << c->step->task)
            return false;
    }
    return true;
}

/* A ring that overwrites takes a record of any size, which then overwrites its own start. */
static bool holds_every_record(const checker *c, const consumed *r, uint64_t ring_bytes)
{
    for (size_t i = 0; i < r->writer_count; i++) {
        if (model_largest_sample(c->m, r->writers[i]) > ring_bytes)
            return false;
    }
    return true;
}

void check_consume(checker *c)
{
    pfz_bytes bytes = check_evidence(c, sizeof(ring_evidence));
    consumed r = {model_event(c->m, ARG_RING)};
    if (!bytes.size || !r.owner || (c->m->raced[c->m->at] && c->m->raced_consumes > 1))
        return;
    const event_state *shared = model_output_of(r.owner);
    FOR_EACH_EVENT (c->m, each) {
        if (model_output_of(each) == shared)
            r.writers[r.writer_count++] = each;
    }
    const ring_evidence *state = memcpy(&r.state, bytes.data, sizeof r.state);
    r.is_backward = FIELD(r.owner, WRITE_BACKWARD);
    bool overwrites = shared->ring_overwrites || r.is_backward;
    check_control_page(c, &r);
    if (shared->ring_scribbled || (overwrites && (state->head_moved || !is_only_writer(c, &r) ||
                                                  !holds_every_record(c, &r, state->ring_bytes))))
        return;
    if (state->pending > state->ring_bytes && !overwrites)
        report_torn(c, &r, "a writable ring's head has overrun its tail", state->pending);
    pfz_bytes records = {bytes.data + sizeof *state, bytes.size - sizeof *state};
    bool is_cut =
        records.size < state->pending || (r.is_backward && state->pending == state->ring_bytes);
    const ring_state *own = event_own_ring(r.owner);
    r.expected = own && !own->is_unsure && !is_cut && !c->m->raced[c->m->at] ? own : NULL;
    count_records(&r, records);
    if (!judge_records(c, &r, records, is_cut) || !r.expected)
        return;
    check_due(c, &r);
    check_deferred(c, &r);
    check_driver_samples(c, &r);
}

/* A ring must fit what is left of its user's allowance, and RLIMIT_MEMLOCK on top of that. */
void check_mmap(checker *c)
{
    const op *step = c->step;
    event_state *owner = model_event(c->m, ARG_EVENT);
    uint64_t limit_bytes = 0, page = c->m->kernel.page_size;
    if (c->result.status != 0 || !owner || !model_never_had_ring(owner) || step->arg[ARG_OFFSET] ||
        !(c->m->dropped >> step->task & 1) ||
        !(model_denied(c->m, step) & PRIVILEGE_UNLIMITED_RINGS) || c->m->mlock_kb > INT32_MAX)
        return;
    for (const op *each = c->m->program->ops; each < step; each++)
        limit_bytes = PFZ_MAX(limit_bytes, each->kind == OP_DROP ? each->arg[ARG_SIZE] : 0);
    uint64_t cpus = PFZ_MAX(c->m->kernel.possible.count, c->m->kernel.online.count);
    uint64_t most = c->m->mlock_kb * 1024 / page * cpus + limit_bytes / page;
    if (step->arg[ARG_PAGES] <= most)
        return;
    violation wrong =
        VIOLATION(c, PRIVILEGE, owner, ("a ring is mapped past the user's limit of locked memory"),
                  {SEEN(ERRNO, 0), IS_NOT, NUMBER(0)});
    wrong.reason = "perf_event_mlock_kb and RLIMIT_MEMLOCK together allow fewer pages";
    check_report(c, wrong);
}
