/* SPDX-License-Identifier: GPL-2.0 */
/* Compiled into the kernel by `plant`: which faults the boot parameter planted=NAME,... switches on. */
#include <linux/delay.h>
#include <linux/init.h>
#include <linux/string.h>

extern u64 planted_faults;

#ifdef PLANTED_NAMES
u64 planted_faults;

static int __init planted_setup(char *list)
{
    static const char *const names[] = {PLANTED_NAMES};
    char *name;
    while ((name = strsep(&list, ","))) {
        int number = match_string(names, ARRAY_SIZE(names), name);
        if (number < 0)
            panic("there is no planted fault '%s'", name);
        planted_faults |= 1ULL << number;
    }
    return 1;
}
__setup("planted=", planted_setup);
#endif
