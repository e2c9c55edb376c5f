#include "kernel/vm/launcher.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/prog/queue.h"
#include "lib/base/error.h"
#include "lib/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_IMAGE_BYTES = 1 << 30,
    MAX_COMMAND_LINE = 2047,
    TSC_ARGUMENT_SIZE = 40,
    MAX_ARGUMENTS = 48
};

const char *const accel_names[] = {"auto", "kvm", "tcg", "tcg-multi", NULL};

/*
 * An oops ends the guest at once, while its state is intact. Addresses are the same on every boot.
 * Closing a tracepoint or a probe waits for RCU, which is many times faster when expedited.
 * A slab cache that is merged with others would hide its leaks.
 */
static const char boot_arguments[] =
    "loglevel=7 printk.devkmsg=on oops=panic panic=-1 nokaslr "
    "mitigations=off rcupdate.rcu_expedited=1 sysctl.kernel.hung_task_timeout_secs=25 "
    "sysctl.kernel.hung_task_check_interval_secs=10 init_on_alloc=0 "
    "slab_nomerge cgroup_disable=memory audit=0 rdinit=/init";

static int memory_file(const char *name, pfz_span contents, pfz_error *error)
{
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd >= 0 && pfz_write_all(fd, contents.data, contents.size))
        return fd;
    pfz_fail_errno(error, "cannot keep %s in memory", name);
    if (fd >= 0)
        close(fd);
    return -1;
}

static int load_kernel(const char *path, arch_id *arch, pfz_error *error)
{
    struct stat info;
    if (stat(path, &info) == 0 && (!S_ISREG(info.st_mode) || info.st_size > MAX_IMAGE_BYTES)) {
        pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s: not a Linux kernel image: %s", path,
                 S_ISREG(info.st_mode) ? "it is past the limit of 1 GiB"
                                       : "it is not a regular file");
        return -1;
    }
    pfz_buf image = {0};
    int fd = -1;
    if (file_read(path, MAX_IMAGE_BYTES, &image, error) == PFZ_OK) {
        if (kernel_image_check(pfz_span_of_buf(&image), arch, error) == PFZ_OK)
            fd = memory_file("the kernel", pfz_span_of_buf(&image), error);
        else
            pfz_error_prefix(error, "%s", path);
    }
    pfz_buf_free(&image);
    return fd;
}

static pfz_status prepare_guest(launcher *to, pfz_error *error)
{
    const machine_options *options = &to->options;
    size_t room = MAX_COMMAND_LINE - sizeof boot_arguments - sizeof architectures->boot_arguments -
                  sizeof architectures->emulated_arguments - TSC_ARGUMENT_SIZE;
    if (options->append && strlen(options->append) > room)
        return pfz_fail(error, PFZ_ERR_LIMIT, PFZ_NO_OFFSET,
                        "--append is past the limit of %zu bytes", room);
    to->kernel_fd = load_kernel(options->kernel, &to->arch, error);
    if (to->kernel_fd < 0)
        return PFZ_ERR_INVALID;
    const architecture *arch = &architectures[to->arch];
    if (executor_image(to->arch).size == 0) {
        return pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET,
                        "%s: an %s kernel, and this perfuzz has no executor for it; install %s and "
                        "its static libc, and build again",
                        options->kernel, arch->name, arch->compiler);
    }
    pfz_buf archive = {0};
    initramfs_build(executor_image(to->arch), &options->modules, &archive);
    to->executor_fd = memory_file("the initramfs", pfz_span_of_buf(&archive), error);
    pfz_buf_free(&archive);
    /* An emulated x86 guest's time stamp counter is the host's. */
    to->tsc_khz = to->arch == ARCH_X86_64 ? clock_tsc_khz() : 0;
    if (options->accel == ACCEL_AUTO)
        to->accel =
            to->arch == ARCH_NATIVE && access("/dev/kvm", R_OK | W_OK) == 0 ? ACCEL_KVM : ACCEL_TCG;
    return to->executor_fd < 0 ? PFZ_ERR_IO : PFZ_OK;
}

launcher *launcher_open(const machine_options *options, pfz_error *error)
{
    launcher *made = xcalloc(1, sizeof *made);
    made->options = *options;
    made->accel = options->accel;
    made->arch = ARCH_NATIVE;
    made->kernel_fd = made->executor_fd = -1;
    if (options->kernel)
        prepare_guest(made, error);
    else
        made->executor_fd = memory_file("perfuzz-executor", executor_image(ARCH_NATIVE), error);
    if (made->executor_fd >= 0)
        return made;
    launcher_close(made);
    return NULL;
}

launcher *launcher_clone(const launcher *from)
{
    launcher *copy = xcalloc(1, sizeof *copy);
    copy->options = from->options;
    copy->arch = from->arch;
    copy->tsc_khz = from->tsc_khz;
    copy->accel = from->accel;
    copy->kernel_fd = fcntl(from->kernel_fd, F_DUPFD_CLOEXEC, 0);
    copy->executor_fd = fcntl(from->executor_fd, F_DUPFD_CLOEXEC, 0);
    return copy;
}

void launcher_close(launcher *from)
{
    if (from && from->kernel_fd >= 0)
        close(from->kernel_fd);
    if (from && from->executor_fd >= 0)
        close(from->executor_fd);
    free(from);
}

typedef struct command {
    char *words[MAX_ARGUMENTS + 1];
    size_t count;
    int kept_fds[6];
    int death_signal;
} command;

static void PFZ_PRINTF(3, 4) add_option(command *line, const char *flag, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    line->words[line->count++] = xstrdup(flag);
    if (vasprintf(&line->words[line->count++], format, args) < 0)
        out_of_memory();
    va_end(args);
}

/* The guest gets a serial port and the queue: no network card, no disk and no host folder. */
static command qemu_command(const launcher *from, accel how, int queue_fd, int monitor, int stream)
{
    /* With thread=multi, QEMU 7.2 breaks the kernel's patching of its own code. */
    static const char *const accelerators[] = {[ACCEL_KVM] = "kvm",
                                               [ACCEL_TCG] = "tcg,thread=single",
                                               [ACCEL_TCG_MULTI] = "tcg,thread=multi"};
    static const char *const fixed[] = {"-nodefaults", "-no-user-config", "-no-reboot", "-nic",
                                        "none",        "-display",        "none",       "-serial",
                                        "stdio"};
    const machine_options *options = &from->options;
    command line = {.kept_fds = {from->kernel_fd, from->executor_fd, queue_fd, monitor, stream,
                                 options->gdb ? options->gdb->listener : -1},
                    .death_signal = SIGKILL};
    const architecture *arch = &architectures[from->arch];
    line.words[line.count++] = xstrdup(options->qemu ? options->qemu : arch->qemu);
    for (size_t i = 0; i < PFZ_COUNT(fixed); i++)
        line.words[line.count++] = xstrdup(fixed[i]);
    add_option(&line, "-accel", "%s", accelerators[how]);
    add_option(&line, "-machine", "%s", arch->board);
    add_option(&line, "-cpu", "%s", how == ACCEL_KVM ? arch->real_cpu : arch->emulated_cpu);
    add_option(&line, "-smp", "%" PRIu64, options->cpus);
    add_option(&line, "-m", "%" PRIu64, options->memory_mb);
    add_option(&line, "-kernel", "/proc/self/fd/%d", from->kernel_fd);
    add_option(&line, "-initrd", "/proc/self/fd/%d", from->executor_fd);
    /* On a busy host the kernel's own calibration can be wrong by a factor of 50. */
    char tsc[TSC_ARGUMENT_SIZE] = "";
    if (how != ACCEL_KVM && from->tsc_khz)
        snprintf(tsc, sizeof tsc, " tsc_early_khz=%" PRIu64, from->tsc_khz);
    add_option(&line, "-append", "%s %s %s %s%s", arch->boot_arguments,
               how == ACCEL_KVM ? "" : arch->emulated_arguments, boot_arguments,
               options->append ? options->append : "", tsc);
    add_option(&line, "-object",
               "memory-backend-file,id=queue,share=on,size=%d,mem-path=/proc/self/fd/%d",
               QUEUE_BYTES, queue_fd);
    add_option(&line, "-device", "ivshmem-plain,memdev=queue,master=on");
    add_option(&line, "-chardev", "socket,id=monitor,fd=%d", monitor);
    add_option(&line, "-mon", "chardev=monitor,mode=control");
    if (options->gdb) {
        add_option(&line, "-chardev", "socket,id=gdb,fd=%d,server=on,wait=off",
                   options->gdb->listener);
        add_option(&line, "-gdb", "chardev:gdb");
    }
    if (stream >= 0)
        add_option(&line, "-incoming", "fd:%d", stream);
    return line;
}

static command executor_command(const launcher *from, int queue_fd)
{
    /* SIGTERM, so that it can restore the settings. */
    command line = {.kept_fds = {queue_fd, -1, -1, -1, -1, -1}, .death_signal = SIGTERM};
    line.words[line.count++] = xprintf("/proc/self/fd/%d", from->executor_fd);
    add_option(&line, EXECUTOR_THIS_KERNEL, "%d", queue_fd);
    return line;
}

/* Its own process group keeps a Ctrl-C from reaching it before we are done with it. */
static _Noreturn void become(const command *line, pid_t parent, int output, int diagnostics,
                             int report)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, line->death_signal);
    for (size_t i = 0; i < PFZ_COUNT(line->kept_fds); i++)
        fcntl(line->kept_fds[i], F_SETFD, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(diagnostics, STDERR_FILENO);
    if (getppid() == parent)
        execvp(line->words[0], line->words);
    int cause = errno;
    pfz_write_all(report, &cause, sizeof cause);
    _exit(EXIT_FAILURE);
}

/* Returns the pid, or -1 with errno. */
static pid_t spawn(const command *line, int output, int diagnostics)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        become(line, parent, output, diagnostics, report[1]);
    int cause = errno;
    close(report[1]);
    if (pid > 0 && read(report[0], &cause, sizeof cause) > 0) {
        waitpid(pid, NULL, 0);
        pid = -1;
    }
    close(report[0]);
    errno = cause;
    return pid;
}

/* The first end is ours, and does not block. */
static bool open_console(const launcher *from, int ends[2])
{
    if (from->options.kernel)
        return pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
    ends[0] = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return ends[0] >= 0 && lseek(ends[0], 0, SEEK_END) >= 0;
}

pfz_status launcher_start(const launcher *from, accel how, int queue_fd, int stream,
                          launched *process, pfz_error *error)
{
    bool guest = from->options.kernel != NULL;
    int console[2] = {-1, -1}, diagnostics[2] = {-1, -1}, monitor[2] = {-1, -1};
    bool has_monitor = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, monitor) == 0;
    command line = guest ? qemu_command(from, how, queue_fd, monitor[1], stream)
                         : executor_command(from, queue_fd);
    pid_t pid = -1;
    if (!has_monitor || !open_console(from, console) ||
        pipe2(diagnostics, O_CLOEXEC | O_NONBLOCK) != 0)
        pfz_fail_errno(error, guest ? "cannot make a pipe"
                                    : "cannot read the kernel's log, /dev/kmsg (are you root?)");
    else if ((pid = spawn(&line, guest ? console[1] : diagnostics[1], diagnostics[1])) < 0 && guest)
        pfz_fail_errno(error, "cannot run QEMU (on Debian: apt install %s): %s",
                       architectures[from->arch].qemu_package, line.words[0]);
    else if (pid < 0)
        pfz_fail_errno(error, "cannot run the executor");

    for (size_t i = 0; i < line.count; i++)
        free(line.words[i]);
    for (int end = pid < 0 ? 0 : 1; end < 2; end++) {
        close(console[end]);
        close(diagnostics[end]);
        close(monitor[end]);
    }
    *process = pid < 0 ? (launched){0} : (launched){pid, console[0], diagnostics[0], monitor[0]};
    return pid < 0 ? PFZ_ERR_IO : PFZ_OK;
}
