/* What the files of the model's steps share. */
#ifndef PFZ_MODEL_STEPS_H
#define PFZ_MODEL_STEPS_H

#include "common/model/model.h"

/* The operation that is being taken in. */
typedef struct change {
    const op *step;
    op_result result;
    bool succeeded;
    process *own;
    event_state *named; /* by its `event`, or else by its `ring`; may be NULL */
} change;

typedef void step_function(model *m, const change *c);

/* steps.c */

void model_switch(const model *m, event_state *counter, switch_state state, bool surely);
void model_count_probes(model *m, const op *step, const pfz_attr *attr, const open_call *call);

/* ioctls.c */

step_function step_ioctl, step_link, step_on_signal;

/* mappings.c */

void model_redirect(event_state *writer, event_state *to);
step_function step_mmap, step_remap, step_consume, step_touch, step_scribble, step_poll;

#endif
