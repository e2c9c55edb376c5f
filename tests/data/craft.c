#include "craft.h"

#include "lib/base/bytes.h"
#include "perfuzz/attr.h"

#include <stdlib.h>

void craft_event(craft *file, const char *attr)
{
    pfz_attr *parsed = pfz_attr_parse(attr, strlen(attr), NULL);
    if (!parsed)
        abort();
    pfz_buf *out = &file->attrs[file->event_count++];
    pfz_attr_encode(parsed, file->order, pfz_buf_extend(out, pfz_attr_length(parsed)));
    pfz_attr_free(parsed);
}

void craft_string(craft *file, pfz_buf *out, const char *text)
{
    size_t size = strlen(text) / 8 * 8 + 8;
    pfz_buf_put32(out, (uint32_t)size, file->order);
    pfz_buf_puts(out, text);
    pfz_buf_zeros(out, size - strlen(text));
}

uint64_t craft_pair(const craft *file, uint32_t first, uint32_t second)
{
    return file->order == PFZ_BIG_ENDIAN ? (uint64_t)first << 32 | second
                                         : (uint64_t)second << 32 | first;
}

void craft_begin(craft *file, uint32_t type, uint16_t misc)
{
    file->record_start = file->records.size;
    pfz_buf_put32(&file->records, type, file->order);
    pfz_buf_put16(&file->records, misc, file->order);
    pfz_buf_zeros(&file->records, 2);
}

void craft_end(craft *file)
{
    pfz_store16(file->records.data + file->record_start + 6,
                (uint16_t)(file->records.size - file->record_start), file->order);
}

static void put_words(const craft *file, pfz_buf *out, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pfz_buf_put64(out, words[i], file->order);
}

void craft_words(craft *file, const uint64_t *words, size_t count)
{
    put_words(file, &file->records, words, count);
}

void craft_record(craft *file, uint32_t type, const uint64_t *words, size_t count)
{
    craft_begin(file, type, 0);
    craft_words(file, words, count);
    craft_end(file);
}

void craft_compress(craft *file, uint32_t type, size_t piece)
{
    pfz_buf plain = file->records;
    file->records = (pfz_buf){0};
    for (size_t at = 0; at < plain.size; at += piece) {
        size_t size = PFZ_MIN(piece, plain.size - at);
        size_t frame_header = at ? 0 : 6;
        craft_begin(file, type, 0);
        if (type == 83)
            pfz_buf_put64(&file->records, frame_header + 3 + size, file->order);
        pfz_buf_append(&file->records, "\x28\xb5\x2f\xfd\x00\x38", frame_header);
        pfz_buf_put16(&file->records, (uint16_t)(size << 3), PFZ_LITTLE_ENDIAN); /* a raw block */
        pfz_buf_putc(&file->records, (char)(size >> 13));
        pfz_buf_append(&file->records, plain.data + at, size);
        if (type == 83)
            pfz_buf_zeros(&file->records, (file->record_start - file->records.size) % 8);
        craft_end(file);
    }
    pfz_buf_free(&plain);
}

static pfz_buf *start(craft *file, uint64_t header_size)
{
    pfz_buf_truncate(&file->out, 0);
    pfz_buf_puts(&file->out, file->order == PFZ_BIG_ENDIAN ? "2ELIFREP" : "PERFILE2");
    pfz_buf_put64(&file->out, header_size, file->order);
    return &file->out;
}

pfz_buf *craft_file(craft *file)
{
    pfz_buf *out = start(file, 104);
    uint64_t count = file->event_count, entry = file->attrs[0].size + 16;
    uint64_t attrs = 104 + 8 * count, data = attrs + count * entry;
    uint64_t bits[4] = {0}, place = data + file->records.size;
    for (unsigned id = 0; id < 256; id++) {
        bits[id / 64] |= (uint64_t)(file->features[id].size != 0) << id % 64;
        place += file->features[id].size ? 16 : 0;
    }
    put_words(file, out, WORDS(entry, attrs, count * entry, data, file->records.size, 0, 0));
    put_words(file, out, bits, 4);
    for (size_t i = 0; i < count; i++)
        pfz_buf_put64(out, 100 + i, file->order);
    for (size_t i = 0; i < count; i++) {
        pfz_buf_append(out, file->attrs[i].data, file->attrs[i].size);
        put_words(file, out, WORDS(104 + 8 * i, file->without_ids ? 0 : 8));
    }
    pfz_buf_append(out, file->records.data, file->records.size);
    for (unsigned id = 0; id < 256; place += file->features[id++].size) {
        if (file->features[id].size)
            put_words(file, out, WORDS(place, file->features[id].size));
    }
    for (unsigned id = 0; id < 256; id++)
        pfz_buf_append(out, file->features[id].data, file->features[id].size);
    return out;
}

pfz_buf *craft_pipe(craft *file)
{
    pfz_buf records = file->records;
    file->records = (pfz_buf){0};
    for (size_t i = 0; i < file->event_count; i++) {
        craft_begin(file, 64, 0);
        pfz_buf_append(&file->records, file->attrs[i].data, file->attrs[i].size);
        craft_words(file, WORDS(100 + i));
        craft_end(file);
    }
    for (unsigned id = 0; id < 256; id++) {
        if (!file->features[id].size)
            continue;
        craft_begin(file, 80, 0);
        craft_words(file, WORDS(id));
        pfz_buf_append(&file->records, file->features[id].data, file->features[id].size);
        craft_end(file);
    }
    pfz_buf *out = start(file, 16);
    pfz_buf_append(out, file->records.data, file->records.size);
    pfz_buf_append(out, records.data, records.size);
    pfz_buf_free(&file->records);
    file->records = records;
    return out;
}

void craft_free(craft *file)
{
    for (size_t i = 0; i < PFZ_COUNT(file->attrs); i++)
        pfz_buf_free(&file->attrs[i]);
    for (size_t i = 0; i < PFZ_COUNT(file->features); i++)
        pfz_buf_free(&file->features[i]);
    pfz_buf_free(&file->records);
    pfz_buf_free(&file->out);
    *file = (craft){file->order};
}
