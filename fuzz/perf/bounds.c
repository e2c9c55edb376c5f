/* SPDX-License-Identifier: GPL-2.0 */
/* Compiled twice, once with AT_END. A linker keeps each section's parts in their files' order. */
#include "perf/harness.h"

#ifdef AT_END
#define BOUND(section) perf_##section##_end
#else
#define BOUND(section) perf_##section##_start
#endif

_Alignas(64) char BOUND(data)[1] = {1};
_Alignas(64) char BOUND(bss)[1];

void BOUND(text)(void)
{
}
