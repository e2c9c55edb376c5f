/* Runs a harness on files, and on the files in folders, with no fuzzing engine. */
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "harness/harness.h"
#include "lib/base/escape.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    INPUT_LIMIT = 32 << 20,
    CPU_SECONDS_FOR_ONE_INPUT = 10,
    COULD_NOT_TEST = 125,
};

static _Noreturn void give_up(const char *message)
{
    fprintf(stderr, "replay: %s\n", message);
    exit(COULD_NOT_TEST);
}

static void on_timeout(int signal_number)
{
    (void)signal_number;
    static const char message[] = "SUMMARY: timeout\n";
    _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? COULD_NOT_TEST : 1);
}

static void replay_file(const char *path)
{
    pfz_error error;
    pfz_buf contents = {0};
    if (file_read(path, INPUT_LIMIT, &contents, &error) != PFZ_OK)
        give_up(error.message);
    /* A copy of the exact size, so that a sanitizer sees a read of one byte too many. */
    size_t size = contents.size;
    uint8_t *block = must_have(malloc(size ? size : 1));
    memcpy(block, pfz_buf_string(&contents), size);
    pfz_buf_free(&contents);

    char name[1024];
    pfz_copy_printable(name, sizeof name, path, strlen(path));
    fprintf(stderr, "replaying %s\n", name);
    /* CPU time, so that a busy machine makes no false finding. */
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS_FOR_ONE_INPUT}, NULL);
    LLVMFuzzerTestOneInput(size ? block : block + 1, size);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    free(block);
}

static size_t replay(const char *path)
{
    if (!folder_exists(path)) {
        replay_file(path);
        return 1;
    }
    pfz_error error;
    name_list list;
    if (folder_list(path, &list, &error) != PFZ_OK)
        give_up(error.message);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        char *entry = xprintf("%s/%s", path, list.names[i]);
        count += replay(entry);
        free(entry);
    }
    name_list_free(&list);
    return count;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-') {
        fprintf(stderr, "Usage: %s FILE_OR_FOLDER...\n", argv[0]);
        return 2;
    }
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_timeout}, NULL);
    size_t count = 0;
    for (int i = 1; i < argc; i++)
        count += replay(argv[i]);
    if (count == 0)
        give_up("there is no input to replay");
    printf("replayed %zu input%s\n", count, count == 1 ? "" : "s");
    return 0;
}
