#include "os/clock.h"

#include <time.h>

uint64_t clock_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void clock_sleep_us(uint64_t microseconds)
{
    struct timespec length = {(time_t)(microseconds / 1000000),
                              (long)(microseconds % 1000000) * 1000};
    nanosleep(&length, NULL);
}
