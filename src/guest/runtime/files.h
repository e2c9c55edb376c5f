/* The kernel's small files. */
#ifndef PFZ_RUNTIME_FILES_H
#define PFZ_RUNTIME_FILES_H

#include "guest/runtime/calls.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    int error = fd < 0 || write(fd, text, strlen(text)) < 0 ? errno : 0;

    close(fd);
    return error ? fail_with(error) : 0;
}

static int write_number(const char *path, int64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%lld", (long long)number);
    return write_file(path, text);
}

/* Its start, or "". */
static char *read_file(const char *path, char *text, size_t room)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);

    text[size > 0 ? size : 0] = '\0';
    close(fd);
    return text;
}

/* The one after the label, or -1. */
static int64_t read_number(const char *path, const char *label)
{
    char text[4096];
    const char *start = strstr(read_file(path, text, sizeof text), label);

    return start && *start ? strtoll(start + strlen(label), NULL, 10) : -1;
}

static int64_t pmu_type(const char *name)
{
    char path[256];

    snprintf(path, sizeof path, "/sys/bus/event_source/devices/%.200s/type", name);
    return strchr(name, '/') ? -1 : read_number(path, "");
}

static int64_t tracepoint_id(const char *name)
{
    const char *colon = strchr(name, ':');
    char path[512];

    if (!colon || colon - name > 200 || strchr(name, '/'))
        return -1;
    snprintf(path, sizeof path, "/sys/kernel/%stracing/events/%.*s/%.200s/id",
             access("/sys/kernel/tracing/events", F_OK) ? "debug/" : "", (int)(colon - name), name,
             colon + 1);
    return read_number(path, "");
}

static uint64_t own_inode(void)
{
    struct stat status;

    return stat("/proc/self/exe", &status) == 0 ? status.st_ino : 0;
}

/* A descriptor that is open, and no event. Never -1, which some calls take for "none". */
static int plain_file(void)
{
    int fd = open("/proc/version", O_RDONLY | O_CLOEXEC);

    return fd < 0 ? NOT_OPEN : fd;
}

#endif
