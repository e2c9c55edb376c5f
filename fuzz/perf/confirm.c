/*
 * Usage: confirm-perf PERF SYMFS CANDIDATES OUT JOBS
 * Tries the harness's candidates on the ordinary perf, and saves what fails there as findings.
 * It prints them as JSON, with how many candidates did not fail.
 */
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/signals.h"
#include "common/os/verdict.h"
#include "parser/command/runner.h"
#include "perf/commands.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_INPUT = 1 << 20
};

typedef struct job {
    const char *perf, *symfs, *candidates, *out, *scratch;
    name_list names;
    board *shared;
} job;

static uint64_t count_of(const job *self, const char *name)
{
    struct stat info = {0};
    char *path = xprintf("%s/%.*s.count", self->candidates, (int)strcspn(name, "."), name);
    stat(path, &info);
    free(path);
    return (uint64_t)PFZ_MAX(info.st_size, 1);
}

static void confirm(const job *self, const char *name, pfz_span input)
{
    static perf_command command;
    perf_command_make(&command, perf_command_index(input.data, input.size), self->perf, self->symfs,
                      "@@");
    const blackbox_options options = {command.words, self->out, .timeout_ms = 3000,
                                      .memory_bytes = UINT64_C(2) << 30, .shrink_seconds = 10};
    char *scratch = xprintf("%s/%d", self->scratch, (int)getpid());
    runner runs = runner_start(&options, self->shared, scratch);
    /* With no input perf only starts, which tells how long to wait for it. */
    runner_run(&runs, pfz_span_of(""));
    outcome result = runner_run(&runs, input);
    self->shared->outcomes[result.kind]++;
    if (outcome_is_finding(result.kind))
        runner_take_findings(&runs, input, &result, count_of(self, name));
    runner_finish(&runs);
    free(scratch);
}

static void work(const job *self)
{
    board *shared = self->shared;
    for (uint64_t next; (next = shared->runs_begun++) < self->names.count && !shared->failed;) {
        const char *name = self->names.names[next];
        char *path = xprintf("%s/%s", self->candidates, name);
        pfz_buf input = {0};
        pfz_error error;
        if (signals_stop_requested())
            shared->unjudged += strstr(name, ".data") != NULL;
        else if (strstr(name, ".data") && file_read(path, MOST_INPUT, &input, &error) != PFZ_OK)
            board_fail(shared, &error);
        else if (strstr(name, ".data"))
            confirm(self, name, pfz_span_of_buf(&input));
        pfz_buf_free(&input);
        free(path);
    }
}

static bool run_jobs(const job *self, uint64_t count)
{
    bool all_ended_well = true;
    for (uint64_t i = 0; i < count; i++) {
        pid_t pid = fork();
        if (pid == 0) {
            work(self);
            _exit(0);
        }
        all_ended_well &= pid > 0;
    }
    for (int status; wait(&status) > 0 || errno == EINTR; errno = 0)
        all_ended_well &= errno == EINTR || status == 0;
    return all_ended_well;
}

static void print_results(const board *shared)
{
    pfz_buf out = {0};
    pfz_json json = {.out = &out};
    pfz_json_begin_object(&json, NULL);
    pfz_json_uint(&json, "unconfirmed",
                  shared->outcomes[OUTCOME_ACCEPTED] + shared->outcomes[OUTCOME_REJECTED]);
    pfz_json_uint(&json, "unjudged", shared->unjudged + shared->outcomes[OUTCOME_INTERRUPTED]);
    board_print_findings(shared, &json);
    pfz_json_end_object(&json);
    puts(pfz_buf_string(&out));
    pfz_buf_free(&out);
}

int main(int argc, char **argv)
{
    uint64_t jobs;
    if (argc != 6 || !pfz_parse_uint(pfz_span_of(argv[5]), &jobs)) {
        fputs("Usage: confirm-perf PERF SYMFS CANDIDATES OUT JOBS\n", stderr);
        return 2;
    }
    pfz_error error;
    job self = {argv[1], argv[2], argv[3], argv[4], .shared = board_new()};
    char *scratch = NULL;
    signals_catch_stop();
    if (folder_list(self.candidates, &self.names, &error) != PFZ_OK ||
        findings_set_aside(self.out, &error) != PFZ_OK ||
        !(self.scratch = scratch = folder_create_scratch(&error))) {
        board_fail(self.shared, &error);
    } else {
        self.shared->unjudged += !run_jobs(&self, jobs);
        folder_remove(scratch);
    }
    print_results(self.shared);
    if (self.shared->failed)
        fprintf(stderr, "confirm-perf: %s\n", self.shared->failure.message);
    int code = self.shared->failed ? VERDICT_UNTESTED : 0;
    name_list_free(&self.names);
    board_free(self.shared);
    free(scratch);
    return code;
}
