#include "kernel/patch/mail.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

typedef enum encoding {
    PLAIN,
    QUOTED_PRINTABLE,
    BASE64
} encoding;

typedef struct reader {
    bool in_header;
    encoding body;
    uint32_t bits, bit_count; /* of base64 that make no byte yet */
} reader;

/* Such as "[PATCH v2 03/10] perf: …". */
static void read_subject(pfz_span subject, mail *to)
{
    pfz_span tag, word, number;
    subject = pfz_span_trim(subject);
    to->is_reply = pfz_span_consume_any_case(&subject, "re:");
    if (!pfz_span_consume(&subject, "[") || !pfz_span_cut(&subject, ']', &tag))
        return;
    while (pfz_span_next_word(&tag, &word)) {
        pfz_span_consume_any_case(&word, "patch");
        if (pfz_span_consume_any_case(&word, "v"))
            pfz_parse_digits(word, 10, &to->version);
        else if (pfz_span_cut(&word, '/', &number) && pfz_parse_digits(number, 10, &to->number))
            pfz_parse_digits(word, 10, &to->total);
    }
}

static void read_header(pfz_span line, reader *r, mail *to)
{
    r->in_header = line.size != 0;
    if (pfz_span_consume_any_case(&line, "subject:"))
        read_subject(line, to);
    else if (pfz_span_consume_any_case(&line, "content-transfer-encoding:"))
        r->body = pfz_span_is(pfz_span_trim(line), "base64")             ? BASE64
                  : pfz_span_is(pfz_span_trim(line), "quoted-printable") ? QUOTED_PRINTABLE
                                                                         : PLAIN;
}

static void decode_base64(pfz_span line, reader *r, pfz_buf *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < line.size; i++) {
        const char *digit = memchr(digits, line.data[i], sizeof digits - 1);
        if (!digit)
            continue;
        r->bits = (r->bits & 0xff) << 6 | (uint32_t)(digit - digits);
        r->bit_count += 6;
        if (r->bit_count >= 8)
            pfz_buf_putc(out, (char)(r->bits >> (r->bit_count -= 8)));
    }
}

static void decode_quoted(pfz_span line, pfz_buf *out)
{
    for (size_t i = 0; i < line.size; i++) {
        uint64_t byte;
        if (line.data[i] == '=' && i + 1 == line.size)
            return; /* the line goes on */
        bool is_escape = line.data[i] == '=' && i + 2 < line.size &&
                         pfz_parse_digits((pfz_span){line.data + i + 1, 2}, 16, &byte);
        pfz_buf_putc(out, (char)(is_escape ? byte : (uint8_t)line.data[i]));
        i += is_escape ? 2 : 0;
    }
    pfz_buf_putc(out, '\n');
}

static void copy_without_colours(pfz_span line, pfz_buf *out)
{
    for (pfz_span plain, colour; line.size; pfz_span_cut(&line, 'm', &colour)) {
        pfz_span_cut(&line, '\033', &plain);
        pfz_buf_append(out, plain.data, plain.size);
    }
    pfz_buf_putc(out, '\n');
}

/* A commit message may have a line that starts with "From " too, but no header after it. */
static bool starts_mail(pfz_span line, pfz_lines after)
{
    pfz_span next, name;
    return pfz_span_consume(&line, "From ") && pfz_lines_next(&after, &next) &&
           pfz_span_cut(&next, ':', &name) && !pfz_span_has(name, " ");
}

static int compare_mails(const void *a, const void *b)
{
    const mail *one = a, *other = b;
    if (one->number != other->number)
        return one->number > other->number ? 1 : -1;
    if (one->version != other->version)
        return one->version < other->version ? 1 : -1;
    return one->first_line > other->first_line ? 1 : -1;
}

/* One patch of a series may be sent again alone, and then the others' earlier versions stand. */
static size_t keep_series(mail *mails, size_t count)
{
    mail latest = {0};
    size_t kept = 0, firsts = 0;
    for (size_t i = 0; i < count; i++)
        latest = !mails[i].is_reply && mails[i].version > latest.version ? mails[i] : latest;
    for (size_t i = 0; i < count; i++)
        firsts += !mails[i].is_reply && mails[i].version == latest.version && mails[i].number == 1;
    bool is_one_series = firsts <= 1;
    if (count && is_one_series)
        qsort(mails, count, sizeof *mails, compare_mails);
    for (size_t i = 0; i < count; i++) {
        bool fills_gap = is_one_series && latest.total > 1 && mails[i].total == latest.total &&
                         !(kept && mails[kept - 1].number == mails[i].number);
        if (count > 1 && (mails[i].is_reply || (mails[i].version < latest.version && !fills_gap)))
            pfz_buf_free(&mails[i].text);
        else
            mails[kept++] = mails[i];
    }
    return kept;
}

size_t mails_of_series(pfz_span text, mail **mails)
{
    size_t count = 0;
    reader r = {0};
    pfz_lines lines = {text};
    *mails = NULL;
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (starts_mail(line, lines) || !count) {
            r = (reader){starts_mail(line, lines)};
            *XPUSH(*mails, count) = (mail){.first_line = lines.number - 1, .version = 1};
        }
        mail *to = &(*mails)[count - 1];
        if (r.in_header || r.body == PLAIN)
            copy_without_colours(line, &to->text);
        else if (r.body == BASE64)
            decode_base64(line, &r, &to->text);
        else
            decode_quoted(line, &to->text);
        if (r.in_header)
            read_header(line, &r, to);
    }
    return keep_series(*mails, count);
}

void mails_free(mail *mails, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pfz_buf_free(&mails[i].text);
    free(mails);
}
