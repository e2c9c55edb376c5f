#include "common/os/clock.h"

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ms(void)
{
    return clock_ns(CLOCK_MONOTONIC) / 1000000;
}

void clock_sleep_us(uint64_t microseconds)
{
    struct timespec length = {(time_t)(microseconds / 1000000),
                              (long)(microseconds % 1000000) * 1000};
    nanosleep(&length, NULL);
}

uint64_t clock_tsc_khz(void)
{
#if defined(__x86_64__)
    enum {
        SPAN_US = 20000,
        TRIES = 16
    };
    uint64_t ticks[2], nanoseconds[2];
    for (size_t end = 0; end < 2; end++) {
        clock_sleep_us(end ? SPAN_US : 0);
        /* The host may preempt us between two readings, so the closest pair counts. */
        for (uint64_t i = 0, closest = UINT64_MAX; i < TRIES; i++) {
            uint64_t before = __builtin_ia32_rdtsc(), now = clock_ns(CLOCK_MONOTONIC);
            uint64_t apart = __builtin_ia32_rdtsc() - before;
            if (i == 0 || apart < closest) {
                closest = apart;
                ticks[end] = before;
                nanoseconds[end] = now;
            }
        }
    }
    return (ticks[1] - ticks[0]) * 1000 / ((nanoseconds[1] - nanoseconds[0]) / 1000);
#else
    return 0;
#endif
}
