/* Narrows a run to chosen PMUs, attr fields or kernel functions. */
#ifndef PFZ_CAMPAIGN_FOCUS_H
#define PFZ_CAMPAIGN_FOCUS_H

#include "common/gen/gen.h"
#include "kernel/campaign/features.h"
#include "kernel/patch/patch.h"

/* Appends the names of the list "a,b,c" that may be functions, one a line. */
void focus_wanted_functions(const char *list, pfz_buf *names);
/* Fills in the generator's focus. A name that means nothing on the target is PFZ_ERR_USAGE. */
pfz_status focus_resolve(const char *list, generator *gen, pfz_error *error);

/*
 * The target must have been asked for its functions. Gives why it cannot steer, or NULL. The attr's
 * fields that it names are set more often. `vmlinux` may be NULL.
 */
const char *focus_on_patch(generator *gen, const patch *changes, const char *vmlinux);
void focus_clear(generator *gen);
/* With a patch in focus, leaves only the edges in its functions and near them. */
void focus_narrow(const generator *gen, feature_list *features);
bool focus_is_in_patch(const generator *gen, uint64_t feature);
/* How many times less of a campaign it deserves than an edge at a changed line. */
unsigned focus_remoteness(const generator *gen, uint64_t feature);
bool focus_is_set(const generator *gen);
/* Whether the run touched something of each kind that is in focus. */
bool focus_is_met(const generator *gen, const prog *program, const op_result *results,
                  const feature_list *features);

#endif
