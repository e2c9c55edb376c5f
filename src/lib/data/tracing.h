/* The tracing data: the format files of a recording's tracepoints. */
#ifndef PFZ_DATA_TRACING_H
#define PFZ_DATA_TRACING_H

#include "lib/data/id_map.h"
#include "lib/record/arena.h"
#include "perfuzz/tracepoint.h"

/*
 * Adds each pfz_tracepoint to the map by its id. False when the data is malformed or the arena has
 * failed; those before the damage are kept.
 */
bool pfz_tracing_parse(pfz_bytes data, pfz_arena *arena, pfz_id_map *tracepoints);

#endif
