#include "kernel/vm/debugger.h"

#include "common/os/folder.h"
#include "lib/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

pfz_status debugger_open(debugger *gdb, pfz_error *error)
{
    struct sockaddr_un address = {AF_UNIX};
    gdb->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (!(gdb->folder = folder_create_scratch(error)))
        return PFZ_ERR_IO;
    if ((size_t)snprintf(address.sun_path, sizeof address.sun_path, "%s/" DEBUGGER_SOCKET,
                         gdb->folder) >= sizeof address.sun_path)
        return pfz_fail(error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET,
                        "%s: too long for a socket's path; set TMPDIR", gdb->folder);
    if (bind(gdb->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(gdb->listener, 1) != 0)
        return pfz_fail_errno(error, "cannot listen at %s", address.sun_path);
    return PFZ_OK;
}

void debugger_close(debugger *gdb)
{
    close(gdb->listener);
    if (gdb->folder)
        folder_remove(gdb->folder);
    free(gdb->folder);
}
