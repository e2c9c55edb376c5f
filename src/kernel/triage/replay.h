/* Runs saved programs. */
#ifndef PFZ_TRIAGE_REPLAY_H
#define PFZ_TRIAGE_REPLAY_H

#include "common/target/target.h"
#include "kernel/triage/findings.h"

/* One program, or a finding's: the minimal ones if it has them, and else all that it saved. */
typedef struct replay_case {
    char *path;
    prog_list programs;
    pfz_buf source; /* of a C file, which has no program */
    finding found;  /* its title is NULL for a plain program */
    /* The title that a finding's report has today, which may differ from the stored one. */
    char title[REPORT_TITLE_SIZE];
} replay_case;

typedef struct case_list {
    replay_case *items;
    size_t count;
} case_list;

/* Adds a program, a finding, or all of either below a folder. A folder with none is an error. */
pfz_status cases_add(case_list *cases, const char *path, pfz_error *error);
bool is_c_file(const char *path);
pfz_status cases_add_c(case_list *cases, const char *path, pfz_error *error);
void cases_clear(case_list *cases);

/* Which of a machine's options the user has chosen. */
typedef struct chosen_options {
    bool user, paranoid, append, cpus, memory;
} chosen_options;

/* A finding replays as it was found, but for what is chosen. The result points into the case. */
machine_options case_conditions(const replay_case *item, machine_options options,
                                chosen_options chosen);

typedef struct replayer {
    launcher *from;
    machine *m;
    uint64_t sequence;
    bool is_up;
    boot_notes boots; /* of all its boots together */
} replayer;

pfz_status replayer_open(replayer *r, const machine_options *options, pfz_error *error);
/* Takes over the launcher. */
void replayer_adopt(replayer *r, launcher *from);
void replayer_close(replayer *r);

/* A change of user, paranoia, guest size or command line means a reboot. `wanted` must outlive its
 * use. */
void replayer_set_conditions(replayer *r, const machine_options *wanted);

/* Unless it is up. */
pfz_status replayer_boot(replayer *r, pfz_error *error);
/* Boots first if need be. It fails when that does, and after a Ctrl-C. `how` has no program.
 * If any were submitted ahead, the oldest of those is taken to be this one. */
pfz_status replayer_run(replayer *r, const prog *program, job how, outcome *result,
                        pfz_error *error);
/* Its two halves, so that several guests can work at once. */
pfz_status replayer_submit(replayer *r, const prog *program, job how, pfz_error *error);
pfz_status replayer_wait(replayer *r, outcome *result, pfz_error *error);
/* Gives the kernel a moment to report what the last program set off. */
outcome replayer_settle(replayer *r, uint64_t milliseconds);

#endif
