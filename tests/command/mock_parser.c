/*
 * Usage: mock_parser FLAW[,FLAW...] [FILE]
 * Walks the records of a little-endian perf.data file, and misbehaves as it is told to.
 */
#include "lib/base/bytes.h"
#include "lib/base/util.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KEPT_APART __attribute__((noinline))

static volatile size_t sink;
static volatile bool forever = true;
static char *volatile nowhere;

KEPT_APART static void store_through_null(void)
{
    *nowhere = 1;
}

KEPT_APART static void measure_null(void)
{
    sink = strlen(nowhere) + 1;
}

KEPT_APART static void give_up(void)
{
    fprintf(stderr, "mock: demo.c:7: check: Assertion `size < limit' failed.\n");
    abort();
}

KEPT_APART static void panic(void)
{
    fprintf(stderr, "\033[31mthread 'main' panicked at src/demo.rs:3:9: index %d is too large\n",
            (int)getpid());
    exit(101);
}

KEPT_APART static void recurse(void)
{
    volatile char frame[256] = {0};
    if (forever)
        recurse();
    sink = (size_t)frame[1];
}

KEPT_APART static void step(void)
{
    sink = sink + 1;
}

KEPT_APART static void spin(void)
{
    while (forever)
        step();
}

KEPT_APART static void hoard(void)
{
    for (unsigned i = 0; i < 512; i++) {
        nowhere = malloc(1 << 20);
        if (nowhere)
            memset(nowhere, 1, 1 << 20);
    }
    pause();
}

/* As perf does. */
static void raise_again(int signal_number)
{
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static const struct {
    const char *name;
    uint32_t type; /* of the record that sets it off */
    void (*happen)(void);
} flaws[] = {
    {"null", 7, store_through_null},
    {"strlen", 2, measure_null},
    {"assert", 14, give_up},
    {"panic", 4, panic},
    {"recurse", 5, recurse},
    {"spin", 19, spin},
    {"hoard", 17, hoard},
};

int main(int argc, char **argv)
{
    static uint8_t data[1 << 20];
    FILE *file = argc > 2 ? fopen(argv[2], "rb") : stdin;
    size_t size = file ? fread(data, 1, sizeof data, file) : 0;
    if (argc < 2 || size < 16 || memcmp(data, "PERFILE2", 8) != 0) {
        fprintf(stderr, "not a perf.data file\n");
        return 1;
    }
    if (strstr(argv[1], "handler"))
        signal(SIGSEGV, raise_again);
    uint64_t at = data[8] == 16 ? 16 : pfz_load64(data + 40, PFZ_LITTLE_ENDIAN);
    uint64_t end = data[8] == 16 ? size : at + pfz_load64(data + 48, PFZ_LITTLE_ENDIAN);
    for (uint16_t length; at < end && at <= size - 8; at += length) {
        length = pfz_load16(data + at + 6, PFZ_LITTLE_ENDIAN);
        if (length < 8 && strstr(argv[1], "trusting"))
            store_through_null();
        if (length < 8)
            return 1;
        for (size_t i = 0; i < PFZ_COUNT(flaws); i++) {
            if (flaws[i].type == pfz_load32(data + at, PFZ_LITTLE_ENDIAN) &&
                strstr(argv[1], flaws[i].name))
                flaws[i].happen();
        }
    }
    return 0;
}
