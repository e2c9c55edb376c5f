/* The verdict on a C file, which may be ours, syzkaller's or anyone's. */
#include "common/os/alloc.h"
#include "kernel/emit/emit.h"
#include "kernel/triage/compile.h"
#include "kernel/triage/state.h"
#include "kernel/triage/suite.h"
#include "lib/base/escape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAILS_TITLE "the reproducer exits with 1"

/* With 1, a test says that the kernel is wrong, and syzkaller that its set-up has failed. */
static bool has_failed_its_test(trial *t, c_heading heading)
{
    char *title = xspandup(heading.title), *name = xspandup(heading.known);
    const known_bug *known = known_bug_find(name);
    bool is_titled = heading.is_ours && title_is_of_check(title);
    symptom seen = {
        is_titled ? title : FAILS_TITLE,
        known && known_bug_is_in(known, machine_target(t->r->m)->release_number) ? known : NULL};
    bool fails = !ignored_note(t->ignored, &t->r->from->options, &seen);
    if (fails) {
        pfz_copy_printable(t->title, sizeof t->title, seen.title, strlen(seen.title));
        t->known = seen.known;
    }
    free(title);
    free(name);
    return fails;
}

/* Other people's repeat themselves for ever, so being stopped is how they pass. */
static void explain_end(const trial *t, c_heading heading, pfz_buf *reason)
{
    if (t->was_stopped && heading.is_ours)
        pfz_buf_puts(reason, "it did not end; give it more --time");
    else if (!t->was_stopped && t->exit_code < 0)
        pfz_buf_printf(reason, "it died of signal %d", -t->exit_code);
    else if (!t->was_stopped && t->exit_code)
        pfz_buf_printf(reason, "it exited with %d", t->exit_code);
}

static void run_once(job how, c_heading heading, case_result *result)
{
    trial *t = &result->t;
    char title[sizeof t->title];
    prog *none = prog_new();
    /* Any report counts, whatever an earlier run gave. */
    memcpy(title, t->title, sizeof title);
    t->title[0] = '\0';
    trial_result one = trial_run_binary(t, how, none, LATE_SETTLE_MS);
    bool is_verdict = t->exit_code == 1 && !heading.is_syzkallers;
    if (one == TRIAL_MISS && is_verdict)
        one = has_failed_its_test(t, heading) ? TRIAL_HIT : TRIAL_MISS;
    else if (one == TRIAL_MISS && !result->reason.size)
        explain_end(t, heading, &result->reason);
    else if (one == TRIAL_VOID && !result->reason.size)
        pfz_buf_puts(&result->reason, t->loss[0] ? t->loss : "a run ended another way");
    if (one != TRIAL_HIT)
        memcpy(t->title, title, sizeof title);
    result->runs += one != TRIAL_VOID;
    result->hits += one == TRIAL_HIT;
    /* It may have changed anything. */
    t->r->is_up = false;
    prog_free(none);
}

void replay_c_file(const suite_options *options, case_result *result)
{
    trial *t = &result->t;
    c_heading heading = c_heading_of(pfz_span_of_buf(&result->item->source));
    pfz_buf binary = {0};
    pfz_error error;
    if (compile_file(t->r->from->arch, result->item->path, &binary, &error) != PFZ_OK)
        pfz_buf_printf(&result->reason, "it does not compile: %s", error.message);
    /* Ours start as root, and change their user themselves. */
    job how = {.binary = pfz_span_of_buf(&binary),
               .binary_ms = (uint32_t)(1000 * options->seconds),
               .binary_uid = heading.is_ours && !options->chosen.user ? 0 : options->machine.uid};
    for (uint64_t left = PFZ_MAX(options->runs, 1); binary.size && left && t->status == PFZ_OK;
         left--)
        run_once(how, heading, result);
    result->untested = !result->hits && result->reason.size ? result->reason.data : NULL;
    pfz_buf_free(&binary);
}
