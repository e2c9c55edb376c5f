/* Small valid BPF programs, to attach to events. */
#include "guest/executor/task.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

/* clang-format off */
#define MOVE(to, value) {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = (to), .imm = (value)}
#define STACK(to, bytes) {.code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = (to), .src_reg = BPF_REG_10}, \
                         {.code = BPF_ALU64 | BPF_ADD, .dst_reg = (to), .imm = -(bytes)}
#define STORE(bytes) {.code = BPF_ST | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_10, .off = -(bytes)}
#define MAP(to) {.code = BPF_LD | BPF_DW, .dst_reg = (to), .src_reg = BPF_PSEUDO_MAP_FD}, {0}
#define CALL(helper) {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_##helper}
#define RETURN(value) MOVE(0, value), {.code = BPF_JMP | BPF_EXIT}

enum { MAX_INSTRUCTIONS = 12 };

/* Register 1 holds the context. A map has the operation's event in its slot 0. */
static const struct bpf_insn bodies[DOES_LIMIT][MAX_INSTRUCTIONS] = {
    [DOES_ACCEPT] = {RETURN(1)},
    [DOES_DROP] = {RETURN(0)},
    [DOES_OUTPUT] = {STORE(8), MAP(2), MOVE(3, 0), STACK(4, 8), MOVE(5, 8), CALL(perf_event_output), RETURN(1)},
    [DOES_READ] = {MAP(1), MOVE(2, 0), STACK(3, 24), MOVE(4, 24), CALL(perf_event_read_value), RETURN(1)},
    [DOES_STACK] = {STACK(2, 64), MOVE(3, 64), MOVE(4, 0), CALL(get_stack), RETURN(1)},
};
/* clang-format on */

static int bpf(enum bpf_cmd command, union bpf_attr *arguments)
{
    return (int)syscall(SYS_bpf, command, arguments, sizeof *arguments);
}

/* Its descriptor stays open, since closing it would empty the map. */
static int create_map_with(int event)
{
    const uint32_t slot = 0;
    union bpf_attr arguments;
    memset(&arguments, 0, sizeof arguments);
    arguments.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY;
    arguments.key_size = sizeof slot;
    arguments.value_size = sizeof event;
    arguments.max_entries = 1;
    int map = bpf(BPF_MAP_CREATE, &arguments);
    memset(&arguments, 0, sizeof arguments);
    arguments.map_fd = (uint32_t)map;
    arguments.key = (uintptr_t)&slot;
    arguments.value = (uintptr_t)&event;
    if (bpf(BPF_MAP_UPDATE_ELEM, &arguments) == 0)
        epoll_ctl(self.run->held_events, EPOLL_CTL_ADD, event, &(struct epoll_event){0});
    return map;
}

int run_bpf(const op_call *call)
{
    static const enum bpf_prog_type types[HOOK_LIMIT] = {
        [HOOK_PERF_EVENT] = BPF_PROG_TYPE_PERF_EVENT,
        [HOOK_TRACEPOINT] = BPF_PROG_TYPE_TRACEPOINT,
        [HOOK_KPROBE] = BPF_PROG_TYPE_KPROBE,
    };
    struct bpf_insn code[MAX_INSTRUCTIONS];
    memcpy(code, bodies[call->arg[ARG_DOES]], sizeof code);
    uint32_t count = 0;
    for (; code[count].code != (BPF_JMP | BPF_EXIT); count++) {
        if (code[count].code == (BPF_LD | BPF_DW))
            code[count].imm = create_map_with(event_fd(call->arg[ARG_EVENT]));
    }
    union bpf_attr arguments;
    memset(&arguments, 0, sizeof arguments);
    arguments.prog_type = types[call->arg[ARG_HOOK]];
    arguments.insns = (uintptr_t)code;
    arguments.insn_cnt = count + 1;
    /* The kernel offers its perf helpers only under a licence that is compatible with its own. */
    arguments.license = (uintptr_t) "Dual MIT/GPL";
    int fd = bpf(BPF_PROG_LOAD, &arguments);
    if (call->arg[ARG_BPF] != BPF_NONE)
        self.fds.bpfs[call->arg[ARG_BPF]] = fd;
    return status_of(fd);
}
