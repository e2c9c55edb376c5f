#include "parser/command/session.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/signals.h"
#include "lib/base/error.h"
#include "parser/command/board.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAILURE(error, ...) pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, __VA_ARGS__)

static pfz_status load_seed(const char *path, input_list *seeds, size_t *total, pfz_error *error)
{
    pfz_buf *seed = XPUSH(seeds->inputs, seeds->count);
    pfz_status status = file_read(path, SEED_FILE_LIMIT, seed, error);
    *total += seed->size;
    if (status == PFZ_OK && *total > ALL_SEEDS_LIMIT)
        return FAILURE(error, "%s: the seeds are past the limit of 1 GiB in all", path);
    return status;
}

static pfz_status load_seeds(const char *path, input_list *seeds, pfz_error *error)
{
    size_t total = 0;
    if (!folder_exists(path))
        return load_seed(path, seeds, &total, error);
    name_list list;
    pfz_status status = folder_list(path, &list, error);
    for (size_t i = 0; i < list.count && status == PFZ_OK; i++) {
        char *entry = xprintf("%s/%s", path, list.names[i]);
        struct stat info;
        if (stat(entry, &info) == 0 && S_ISREG(info.st_mode))
            status = load_seed(entry, seeds, &total, error);
        free(entry);
    }
    name_list_free(&list);
    return status == PFZ_OK && !seeds->count ? FAILURE(error, "%s: there is no file in it", path)
                                             : status;
}

/* Unless told otherwise, leaves room to grow for the longest seed. */
static uint64_t choose_max_length(const input_list *seeds)
{
    uint64_t length = 16 << 10;
    for (size_t i = 0; i < seeds->count; i++)
        length = PFZ_MAX(length, seeds->inputs[i].size + 4096);
    return length;
}

static pid_t start_worker(const blackbox_options *options, board *shared, const input_list *seeds,
                          unsigned job, const char *scratch)
{
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    blackbox_work(options, shared, seeds, job, xprintf("%s/%u", scratch, job));
    _exit(0);
}

static size_t reap_workers(pid_t *workers, size_t count, board *shared)
{
    size_t running = 0;
    for (size_t i = 0; i < count; i++) {
        int status = 0;
        if (workers[i] > 0 && waitpid(workers[i], &status, WNOHANG) != 0)
            workers[i] = 0;
        if (status != 0) {
            pfz_error error;
            FAILURE(&error, "a job of perfuzz's own died (wait status 0x%x)", (unsigned)status);
            board_fail(shared, &error);
        }
        if (workers[i] > 0 && (signals_stop_requested() || shared->failed))
            kill(workers[i], SIGTERM);
        running += workers[i] > 0;
    }
    return running;
}

static void run_workers(const blackbox_options *options, board *shared, const input_list *seeds,
                        const char *scratch, session_observer *observe, void *context)
{
    pfz_error error;
    pid_t *workers = xcalloc((size_t)options->jobs, sizeof *workers);
    for (unsigned job = 0; job < options->jobs; job++) {
        workers[job] = start_worker(options, shared, seeds, job, scratch);
        if (workers[job] < 0) {
            pfz_fail_errno(&error, "cannot start a job");
            board_fail(shared, &error);
        }
    }
    uint64_t saved_ms = clock_now_ms();
    for (bool running = true; running;) {
        clock_sleep_us(50000);
        running = reap_workers(workers, (size_t)options->jobs, shared) > 0;
        observe(context, shared);
        if (running && clock_now_ms() - saved_ms < 1000)
            continue;
        saved_ms = clock_now_ms();
        if (board_save(options, shared, &error) != PFZ_OK)
            board_fail(shared, &error);
    }
    free(workers);
}

/* The first gap is the one told, so causes come before what follows from them. */
static run_account settle_account(const blackbox_options *options, const board *shared)
{
    run_account account = {.tested = shared->mutated, .found = shared->group_count};
    const char *name = options->argv[0], *refusal = shared->last_refusal;
    if (shared->failed)
        account_note_gap(&account, "%s", shared->failure.message);
    if (board_runs(shared) == 0)
        account_note_gap(&account, "stopped before %s had run once", name);
    if (!shared->input_was_read)
        account_note_gap(&account,
                         "%s never read its input, which is @@ or else standard input%s%s%s", name,
                         *refusal ? " (" : "", refusal, *refusal ? ")" : "");
    if (!shared->outcomes[OUTCOME_ACCEPTED]) {
        const char *how = !account.found ? "refused"
                          : *refusal     ? "refused or failed on"
                                         : "failed on";
        account_note_gap(&account,
                         "%s %s every well-formed file (%s), so no mutated one was tried; give one "
                         "that it reads with --seeds",
                         name, how, *refusal ? refusal : shared->groups[0].title);
    }
    if (shared->unjudged)
        account_note_gap(&account,
                         "%" PRIu64 " failure(s) of %s could not be judged: it had read no input "
                         "yet, or the run ended before a second try; run it again",
                         (uint64_t)shared->unjudged, name);
    if (!account.tested)
        account_note_gap(&account,
                         "no mutated input was tried: the run ended after %" PRIu64
                         " seeds and well-formed files; give it more --time or --runs",
                         board_runs(shared));
    return account;
}

run_account blackbox_run(const blackbox_options *given, board *shared, session_observer *observe,
                         void *context)
{
    blackbox_options options = *given;
    input_list seeds = {0};
    char *scratch = NULL;
    int lock = -1;
    pfz_error error;
    bool has_seeds = !options.seeds || load_seeds(options.seeds, &seeds, &error) == PFZ_OK;
    if (!options.max_length)
        options.max_length = choose_max_length(&seeds);
    if (has_seeds && (lock = findings_claim_folder(options.out, &error)) >= 0 &&
        findings_set_aside(options.out, &error) == PFZ_OK &&
        (scratch = folder_create_scratch(&error))) {
        /* Whoever started us may have told the kernel to reap our children. */
        signal(SIGCHLD, SIG_DFL);
        run_workers(&options, shared, &seeds, scratch, observe, context);
        folder_remove(scratch);
    } else {
        board_fail(shared, &error);
    }
    if (lock >= 0)
        close(lock);
    free(scratch);
    input_list_free(&seeds);
    return settle_account(&options, shared);
}
