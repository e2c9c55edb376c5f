/* The modules that the guest was given. No other is ever touched. */
#ifndef PFZ_RUNTIME_MODULES_H
#define PFZ_RUNTIME_MODULES_H

#include "guest/runtime/files.h"

/* It has NAME.ko, NAME.args with the parameters, and `order` with the names. */
#define MODULES "/perfuzz-modules/"

static int set_module_loaded(const char *name, int is_loaded)
{
    char path[256], parameters[4096];

    snprintf(path, sizeof path, MODULES "%.200s.args", name);
    read_file(path, parameters, sizeof parameters);
    snprintf(path, sizeof path, MODULES "%.200s.ko", name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || strchr(name, '/'))
        return fail_with(ENOPKG);
    long result = is_loaded ? syscall(SYS_finit_module, fd, parameters, 0)
                            : syscall(SYS_delete_module, name, O_NONBLOCK);
    int error = errno;
    close(fd);
    return result ? fail_with(error) : 0;
}

static void restore_modules(void)
{
    char order[4096], *rest = read_file(MODULES "order", order, sizeof order);

    for (const char *name; (name = strsep(&rest, "\n")) && *name;)
        set_module_loaded(name, 1);
}

#endif
