/* A clock that never goes back. */
#ifndef PFZ_OS_CLOCK_H
#define PFZ_OS_CLOCK_H

#include <stdint.h>

uint64_t clock_now_ms(void);
/* A signal ends the sleep early. */
void clock_sleep_us(uint64_t microseconds);

#endif
