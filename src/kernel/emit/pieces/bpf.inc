//@ hook_kprobe hook_tracepoint hook_perf_event:
enum { hook_kprobe = 2, hook_tracepoint = 5, hook_perf_event = 7 }; /* BPF_PROG_TYPE_ */

//@ load_bpf:
/* BPF instructions. Register 1 starts as the context, and 10 is the top of the stack. */
#define INSN(code, to, from, offset, value) \
    ((code) | (to) << 8 | (from) << 12 | (uint64_t)(uint16_t)(offset) << 16 | (uint64_t)(uint32_t)(value) << 32)
#define MOVE(to, value) INSN(0xb7, to, 0, 0, value)
#define STACK(to, bytes) INSN(0xbf, to, 10, 0, 0), INSN(0x07, to, 0, 0, -(bytes))
#define MAP(to, fd) INSN(0x18, to, 1, 0, fd), 0
#define CALL(helper) INSN(0x85, 0, 0, 0, helper)
#define RETURN(value) MOVE(0, value), INSN(0x95, 0, 0, 0, 0)

static int load_bpf(uint64_t type, const uint64_t *code, uint64_t size)
{
    uint64_t request[] = {type | size / 8 << 32, (uintptr_t)code, (uintptr_t)"Dual MIT/GPL"};

    return syscall(SYS_bpf, 5 /* BPF_PROG_LOAD */, request, sizeof request);
}

//@ bpf_map_with:
static int bpf_map_with(int event)
{
    uint32_t create[] = {4 /* BPF_MAP_TYPE_PERF_EVENT_ARRAY */, 4, 4, 1}, slot = 0;
    int map = syscall(SYS_bpf, 0 /* BPF_MAP_CREATE */, create, sizeof create);
    uint64_t update[] = {(uint32_t)map, (uintptr_t)&slot, (uintptr_t)&event};

    syscall(SYS_bpf, 2 /* BPF_MAP_UPDATE_ELEM */, update, sizeof update);
    return map;
}

//@ load_bpf_accept:
static int load_bpf_accept(int type, int event)
{
    const uint64_t code[] = {RETURN(1)};

    (void)event;
    return load_bpf(type, code, sizeof code);
}

//@ load_bpf_drop:
static int load_bpf_drop(int type, int event)
{
    const uint64_t code[] = {RETURN(0)};

    (void)event;
    return load_bpf(type, code, sizeof code);
}

//@ load_bpf_output:
static int load_bpf_output(int type, int event)
{
    const uint64_t code[] = {INSN(0x7a, 10, 0, -8, 0), MAP(2, bpf_map_with(event)), MOVE(3, 0), STACK(4, 8), MOVE(5, 8),
                             CALL(25 /* perf_event_output */), RETURN(1)};

    return load_bpf(type, code, sizeof code);
}

//@ load_bpf_read:
static int load_bpf_read(int type, int event)
{
    const uint64_t code[] = {MAP(1, bpf_map_with(event)), MOVE(2, 0), STACK(3, 24), MOVE(4, 24),
                             CALL(55 /* perf_event_read_value */), RETURN(1)};

    return load_bpf(type, code, sizeof code);
}

//@ load_bpf_stack:
static int load_bpf_stack(int type, int event)
{
    const uint64_t code[] = {STACK(2, 64), MOVE(3, 64), MOVE(4, 0), CALL(67 /* get_stack */), RETURN(1)};

    (void)event;
    return load_bpf(type, code, sizeof code);
}
