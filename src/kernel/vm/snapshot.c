/*
 * An emulated guest as it was when its executor got ready, kept as QEMU's migration stream. Going
 * back to that is several times quicker than a boot, which remains for whenever it fails.
 */
#include "common/os/clock.h"
#include "kernel/vm/state.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MOST_BYTES = 1 << 30
};

/* To where QEMU closes it. */
static bool read_stream(int fd, pfz_buf *stream)
{
    char chunk[1 << 16];
    ssize_t got = 1;
    while (got > 0 && stream->size < MOST_BYTES &&
           poll(&(struct pollfd){fd, POLLIN}, 1, MONITOR_PATIENCE_MS) == 1) {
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
    bool is_connected = monitor_ask(m, "{'execute': 'qmp_capabilities'}", -1);
    /* Of a guest that runs meanwhile, the emulator can lose writes, which corrupts the kernel. */
    bool has_begun =
        is_connected && monitor_ask(m, "{'execute': 'stop'}", -1) &&
        monitor_ask(
            m,
            "{'execute': 'migrate-set-parameters', 'arguments': {'max-bandwidth': 100000000000}}",
            -1) &&
        monitor_ask(m, "{'execute': 'getfd', 'arguments': {'fdname': 'stream'}}", ends[1]) &&
        monitor_ask(m, "{'execute': 'migrate', 'arguments': {'uri': 'fd:stream'}}", -1);
    close(ends[1]);
    bool is_whole = has_begun && read_stream(ends[0], &m->saved.stream);
    close(ends[0]);
    if (is_connected)
        monitor_ask(m, "{'execute': 'cont'}", -1);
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
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){MONITOR_PATIENCE_MS / 1000},
               sizeof(struct timeval));
    /* The stream holds the queue too, so that is not ours until QEMU has closed its end. */
    pfz_buf nothing = {0};
    bool is_ready = has_started &&
                    send(ends[0], m->saved.stream.data, m->saved.stream.size, MSG_NOSIGNAL) ==
                        (ssize_t)m->saved.stream.size &&
                    read_stream(ends[0], &nothing) && m->shared->state == EXECUTOR_READY &&
                    monitor_ask(m, "{'execute': 'qmp_capabilities'}", -1) &&
                    monitor_ask(m, "{'execute': 'cont'}", -1);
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
