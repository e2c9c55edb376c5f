/* Runs a compiled reproducer, ours or anyone's. */
#include "guest/executor/executor.h"
#include "guest/runtime/identity.h"
#include "lib/base/io.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>

enum {
    MOST_PRINTED_BYTES = 1 << 26 /* an endless loop must not use up the guest's memory */
};

/* What a program that was written for a whole system takes for granted. */
static void furnish_guest(void)
{
    if (mkdir("/tmp", 0) == 0 && chmod("/tmp", 01777) == 0)
        mount("devtmpfs", "/dev", "devtmpfs", 0, NULL);
}

static _Noreturn void become_binary(int code, int output, uid_t user, bool is_guest)
{
    char name[] = "repro";
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if ((!is_guest || chdir("/tmp") == 0) && (!user || become(user, 0) == 0) &&
        dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
        fexecve(code, (char *[]){name, NULL}, (char *[]){NULL});
    _exit(125);
}

/* What it prints stays off the console, where it could be taken for the kernel's. */
pid_t binary_start(const queue *shared, const queue_slot *slot, int *output)
{
    bool is_guest = getppid() == 1;
    uid_t user = slot->binary_uid; /* a child does not have the queue */
    int code = memfd_create("repro", MFD_CLOEXEC);
    *output = memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (is_guest)
        furnish_guest();
    bool is_ready =
        pfz_write_all(code, shared->bulk, PFZ_MIN(slot->binary_size, sizeof shared->bulk)) &&
        ftruncate(*output, MOST_PRINTED_BYTES) == 0 &&
        fcntl(*output, F_ADD_SEALS, F_SEAL_GROW) == 0;
    pid_t pid = is_ready ? fork() : -1;
    if (pid == 0)
        become_binary(code, *output, user, is_guest);
    close(code);
    return pid;
}

void binary_collect(int output, evidence *seen)
{
    ssize_t size = pread(output, seen->bytes, BINARY_OUTPUT_BYTES, 0);
    seen->used = (uint32_t)strnlen((const char *)seen->bytes, size > 0 ? (size_t)size : 0);
    close(output);
}
