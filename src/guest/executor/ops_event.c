/* Operations on an event's descriptor. */
#include "common/prog/bind.h"
#include "guest/executor/task.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdalign.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    UNOPENED_FD = 1 << 20,
    UNUSED_PID = 0x3fffff,
    BUFFER_BYTES = 32768
};

int event_fd(uint64_t word)
{
    if (word == FD_BAD)
        return UNOPENED_FD;
    if (word == FD_FILE)
        return self.run->fd;
    return word == FD_NONE ? -1 : self.fds.events[word];
}

int bpf_fd(uint64_t word)
{
    return word == BPF_NONE ? -1 : self.fds.bpfs[word];
}

/* Memory to hand to the kernel, as the `pointer` argument asks for it. */
typedef struct user_buffer {
    void *pointer;
    mapping fenced;
} user_buffer;

/*
 * `data` itself will do unless `fence` is set. A copy that ends at an inaccessible page makes any
 * access past its end fail. Mapping one is slow under emulation, so it is kept for odd cases.
 */
static user_buffer offer(uint64_t kind, void *data, size_t size, bool fence)
{
    static const uintptr_t bad[POINTER_LIMIT] = {
        [POINTER_UNMAPPED] = 0x1000, [POINTER_KERNEL] = UINTPTR_MAX - 0xfff};
    if (kind == POINTER_NULL || bad[kind])
        return (user_buffer){(void *)bad[kind]};
    if (kind == POINTER_GOOD && !fence)
        return (user_buffer){data};

    size_t usable = (size / self.page_size + 1) * self.page_size;
    uint8_t *start = mmap(NULL, usable + self.page_size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return (user_buffer){NULL};
    uint8_t *copy = kind == POINTER_UNALIGNED ? start + 1 : start + usable - size;
    memcpy(copy, data, size);
    mprotect(start + usable, self.page_size, PROT_NONE);
    if (kind == POINTER_READ_ONLY)
        mprotect(start, usable, PROT_READ);
    return (user_buffer){copy, {start, usable + self.page_size}};
}

static void withdraw(const user_buffer *buffer)
{
    if (buffer->fenced.start)
        munmap(buffer->fenced.start, buffer->fenced.size);
}

static binding binding_of(const op_call *call)
{
    const wire_prog *program = &self.run->program;
    site_id site = (site_id)call->arg[ARG_SITE];
    return (binding){
        .pmu_name = wire_text(program, call->step, ARG_PMU),
        .pmu_type = call->state->pmu_type,
        .tracepoint_id = call->state->tracepoint_id,
        .symbol = (uintptr_t)wire_text(program, call->step, ARG_SYMBOL),
        .site_address = site_address(site),
        .site_offset = site_file_offset(site),
        .executable = (uintptr_t)OWN_EXECUTABLE,
        .counter_offset = call->arg[ARG_COUNTER] ? site_counter_file_offset() : 0,
    };
}

/* The operation's attr with this boot's numbers in it. `head` must outlive the result. */
static user_buffer offer_attr(const op_call *call, uint8_t head[PFZ_ATTR_KNOWN_SIZE])
{
    size_t length = call->step->attr_length;
    uint8_t *stored = (uint8_t *)self.run->program.payload + call->step->attr;
    pfz_attr attr = {PFZ_MIN(length, PFZ_ATTR_KNOWN_SIZE), memset(head, 0, PFZ_ATTR_KNOWN_SIZE)};
    memcpy(head, stored, attr.length);
    binding numbers = binding_of(call);
    bind_attr(&attr, &numbers);
    bool odd = length != pfz_attr_stated_size(&attr) || length % 8;
    if (length > attr.length)
        return offer(call->arg[ARG_POINTER], memcpy(stored, head, attr.length), length, true);
    return offer(call->arg[ARG_POINTER], head, length, odd);
}

static int open_cgroup(uint64_t cgroup)
{
    char path[2 * CGROUP_PATH_SIZE];
    cgroup_path(self.run->cgroup_root, cgroup, "", path, sizeof path);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? UNOPENED_FD : fd;
}

static int pid_argument(uint64_t word)
{
    static const int fixed[] = {
        [PID_SELF] = 0, [PID_ALL] = -1, [PID_GONE] = UNUSED_PID, [PID_NEGATIVE] = -2};
    if (word < PROG_TASKS)
        return self.run->tasks[word].tid ? self.run->tasks[word].tid : UNUSED_PID;
    return pid_is_cgroup(word) ? open_cgroup(word - PID_C0) : fixed[word];
}

int run_open(const op_call *call)
{
    const uint64_t *arg = call->arg;
    alignas(8) uint8_t head[PFZ_ATTR_KNOWN_SIZE];
    user_buffer attr = offer_attr(call, head);
    int pid = pid_argument(arg[ARG_PID]);
    /* A descriptor taken for a pid would name some process that is not the program's. */
    bool names_stranger = pid_is_cgroup(arg[ARG_PID]) && !(arg[ARG_FLAGS] & PFZ_FLAG_PID_CGROUP);
    int status = 0;
    for (uint64_t copy = 0; copy <= arg[ARG_COPIES]; copy++) {
        long fd =
            syscall(SYS_perf_event_open, attr.pointer, names_stranger ? UNUSED_PID : pid,
                    (int)arg[ARG_CPU], event_fd(arg[ARG_GROUP]), (unsigned long)arg[ARG_FLAGS]);
        if (copy == 0) {
            status = status_of(fd);
            if (arg[ARG_EVENT] < PROG_EVENTS)
                self.fds.events[arg[ARG_EVENT]] = (int)fd;
            if (fd >= 0 && self.run->wants_ids)
                syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &call->state->result.value);
        }
        if (fd < 0)
            break;
    }
    if (status == E2BIG && call->step->attr_length >= 8) {
        uint32_t size;
        memcpy(&size, (const uint8_t *)attr.pointer + pfz_fields[PFZ_ATTR_SIZE].offset,
               sizeof size);
        call->state->result.value = size;
    }
    if (pid_is_cgroup(arg[ARG_PID]))
        close(pid);
    withdraw(&attr);
    return status;
}

int run_close(const op_call *call)
{
    uint64_t event = call->arg[ARG_EVENT];
    if (event >= PROG_EVENTS)
        return EBADF;
    int fd = self.fds.events[event];
    self.fds.events[event] = -1;
    return status_of(close(fd));
}

int run_read(const op_call *call)
{
    alignas(8) uint8_t values[BUFFER_BYTES];
    size_t size = (size_t)PFZ_MIN(call->arg[ARG_SIZE], sizeof values);
    user_buffer buffer = offer(call->arg[ARG_POINTER], values, size, false);
    long got = syscall(SYS_read, event_fd(call->arg[ARG_EVENT]), buffer.pointer, size);
    int status = status_of(got);
    call->state->result.value = got > 0 ? (uint64_t)got : 0;
    size_t kept = got > 0 && buffer.pointer == values ? PFZ_MIN((size_t)got, size) : 0;
    void *copy = kept ? task_reserve_evidence(kept) : NULL;
    if (copy)
        task_keep_evidence(call, memcpy(copy, values, kept), kept);
    withdraw(&buffer);
    return status;
}

int run_poll(const op_call *call)
{
    struct pollfd wanted = {event_fd(call->arg[ARG_EVENT]), POLLIN};
    int status = status_of(poll(&wanted, 1, (int)call->arg[ARG_VALUE]));
    call->state->result.value = (uint16_t)wanted.revents;
    return status;
}

/* For the requests that take a pointer: what it points at. */
static user_buffer offer_ioctl_data(const op_call *call, uint8_t scratch[PFZ_ATTR_KNOWN_SIZE])
{
    uint64_t kind = call->arg[ARG_POINTER];
    uint64_t request = call->arg[ARG_REQUEST];
    char *filter = call->arg[ARG_FILTER] ? self.run->program.payload + call->arg[ARG_FILTER] : NULL;
    if (request == IOC_MODIFY_ATTRIBUTES)
        return offer_attr(call, scratch);
    if (request == IOC_SET_FILTER && filter)
        return offer(kind, filter, strlen(filter) + 1, false);
    memset(scratch, 0, PFZ_ATTR_KNOWN_SIZE);
    memcpy(scratch, &call->arg[ARG_VALUE], sizeof(uint64_t));
    /* QUERY_BPF writes as many ids as the first word allows. */
    return offer(kind, scratch, PFZ_ATTR_KNOWN_SIZE, request == IOC_QUERY_BPF);
}

int run_ioctl(const op_call *call)
{
    static const unsigned long numbers[IOC_LIMIT] = {
#define REQUEST(name) [IOC_##name] = PERF_EVENT_IOC_##name
        REQUEST(ENABLE),
        REQUEST(DISABLE),
        REQUEST(REFRESH),
        REQUEST(RESET),
        REQUEST(PERIOD),
        REQUEST(SET_OUTPUT),
        REQUEST(SET_FILTER),
        REQUEST(ID),
        REQUEST(SET_BPF),
        REQUEST(PAUSE_OUTPUT),
        REQUEST(QUERY_BPF),
        REQUEST(MODIFY_ATTRIBUTES),
        [IOC_UNKNOWN] = _IO('$', 255),
#undef REQUEST
    };
    const uint64_t by_pointer = PFZ_BIT(IOC_PERIOD) | PFZ_BIT(IOC_SET_FILTER) | PFZ_BIT(IOC_ID) |
                                PFZ_BIT(IOC_QUERY_BPF) | PFZ_BIT(IOC_MODIFY_ATTRIBUTES);
    const uint64_t *arg = call->arg;
    uint64_t request = arg[ARG_REQUEST];
    alignas(8) uint8_t scratch[PFZ_ATTR_KNOWN_SIZE];
    user_buffer data = {(void *)(uintptr_t)arg[ARG_VALUE]};
    if (by_pointer >> request & 1)
        data = offer_ioctl_data(call, scratch);
    else if (request == IOC_SET_OUTPUT)
        data.pointer = (void *)(intptr_t)event_fd(arg[ARG_TO]);
    else if (request == IOC_SET_BPF)
        data.pointer = (void *)(intptr_t)bpf_fd(arg[ARG_BPF]);
    int status =
        status_of(syscall(SYS_ioctl, event_fd(arg[ARG_EVENT]), numbers[request], data.pointer));
    withdraw(&data);
    return status;
}
