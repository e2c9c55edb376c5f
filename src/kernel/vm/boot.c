/* Waits for an executor to get ready, and explains a boot that fails. */
#include "kernel/vm/state.h"
#include "lib/base/error.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    KVM_FIRST_OUTPUT_MS = 10000,
    BOOT_MS = 600000,
    CONSOLE_MARK_MS = 5000,
    RETRIES = 2,
};

#define BOOT_ERROR(error, ...) pfz_fail((error), PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET, __VA_ARGS__)

static bool was_killed(const machine *m)
{
    return m->exited && WIFSIGNALED(m->exit_status) && WTERMSIG(m->exit_status) == SIGKILL;
}

static pfz_status explain_exit_at_boot(const machine *m, pfz_error *error)
{
    pfz_span text = pfz_span_of_buf(&m->log.text);
    pfz_span said = console_last_line(&m->diagnostics);
    report found;
    if (is_guest(m) && report_find(text, &found)) {
        bool no_init =
            pfz_span_has(text, "Unable to mount root") || pfz_span_has(text, "No working init");
        return BOOT_ERROR(error, "the kernel died while booting: %s%s", found.title,
                          no_init ? " (it needs CONFIG_BLK_DEV_INITRD and CONFIG_BINFMT_ELF)" : "");
    }
    if (was_killed(m))
        return BOOT_ERROR(error, "killed while booting; is this machine short of memory?");
    if (said.size)
        return BOOT_ERROR(error, "%.*s", (int)PFZ_MIN(said.size, 300), said.data);
    return BOOT_ERROR(error, "%s ended before the executor was ready",
                      is_guest(m) ? "the guest" : "a process");
}

boot_notes boot_executor_reports(const machine *m)
{
    boot_notes notes = {0};
    pfz_span text = pfz_span_of_buf(&m->log.text);
    size_t start = is_guest(m) && m->log.has_report && !guest_was_paused(m)
                       ? pfz_span_find(text, EXECUTOR_CONSOLE_MARK)
                       : SIZE_MAX;
    if (start != SIZE_MAX)
        boot_notes_read(&notes, pfz_span_skip(text, start));
    for (size_t i = 0; i < notes.count; i++)
        notes.reports[i].offset += start;
    return notes;
}

/* PFZ_OK while there is still hope. */
static pfz_status check_boot(const machine *m, accel how, uint64_t started, pfz_error *error)
{
    pfz_span last_line = console_last_line(&m->log);
    uint64_t quiet_ms = m->watched_ms - m->console_at;
    bool mute = m->log.text.size == 0;
    if (process_is_cancelled(m))
        return BOOT_ERROR(error, "interrupted while booting");
    if (m->shared->state == EXECUTOR_FAILED) {
        char text[sizeof m->shared->failure];
        process_describe_failure(m, text, sizeof text);
        return BOOT_ERROR(error, "%s", text);
    }
    if (m->exited)
        return explain_exit_at_boot(m, error);
    size_t fatal_at = quiet_ms > REPORT_QUIET_MS
                          ? pfz_span_find(pfz_span_of_buf(&m->log.text), EXECUTOR_FATAL_MARK)
                          : SIZE_MAX;
    if (fatal_at != SIZE_MAX) {
        const char *reason = m->log.text.data + fatal_at + strlen(EXECUTOR_FATAL_MARK);
        return BOOT_ERROR(error, "%.*s", (int)strcspn(reason, "\r\n"), reason);
    }
    boot_notes notes = quiet_ms > REPORT_QUIET_MS ? boot_executor_reports(m) : (boot_notes){0};
    if (notes.count && title_is_of_stall(notes.reports[notes.count - 1].title))
        return BOOT_ERROR(error, "the kernel hangs on the first events: %s",
                          notes.reports[notes.count - 1].title);
    uint64_t patience =
        mute && how == ACCEL_KVM ? KVM_FIRST_OUTPUT_MS : m->from->options.silence_ms;
    if (quiet_ms < patience && m->watched_ms - started < BOOT_MS)
        return PFZ_OK;
    if (mute)
        return BOOT_ERROR(error, "the guest printed nothing (it needs %s)",
                          architectures[m->from->arch].console_option);
    return BOOT_ERROR(error, "the guest stopped while booting, after: %.*s",
                      PFZ_SPAN_ARGS(last_line));
}

/* A run whose reports go nowhere would look clean. */
static pfz_status check_console(machine *m, pfz_error *error)
{
    uint64_t until = m->watched_ms + CONSOLE_MARK_MS;
    while (!m->log.works) {
        if (m->exited)
            return explain_exit_at_boot(m, error);
        if (m->watched_ms > until) {
            return BOOT_ERROR(error,
                              "the kernel's warnings do not reach the serial console (it needs "
                              "CONFIG_PRINTK and %s)",
                              architectures[m->from->arch].console_option);
        }
        process_observe(m, POLL_MS);
    }
    return PFZ_OK;
}

static pfz_status boot_with(machine *m, accel how, pfz_error *error)
{
    process_stop(m);
    if (m->abandoned)
        return BOOT_ERROR(error, "the executor hangs in the kernel; reboot this machine");
    uint64_t started = m->watched_ms;
    pfz_status status = process_start(m, how, -1, error);
    while (status == PFZ_OK && m->shared->state != EXECUTOR_READY) {
        process_observe(m, 2 * POLL_MS);
        status = check_boot(m, how, started, error);
    }
    if (status == PFZ_OK && guest_clock_runs_fast(m))
        return BOOT_ERROR(error, MACHINE_FAST_CLOCK ", so it would report stalls that are none; "
                                                    "is this machine overloaded?");
    return status == PFZ_OK && is_guest(m) ? check_console(m, error) : status;
}

pfz_status boot_executor(machine *m, pfz_error *error)
{
    if (snapshot_restore(m))
        return PFZ_OK;
    accel how = m->from->accel;
    pfz_status status = boot_with(m, how, error);
    /* Neither a QEMU that someone has killed nor a wrong clock says anything of the kernel. */
    for (unsigned left = RETRIES;
         left && status != PFZ_OK && (was_killed(m) || (m->shared && guest_clock_runs_fast(m)));
         left--)
        status = boot_with(m, how, error);
    /* /dev/kvm can be there and not work, as inside many virtual machines. */
    if (status != PFZ_OK && how == ACCEL_KVM && m->from->options.accel == ACCEL_AUTO &&
        !process_is_cancelled(m)) {
        status = boot_with(m, ACCEL_TCG, error);
        if (status == PFZ_OK)
            m->from->accel = ACCEL_TCG;
    }
    /* Under KVM a boot is quick, and the host's CPU cannot be saved. */
    if (status == PFZ_OK && is_guest(m) && m->from->accel != ACCEL_KVM && !guest_was_paused(m) &&
        !m->from->options.gdb && !m->log.lost_detector &&
        (m->has_booted || m->from->options.expects_reboots))
        snapshot_save(m);
    m->has_booted = true;
    if (status != PFZ_OK)
        process_stop(m);
    if (status != PFZ_OK && status != PFZ_ERR_IO && is_guest(m))
        pfz_error_prefix(error, "%s", m->from->options.kernel);
    return status;
}
