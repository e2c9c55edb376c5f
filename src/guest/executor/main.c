/* The keeper: sets the system up, outlives the server, and restores what was changed. */
#include "common/os/clock.h"
#include "guest/executor/executor.h"
#include "guest/executor/task.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The host's death arrives as SIGTERM. A task that nothing kills must not delay the restoring. */
static void keep(queue *shared, const char *cgroup_root)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    pid_t server = fork();
    if (server == 0)
        serve(shared, cgroup_root);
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

    settings original;
    settings_save(&original);
    if (!original.values[SETTING_PARANOID][0]) {
        report_failure(shared, "the kernel has no perf events: build it with CONFIG_PERF_EVENTS");
        return;
    }
    if (geteuid() == 0 && !setting_write(SETTING_PARANOID, shared->paranoid)) {
        report_failure(shared, "cannot set kernel.perf_event_paranoid: %s", strerror(errno));
        return;
    }
    if (geteuid() != 0)
        shared->paranoid = (int32_t)strtol(original.values[SETTING_PARANOID], NULL, 10);
    char cgroup_root[CGROUP_PATH_SIZE];
    cgroups_choose_root(cgroup_root);
    keep(shared, cgroup_root);
    cgroups_remove(cgroup_root);
    settings_restore_cpus(&original);
    settings_restore_values(&original);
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
    if (argc == 3 && strcmp(argv[0], TASK_RESUME_NAME) == 0)
        task_resume(argv[1], argv[2]);
    if (argc == 3 && strcmp(argv[1], EXECUTOR_THIS_KERNEL) == 0)
        return run_on_this_kernel(argv[2]);
    if (getpid() != 1) {
        fputs("This is perfuzz's executor. Use 'perfuzz fuzz', which starts it.\n", stderr);
        return EXIT_FAILURE;
    }
    run(guest_start());
    for (;;)
        pause();
}
