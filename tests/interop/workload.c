/*
 * Usage: workload MILLISECONDS [DEPTH]
 * Spends that much CPU time in each of two processes, under varied call stacks.
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned state = 1;

static void descend(int depth);

static void spin(void)
{
    for (int i = 0; i < 2000; i++)
        state = state * 1664525 + 1013904223;
}

static void turn_left(int depth)
{
    descend(depth - 1);
}

static void turn_right(int depth)
{
    descend(depth - 1);
}

static void descend(int depth)
{
    if (depth <= 0)
        spin();
    else if (state >> (8 + depth % 24) & 1)
        turn_left(depth);
    else
        turn_right(depth);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    clock_t ticks = strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000);
    int depth = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 3;
    pid_t child = fork();
    while (clock() < ticks)
        for (int i = 0; i < 10; i++)
            descend(depth);
    return child < 0 || (child > 0 && wait(NULL) < 0);
}
