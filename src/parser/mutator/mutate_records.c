/* Mutations of the records. */
#include "parser/mutator/editor.h"

static model_record *pick_record(editor *ed)
{
    model *file = ed->file;
    return file->record_count ? &file->records[pfz_rng_below(ed->rng, file->record_count)] : NULL;
}

static size_t pick_gap(editor *ed)
{
    return pfz_rng_below(ed->rng, ed->file->record_count + 1);
}

/* Picks a run of records that is not empty, mostly a short one, and returns its length. */
static size_t pick_run(editor *ed, const model *file, size_t *start)
{
    *start = pfz_rng_below(ed->rng, file->record_count);
    size_t most = file->record_count - *start;
    return 1 + pfz_rng_below(ed->rng, pfz_rng_one_in(ed->rng, 3) ? most : PFZ_MIN(most, 3));
}

/* Between compressed records it is compressed too. */
static void insert(editor *ed, size_t index, model_record record)
{
    model *file = ed->file;
    record.packed = index > 0 && file->records[index - 1].packed;
    model_insert_record(file, index, record);
}

static void replace(editor *ed, model_record *record, uint32_t type, uint16_t misc, pfz_bytes body,
                    pfz_bytes payload)
{
    bool packed = record->packed;
    *record = model_make_record(ed->file, type, misc, body, payload);
    record->packed = packed;
}

static uint32_t draw_type(editor *ed)
{
    uint32_t type = pfz_record_kinds[pfz_rng_below(ed->rng, pfz_record_kind_count)].type;
    return pfz_rng_one_in(ed->rng, 32) ? (uint32_t)value_mutated(ed, type, 4) : type;
}

static void insert_new(editor *ed, size_t index, uint32_t type, const model_event *event)
{
    uint16_t misc = record_draw_misc(ed, type);
    insert(ed, index, record_make(ed, type, misc, NULL, event));
}

bool mutate_add_record(editor *ed)
{
    uint32_t type = draw_type(ed);
    const model_event *event = event_pick(ed);
    insert_new(ed, pick_gap(ed), type, event);
    return true;
}

bool mutate_add_samples(editor *ed)
{
    size_t index = pick_gap(ed);
    for (size_t n = 1 + value_count(ed); n; n--)
        insert_new(ed, index++, PFZ_RECORD_SAMPLE, event_pick(ed));
    return true;
}

bool mutate_add_rounds(editor *ed)
{
    for (size_t n = 1 + pfz_rng_below(ed->rng, 4); n; n--)
        insert_new(ed, pick_gap(ed), PFZ_RECORD_FINISHED_ROUND, NULL);
    return true;
}

bool mutate_remove_records(editor *ed)
{
    size_t start;
    if (ed->file->record_count == 0)
        return false;
    size_t count = pick_run(ed, ed->file, &start);
    model_remove_records(ed->file, start, count);
    return true;
}

bool mutate_repeat_records(editor *ed)
{
    const model_record *picked = pick_record(ed);
    if (!picked)
        return false;
    model_record record = *picked;
    size_t index = pick_gap(ed);
    for (size_t n = (size_t)1 << pfz_rng_below(ed->rng, record.bytes.size > 64 ? 2 : 6); n; n--)
        insert(ed, index, record);
    return true;
}

bool mutate_move_record(editor *ed)
{
    model *file = ed->file;
    if (file->record_count < 2)
        return false;
    size_t from = pfz_rng_below(ed->rng, file->record_count);
    model_record record = file->records[from];
    model_remove_records(file, from, 1);
    insert(ed, pick_gap(ed), record);
    return true;
}

static bool edit_sample(editor *ed, const model_event *event, pfz_sample *sample)
{
    uint64_t bit = pfz_rng_bit_of(ed->rng, sample->fields);
    for (size_t i = 0; i < PFZ_SAMPLE_FIELD_COUNT; i++) {
        const pfz_sample_field *field = &pfz_sample_fields[i];
        if (!(field->bits & bit))
            continue;
        if (field->shape <= PFZ_SHAPE_HEX_WORD && pfz_rng_one_in(ed->rng, 2)) {
            uint64_t *word = (void *)((uint8_t *)sample + field->at);
            *word = value_mutated(ed, *word, 8);
        } else {
            sample_fill(ed, event, bit, sample);
        }
    }
    return bit != 0;
}

bool mutate_edit_field(editor *ed)
{
    model_record *record = pick_record(ed);
    const model_event *event = record ? model_event_of(ed->file, record) : NULL;
    pfz_record *decoded = record ? record_open(ed, record, event, ed->file->order) : NULL;
    if (!decoded)
        return false;
    const pfz_record_kind *kind = pfz_record_kind_of(record->type);
    bool in_sample =
        decoded->sample->fields && (!kind || !kind->schema || pfz_rng_one_in(ed->rng, 4));
    bool edited = in_sample
                      ? edit_sample(ed, event, &ed->decoder.sample)
                      : kind && kind->schema &&
                            members_edit(ed, kind->schema, (void *)decoded->body, decoded->misc);
    return edited && record_close(ed, decoded, event, record);
}

bool mutate_edit_body(editor *ed)
{
    model_record *record = pick_record(ed);
    if (!record)
        return false;
    pfz_bytes body = model_record_body(record);
    pfz_bytes payload = model_record_payload(record);
    pfz_bytes *part = payload.size && !pfz_rng_one_in(ed->rng, 4) ? &payload : &body;
    *part = bytes_mutated(ed, *part);
    replace(ed, record, record->type, model_record_misc(ed->file, record), body, payload);
    return true;
}

/* The header agrees with the new length, so a parser finds the end in the middle of a field. */
bool mutate_resize_body(editor *ed)
{
    model_record *record = pick_record(ed);
    if (!record)
        return false;
    pfz_bytes body = model_record_body(record);
    size_t size = pfz_rng_below(ed->rng, body.size + 24);
    if (pfz_rng_one_in(ed->rng, 64))
        size = PFZ_RECORD_MAX_SIZE;
    if (pfz_rng_one_in(ed->rng, 2))
        size -= size % 8;
    uint8_t *resized = model_alloc(ed->file, size, 1);
    memset(resized, pfz_rng_one_in(ed->rng, 2) ? 'A' : 0, size);
    memcpy(resized, body.data, PFZ_MIN(size, body.size));
    replace(ed, record, record->type, model_record_misc(ed->file, record),
            (pfz_bytes){resized, size}, model_record_payload(record));
    return true;
}

bool mutate_edit_header(editor *ed)
{
    model_record *record = pick_record(ed);
    if (!record)
        return false;
    uint32_t type = pfz_rng_one_in(ed->rng, 2) ? draw_type(ed) : record->type;
    uint16_t misc = model_record_misc(ed->file, record);
    if (type == record->type)
        misc ^= (uint16_t)pfz_rng_bit_of(ed->rng, 0xf007);
    replace(ed, record, type, misc, model_record_body(record), model_record_payload(record));
    return true;
}

bool mutate_compress(editor *ed)
{
    model *file = ed->file;
    size_t start;
    if (file->record_count == 0)
        return false;
    size_t count = pick_run(ed, file, &start);
    bool packed = !file->records[start].packed;
    for (size_t i = start; i < start + count; i++)
        file->records[i].packed = packed;
    file->compressed2 = pfz_rng_one_in(ed->rng, 3);
    if (!model_feature_of(file, PFZ_FEATURE_COMPRESSED))
        feature_add(ed, PFZ_FEATURE_COMPRESSED);
    return true;
}

/* As simpleperf stores a long record. */
bool mutate_split_record(editor *ed)
{
    const model_record *record = pick_record(ed);
    if (!record)
        return false;
    size_t index = (size_t)(record - ed->file->records);
    pfz_bytes rest = record->bytes;
    model_remove_records(ed->file, index, 1);
    for (bool ended = false; !ended; index++) {
        ended = rest.size == 0;
        pfz_bytes piece = {rest.data, pfz_rng_between(ed->rng, (rest.size + 1) / 2, rest.size)};
        uint32_t type = ended ? PFZ_RECORD_SIMPLEPERF_SPLIT_END : PFZ_RECORD_SIMPLEPERF_SPLIT;
        insert(ed, index, model_make_record(ed->file, type, 0, piece, (pfz_bytes){0}));
        rest = (pfz_bytes){rest.data + piece.size, rest.size - piece.size};
    }
    return true;
}

bool mutate_splice_records(editor *ed)
{
    enum {
        LONGEST_RUN = 256
    };
    model *donor = editor_donor(ed);
    size_t start;
    if (!donor || donor->record_count == 0)
        return false;
    size_t count = pick_run(ed, donor, &start);
    size_t index = pick_gap(ed);
    const model_event *event = event_pick(ed);
    for (size_t i = 0; i < PFZ_MIN(count, LONGEST_RUN); i++)
        insert(ed, index + i, record_import(ed, donor, &donor->records[start + i], event));
    return true;
}
