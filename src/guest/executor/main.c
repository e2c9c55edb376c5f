/* The keeper: sets the system up, outlives the server, and restores what was changed. */
#include "guest/executor/executor.h"
#include "guest/executor/run.h"
#include "guest/runtime/system.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

/* The host's death arrives as SIGTERM. A task that nothing kills must not delay the restoring. */
static void keep(queue *shared)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    pid_t server = fork();
    if (server == 0)
        serve(shared);
    int status = 0;
    const struct timespec *patience = NULL;
    while (server > 0 && waitpid(server, &status, WNOHANG) == 0) {
        static const struct timespec after_stop = {.tv_sec = 5};
        int received = sigtimedwait(&signals, NULL, patience);
        if (received < 0 && errno == EAGAIN)
            return;
        if (received == SIGTERM) {
            kill(server, SIGTERM);
            patience = &after_stop;
        }
    }
    if (server < 0)
        report_failure(shared, "cannot start the executor's server: %s", strerror(errno));
    else if (WIFSIGNALED(status))
        report_failure(shared, "the executor's server died of signal %d", WTERMSIG(status));
}

static void run(queue *shared)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);

    char paranoid[16];
    if (!*read_file(setting_path("event_paranoid").text, paranoid, sizeof paranoid)) {
        report_failure(shared, "the kernel has no perf events: build it with CONFIG_PERF_EVENTS");
        return;
    }
    save_system();
    if (geteuid() != 0)
        shared->paranoid = (int32_t)strtol(paranoid, NULL, 10);
    else if (set_setting("event_paranoid", (uint64_t)shared->paranoid) != 0) {
        report_failure(shared, "cannot set kernel.perf_event_paranoid: %s", strerror(errno));
        return;
    }
    prepare_fault_injection();
    create_cgroups();
    keep(shared);
    remove_cgroups();
    restore_system();
}

static int run_on_this_kernel(const char *queue_fd)
{
    int fd = (int)strtol(queue_fd, NULL, 10);
    queue *shared = mmap(NULL, QUEUE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED || shared->magic != QUEUE_MAGIC)
        return EXIT_FAILURE;
    close(fd);
    /* What is mounted here vanishes with this process. */
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0)
        mount_interfaces();
    run(shared);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    tasks_resume(argc, argv);
    if (argc == 3 && strcmp(argv[1], EXECUTOR_THIS_KERNEL) == 0)
        return run_on_this_kernel(argv[2]);
    if (getpid() != 1) {
        fputs("This is perfuzz's executor. Use 'perfuzz fuzz', which starts it.\n", stderr);
        return EXIT_FAILURE;
    }
    queue *shared = guest_start();
    if (modules_load(shared))
        run(shared);
    for (;;)
        pause();
}
