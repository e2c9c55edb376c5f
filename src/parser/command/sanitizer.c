/* Titles a sanitizer's reports by their kind, and by the first frame in the program's own code. */
#include "common/os/alloc.h"
#include "lib/base/escape.h"
#include "parser/command/place.h"
#include "parser/command/subject.h"

#include <stdlib.h>
#include <string.h>

typedef struct frame {
    uint64_t index;
    pfz_span function; /* if the sanitizer has named it */
    pfz_span file;     /* of code, with the address in it; or empty */
    uint64_t address;
    bool is_in_libc;
} frame;

/* "#1 0x4f12 in parse a.c:12", or "#1 0x4f12  (/bin/prog+0x4f12)". */
static bool parse_frame(pfz_span line, frame *parsed)
{
    pfz_span number, word, offset;
    uint64_t index;
    if (!pfz_span_next_word(&line, &number) || !pfz_span_consume(&number, "#") ||
        !pfz_parse_digits(number, 10, &index) || !pfz_span_next_word(&line, &word) ||
        !pfz_span_consume(&word, "0x"))
        return false;
    *parsed = (frame){index};
    line = pfz_span_trim(line);
    if (pfz_span_consume(&line, "in "))
        pfz_span_next_word(&line, &parsed->function);
    line = pfz_span_trim(line);
    /* glibc is built from a folder beside its source. */
    parsed->is_in_libc = pfz_span_has(line, "sysdeps/");
    size_t plus = pfz_span_find(line, "+0x");
    if (plus != SIZE_MAX && line.data[0] == '(') {
        pfz_span rest = pfz_span_skip(line, plus + 1);
        pfz_span_cut(&rest, ')', &offset);
        if (pfz_parse_uint(offset, &parsed->address))
            parsed->file = (pfz_span){line.data + 1, plus - 1};
    }
    return true;
}

/* NULL unless it is the program's own, and has a name. Free it. */
static char *own_function(const frame *parsed)
{
    char *path = xspandup(parsed->file), *name = NULL;
    if (!parsed->is_in_libc && !place_is_in_system_library(path)) {
        const char *found = parsed->function.size ? NULL : place_function_at(path, parsed->address);
        name = found ? xstrdup(found) : xspandup(parsed->function);
    }
    free(path);
    if (name && *name && !place_is_sanitizer(name))
        return name;
    free(name);
    return NULL;
}

/* "SUMMARY: AddressSanitizer: SEGV ..." */
static bool parse_summary(pfz_span line, pfz_span *kind)
{
    pfz_span tool;
    return pfz_span_consume(&line, "SUMMARY: ") && pfz_span_next_word(&line, &tool) &&
           pfz_span_has(tool, "Sanitizer:") && pfz_span_next_word(&line, kind);
}

/* A signal has the same title as it has without a sanitizer. */
static void print_title(pfz_span kind, const char *function, pfz_buf *titles)
{
    static const char *const signals[] = {"SEGV", "BUS", "FPE", "ILL", "ABRT", "TRAP"};
    if (pfz_span_equals(kind, "stack-overflow"))
        kind = pfz_span_of(STACK_OVERFLOW_TITLE);
    for (size_t i = 0; i < PFZ_COUNT(signals); i++)
        pfz_buf_puts(titles, pfz_span_equals(kind, signals[i]) ? "SIG" : "");
    char title[TITLE_CAPACITY], *text = xprintf("%.*s in %.120s", PFZ_SPAN_ARGS(kind), function);
    pfz_copy_printable(title, sizeof title, text, strlen(text));
    pfz_buf_printf(titles, "%s\n", title);
    free(text);
}

/* A recursion is known by the first of its functions' names, wherever in it the stack has ended. */
static char *earlier_name(char *a, char *b)
{
    bool keeps_a = !b || (a && strcmp(a, b) <= 0);
    free(keeps_a ? b : a);
    return keeps_a ? a : b;
}

void sanitizer_titles(pfz_span messages, pfz_buf *titles)
{
    enum {
        RECURSION_FROM = 32,
        RECURSION_TO = 96
    };
    char *function = NULL, *recursion = NULL;
    unsigned stacks = 0; /* in this report. The later ones tell where memory came from */
    bool has_divided = false;
    pfz_lines lines = {messages};
    for (pfz_span line, kind; pfz_lines_next(&lines, &line);) {
        frame parsed;
        if (parse_frame(line, &parsed)) {
            stacks += parsed.index == 0;
            function = !function && stacks == 1 ? own_function(&parsed) : function;
            if (stacks == 1 && parsed.index >= RECURSION_FROM && parsed.index < RECURSION_TO)
                recursion = earlier_name(recursion, own_function(&parsed));
        } else if (parse_summary(line, &kind)) {
            /* A division by zero is reported, and then traps: that is one bug. */
            if (function && !(has_divided && pfz_span_equals(kind, "FPE")))
                print_title(kind,
                            recursion && pfz_span_equals(kind, "stack-overflow") ? recursion
                                                                                 : function,
                            titles);
            has_divided = pfz_span_equals(kind, "integer-divide-by-zero");
            free(function);
            free(recursion);
            function = recursion = NULL;
            stacks = 0;
        }
    }
    free(function);
    free(recursion);
}

bool messages_have_frames(pfz_span messages)
{
    frame parsed;
    pfz_lines lines = {messages};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (parse_frame(line, &parsed))
            return true;
    }
    return false;
}
