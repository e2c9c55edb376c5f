/* A clock that never goes back. */
#ifndef PFZ_OS_CLOCK_H
#define PFZ_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

uint64_t clock_now_ms(void);
uint64_t clock_ns(clockid_t clock);
/* The rate of the time stamp counter, which takes 20 ms to measure. 0 where there is none. */
uint64_t clock_tsc_khz(void);
/* A signal ends the sleep early. */
void clock_sleep_us(uint64_t microseconds);

#endif
