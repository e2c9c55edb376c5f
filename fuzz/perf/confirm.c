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
#include "perf/confine.h"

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

static outcome_kind confirm(const job *self, pfz_span input, uint64_t count)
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
    if (outcome_is_finding(result.kind))
        runner_take_findings(&runs, input, &result, count);
    runner_finish(&runs);
    free(scratch);
    return result.kind;
}

/* A place's files go only once it is judged, so a run that is stopped leaves them to the next. */
static void judge(const job *self, const char *place, uint64_t count)
{
    outcome_kind kind = OUTCOME_REJECTED;
    for (int i = 0;
         i < PERF_INPUTS_OF_A_PLACE && (kind == OUTCOME_REJECTED || kind == OUTCOME_ACCEPTED);
         i++) {
        char *path = xprintf("%s.%d.data", place, i);
        pfz_buf input = {0};
        if (signals_stop_requested())
            kind = OUTCOME_INTERRUPTED;
        else if (file_read(path, MOST_INPUT, &input, NULL) == PFZ_OK)
            kind = confirm(self, pfz_span_of_buf(&input), count);
        pfz_buf_free(&input);
        free(path);
    }
    self->shared->outcomes[kind]++;
    for (int i = 0;
         i <= PERF_INPUTS_OF_A_PLACE && kind != OUTCOME_INTERRUPTED && !self->shared->failed; i++) {
        char *path = i < PERF_INPUTS_OF_A_PLACE ? xprintf("%s.%d.data", place, i)
                                                : xprintf("%s.count", place);
        unlink(path);
        free(path);
    }
}

static void work(const job *self)
{
    board *shared = self->shared;
    for (uint64_t next; (next = shared->runs_begun++) < self->names.count && !shared->failed;) {
        char *path = xprintf("%s/%s", self->candidates, self->names.names[next]),
             *ending = strrchr(path, '.');
        struct stat info;
        if (ending && strcmp(ending, ".count") == 0 && stat(path, &info) == 0) {
            *ending = '\0';
            judge(self, path, (uint64_t)info.st_size);
        }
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
    if (!confine(true)) {
        perror("confirm-perf: cannot confine perf");
        return VERDICT_UNTESTED;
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
