/* SPDX-License-Identifier: GPL-2.0 */
/* AFL++ has a map of its own. Copying perf's counters there lets one build serve both engines. */
#include "perf/harness.h"

#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): its runtime's names */
extern uint8_t *__afl_area_ptr;
void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint32_t *places; /* of each edge, in the map */

/* Before the fork server starts, which tells the map's size. */
__attribute__((constructor)) static void claim_places(void)
{
    size_t count;
    worker_counters(&count);
    places = calloc(count, sizeof *places);
    if (!places)
        abort();
    __sanitizer_cov_trace_pc_guard_init(places, places + count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t count;
    uint8_t *counters = worker_counters(&count);
    worker_run(data, size);
    for (size_t i = 0; i < count; i++) {
        if (counters[i]) {
            __afl_area_ptr[places[i]] = counters[i];
            counters[i] = 0;
        }
    }
    return 0;
}
