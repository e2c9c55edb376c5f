/* Cuts what a ring held into records, and finds an event that can have written each. */
#include "kernel/check/model.h"
#include "lib/base/bytes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct record_header {
    uint32_t type;
    uint16_t misc, size;
} record_header;

typedef struct ring {
    event *owner;
    event *writers[PROG_MAX_OPS];
    size_t writer_count;
    deferred_tally deferred;
} ring;

/* Any of its writers may have torn a ring. */
static void report_torn(model *m, const ring *r, violation wrong)
{
    for (size_t i = 0; i < r->writer_count && !known_bug_of_violation(m, &wrong); i++)
        wrong.subject = r->writers[i]->opened_at;
    wrong.subject = known_bug_of_violation(m, &wrong) ? wrong.subject : r->owner->opened_at;
    check_report(m, &wrong);
}

static violation wrong_size(const model *m, const event *writer, record_header header)
{
    const char *name = pfz_record_type_name(header.type);
    violation wrong =
        check_describe(m, CHECK_RECORD_SIZE, writer, "a %s record's fields do not fill its size",
                       name ? name : "new");
    wrong.value = header.type;
    DETAIL(wrong, "its header says %u bytes", header.size);
    C_TEST(wrong, "record->size != size_under($attr, record)");
    return wrong;
}

static const pfz_record *decode_under(model *m, const pfz_attr *attr)
{
    const pfz_record *record = pfz_decoder_decode(m->decoder, attr, m->record.data, m->record.size,
                                                  pfz_host_order(), NULL);
    return record && record->exact && !record->no_trailer ? record : NULL;
}

/* Branch counters belong to the group: every member's stack has them if one asks for them. */
static const pfz_record *decode(model *m, event *writer)
{
    const pfz_record *record = decode_under(m, writer->attr);
    FOR_EACH_EVENT (m, each) {
        uint64_t own = FIELD(writer, BRANCH_SAMPLE_TYPE);
        if (record || each->leader != writer->leader ||
            !(FIELD(each, BRANCH_SAMPLE_TYPE) & ~own & PFZ_SAMPLE_BRANCH_COUNTERS))
            continue;
        /* The decoder takes a stack that lacks them too. */
        pfz_attr_set(writer->attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE, own | PFZ_SAMPLE_BRANCH_COUNTERS);
        record = decode_under(m, writer->attr);
    }
    return record;
}

/* How well the event fits as the writer. A known bug's faults count for less than any other. */
static size_t judge_as(model *m, ring *r, event *writer, record_header header,
                       record_faults *faults)
{
    bool is_named = header.type < PFZ_RECORD_HEADER_ATTR && pfz_record_type_name(header.type);
    const pfz_record unnamed = {header.type, header.misc, &(pfz_sample){0}};
    const pfz_record *record = is_named ? decode(m, writer) : &unnamed;
    faults->count = 0;
    if (record)
        check_record(m, writer, record, faults);
    else
        faults->items[faults->count++] = wrong_size(m, writer, header);
    if (record && is_named && (faults->count == 0 || r->writer_count == 1))
        deferred_note_record(&r->deferred, m, writer, record);
    if (faults->count == 0 && is_named && m->setup->on_record)
        m->setup->on_record(m->setup->context, m->at, record, writer->id);
    size_t rank = record ? 2 + faults->passed : 1, known = 0;
    while (known < faults->count && known_bug_of_violation(m, &faults->items[known]))
        known++;
    /* Nor may another writer's known bug explain away a record that has this one's id, or a leak.
     */
    bool is_own = record && faults->passed &&
                  (record->sample->fields & (PFZ_SAMPLE_ID | PFZ_SAMPLE_IDENTIFIER));
    bool leaks = faults->count && faults->items[0].check == CHECK_KERNEL_IP;
    return rank + (known == faults->count || is_own || leaks ? 2 * RECORD_CHECKS : 0);
}

/* One fitting writer acquits the record. Otherwise the one that fits best names the faults. */
static bool judge_record(model *m, ring *r, record_header header)
{
    record_faults both[2], *best = &both[0], *faults = &both[1];
    size_t best_rank = 0;
    best->count = 0;
    for (size_t i = 0; i < r->writer_count; i++) {
        size_t rank = judge_as(m, r, r->writers[i], header, faults);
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
        /* The test knows one event, and would blame the others' records. */
        if (r->writer_count > 1)
            best->items[i].c_test[0] = '\0';
        check_report(m, &best->items[i]);
    }
    r->deferred.has_lost |= r->writer_count > 1;
    return best->count == 0 || best->items[0].check != CHECK_RECORD_SIZE;
}

/* False if it stops short of their end. */
static bool judge_records(model *m, ring *r, pfz_bytes records, bool is_cut)
{
    for (record_header header; records.size;) {
        header = (record_header){0};
        memcpy(&header, records.data, PFZ_MIN(records.size, sizeof header));
        bool overhangs = records.size < PFZ_MAX(header.size, sizeof header);
        if (overhangs && is_cut)
            return false;
        if (overhangs || header.size < sizeof header || header.size % 8) {
            violation wrong = check_describe(m, CHECK_RECORD_SIZE, r->owner,
                                             "a record's header has an impossible size");
            DETAIL(wrong, "type %" PRIu32 " and size %u, with %zu bytes left before the head",
                   header.type, header.size, records.size);
            C_TEST(wrong, "record_is_torn");
            report_torn(m, r, wrong);
            return false;
        }
        m->record = (pfz_bytes){records.data, header.size};
        bool is_in_step = judge_record(m, r, header);
        m->record = (pfz_bytes){0};
        /* After a wrong size, what follows is no record. */
        if (!is_in_step)
            return false;
        records = (pfz_bytes){records.data + header.size, records.size - header.size};
    }
    return !is_cut;
}

/* Only then is nothing half written over old records while the task looks at them. */
static bool is_only_writer(const model *m, const ring *r)
{
    for (size_t i = 0; i < r->writer_count; i++) {
        const event *writer = r->writers[i];
        if (FIELD(writer, INHERIT) || FIELD(writer, TYPE) == PFZ_TYPE_TRACEPOINT ||
            writer->counted != 1u << m->program->ops[m->at].task)
            return false;
    }
    return true;
}

/* A ring that overwrites takes a record of any size, which then overwrites its own start. */
static bool holds_every_record(const model *m, const ring *r, uint64_t ring_bytes)
{
    for (size_t i = 0; i < r->writer_count; i++) {
        if (model_largest_sample(m, r->writers[i]) > ring_bytes)
            return false;
    }
    return true;
}

void check_consume(model *m)
{
    pfz_bytes bytes = check_evidence(m, sizeof(ring_evidence));
    ring r = {model_ring(m)};
    if (!bytes.size || !r.owner || (m->raced[m->at] && m->raced_ring_ops > 1))
        return;
    const event *shared = model_output_of(r.owner);
    for (size_t i = 0; i < m->event_count; i++) {
        if (model_output_of(&m->events[i]) == shared)
            r.writers[r.writer_count++] = &m->events[i];
    }
    ring_evidence state;
    memcpy(&state, bytes.data, sizeof state);
    bool backward = FIELD(r.owner, WRITE_BACKWARD),
         overwrites = shared->ring_overwrites || backward;
    if (shared->ring_scribbled || (overwrites && (state.head_moved || !is_only_writer(m, &r) ||
                                                  !holds_every_record(m, &r, state.ring_bytes))))
        return;
    if (state.pending > state.ring_bytes && !overwrites) {
        violation wrong = check_describe(m, CHECK_RECORD_SIZE, r.owner,
                                         "a writable ring's head has overrun its tail");
        DETAIL(wrong, "%" PRIu64 " bytes are pending in a ring of %" PRIu64, state.pending,
               state.ring_bytes);
        C_TEST(wrong, "record_is_torn");
        report_torn(m, &r, wrong);
    }
    pfz_bytes records = {bytes.data + sizeof state, bytes.size - sizeof state};
    bool is_cut = records.size < state.pending || (backward && state.pending == state.ring_bytes);
    if (judge_records(m, &r, records, is_cut) && !m->raced[m->at])
        check_deferred(m, r.owner, &r.deferred, &state);
}

/* A ring must fit what is left of its user's allowance, and RLIMIT_MEMLOCK on top of that. */
void check_mmap(model *m)
{
    const op *step = &m->program->ops[m->at];
    event *owner = model_event(m, ARG_EVENT);
    uint64_t limit_bytes = 0, page = m->kernel.page_size;
    if (m->results[m->at].status != 0 || !owner || owner->mappings || owner->ring_was_diverted ||
        step->arg[ARG_OFFSET] || !(m->dropped >> step->task & 1) ||
        !(model_denied(m) & PRIVILEGE_UNLIMITED_RINGS) || m->mlock_kb > INT32_MAX)
        return;
    for (const op *each = m->program->ops; each < step; each++)
        limit_bytes = PFZ_MAX(limit_bytes, each->kind == OP_DROP ? each->arg[ARG_SIZE] : 0);
    uint64_t cpus = PFZ_MAX(m->kernel.possible.count, m->kernel.online.count);
    uint64_t most = m->mlock_kb * 1024 / page * cpus + limit_bytes / page;
    if (step->arg[ARG_PAGES] <= most)
        return;
    violation wrong = check_describe(m, CHECK_PRIVILEGE, owner,
                                     "a ring is mapped past the user's limit of locked memory");
    DETAIL(wrong, "%" PRIu64 " pages for a limit of %" PRIu64, step->arg[ARG_PAGES], most);
    C_TEST(wrong, "$ring.start");
    check_report(m, &wrong);
}
