/* QEMU's monitor. */
#include "kernel/vm/state.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool monitor_ask(const machine *m, const char *command, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct iovec text = {(void *)command, strlen(command)};
    struct msghdr message = {.msg_iov = &text,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    message.msg_controllen = fd < 0 ? 0 : sizeof control;
    if (sendmsg(m->process.monitor, &message, MSG_NOSIGNAL) < 0)
        return false;
    /* Its greeting and its events come in between. */
    char reply[4096] = "";
    for (size_t size = 0; !strstr(reply, "\"return\"");) {
        ssize_t got =
            poll(&(struct pollfd){m->process.monitor, POLLIN}, 1, MONITOR_PATIENCE_MS) == 1
                ? read(m->process.monitor, reply + size, sizeof reply - 1 - size)
                : 0;
        if (got <= 0 || strstr(reply, "\"error\""))
            return false;
        size += (size_t)got;
    }
    return true;
}
