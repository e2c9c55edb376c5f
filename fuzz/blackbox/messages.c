#include "blackbox/messages.h"

#include <ctype.h>

typedef struct report_mark {
    const char *text;
    const char *also; /* on the same line */
    enum {
        FROM_MARK,
        AFTER_MARK,
        WHOLE_LINE
    } start;
} report_mark;

/* The first row that matches any line wins. */
static const report_mark marks[] = {
    {"SUMMARY: ", "Sanitizer", AFTER_MARK},
    {": runtime error: ", "", WHOLE_LINE},
    {"panicked at ", "thread '", FROM_MARK},
    {"Assertion ", " failed", FROM_MARK},
    {"terminate called ", "", FROM_MARK},
    {"*** ", " detected ***", FROM_MARK},
    {"memory allocation of ", " bytes failed", FROM_MARK},
    {"double free or corruption", "", FROM_MARK},
    {"corrupted ", " vs. prev_size", FROM_MARK},
    {"corrupted double-linked list", "", FROM_MARK},
    {"munmap_chunk(): ", "", FROM_MARK},
    {"realloc(): ", "", FROM_MARK},
    {"malloc(): ", "", FROM_MARK},
    {"free(): ", "", FROM_MARK},
};

/* A number that is a word of its own is a value. One after a colon or a plus names a place. */
static void append_without_values(pfz_span text, pfz_buf *out)
{
    const char *separator = "";
    for (pfz_span word; pfz_span_next_word(&text, &word); separator = " ") {
        pfz_buf_puts(out, separator);
        pfz_span digits = word;
        pfz_span_consume(&digits, "-");
        if (digits.size && isdigit((unsigned char)digits.data[0]))
            pfz_buf_putc(out, 'N');
        else
            pfz_buf_append(out, word.data, word.size);
    }
}

bool messages_title(pfz_span messages, pfz_buf *title)
{
    for (const report_mark *mark = marks; mark < marks + PFZ_COUNT(marks); mark++) {
        pfz_lines lines = {.rest = messages};
        for (pfz_span line; pfz_lines_next(&lines, &line);) {
            size_t at = pfz_span_find(line, mark->text);
            if (at == SIZE_MAX || (*mark->also && pfz_span_find(line, mark->also) == SIZE_MAX))
                continue;
            if (mark->start != WHOLE_LINE)
                line = pfz_span_skip(line, at);
            if (mark->start == AFTER_MARK)
                pfz_span_consume(&line, mark->text);
            append_without_values(line, title);
            return true;
        }
    }
    return false;
}

uint64_t message_kind(pfz_span line)
{
    enum {
        WORDS = 4
    };
    uint64_t hash = PFZ_HASH_START;
    pfz_span word;
    for (unsigned taken = 0; taken < WORDS && pfz_span_next_word(&line, &word);) {
        size_t letters = 0;
        while (letters < word.size &&
               (isalpha((unsigned char)word.data[letters]) || word.data[letters] == '_'))
            letters++;
        if (letters > 1 && letters + 1 >= word.size) {
            hash = pfz_hash(hash, word.data, letters);
            taken++;
        }
    }
    return hash;
}
