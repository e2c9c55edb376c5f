#include "common/os/file.h"
#include "guest/executor/executor.h"

#include <stdio.h>
#include <string.h>

/* Small, because the server's memory makes every fork slower. */
static struct cached_number {
    uint64_t path_hash;
    uint64_t number;
} cache[128];

static bool read_number(const char *path, uint64_t *number)
{
    uint64_t hash = pfz_hash(PFZ_HASH_START, path, strlen(path));
    struct cached_number *entry = &cache[hash % PFZ_COUNT(cache)];
    if (entry->path_hash != hash) {
        pfz_buf text = {0};
        bool found = file_read(path, 64, &text, NULL) == PFZ_OK &&
                     pfz_parse_uint(pfz_span_trim(pfz_span_of_buf(&text)), number);
        pfz_buf_free(&text);
        if (!found)
            return false;
        *entry = (struct cached_number){hash, *number};
    }
    *number = entry->number;
    return true;
}

bool resolve_pmu(const char *name, uint64_t *type)
{
    char path[256];
    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%s/type", name);
    return !strchr(name, '/') && read_number(path, type);
}

bool resolve_tracepoint(const char *name, uint64_t *id)
{
    char path[256];
    const char *colon = strchr(name, ':');
    if (!colon || strchr(name, '/'))
        return false;
    snprintf(path, sizeof path, TRACEFS "/events/%.*s/%s/id", (int)(colon - name), name, colon + 1);
    return read_number(path, id);
}
