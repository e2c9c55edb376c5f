/* What the files of scenarios share. */
#ifndef PFZ_GEN_SCENARIOS_H
#define PFZ_GEN_SCENARIOS_H

#include "common/gen/builder.h"

bool holds_event(builder *b, int event);
/* Opens and attaches an event. NO_EVENT when it is not expected to open. */
int start_event(builder *b, open_request request);
void add_members(builder *b, int leader, size_t count);
/* Makes the event fire, and looks at the result. */
void exercise_event(builder *b, int event);

void spin_past_tick(builder *b);
void scenario_across_ticks(builder *b);

/* hardware.c */
void scenario_multiplexing(builder *b);
void scenario_tracing(builder *b);

/* privileges.c */
void scenario_privileges(builder *b);

#endif
