/* Cuts what a ring held into records, and finds an event that can have written each. */
#include "base/bytes.h"
#include "check/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct record_header {
    uint32_t type;
    uint16_t misc, size;
} record_header;

typedef struct ring {
    event *owner;
    const event *writers[PROG_MAX_OPS];
    size_t writer_count;
} ring;

static void report(model *m, const ring *r, pfz_bytes record, const violation *wrong)
{
    const char *known = NULL;
    for (size_t i = 0; i < r->writer_count && !known; i++)
        known = known_ring_fault(m, r->writers[i], record);
    check_report_as(m, known, *wrong);
}

static violation wrong_size(const model *m, const event *writer, record_header header)
{
    const char *name = pfz_record_type_name(header.type);
    violation wrong =
        check_describe(m, CHECK_RECORD_SIZE, writer, "a %s record's fields do not fill its size",
                       name ? name : "new");
    DETAIL(wrong, "its header says %u bytes", header.size);
    C_TEST(wrong, "record->size != size_under($attr, record)");
    return wrong;
}

/* One fitting writer acquits the record. Otherwise the one that fits best names the fault. */
static bool judge_record(model *m, const ring *r, const uint8_t *bytes, record_header header)
{
    violation best = {0}, wrong;
    size_t best_rank = 0;
    for (size_t i = 0; i < r->writer_count; i++) {
        const event *writer = r->writers[i];
        const pfz_record *record = pfz_decoder_decode(m->decoder, writer->attr, bytes, header.size,
                                                      pfz_host_order(), NULL);
        size_t rank = 1;
        bool is_known = header.type < PFZ_RECORD_HEADER_ATTR && pfz_record_type_name(header.type);
        if (!is_known) {
            record = &(pfz_record){header.type, header.misc, &(pfz_sample){0}};
            if (check_kernel_is_newer(m) || check_record(m, writer, record, &best) == SIZE_MAX)
                return true;
            break;
        }
        if (!record || !record->exact || record->no_trailer) {
            wrong = wrong_size(m, writer, header);
        } else if ((rank = check_record(m, writer, record, &wrong)) == SIZE_MAX) {
            if (m->setup->on_record)
                m->setup->on_record(m->setup->context, m->at, record, writer->id);
            return true;
        } else {
            rank += 2;
        }
        if (rank > best_rank)
            best = wrong;
        best_rank = PFZ_MAX(rank, best_rank);
    }
    /* The test knows one event, and would blame the others' records. */
    if (r->writer_count > 1)
        best.c_test[0] = '\0';
    report(m, r, (pfz_bytes){bytes, header.size}, &best);
    return best.check != CHECK_RECORD_SIZE;
}

static void judge_records(model *m, const ring *r, pfz_bytes records, bool is_cut)
{
    for (record_header header; records.size;) {
        header = (record_header){0};
        memcpy(&header, records.data, PFZ_MIN(records.size, sizeof header));
        bool overhangs = records.size < PFZ_MAX(header.size, sizeof header);
        if (overhangs && is_cut)
            return;
        if (overhangs || header.size < sizeof header || header.size % 8) {
            violation wrong = check_describe(m, CHECK_RECORD_SIZE, r->owner,
                                             "a record's header has an impossible size");
            DETAIL(wrong, "type %" PRIu32 " and size %u, with %zu bytes left before the head",
                   header.type, header.size, records.size);
            C_TEST(wrong, "record_is_torn");
            report(m, r, (pfz_bytes){0}, &wrong);
            return;
        }
        /* After a wrong size, what follows is no record. */
        if (!judge_record(m, r, records.data, header))
            return;
        records = (pfz_bytes){records.data + header.size, records.size - header.size};
    }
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
static bool holds_every_record(const ring *r, uint64_t ring_bytes)
{
    enum {
        OTHER_FIELDS_BYTES = 2048
    };
    for (size_t i = 0; i < r->writer_count; i++) {
        const event *writer = r->writers[i];
        if (FIELD(writer, SAMPLE_STACK_USER) + FIELD(writer, AUX_SAMPLE_SIZE) + OTHER_FIELDS_BYTES >
            ring_bytes)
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
                                                  !holds_every_record(&r, state.ring_bytes))))
        return;
    if (state.pending > state.ring_bytes && !overwrites) {
        violation wrong = check_describe(m, CHECK_RECORD_SIZE, r.owner,
                                         "a writable ring's head has overrun its tail");
        DETAIL(wrong, "%" PRIu64 " bytes are pending in a ring of %" PRIu64, state.pending,
               state.ring_bytes);
        C_TEST(wrong, "record_is_torn");
        report(m, &r, (pfz_bytes){0}, &wrong);
    }
    pfz_bytes records = {bytes.data + sizeof state, bytes.size - sizeof state};
    judge_records(m, &r, records,
                  records.size < state.pending || (backward && state.pending == state.ring_bytes));
}
