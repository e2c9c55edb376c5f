/* Runs the CALL rows of prog/ops.def. */
#include "guest/executor/task.h"
#include "guest/runtime/all.h"

static int int_argument(const op_call *call, arg_id id)
{
    if (arg_names_event(id))
        return event_fd(call->arg[id]);
    return id == ARG_BPF ? bpf_fd(call->arg[id]) : (int)call->arg[id];
}

/* A ring may be gone, or in part protected. */
static int run_call(const op_call *call, void (*function)(const void *call))
{
    if (!op_takes((op_kind)call->step->kind, ARG_RING))
        function(call);
    else if (!self.rings[call->arg[ARG_RING]].start)
        return ENXIO;
    else if (guarded(function, call) != 0)
        return EFAULT;
    return call->state->result.status;
}

#define INT(id) int_argument(call, ARG_##id)
#define U64(id) call->arg[ARG_##id]
#define RING self.rings[call->arg[ARG_RING]]
#define OP(...)
#define CALL(id, name, needs, allows, effect, weight, expression) \
    static void call_##name(const void *context)                  \
    {                                                             \
        const op_call *call = context;                            \
        call->state->result.status = status_of(expression);       \
    }                                                             \
    int run_##name(const op_call *call)                           \
    {                                                             \
        return run_call(call, call_##name);                       \
    }
#include "common/prog/ops.def"
