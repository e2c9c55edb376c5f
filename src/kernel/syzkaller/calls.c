/* The operations for each call, but for those on memory. The numbers are those of x86-64 and arm64.
 */
#include "kernel/syzkaller/importer.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

#define NO_EVENT "its descriptor is no perf event"
#define NO_USE "perfuzz has no operation for this use of it"

enum {
    FIRST_DESCRIPTOR = 3,
    MOST_POLL_MS = 100,
    FIOASYNC_REQUEST = 0x5452,
    RANGE_ON_EXEC = 4 /* CLOSE_RANGE_CLOEXEC */
};

/* Past the table for one that is none. */
static uint64_t number_of(const importer *im, const syz_value *value)
{
    resource named =
        value->kind == SYZ_RESOURCE ? im->resources[value->number] : (resource){IS_UNSET};
    return value->kind != SYZ_RESOURCE   ? (uint32_t)value->number
           : named.kind == IS_DESCRIPTOR ? named.number
                                         : UINT32_MAX;
}

static descriptor descriptor_of(const importer *im, const syz_value *value)
{
    uint64_t number = number_of(im, value);
    return number < FIRST_DESCRIPTOR  ? (descriptor){FD_IS_FILE}
           : number < SYZ_DESCRIPTORS ? im->descriptors[number]
                                      : (descriptor){FD_IS_CLOSED};
}

uint64_t import_event_name(const importer *im, const syz_value *value)
{
    descriptor named = descriptor_of(im, value);
    return named.kind == FD_IS_EVENT            ? named.name
           : named.kind != FD_IS_CLOSED         ? FD_FILE
           : number_of(im, value) == UINT32_MAX ? FD_NONE
                                                : FD_BAD;
}

resource import_descriptor(importer *im, descriptor made)
{
    for (uint16_t number = FIRST_DESCRIPTOR; number < SYZ_DESCRIPTORS && made.kind; number++) {
        if (im->descriptors[number].kind == FD_IS_CLOSED) {
            im->descriptors[number] = made;
            return (resource){IS_DESCRIPTOR, number};
        }
    }
    return (resource){IS_UNSET};
}

static bool is_held(const importer *im, unsigned event)
{
    for (const descriptor *each = im->descriptors; each < im->descriptors + SYZ_DESCRIPTORS;
         each++) {
        if (each->kind == FD_IS_EVENT && each->name == event)
            return true;
    }
    return false;
}

static uint64_t free_event(importer *im)
{
    unsigned name = pfz_popcount(im->used_events);
    im->used_events |= (1u << name) & (unsigned)pfz_low_bits(PROG_EVENTS);
    for (unsigned old = 0; name == PROG_EVENTS && old < PROG_EVENTS; old++)
        name = is_held(im, old) ? name : old;
    return name < PROG_EVENTS ? name : FD_NONE;
}

static uint64_t pid_of(const importer *im, const syz_value *value, bool of_cgroup)
{
    resource named =
        value->kind == SYZ_RESOURCE ? im->resources[value->number] : (resource){IS_UNSET};
    int32_t number = value->kind == SYZ_NUMBER ? (int32_t)value->number : 1;
    if (of_cgroup && descriptor_of(im, value).kind == FD_IS_CGROUP)
        return PID_C0 + descriptor_of(im, value).name;
    if (named.kind == IS_TASK && !of_cgroup)
        return named.number;
    /* An async call is on a thread only so that it does not wait. */
    return number == 0    ? (im->task ? PID_T0 : PID_SELF)
           : number == -1 ? PID_ALL
           : number < 0   ? PID_NEGATIVE
                          : PID_GONE;
}

static const char *opens(importer *im)
{
    op step = op_make(OP_OPEN, 0);
    import_attr(ARGUMENT(im, 0), &step);
    step.arg[ARG_FLAGS] = NUMBER(im, 4);
    step.arg[ARG_PID] = pid_of(im, ARGUMENT(im, 1), NUMBER(im, 4) & PFZ_FLAG_PID_CGROUP);
    step.arg[ARG_CPU] = (uint64_t)(int32_t)NUMBER(im, 2);
    step.arg[ARG_GROUP] = import_event_name(im, ARGUMENT(im, 3));
    step.arg[ARG_EVENT] = free_event(im);
    im->result = import_descriptor(
        im, (descriptor){step.arg[ARG_EVENT] < PROG_EVENTS ? FD_IS_EVENT : FD_IS_FILE,
                         (uint8_t)step.arg[ARG_EVENT]});
    import_op(im, step);
    return NULL;
}

static op on_event(const importer *im, op_kind kind, const syz_value *event)
{
    op step = op_make(kind, 0);
    step.arg[ARG_EVENT] = import_event_name(im, event);
    return step;
}

static const char *keep_if_of_event(importer *im, op step)
{
    if (step.arg[ARG_EVENT] >= PROG_EVENTS)
        return NO_EVENT;
    import_op(im, step);
    return NULL;
}

static const char *notifies(importer *im, bool is_on)
{
    op step = on_event(im, OP_NOTIFY, ARGUMENT(im, 0));
    step.arg[ARG_ON] = is_on;
    return keep_if_of_event(im, step);
}

/* IOC_LIMIT for one that is not perf's. */
static ioctl_request request_of(const importer *im)
{
    pfz_span name = im->call->arguments.name;
    uint64_t number = NUMBER(im, 1);
    if (number >> 8 & 0xff)
        return (number >> 8 & 0xff) != '$' ? IOC_LIMIT
                                           : (ioctl_request)PFZ_MIN(number & 0xff, IOC_UNKNOWN);
    ioctl_request request =
        pfz_span_consume_any_case(&name, "ioctl$PERF_EVENT_IOC_") ? 0 : IOC_LIMIT;
    while (request < IOC_LIMIT && !pfz_span_is(name, prog_args[ARG_REQUEST].words[request]))
        request++;
    return request;
}

/* The first number of a struct, or of a blob. */
static uint64_t first_number(const syz_value *value)
{
    uint64_t number = 0;
    while (value->count)
        value = value->items;
    for (size_t i = PFZ_MIN(value->bytes.size, sizeof number); i-- > 0;)
        number = number << 8 | (uint8_t)value->bytes.data[i];
    return value->kind == SYZ_NUMBER ? value->number : number;
}

static const char *first_text(const syz_value *value)
{
    while (value->count)
        value = value->items;
    return pfz_buf_string(&value->bytes);
}

static const char *controls(importer *im)
{
    const uint64_t pointing =
        PFZ_BIT(IOC_PERIOD) | PFZ_BIT(IOC_SET_FILTER) | PFZ_BIT(IOC_ID) | PFZ_BIT(IOC_QUERY_BPF);
    const syz_value *last = ARGUMENT(im, 2);
    ioctl_request request = request_of(im);
    if (request == IOC_LIMIT)
        return NUMBER(im, 1) == FIOASYNC_REQUEST ? notifies(im, first_number(last))
                                                 : "it is no request of perf's";
    op step = on_event(im, OP_IOCTL, ARGUMENT(im, 0));
    step.arg[ARG_REQUEST] = request;
    step.arg[ARG_POINTER] =
        (pointing >> request & 1) && last->kind != SYZ_POINTER ? POINTER_NULL : POINTER_GOOD;
    if (request == IOC_SET_OUTPUT)
        step.arg[ARG_TO] = import_event_name(im, last);
    else if (request == IOC_MODIFY_ATTRIBUTES)
        import_attr(last, &step);
    else if (request == IOC_SET_FILTER)
        op_set_text(&step, ARG_FILTER, first_text(last));
    else if (request != IOC_SET_BPF)
        step.arg[ARG_VALUE] = first_number(last);
    import_op(im, step);
    return NULL;
}

/* Only an event's last descriptor closes it. */
static const char *close_number(importer *im, uint64_t number)
{
    descriptor old =
        number < SYZ_DESCRIPTORS ? im->descriptors[number] : (descriptor){FD_IS_CLOSED};
    op step = op_make(OP_CLOSE, 0);
    if (old.kind == FD_IS_CLOSED)
        return NO_EVENT;
    im->descriptors[number].kind = FD_IS_CLOSED;
    step.arg[ARG_EVENT] = old.name;
    if (old.kind == FD_IS_EVENT && !is_held(im, old.name))
        import_op(im, step);
    return old.kind == FD_IS_FILE ? NO_EVENT : NULL;
}

static const char *closes(importer *im)
{
    return close_number(im, number_of(im, ARGUMENT(im, 0)));
}

static const char *closes_range(importer *im)
{
    const char *reason = NO_EVENT;
    if (NUMBER(im, 2) & RANGE_ON_EXEC)
        return NO_USE;
    uint64_t last = PFZ_MIN(number_of(im, ARGUMENT(im, 1)), SYZ_DESCRIPTORS);
    for (uint64_t number = number_of(im, ARGUMENT(im, 0)); number <= last; number++)
        reason = close_number(im, number) ? reason : NULL;
    return reason;
}

static const char *duplicates(importer *im)
{
    descriptor old = descriptor_of(im, ARGUMENT(im, 0));
    im->result = import_descriptor(im, old);
    return old.kind > FD_IS_FILE ? NULL : NO_EVENT;
}

static const char *duplicates_onto(importer *im)
{
    descriptor old = descriptor_of(im, ARGUMENT(im, 0));
    uint64_t number = number_of(im, ARGUMENT(im, 1));
    if (old.kind == FD_IS_CLOSED || number >= SYZ_DESCRIPTORS)
        return NO_EVENT;
    const char *reason =
        number == number_of(im, ARGUMENT(im, 0)) ? NO_EVENT : close_number(im, number);
    im->descriptors[number] = old;
    im->result = (resource){IS_DESCRIPTOR, (uint16_t)number};
    return old.kind > FD_IS_FILE ? NULL : reason;
}

static const char *controls_file(importer *im)
{
    uint64_t command = NUMBER(im, 1);
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? duplicates(im)
           : command == F_SETFL                             ? notifies(im, NUMBER(im, 2) & O_ASYNC)
                                                            : NO_USE;
}

static const char *reads(importer *im)
{
    op step = on_event(im, OP_READ, ARGUMENT(im, 0));
    step.arg[ARG_SIZE] = PFZ_MIN(NUMBER(im, 2), PROG_READ_BYTES);
    step.arg[ARG_POINTER] = ARGUMENT(im, 1)->kind == SYZ_POINTER ? POINTER_GOOD : POINTER_NULL;
    return keep_if_of_event(im, step);
}

static const char *reads_vector(importer *im)
{
    op step = on_event(im, OP_READ, ARGUMENT(im, 0));
    step.arg[ARG_SIZE] =
        PFZ_MIN(syz_item(syz_item(syz_item(ARGUMENT(im, 1), 0), 0), 1)->number, PROG_READ_BYTES);
    return keep_if_of_event(im, step);
}

static const char *poll_for(importer *im, uint64_t ms)
{
    const syz_value *list = syz_item(ARGUMENT(im, 0), 0);
    const char *reason = NO_EVENT;
    for (size_t i = 0; i < list->count; i++) {
        op step = on_event(im, OP_POLL, syz_item(&list->items[i], 0));
        step.arg[ARG_VALUE] = reason ? PFZ_MIN(ms, MOST_POLL_MS) : 0;
        reason = keep_if_of_event(im, step) ? reason : NULL;
    }
    return reason;
}

static const char *polls(importer *im)
{
    return poll_for(im, NUMBER(im, 2));
}

static const char *polls_finely(importer *im)
{
    const syz_value *time = syz_item(ARGUMENT(im, 2), 0);
    bool is_long = ARGUMENT(im, 2)->kind != SYZ_POINTER || syz_item(time, 0)->number;
    return poll_for(im, is_long ? MOST_POLL_MS : syz_item(time, 1)->number / 1000000);
}

static const char *watches(importer *im)
{
    op step = on_event(im, OP_EPOLL, ARGUMENT(im, 2));
    step.arg[ARG_ON] = (first_number(ARGUMENT(im, 3)) & EPOLLET) != 0;
    return NUMBER(im, 1) == EPOLL_CTL_ADD ? keep_if_of_event(im, step) : NO_USE;
}

static const char *opens_file(importer *im)
{
    pfz_span name = im->call->arguments.name;
    bool is_cgroup = pfz_span_is(name, "openat$cgroup_root") || pfz_span_is(name, "openat$cgroup");
    im->result = import_descriptor(im, (descriptor){is_cgroup ? FD_IS_CGROUP : FD_IS_FILE,
                                                    pfz_span_is(name, "openat$cgroup")});
    return is_cgroup ? NULL : NO_EVENT;
}

static const char *names_itself(importer *im)
{
    im->result = (resource){IS_TASK, 0};
    return NULL;
}

static const char *works(importer *im, work_kind kind)
{
    op step = op_make(OP_WORK, 0);
    step.arg[ARG_KIND] = kind;
    import_op(im, step);
    return NULL;
}

unsigned import_fork(importer *im, child_kind as)
{
    op step = op_make(OP_FORK, 0);
    unsigned child = pfz_popcount(im->tasks.forked) + 1;
    if (child == PROG_TASKS)
        return 0;
    step.arg[ARG_CHILD] = child;
    step.arg[ARG_AS] = as;
    import_op(im, step);
    return im->overflow ? 0 : child;
}

/* syzkaller's children make no calls. One that nothing names ends at once. */
static const char *forks(importer *im)
{
    bool is_thread = first_number(ARGUMENT(im, 0)) & CLONE_THREAD;
    bool stays = is_thread || im->call->result != SYZ_NO_RESULT;
    unsigned child = stays ? import_fork(im, is_thread ? AS_THREAD : AS_PROCESS) : 0;
    im->result = (resource){child ? IS_TASK : IS_UNSET, (uint16_t)child};
    return child ? NULL : works(im, WORK_SPAWN);
}

static const char *executes(importer *im)
{
    im->task = 0;
    import_op(im, op_make(OP_EXEC, 0));
    memset(im->rings, 0, sizeof im->rings);
    return NULL;
}

static const char *controls_task(importer *im)
{
    op step = op_make(OP_PRCTL, 0);
    step.arg[ARG_ON] = NUMBER(im, 0) == PR_TASK_PERF_EVENTS_ENABLE;
    if (NUMBER(im, 0) == PR_SET_NAME)
        return works(im, WORK_RENAME);
    if (!step.arg[ARG_ON] && NUMBER(im, 0) != PR_TASK_PERF_EVENTS_DISABLE)
        return NO_USE;
    import_op(im, step);
    return NULL;
}

static const char *binds(importer *im)
{
    op step = op_make(OP_AFFINITY, 0);
    uint64_t cpus = first_number(ARGUMENT(im, 2)) & 3;
    step.arg[ARG_CPU] = cpus == 3 ? UINT64_MAX : cpus - 1;
    if (cpus)
        import_op(im, step);
    return cpus ? NULL : "it names neither of the first two CPUs";
}

/* clang-format off */
#define WORK(name, kind) static const char *name(importer *im) { return works(im, WORK_##kind); }
WORK(sleeps, LINGER)
WORK(yields, YIELD)
WORK(unshares, UNSHARE)

static const struct {
    const char *names;
    translation *translate;
} calls[] = {
    {"perf_event_open", opens},  {"ioctl", controls},             {"fcntl", controls_file},
    {"close", closes},           {"close_range", closes_range},   {"dup", duplicates},
    {"dup2 dup3", duplicates_onto}, {"read", reads},              {"readv", reads_vector},
    {"poll", polls},             {"ppoll", polls_finely},
    {"epoll_ctl", watches},      {"openat", opens_file},
    {"mmap", import_mmap},       {"munmap", import_munmap},       {"mremap", import_mremap},
    {"mprotect", import_mprotect}, {"madvise", import_madvise},   {"getpid gettid getpgid getpgrp", names_itself},
    {"fork vfork clone clone3 syz_clone syz_clone3", forks},      {"execve execveat", executes},
    {"prctl", controls_task},    {"sched_setaffinity", binds},    {"nanosleep clock_nanosleep", sleeps},
    {"sched_yield", yields},     {"unshare", unshares},
};
/* clang-format on */

translation *translation_of(pfz_span name)
{
    pfz_span call;
    pfz_span_cut(&name, '$', &call);
    for (size_t i = 0; i < PFZ_COUNT(calls); i++) {
        for (pfz_span rest = pfz_span_of(calls[i].names), each; pfz_span_next_word(&rest, &each);) {
            if (each.size == call.size && strncasecmp(each.data, call.data, call.size) == 0)
                return calls[i].translate;
        }
    }
    return NULL;
}
