#include "kernel/check/known.h"

#include <ctype.h>

bool title_skip_spaces(pfz_span *text)
{
    /* The last is the no-break space of Latin-1. */
    static const char *const spaces[] = {
        " ", "\t", "\xc2\xa0", "\xe2\x80\x87", "\xe2\x80\x89", "\xe2\x80\xaf", "\xa0"};
    size_t before = text->size;
    for (size_t i = 0; i < PFZ_COUNT(spaces);)
        i = pfz_span_consume(text, spaces[i]) ? 0 : i + 1;
    return text->size != before;
}

/* The next character in lower case, or -1. Spaces at the end are none. */
static int take(pfz_span *text)
{
    if (title_skip_spaces(text))
        return text->size ? ' ' : -1;
    int next = text->size ? tolower((unsigned char)*text->data) : -1;
    *text = pfz_span_skip(*text, text->size != 0);
    return next;
}

bool title_fits(pfz_span pattern, const char *title)
{
    pfz_span text = pfz_span_of(title), after_star = {0}, retry = {0};
    bool has_star = false;
    title_skip_spaces(&pattern);
    for (;;) {
        int wanted = take(&pattern);
        if (wanted == '*') {
            has_star = true;
            after_star = pattern;
            retry = text;
        } else if (wanted == take(&text)) {
            if (wanted < 0)
                return true;
        } else if (has_star && take(&retry) >= 0) {
            pattern = after_star;
            text = retry;
        } else {
            return false;
        }
    }
}
