/* The findings of a campaign: a folder for each title, with what its first and latest hits left. */
#ifndef PFZ_REPRO_FINDINGS_H
#define PFZ_REPRO_FINDINGS_H

#include "runner/machine.h"

#define FINDING_FILE "finding.txt"
#define FINDING_PROGRAMS "programs"
#define FINDING_REPORT "report.txt"
#define FINDING_C "repro.c"
#define FINDING_UNCONFIRMED_C "unconfirmed.c"

#define FINDING_CONSOLE "console.log"
#define FINDING_REPEATS "repeats"

/* All that perfuzz writes in a finding's folder, as a pattern for os/owned.h. */
#define FINDING_OWN_FILES                                               \
    "repeats/|(repeats/[0-9]+/)?((finding|report)\\.txt|console\\.log|" \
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

/* A crash, a loss or a violation, while the machine still has what led to it. */
typedef struct sighting {
    const machine *m;
    const launcher *from;
    symptom what;
    const job *running;    /* may be NULL */
    const char *vmlinux;   /* may be NULL */
    uint64_t seconds;      /* into the campaign */
    const report *at_boot; /* NULL but for a report from the boot */
} sighting;

typedef struct findings {
    char *folder;
    finding *items;
    size_t count;
} findings;

pfz_status finding_load(const char *folder, finding *found, pfz_error *error);
pfz_status finding_save(const char *folder, const finding *found, pfz_error *error);
void finding_clear(finding *found);
/* Free it. */
char *finding_folder_name(const char *title, const known_bug *known);

/* repro.prog, after before-1.prog and so on if it takes several. There may be none. */
pfz_status finding_save_minimal(const char *folder, const prog_list *programs, pfz_error *error);
pfz_status finding_load_minimal(const char *folder, prog_list *programs, pfz_error *error);

/* Opens CAMPAIGN/KIND, which is made when the first is added. On failure it lists all that it could
 * read. */
pfz_status findings_open(findings *list, const char *campaign, const char *kind, pfz_error *error);
void findings_close(findings *list);
/* NULL if there is none. A known bug's finding is apart from others with its title. */
finding *findings_find(const findings *list, const char *title, const known_bug *known);
/* Moves one to the other list, unless that has its title already. */
pfz_status findings_move(findings *from, size_t index, findings *to, pfz_error *error);
/* Counts and saves it. NULL when that fails. The result is good until the next call. */
finding *findings_add(findings *list, const sighting *seen, pfz_error *error);

/* Saves what led to a loss or to a stuck program as CAMPAIGN/SERIES/NUMBER, like a finding. */
pfz_status mishap_save(const char *campaign, const char *series, uint64_t number,
                       const sighting *seen, pfz_error *error);

#endif
