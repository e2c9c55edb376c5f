#include "common/target/release.h"

#include <ctype.h>

uint32_t release_parse(pfz_span text)
{
    static const struct {
        unsigned shift, width;
    } parts[] = {{24, 8}, {16, 8}, {0, 16}};
    uint32_t release = 0;
    for (size_t i = 0; i < PFZ_COUNT(parts) && (i == 0 || pfz_span_consume(&text, ".")); i++) {
        uint64_t number = 0;
        for (; text.size && isdigit((unsigned char)*text.data); text = pfz_span_skip(text, 1))
            number =
                PFZ_MIN(10 * number + (uint64_t)(*text.data - '0'), pfz_low_bits(parts[i].width));
        release |= (uint32_t)number << parts[i].shift;
    }
    return release;
}

uint32_t release_of(const char *release, pfz_span version)
{
    uint32_t number = release_parse(pfz_span_of(release));
    for (pfz_span word; pfz_span_next_word(&version, &word);) {
        if (RELEASE_SERIES(release_parse(word)) == number)
            return release_parse(word);
    }
    return number;
}
