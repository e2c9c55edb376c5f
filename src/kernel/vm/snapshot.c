/*
 * An emulated guest as it was when its executor got ready, kept as QEMU's migration stream. Going
 * back to that is several times quicker than a boot, which remains for whenever it fails.
 */
#include "common/os/clock.h"
#include "kernel/vm/state.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 10000,
    MOST_BYTES = 1 << 30
};

/* A descriptor goes along unless it is -1. */
static bool ask_qemu(const machine *m, const char *command, int fd)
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
        ssize_t got = poll(&(struct pollfd){m->process.monitor, POLLIN}, 1, PATIENCE_MS) == 1
                          ? read(m->process.monitor, reply + size, sizeof reply - 1 - size)
                          : 0;
        if (got <= 0 || strstr(reply, "\"error\""))
            return false;
        size += (size_t)got;
    }
    return true;
}

/* To where QEMU closes it. */
static bool read_stream(int fd, pfz_buf *stream)
{
    char chunk[1 << 16];
    ssize_t got = 1;
    while (got > 0 && stream->size < MOST_BYTES &&
           poll(&(struct pollfd){fd, POLLIN}, 1, PATIENCE_MS) == 1) {
        got = read(fd, chunk, sizeof chunk);
        pfz_buf_append(stream, chunk, got > 0 ? (size_t)got : 0);
    }
    return got == 0 && !stream->failed;
}

void snapshot_forget(machine *m)
{
    pfz_buf_free(&m->saved.stream);
    pfz_buf_free(&m->saved.log.text);
}

void snapshot_save(machine *m)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    bool is_connected = ask_qemu(m, "{'execute': 'qmp_capabilities'}", -1);
    /* Of a guest that runs meanwhile, the emulator can lose writes, which corrupts the kernel. */
    bool has_begun =
        is_connected && ask_qemu(m, "{'execute': 'stop'}", -1) &&
        ask_qemu(
            m,
            "{'execute': 'migrate-set-parameters', 'arguments': {'max-bandwidth': 100000000000}}",
            -1) &&
        ask_qemu(m, "{'execute': 'getfd', 'arguments': {'fdname': 'stream'}}", ends[1]) &&
        ask_qemu(m, "{'execute': 'migrate', 'arguments': {'uri': 'fd:stream'}}", -1);
    close(ends[1]);
    bool is_whole = has_begun && read_stream(ends[0], &m->saved.stream);
    close(ends[0]);
    if (is_connected)
        ask_qemu(m, "{'execute': 'cont'}", -1);
    process_observe(m, 0);
    m->saved.age_ms = clock_now_ms() - m->time.started_at;
    m->saved.log = m->log;
    m->saved.log.text = (pfz_buf){0};
    pfz_buf_append(&m->saved.log.text, m->log.text.data, m->log.text.size);
    if (!is_whole)
        snapshot_forget(m);
}

bool snapshot_restore(machine *m)
{
    int ends[2];
    if (!m->saved.stream.size || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    process_stop(m);
    bool has_started = process_start(m, m->from->accel, ends[1], NULL) == PFZ_OK;
    close(ends[1]);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){PATIENCE_MS / 1000},
               sizeof(struct timeval));
    /* The stream holds the queue too, so that is not ours until QEMU has closed its end. */
    pfz_buf nothing = {0};
    bool is_ready = has_started &&
                    send(ends[0], m->saved.stream.data, m->saved.stream.size, MSG_NOSIGNAL) ==
                        (ssize_t)m->saved.stream.size &&
                    read_stream(ends[0], &nothing) && m->shared->state == EXECUTOR_READY &&
                    ask_qemu(m, "{'execute': 'qmp_capabilities'}", -1) &&
                    ask_qemu(m, "{'execute': 'cont'}", -1);
    close(ends[0]);
    pfz_buf_free(&nothing);
    if (!is_ready) {
        snapshot_forget(m);
        return false;
    }
    m->time.started_at -= m->saved.age_ms;
    m->log = m->saved.log;
    m->log.text = (pfz_buf){0};
    pfz_buf_append(&m->log.text, m->saved.log.text.data, m->saved.log.text.size);
    return true;
}
