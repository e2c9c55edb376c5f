#include "common/prog/places.h"

#include <string.h>

const watched_function watched_functions[WATCHED_LIMIT] = {
#define WATCHED_ROW(name, use) {#name, use},
    WATCHED_FUNCTIONS(WATCHED_ROW)};

void path_take(kernel_path *taken, const uint64_t *trace, size_t words, unsigned side)
{
    taken->count = 0;
    for (size_t i = 0; i < PFZ_MIN(words / PLACE_WORDS, MOST_PLACES); i++) {
        memcpy(&taken->places[taken->count], trace + i * PLACE_WORDS, sizeof(seen_place));
        taken->count += taken->places[taken->count].side == side;
    }
}

uint64_t path_nth(const kernel_path *side, size_t index)
{
    const seen_place *place = &side->places[index];
    uint64_t nth = 1;
    for (const seen_place *each = side->places; each < place; each++)
        nth += each->function == place->function && strcmp(each->caller, place->caller) == 0;
    return nth;
}

void hold_at_place(op *hold, const kernel_path *side, size_t index)
{
    op_set_text(hold, ARG_AT, watched_functions[side->places[index].function].name);
    op_set_text(hold, ARG_IN, side->places[index].caller);
    hold->arg[ARG_COUNT] = path_nth(side, index);
}
