#include "kernel/triage/triage.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "kernel/triage/interleaving.h"
#include "kernel/triage/scheduling.h"
#include "kernel/triage/shrink.h"
#include "kernel/triage/state.h"
#include "kernel/triage/steady.h"
#include "kernel/triage/writeup.h"
#include "lib/base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHRUNK_PROGRAMS = 4,
    PATIENT_RUNS = 300,
    PATIENCE_HALF_LIFE_MS = 30000,
    SHRINKING_MS = 120000, /* for the sequence, and again for its operations */
    PROMPT_SETTLE_MS = 20,
};

#define IDLE_ATTR "disabled=1 exclude_kernel=1"

static void announce(const triage *g, const char *what)
{
    if (g->options->on_step && g->t.status == PFZ_OK)
        g->options->on_step(g->options->context, what);
}

/* A report may come late, so the last run waits for one. */
uint64_t runs_until_hit(triage *g, const prog_list *programs, uint64_t most)
{
    for (uint64_t run = 1, voids = 0; run <= most && voids < QUICK_RUNS; run++) {
        trial_result result = trial_run(&g->t, programs, run == most ? g->settle_ms : 0);
        if (result == TRIAL_HIT)
            return run;
        voids += result == TRIAL_VOID;
    }
    return 0;
}

static bool still_hits(void *context, const prog_list *candidate)
{
    triage *g = context;
    if (clock_now_ms() > g->shrinking_ends_at)
        return false;
    g->t.r->is_up &= !g->needs_fresh_boots;
    /* A rare bug would take hours. Less patience only leaves in what could have gone. */
    uint64_t patience = g->attempts >> PFZ_MIN(g->missed_ms / PATIENCE_HALF_LIFE_MS, 32);
    uint64_t start = clock_now_ms();
    patience = PFZ_MAX(patience, PFZ_MIN(g->attempts, QUICK_RUNS));
    uint64_t run = runs_until_hit(g, candidate, patience);
    /* One lucky hit after another would shrink a race until it hardly ever comes. */
    g->is_flaky |= run > 1;
    if (run && g->is_flaky && !runs_until_hit(g, candidate, patience))
        run = 0;
    size_t lingering = prog_count_lingering(candidate->items[candidate->count - 1]);
    /* Without a wait that it needs, it would still hit now and then. */
    if (run && lingering < g->lingering) {
        run = run == 1 && runs_until_hit(g, candidate, 1) && runs_until_hit(g, candidate, 1);
        g->lingering = run ? lingering : g->lingering;
    }
    /* The same goes for a schedule. */
    if (run && g->is_scheduled &&
        prog_schedule(candidate->items[candidate->count - 1]).first == NO_OP) {
        for (unsigned more = 0; run == 1 && more < 2 * SURE_RUNS; more++)
            run = runs_until_hit(g, candidate, 1);
        run = run == 1;
        g->is_scheduled = !run;
    }
    g->missed_ms += run ? 0 : clock_now_ms() - start;
    return run && (g->t.hit_at + 1 == candidate->count || !title_is_of_check(g->t.title));
}

static void keep_range(prog_list *programs, size_t first, size_t end)
{
    for (size_t i = 0; i < programs->count; i++) {
        if (i < first || i >= end)
            prog_free(programs->items[i]);
    }
    memmove(programs->items, programs->items + first, (end - first) * sizeof(prog *));
    programs->count = end - first;
}

static op idle_open(const char *name, uint64_t type, uint64_t config)
{
    op idle = op_make(OP_OPEN, 0);
    op_set_text(&idle, ARG_TRACEPOINT, name);
    idle.attr = must_have(pfz_attr_parse(IDLE_ATTR, strlen(IDLE_ATTR), NULL));
    pfz_attr_set(idle.attr, PFZ_ATTR_TYPE, type);
    pfz_attr_set(idle.attr, PFZ_ATTR_CONFIG, config);
    return idle;
}

/* A campaign mostly holds an idle event of each kind. If that matters, the program must do it. */
static void add_idle_events(prog *program)
{
    for (size_t i = program->count, added = 0; i-- > added && program->count < PROG_MAX_OPS;) {
        const op *open = &program->ops[i];
        if (open->kind != OP_OPEN ||
            !(op_text(open, ARG_TRACEPOINT) || op_plan_attr(open).idle_software_id))
            continue;
        prog_insert(program, 0,
                    idle_open(op_text(open, ARG_TRACEPOINT),
                              pfz_attr_get(open->attr, PFZ_ATTR_TYPE),
                              pfz_attr_get(open->attr, PFZ_ATTR_CONFIG)));
        added++;
        i++;
    }
    /* Any task's event keeps perf's hooks in the scheduler on. */
    if (program->count < PROG_MAX_OPS)
        prog_insert(program, 0, idle_open(NULL, PFZ_TYPE_SOFTWARE, PFZ_COUNT_SW_DUMMY));
    prog_repair(program);
}

/* Tries the last program alone and then all of them, and then both again with more patience. */
static bool find_guilty(triage *g, prog_list *programs)
{
    static const uint64_t patience[][2] = {{PATIENT_RUNS / 3, 1}, {PATIENT_RUNS, QUICK_RUNS}};
    for (size_t round = 0; round < PFZ_COUNT(patience); round++) {
        g->t.r->is_up = false;
        if (runs_until_hit(g, &(prog_list){programs->items + programs->count - 1, 1},
                           patience[round][0])) {
            keep_range(programs, programs->count - 1, programs->count);
            return true;
        }
        if (programs->count > 1 && runs_until_hit(g, programs, patience[round][1])) {
            keep_range(programs, 0, g->t.hit_at + 1);
            return true;
        }
    }
    keep_range(programs, programs->count - 1, programs->count);
    add_idle_events(programs->items[0]);
    return runs_until_hit(g, programs, PATIENT_RUNS / 3);
}

void measure_rate(triage *g, const prog_list *programs, uint64_t sure, uint64_t enough,
                  repro_facts *rate)
{
    rate->hits = rate->runs = 0;
    g->t.r->is_up = false;
    for (uint64_t voids = 0;
         voids < RATE_RUNS && rate->runs < (rate->hits < QUICK_RUNS ? PATIENT_RUNS : enough);) {
        g->t.r->is_up &= !g->needs_fresh_boots || rate->hits < rate->runs;
        trial_result result = trial_run(&g->t, programs, g->settle_ms);
        voids += result == TRIAL_VOID;
        rate->runs += result != TRIAL_VOID;
        rate->hits += result == TRIAL_HIT;
        if (rate->hits == sure && rate->runs == sure)
            break;
    }
}

/* Which of the programs may be guilty alone, when the report came while a later one ran. */
static void try_each_alone(triage *g, prog_list *programs)
{
    for (size_t i = programs->count; programs->count > 1 && i-- > 0;) {
        if (still_hits(g, &(prog_list){programs->items + i, 1}))
            keep_range(programs, i, i + 1);
    }
}

/* The result may have hit only through what earlier candidates left behind. Then it starts over. */
static void shrink_and_measure(triage *g, prog_list *programs, repro_facts *facts)
{
    for (bool last_try = false; !last_try; g->needs_fresh_boots |= !last_try) {
        announce(g, "shrinking");
        g->shrinking_ends_at = clock_now_ms() + SHRINKING_MS;
        g->is_scheduled = prog_schedule(programs->items[programs->count - 1]).first != NO_OP;
        prog_list shrunk = prog_list_clone(programs);
        shrink_programs(&shrunk, still_hits, g);
        announce(g, "measuring the hit rate");
        measure_rate(g, &shrunk, SURE_RUNS, RATE_RUNS, facts);
        if (facts->hits || g->t.status != PFZ_OK) {
            prog_list_clear(programs);
            *programs = shrunk;
            return;
        }
        prog_list_clear(&shrunk);
        last_try = g->needs_fresh_boots;
    }
    measure_rate(g, programs, SURE_RUNS, RATE_RUNS, facts);
}

static void make_steady(triage *g, prog_list *programs)
{
    prog *waiting = prog_with_lingering(programs->items[programs->count - 1]);
    prog_list alone = {&waiting, 1};
    unsigned hits = 0;
    while (hits < 2 && runs_until_hit(g, &alone, 1))
        hits++;
    if (hits < 2) {
        prog_free(waiting);
        return;
    }
    prog_list_clear(programs);
    *XPUSH(programs->items, programs->count) = waiting;
    g->lingering = prog_count_lingering(waiting);
}

static bool hits_every_time(void *context, const prog_list *candidate)
{
    triage *g = context;
    unsigned hits = 0;
    while (hits < QUICK_RUNS &&
           trial_run(&g->t, candidate, PFZ_MIN(g->settle_ms, MACHINE_SETTLE_MS)) == TRIAL_HIT)
        hits++;
    return hits == QUICK_RUNS;
}

static bool give_schedule(triage *g, prog_list *programs, const repro_facts *rate)
{
    if (programs->count > 1 || rate->hits == rate->runs ||
        prog_schedule(programs->items[0]).first != NO_OP)
        return false;
    prog *held = find_schedule(g->t.r, programs->items[0], clock_now_ms() + SHRINKING_MS / 2,
                               hits_every_time, g);
    if (!held)
        return false;
    prog_free(programs->items[0]);
    programs->items[0] = held;
    g->attempts = 2;
    g->is_flaky = false;
    return true;
}

static void minimize(triage *g, prog_list *programs, repro_facts *facts)
{
    bool is_silent = title_is_of_check(g->t.title);
    announce(g, "looking for the guilty program");
    g->settle_ms = is_silent ? 0 : LATE_SETTLE_MS;
    if (strstr(g->t.title, "use-after-free"))
        make_steady(g, programs);
    g->is_guilty = g->lingering || find_guilty(g, programs);
    if (!g->is_guilty)
        return;
    bool is_late = g->t.was_late || programs->count > 1;
    g->settle_ms = is_silent ? 0 : is_late ? LATE_SETTLE_MS : PROMPT_SETTLE_MS;
    g->attempts = 1;
    g->needs_fresh_boots = true;
    g->shrinking_ends_at = clock_now_ms() + SHRINKING_MS;
    shrink_sequence(programs, still_hits, g);
    if (programs->count <= MOST_SHRUNK_PROGRAMS)
        try_each_alone(g, programs);
    g->needs_fresh_boots = programs->count > 1;
    measure_rate(g, programs, 2, RATE_RUNS / 2, facts);
    /* A few hits in a row do not rule out a miss now and then. */
    g->attempts = PFZ_MAX(runs_to_be_sure(facts->hits, facts->runs), QUICK_RUNS);
    if (!facts->hits || programs->count > MOST_SHRUNK_PROGRAMS)
        return;
    /* A schedule makes shrinking quick, but is easier to find in what has been shrunk. */
    bool is_scheduled = give_schedule(g, programs, facts);
    shrink_and_measure(g, programs, facts);
    if (!is_scheduled && facts->hits && give_schedule(g, programs, facts))
        shrink_and_measure(g, programs, facts);
}

/* The patch stays empty unless the window is narrow, and the kernel's source is at hand. */
static void describe_race(triage *g, const prog *program, pfz_buf *text, pfz_buf *patch)
{
    interleaving race = interleaving_observe(g->t.r, program, g->options->vmlinux);
    interleaving_print(&race, text);
    if (g->is_narrow && text->size && interleaving_print_patch(&race, patch)) {
        pfz_buf_puts(text, "\nA swept delay missed the window. " FINDING_PATCH " widens it.\n");
    } else if (g->is_narrow && text->size) {
        pfz_buf_truncate(patch, 0);
        pfz_buf_puts(text, "\nA swept delay missed the window. To widen it, put mdelay(10) where "
                           "a side waits.\n");
    }
    interleaving_clear(&race);
}

static pfz_status finish(triage *g, prog_list *programs, repro_facts *facts, pfz_error *error)
{
    const char *folder = g->item->path;
    pfz_buf source = {0}, trace = {0}, race = {0}, patch = {0}, needs = {0};
    bool is_silent = title_is_of_check(g->t.title);
    announce(g, "trying it as an ordinary user");
    find_privilege(g, programs, facts, &needs);
    pfz_buf_append(&trace, g->t.trace.data, g->t.trace.size);
    announce(g, "trying the C file");
    facts->has_c = confirm_c(g, programs, facts, &source);
    describe_race(g, programs->items[programs->count - 1], &race, &patch);
    facts->state = REPRO_MINIMIZED;
    facts->operations = prog_list_operations(programs);
    finding found = g->item->found;
    found.repro = *facts;
    writeup text = {&found,
                    programs,
                    machine_target(g->t.r->m),
                    accel_names[g->t.r->from->accel],
                    needs.data,
                    g->note,
                    is_silent ? &g->t.wrong : NULL,
                    programs->items[programs->count - 1],
                    is_silent ? (pfz_span){0} : pfz_span_of_buf(&trace),
                    race.data,
                    g->options->vmlinux,
                    &g->t.r->from->options.modules};
    pfz_status status = g->t.status;
    if (status == PFZ_OK && g->item->found.repro.has_c && !facts->has_c && !g->is_refuted) {
        announce(g, "the new C file did not hit, so the earlier reproducer stays");
        *facts = g->item->found.repro;
    } else if (status == PFZ_OK) {
        status = finding_save_minimal(folder, programs, error);
        if (status == PFZ_OK)
            status = file_replace_in(folder, facts->has_c ? FINDING_C : FINDING_UNCONFIRMED_C,
                                     &source, error);
        if (status == PFZ_OK && g->is_refuted && g->item->found.repro.has_c)
            announce(g, "the earlier " FINDING_C " is kept, but no longer counts as confirmed");
        if (status == PFZ_OK && patch.size)
            status = file_replace_in(folder, FINDING_PATCH, &patch, error);
        if (status == PFZ_OK && facts->has_c)
            file_remove_in(folder, FINDING_UNCONFIRMED_C);
        status = status == PFZ_OK ? writeup_save(&text, folder, error) : status;
    }
    pfz_buf *all[] = {&source, &trace, &race, &patch, &needs};
    for (size_t i = 0; i < PFZ_COUNT(all); i++)
        pfz_buf_free(all[i]);
    return status;
}

/* Each hit of a hang lasts as long as its detector waits. */
static char *hasten(const char *title, machine_options *conditions)
{
    static const struct {
        const char *title, *arguments;
    } detectors[] = {
        {"hung task",
         "sysctl.kernel.hung_task_timeout_secs=4 sysctl.kernel.hung_task_check_interval_secs=1"},
        {"soft lockup", "watchdog_thresh=2"},
        {"RCU stall", "rcupdate.rcu_cpu_stall_timeout=4"},
    };
    if (strcmp(title, MACHINE_SILENT_TITLE) == 0 || strstr(title, "unkillable task") == title)
        conditions->silence_ms =
            PFZ_MIN(conditions->silence_ms, PFZ_MAX(4 * conditions->stuck_ms, 15000));
    for (size_t i = 0; i < PFZ_COUNT(detectors); i++) {
        if (strncmp(title, detectors[i].title, strlen(detectors[i].title)) == 0)
            return xprintf("%s %s", conditions->append ? conditions->append : "",
                           detectors[i].arguments);
    }
    return NULL;
}

/* That a finding did not come means something only if its runs could have shown it. */
static pfz_status judge_absence(const triage *g, pfz_error *error)
{
    const trial *t = &g->t;
    const char *modules = g->item->found.modules;
    const char *cause = t->loss[0] ? t->loss
                        : modules && !modules_include(&g->conditions.modules, modules)
                            ? "it was found with --module"
                        : t->judged          ? NULL
                        : t->other[0]        ? t->other
                        : trial_hindrance(t) ? trial_hindrance(t)
                                             : "it holds no program";
    return cause ? pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET, "%s: not tested: %s",
                            g->item->path, cause)
                 : PFZ_OK;
}

/* The result is to be freed once the trial is cleared. */
static char *start(triage *g, replayer *r)
{
    char *append = hasten(g->item->title, &g->conditions);
    g->conditions.append = append ? append : g->conditions.append;
    replayer_set_conditions(r, &g->conditions);
    r->from->options.expects_reboots = true;
    trial_start(&g->t, r, g->item);
    return append;
}

bool triage_shrink(replayer *r, const triage_options *options, replay_case *item)
{
    triage g = {options,
                item,
                .conditions = options->conditions,
                .attempts = 1,
                .shrinking_ends_at = clock_now_ms() + SHRINKING_MS,
                .settle_ms = PROMPT_SETTLE_MS};
    char *append = start(&g, r);
    bool hits = runs_until_hit(&g, &item->programs, QUICK_RUNS);
    if (hits)
        shrink_programs(&item->programs, still_hits, &g);
    replayer_set_conditions(r, &options->conditions);
    trial_clear(&g.t);
    free(append);
    return hits && g.t.status == PFZ_OK;
}

pfz_status triage_run(replayer *r, const triage_options *options, replay_case *item,
                      pfz_error *error)
{
    triage g = {options, item, .conditions = options->conditions};
    char *append = start(&g, r);
    prog_list programs = prog_list_clone(&item->programs);
    repro_facts facts = {REPRO_FAILED};
    if (programs.count)
        minimize(&g, &programs, &facts);
    pfz_status status = PFZ_OK;
    if (g.t.status == PFZ_OK)
        status = facts.hits ? finish(&g, &programs, &facts, error) : judge_absence(&g, error);
    if (g.t.status == PFZ_OK && status == PFZ_OK && !facts.hits)
        status = writeup_note_failure(item->path, error);
    if (g.t.status != PFZ_OK && g.is_guilty && item->found.repro.state != REPRO_MINIMIZED &&
        prog_list_operations(&programs) < prog_list_operations(&item->programs))
        finding_save_minimal(item->path, &programs, NULL);
    if (g.t.status != PFZ_OK) {
        status = PFZ_ERR_IO;
        *error = g.t.error;
    }
    if (status == PFZ_OK)
        item->found.repro = facts;
    replayer_set_conditions(r, &options->conditions);
    prog_list_clear(&programs);
    trial_clear(&g.t);
    free(append);
    return status;
}
