#include "parser/command/subject.h"

#include <ctype.h>
#include <string.h>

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

/* 0 unless the text starts with a number. */
static size_t number_length(pfz_span text)
{
    size_t length = text.size && text.data[0] == '-';
    if (length == text.size || !isdigit((unsigned char)text.data[length]))
        return 0;
    while (length < text.size && (isalnum((unsigned char)text.data[length]) ||
                                  (text.data[length] && strchr(".+-", text.data[length]))))
        length++;
    return length;
}

/* A number is a value, unless it is part of a name or of a place: u32, a.c:12:3, main+0x1f. */
static void append_word(pfz_span word, pfz_buf *out)
{
    bool value_may_start = true;
    bool in_brackets = false;
    while (word.size) {
        char first = word.data[0];
        size_t length = value_may_start ? number_length(word) : 0;
        pfz_buf_putc(out, (char)(length ? 'N' : first));
        word = pfz_span_skip(word, PFZ_MAX(length, 1));
        in_brackets = first == '[' || (in_brackets && first != ']');
        value_may_start =
            length || (first && strchr("[({<=,#'\"`", first)) || (in_brackets && first == ':');
    }
}

static void append_without_values(pfz_span text, pfz_buf *out)
{
    const char *separator = "";
    for (pfz_span word; pfz_span_next_word(&text, &word); separator = " ") {
        pfz_buf_puts(out, separator);
        append_word(word, out);
    }
}

/* In Go's trace, a tab starts each frame's place. */
static void append_go_place(pfz_lines trace, pfz_buf *title)
{
    for (pfz_span line, place; pfz_lines_next(&trace, &line);) {
        if (pfz_span_consume(&line, "\t") && pfz_span_has(line, ".go:") &&
            !pfz_span_has(line, "runtime/") && pfz_span_next_word(&line, &place)) {
            pfz_buf_printf(title, " at %.*s", PFZ_SPAN_ARGS(place));
            return;
        }
    }
}

/* Any program may refuse a file with these words. Only Go's runtime lists goroutines after them. */
static bool go_title(pfz_span messages, pfz_buf *title)
{
    pfz_lines lines = {.rest = messages};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        pfz_span rest = line;
        if (!pfz_span_consume(&rest, "panic: ") && !pfz_span_consume(&rest, "fatal error: "))
            continue;
        if (!pfz_span_has(lines.rest, "goroutine "))
            return false;
        append_without_values(line, title);
        append_go_place(lines, title);
        return true;
    }
    return false;
}

bool messages_title(pfz_span messages, pfz_buf *title)
{
    if (go_title(messages, title))
        return true;
    for (const report_mark *mark = marks; mark < marks + PFZ_COUNT(marks); mark++) {
        pfz_lines lines = {.rest = messages};
        for (pfz_span line; pfz_lines_next(&lines, &line);) {
            size_t at = pfz_span_find(line, mark->text);
            if (at == SIZE_MAX || (*mark->also && !pfz_span_has(line, mark->also)))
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
