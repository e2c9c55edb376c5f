/* The process that holds an executor, QEMU or the executor itself, and their shared memory. */
#include "common/os/clock.h"
#include "common/os/signals.h"
#include "kernel/vm/state.h"
#include "lib/base/error.h"
#include "lib/base/escape.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_TICK_MS = 500,
    RESTORE_MS = 10000,
};

bool process_is_cancelled(const machine *m)
{
    return signals_stop_requested() || (m->from->options.cancel && *m->from->options.cancel);
}

static bool is_stopped(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid == pid;
}

/*
 * An arm64 guest can map a PCI device's memory only uncached. Under KVM its accesses then pass the
 * caches that ours go through, unless the CPU has FEAT_S2FWB.
 */
void process_sync_queue(const machine *m, const void *start, size_t size)
{
#if defined(__aarch64__)
    uint64_t cache_type;
    __asm__ volatile("mrs %0, ctr_el0" : "=r"(cache_type));
    uintptr_t line = 4u << (cache_type >> 16 & 15), end = (uintptr_t)start + size;
    for (uintptr_t at = (uintptr_t)start & ~(line - 1); m->from->accel == ACCEL_KVM && at < end;
         at += line)
        __asm__ volatile("dc civac, %0" : : "r"(at) : "memory");
    __asm__ volatile("dsb sy" : : : "memory");
#else
    (void)m;
    (void)start;
    (void)size;
#endif
}

void process_observe(machine *m, int wait_ms)
{
    if (wait_ms)
        poll(&(struct pollfd){m->exited ? -1 : m->process.console, POLLIN}, 1, wait_ms);
    if (!m->exited)
        m->exited = waitpid(m->process.pid, &m->exit_status, WNOHANG) == m->process.pid;
    uint64_t now = clock_now_ms();
    uint64_t tick = PFZ_MIN(now - m->last_tick, LONGEST_TICK_MS);
    if (m->gdb.is_watched)
        debugger_observe(m);
    bool is_running = !tick || m->exited || !(m->gdb.is_held || is_stopped(m->process.pid));
    /* After a Ctrl-C, every wait must end though QEMU is stopped. Its kernel is not to blame. */
    if (!is_running && process_is_cancelled(m)) {
        m->heartbeat_at += tick;
        m->advanced_at += tick;
    }
    m->watched_ms += is_running || process_is_cancelled(m) ? tick : 0;
    m->last_tick = now;
    if (console_read(&m->log, m->process.console, !is_guest(m)))
        m->console_at = m->watched_ms;
    console_read(&m->diagnostics, m->process.diagnostics, false);
    guest_time_observe(m);
    process_sync_queue(m, m->shared, offsetof(queue, slots));
    if (m->heartbeat != m->shared->heartbeat) {
        m->heartbeat = m->shared->heartbeat;
        m->heartbeat_at = m->watched_ms;
    }
}

void process_stop(machine *m)
{
    pfz_buf_free(&m->gdb.events);
    m->gdb = (debugging){0};
    if (m->process.pid) {
        /* The executor on this kernel has settings to restore, and is never killed. */
        if (!m->exited)
            kill(m->process.pid, is_guest(m) ? SIGKILL : SIGTERM);
        for (uint64_t until = m->watched_ms + RESTORE_MS; !m->exited && m->watched_ms < until;)
            process_observe(m, POLL_MS);
        m->abandoned |= !m->exited && !is_guest(m);
        close(m->process.console);
        close(m->process.diagnostics);
        close(m->process.monitor);
        m->process = (launched){0};
    }
    if (m->shared)
        munmap(m->shared, QUEUE_BYTES);
    if (m->queue_fd >= 0)
        close(m->queue_fd);
    m->shared = NULL;
    m->queue_fd = -1;
}

static pfz_status create_queue(machine *m, pfz_error *error)
{
    const machine_options *options = &m->from->options;
    m->queue_fd = memfd_create("perfuzz-queue", MFD_CLOEXEC);
    queue *shared = MAP_FAILED;
    if (m->queue_fd >= 0 && ftruncate(m->queue_fd, QUEUE_BYTES) == 0)
        shared = mmap(NULL, QUEUE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, m->queue_fd, 0);
    if (shared == MAP_FAILED)
        return pfz_fail_errno(error, "cannot make the memory to share with the executor");
    shared->magic = QUEUE_MAGIC;
    shared->uid = options->uid;
    shared->paranoid = options->paranoid;
    shared->stuck_ms = (uint32_t)options->stuck_ms;
    shared->unkillable_ms = (uint32_t)PFZ_MAX(options->silence_ms / 4, options->stuck_ms);
    if (options->wanted_formats)
        snprintf(shared->wanted_formats, sizeof shared->wanted_formats, "%s",
                 options->wanted_formats);
    if (options->wanted_functions)
        snprintf(shared->wanted_functions, sizeof shared->wanted_functions, "%s",
                 options->wanted_functions);
    m->shared = shared;
    return PFZ_OK;
}

void process_copy_bulk(const machine *m, pfz_buf *to)
{
    size_t size = *(const volatile uint32_t *)&m->shared->bulk_size;
    size = PFZ_MIN(size, sizeof m->shared->bulk);
    process_sync_queue(m, m->shared->bulk, size);
    pfz_buf_truncate(to, 0);
    pfz_buf_append(to, m->shared->bulk, size);
}

void process_describe_failure(const machine *m, char *text, size_t capacity)
{
    char failure[sizeof m->shared->failure];
    memcpy(failure, m->shared->failure, sizeof failure);
    pfz_copy_printable(text, capacity, failure, strnlen(failure, sizeof failure));
}

pfz_status process_start(machine *m, accel how, int stream, pfz_error *error)
{
    pfz_buf_free(&m->log.text);
    pfz_buf_free(&m->diagnostics.text);
    m->log = m->diagnostics = (console){0};
    m->exited = false;
    m->heartbeat = 0;
    m->last_tick = clock_now_ms();
    m->console_at = m->watched_ms;
    pfz_status status = create_queue(m, error);
    if (status == PFZ_OK)
        status = launcher_start(m->from, how, m->queue_fd, stream, &m->process, error);
    if (status == PFZ_OK)
        guest_time_start(m);
    return status;
}
