/* Spends its time in recursion, libc, the vdso, the kernel, a thread and a child. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static

static volatile unsigned sink;

static inline __attribute__((always_inline)) unsigned mix(unsigned value)
{
    for (unsigned i = 0; i < 40; i++)
        value = value * 31 + sink;
    return value;
}

FUNCTION unsigned descend(unsigned depth)
{
    return depth < 2 ? mix(depth) : descend(depth - 1) * descend(depth - 2) + 1;
}

FUNCTION int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

FUNCTION void sort_texts(void)
{
    static char texts[2000][16];
    for (unsigned i = 0; i < 2000; i++)
        snprintf(texts[i], sizeof texts[i], "%u", i * 2654435761U);
    qsort(texts, 2000, sizeof texts[0], compare);
    sink = (unsigned char)texts[0][0];
}

/* Its frame's size is known only when it runs. */
FUNCTION void ask_time(size_t room)
{
    struct timespec *now = __builtin_alloca(room * sizeof *now);
    for (unsigned i = 0; i < 2000; i++)
        clock_gettime(i % 4 ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, now);
    sink = (unsigned)now->tv_nsec;
}

FUNCTION void *work(void *rounds)
{
    for (long i = *(long *)rounds; i > 0; i--) {
        sink = descend(18);
        sort_texts();
        ask_time(1 + (size_t)i % 8);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1, few = rounds / 8;
    pthread_t thread;
    if (fork() == 0)
        _exit(work(&few) != NULL);
    wait(NULL);
    pthread_create(&thread, NULL, work, &few);
    pthread_join(thread, NULL);
    work(&rounds);
    sink = 0;
    return 0;
}
