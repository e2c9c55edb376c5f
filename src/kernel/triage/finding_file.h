/* One finding, and the files in its folder. */
#ifndef PFZ_TRIAGE_FINDING_FILE_H
#define PFZ_TRIAGE_FINDING_FILE_H

#include "kernel/check/check.h"

#define FINDING_FILE "finding.txt"
#define FINDING_PROGRAMS "programs"
#define FINDING_REPORT "report.txt"
#define FINDING_C "repro.c"
#define FINDING_UNCONFIRMED_C "unconfirmed.c"
#define FINDING_PATCH "delay.patch"

#define FINDING_CONSOLE "console.log"
#define FINDING_REPEATS "repeats"

/* All that perfuzz writes in a finding's folder, as a pattern for os/owned.h. */
#define FINDING_OWN_FILES                                                             \
    "repeats/|(repeats/[0-9]+/)?((finding|report)\\.txt|console\\.log|delay\\.patch|" \
    "(repro|unconfirmed)\\.c|(repro|before-[0-9]+|programs/[0-9]{12,})\\.prog|programs/)"

/* How perfuzz 0.2.0 titled a known bug. What it does follows. */
#define FINDING_OLD_KNOWN_TITLE CHECK_TITLE_PREFIX "known: "

typedef enum repro_state {
    REPRO_PENDING,
    REPRO_MINIMIZED,
    REPRO_FAILED,
    REPRO_STATE_LIMIT
} repro_state;

extern const char *const repro_state_names[REPRO_STATE_LIMIT];

typedef struct repro_facts {
    repro_state state;
    uint64_t operations, hits, runs;
    uint64_t has_c; /* 1 when a C file has hit too */
} repro_facts;

/* In a few words, for the user. */
void repro_facts_print(const repro_facts *facts, pfz_buf *out);

typedef struct finding {
    char *title;
    char
        *known; /* a known bug's name, or "no"; NULL if perfuzz 0.2.0 found it, which did not ask */
    char *name; /* of its folder */
    uint64_t count;
    uint64_t first_seconds; /* into its campaign */
    char *detail;           /* of an ABI violation */
    char *kernel;           /* its release */
    char *append;
    char *modules;    /* their names, with a space between */
    char *parameters; /* theirs, as "name: a=1; other: b=2" */
    uint64_t program; /* the sequence number of the one then running, or 0 */
    uint64_t uid;
    int64_t paranoid;
    uint64_t cpus, memory_mb; /* of the guest; 0 if there was none */
    uint64_t at_boot;         /* 1 if the kernel reported it before any program ran */
    uint64_t failed_attempts; /* to minimize it */
    repro_facts repro;
} finding;

/* NULL if it is none. */
const known_bug *finding_bug(const finding *found);

pfz_status finding_load(const char *folder, finding *found, pfz_error *error);
pfz_status finding_save(const char *folder, const finding *found, pfz_error *error);
void finding_clear(finding *found);
/* Free it. */
char *finding_folder_name(const char *title, const known_bug *known);

/* repro.prog, after before-1.prog and so on if it takes several. There may be none. */
pfz_status finding_save_minimal(const char *folder, const prog_list *programs, pfz_error *error);
pfz_status finding_load_minimal(const char *folder, prog_list *programs, pfz_error *error);

#endif
