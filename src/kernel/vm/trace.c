/* Reduces what KCOV wrote. That is far quicker here than on an emulated CPU. */
#include "common/prog/places.h"
#include "kernel/vm/state.h"

#include <string.h>

enum {
    SEEN_BITS = 14,
    /* Further apart, two addresses are most likely a call or a preemption, and no branch. */
    NEAR_BYTES = 1024,
    COMPARED_WITH_CONSTANT = 1, /* KCOV_CMP_CONST */
};

static bool is_symbol(const char *name)
{
    return *name &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")];
}

static bool is_new(uint64_t *seen, uint64_t key)
{
    uint64_t *entry = &seen[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SEEN_BITS)];
    bool was_there = *entry == key;
    *entry = key;
    return !was_there;
}

static void add_pair(uint64_t *seen, uint64_t value, uint64_t other, queue_answer *answer)
{
    if (value != other && is_new(seen, value * 0x10001 + other * 0x7f4a7c15)) {
        answer->trace[answer->trace_count++] = value;
        answer->trace[answer->trace_count++] = other;
    }
}

/* A caller's name ends up in programs and in commands, so it has to be a symbol's. */
static void add_place(const uint64_t *words, queue_answer *answer)
{
    seen_place place;
    memcpy(&place, words, sizeof place);
    place.caller[sizeof place.caller - 1] = '\0';
    if (place.side > 1 || place.function >= WATCHED_LIMIT || !is_symbol(place.caller))
        return;
    memcpy(answer->trace + answer->trace_count, &place, sizeof place);
    answer->trace_count += PLACE_WORDS;
}

void trace_reduce(trace_kind kind, const uint64_t *words, queue_answer *answer)
{
    size_t count = PFZ_MIN(answer->trace_count, TRACE_WORDS);
    uint64_t seen[1 << SEEN_BITS] = {0};
    uint32_t before = 0;
    uint64_t call = 0;
    answer->trace_count = 0;
    for (size_t i = 0; kind == TRACE_EDGES && i < count; i++) {
        uint64_t word = words[i];
        uint32_t address = (uint32_t)word;
        if (word < TRACE_CALLS) {
            call = word << 1;
            continue;
        }
        bool is_near = address - before + NEAR_BYTES < 2 * NEAR_BYTES;
        uint64_t edge = (uint64_t)(is_near ? before : 0) << 32 | address;
        if (is_new(seen, edge))
            answer->trace[answer->trace_count++] = edge;
        /* Where a call enters a function, or comes back to one. */
        if (!is_near && call && answer->trace_count < i && is_new(seen, call << 32 | address))
            answer->trace[answer->trace_count++] = call << 32 | address;
        before = address;
    }
    for (size_t i = 0; kind == TRACE_PLACES && i < PFZ_MIN(count / PLACE_WORDS, MOST_PLACES); i++)
        add_place(words + i * PLACE_WORDS, answer);
    for (; kind == TRACE_COMPARISONS && count >= COMPARISON_WORDS;
         count -= COMPARISON_WORDS, words += COMPARISON_WORDS) {
        add_pair(seen, words[2], words[1], answer);
        if (!(words[0] & COMPARED_WITH_CONSTANT))
            add_pair(seen, words[1], words[2], answer);
    }
}
