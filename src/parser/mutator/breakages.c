/* With all else in order, a parser gets as far as the one thing that is wrong. */
#include "lib/data/format.h"
#include "parser/mutator/editor.h"

static uint8_t *make_writable(editor *ed, pfz_bytes *bytes)
{
    *bytes = model_keep(ed->file, bytes->data, bytes->size);
    return (uint8_t *)bytes->data;
}

static bool break_record_size(editor *ed)
{
    model *file = ed->file;
    if (file->record_count == 0)
        return false;
    model_record *record = &file->records[pfz_rng_below(ed->rng, file->record_count)];
    uint8_t *bytes = make_writable(ed, &record->bytes);
    if (record->payload_size && pfz_rng_one_in(ed->rng, 2))
        break_number(ed->rng, bytes + PFZ_RECORD_HEADER_SIZE,
                     record->type == PFZ_RECORD_AUXTRACE ? 8 : 4, file->order, record->bytes.size);
    else
        break_number(ed->rng, bytes + 6, 2, file->order, record->bytes.size);
    return true;
}

/* A count or a length inside is a small number, so this finds them in any layout. */
static bool break_count_in(editor *ed, pfz_bytes *bytes, size_t start)
{
    pfz_byte_order order = ed->file->order;
    size_t chosen = 0;
    size_t seen = 0;
    for (size_t at = start; at + 4 <= bytes->size; at += 4) {
        uint32_t word = pfz_load32(bytes->data + at, order);
        if (word && word <= bytes->size - at && pfz_rng_below(ed->rng, ++seen) == 0)
            chosen = at;
    }
    if (seen == 0)
        return false;
    size_t wide = order == PFZ_BIG_ENDIAN ? chosen - 4 : chosen;
    bool is_wide = wide >= start && wide < bytes->size && wide + 8 <= bytes->size &&
                   pfz_load64(bytes->data + wide, order) <= UINT32_MAX &&
                   pfz_rng_one_in(ed->rng, 2);
    break_number(ed->rng, make_writable(ed, bytes) + (is_wide ? wide : chosen), is_wide ? 8 : 4,
                 order, bytes->size - chosen);
    return true;
}

static bool break_record_count(editor *ed)
{
    model *file = ed->file;
    return file->record_count &&
           break_count_in(ed, &file->records[pfz_rng_below(ed->rng, file->record_count)].bytes,
                          PFZ_RECORD_HEADER_SIZE);
}

static bool break_feature_count(editor *ed)
{
    model *file = ed->file;
    return file->feature_count &&
           break_count_in(ed, &file->features[pfz_rng_below(ed->rng, file->feature_count)].bytes,
                          0);
}

static bool break_container(editor *ed, pfz_buf *out, const pfz_buf *sites)
{
    model_site site;
    memcpy(&site, sites->data + pfz_rng_below(ed->rng, sites->size / sizeof site) * sizeof site,
           sizeof site);
    break_number(ed->rng, (uint8_t *)out->data + site.offset, site.width, ed->file->order,
                 out->size);
    return true;
}

static bool break_off(editor *ed, pfz_buf *out, const pfz_buf *sites)
{
    (void)sites;
    pfz_buf_truncate(out, 1 + pfz_rng_below(ed->rng, out->size - 1));
    return true;
}

/* What kill -9 leaves: no data size, and feature bits with no table behind them. */
static bool break_by_killing(editor *ed, pfz_buf *out, const pfz_buf *sites)
{
    (void)sites;
    pfz_byte_order order = ed->file->order;
    if (ed->file->pipe)
        return false;
    uint64_t size = pfz_load64(out->data + PFZ_AT_DATA + 8, order);
    pfz_store64(out->data + PFZ_AT_DATA + 8, 0, order);
    size -= pfz_rng_between(ed->rng, 0, PFZ_MIN(size, 8));
    pfz_buf_truncate(out, (size_t)(pfz_load64(out->data + PFZ_AT_DATA, order) + size));
    return true;
}

/* What perf record -o - >FILE 2>&1 leaves. */
static bool break_with_text(editor *ed, pfz_buf *out, const pfz_buf *sites)
{
    (void)sites;
    if (ed->file->pipe)
        pfz_buf_puts(out, "[ perf record: done ]\n");
    return ed->file->pipe;
}

/* For what the model has no place for, such as the compressed stream itself. */
static bool break_bytes(editor *ed, pfz_buf *out, const pfz_buf *sites)
{
    (void)sites;
    pfz_bytes changed = bytes_mutated(ed, bytes_of_buf(out));
    pfz_buf_truncate(out, 0);
    pfz_buf_append(out, changed.data, changed.size);
    return true;
}

const breakage breakages[] = {
    {"break_record_size", 4, break_record_size},
    {"break_record_count", 5, break_record_count},
    {"break_feature_count", 5, break_feature_count},
    {"break_container", 8, .in_bytes = break_container},
    {"break_off", 3, .in_bytes = break_off},
    {"break_by_killing", 1, .in_bytes = break_by_killing},
    {"break_with_text", 1, .in_bytes = break_with_text},
    {"break_bytes", 8, .in_bytes = break_bytes},
};

const size_t breakage_count = PFZ_COUNT(breakages);
