#include "cli/setup/diagnosis.h"

#include "common/os/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *const health_names[HEALTH_LIMIT] = {"ok", "gap", "blocked"};

void diagnosis_add(diagnosis *to, const char *topic, health state, const char *remedy,
                   const char *format, ...)
{
    remark *added = XPUSH(to->remarks, to->count);
    *added = (remark){topic, state, .remedy = state == HEALTH_OK ? NULL : xstrdup(remedy)};
    va_list args;
    va_start(args, format);
    if (vasprintf(&added->detail, format, args) < 0)
        out_of_memory();
    va_end(args);
}

bool diagnosis_is_blocked(const diagnosis *found)
{
    for (size_t i = 0; i < found->count; i++) {
        if (found->remarks[i].state == HEALTH_BLOCKED)
            return true;
    }
    return false;
}

void diagnosis_clear(diagnosis *found)
{
    for (size_t i = 0; i < found->count; i++) {
        free(found->remarks[i].detail);
        free(found->remarks[i].remedy);
    }
    free(found->remarks);
    *found = (diagnosis){0};
}
