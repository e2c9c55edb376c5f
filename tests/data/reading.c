#include "reading.h"

#include "lib/record/print.h"

static void on_warning(void *context, const pfz_error *warning)
{
    pfz_buf_printf(context, "%lld: %s\n", (long long)warning->offset, warning->message);
}

void reading_free(reading *result)
{
    pfz_reader_close(result->reader);
    pfz_buf_free(&result->records);
    pfz_buf_free(&result->times);
    pfz_buf_free(&result->warnings);
    *result = (reading){result->options};
}

static const pfz_reader_options *prepare(reading *result)
{
    reading_free(result);
    pfz_buf_puts(&result->records, "");
    pfz_buf_puts(&result->times, "");
    pfz_buf_puts(&result->warnings, "");
    result->options.struct_size = sizeof result->options;
    result->options.on_warning = on_warning;
    result->options.context = &result->warnings;
    return &result->options;
}

static void read_all(reading *result, pfz_reader *reader)
{
    result->reader = reader;
    for (const pfz_record *record; reader && (record = pfz_reader_next(reader, &result->error));) {
        if (record->type == PFZ_RECORD_HEADER_ATTR || record->type == PFZ_RECORD_HEADER_FEATURE ||
            record->type == PFZ_RECORD_HEADER_TRACING_DATA ||
            record->type == PFZ_RECORD_HEADER_BUILD_ID)
            continue;
        pfz_printer printer = {&result->records};
        pfz_print_unsigned(&printer, "type", record->type);
        pfz_print_string(&printer, "event", record->event ? record->event->name : NULL);
        pfz_print_record(&printer, record);
        pfz_print_unsigned(&printer, "payload", record->payload.size);
        pfz_buf_putc(&result->records, '\n');
        if (record->type == PFZ_RECORD_SAMPLE) {
            result->samples++;
            pfz_buf_decimal(&result->times, record->sample->time);
            pfz_buf_putc(&result->times, ' ');
        }
    }
}

void read_path(reading *result, const char *path)
{
    read_all(result, pfz_reader_open(path, prepare(result), &result->error));
}

void read_memory(reading *result, const void *data, size_t size)
{
    read_all(result, pfz_reader_open_memory(data, size, prepare(result), &result->error));
}

typedef struct stream {
    pfz_cursor rest;
    size_t piece;
} stream;

static ptrdiff_t read_piece(void *context, void *buffer, size_t size)
{
    stream *source = context;
    size_t most = PFZ_MIN(source->piece, source->rest.left);
    size = PFZ_MIN(size, most);
    if (size)
        memcpy(buffer, pfz_take(&source->rest, size), size);
    return (ptrdiff_t)size;
}

void read_stream(reading *result, const void *data, size_t size, size_t piece)
{
    stream source = {pfz_cursor_over(data, size, PFZ_LITTLE_ENDIAN), piece};
    read_all(result, pfz_reader_open_stream(read_piece, &source, prepare(result), &result->error));
}
