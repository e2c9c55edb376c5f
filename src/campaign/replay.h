/* Runs saved programs, one at a time. */
#ifndef PFZ_CAMPAIGN_REPLAY_H
#define PFZ_CAMPAIGN_REPLAY_H

#include "campaign/findings.h"
#include "target/target.h"

/* One program, or the sequence that a finding saved. */
typedef struct replay_case {
    char *path;
    prog **programs;
    size_t count;
    finding found; /* its title is NULL for a plain program */
} replay_case;

typedef struct case_list {
    replay_case *items;
    size_t count;
} case_list;

/* Adds a program, a finding, or all of either below a folder. A folder with none is an error. */
pfz_status cases_add(case_list *cases, const char *path, pfz_error *error);
void cases_clear(case_list *cases);

typedef struct replayer {
    launcher *from;
    machine *m;
    target *kernel; /* NULL until the first boot; not probed */
    uint64_t sequence;
    bool is_up;
} replayer;

pfz_status replayer_open(replayer *r, const machine_options *options, pfz_error *error);
void replayer_close(replayer *r);

/* Takes the user, the paranoia, the guest's size and its command line. A change means a reboot. */
void replayer_set_conditions(replayer *r, const machine_options *wanted);

/* Boots first if need be. It fails when that does, and after a Ctrl-C. */
pfz_status replayer_run(replayer *r, const prog *program, trace_kind trace, outcome *result,
                        pfz_error *error);
/* Gives the kernel a moment to report what the last program set off. */
outcome replayer_settle(replayer *r);

#endif
