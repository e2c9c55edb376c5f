/* SPDX-License-Identifier: GPL-2.0 */
/* libFuzzer reads perf's counters where they lie. */
#include "perf/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    worker_run(data, size);
    return 0;
}
