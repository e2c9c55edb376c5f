//@ locked_memory:
/* A ring is charged to the real user's allowance, and what does not fit there shows as pinned. */
static long overflow_of(uid_t user)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY};
    int event = perf_event_open(&attr, -1, 0, -1, 0);
    long allowance = read_number("/proc/sys/kernel/perf_event_mlock_kb") * 1024, kb = 0;
    size_t size = PAGE;
    char line[256];

    while (size < (size_t)(allowance * sysconf(_SC_NPROCESSORS_CONF)))
        size *= 2;
    syscall(SYS_setresuid, user, -1, -1);
    void *memory = mmap(NULL, PAGE + size, PROT_READ, MAP_SHARED, event, 0);
    FILE *status = fopen("/proc/self/status", "r"); /* left open, it keeps the user's account alive */
    while (status && fgets(line, sizeof line, status))
        sscanf(line, "VmPin: %ld", &kb);
    munmap(memory, PAGE + size);
    syscall(SYS_setresuid, 0, -1, -1);
    close(event);
    return kb;
}

static long locked_memory(void)
{
    return overflow_of(0) + overflow_of(65534);
}

//@ free_breakpoint_slots:
static long free_breakpoint_slots(void)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT, .size = sizeof attr, .disabled = 1,
                                   .bp_type = HW_BREAKPOINT_W, .bp_addr = (uintptr_t)site_data, .bp_len = 8};
    int fds[17];
    long total = 0;

    for (int cpu = 0, count = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        while (count < 17 && (fds[count] = perf_event_open(&attr, -1, cpu, -1, 0)) >= 0)
            count++;
        for (total += count; count;)
            close(fds[--count]);
    }
    return total;
}

//@ probes_in_place:
/* debugfs lists kprobes. A uprobe on all tasks shows in our own code, as a trap instruction. */
static long probes_in_place(void)
{
    const uintptr_t sites[] = {(uintptr_t)site_call, (uintptr_t)site_recurse, (uintptr_t)site_load, (uintptr_t)site_fork};
    FILE *list = fopen("/sys/kernel/debug/kprobes/list", "r");
    long sum = 0;

    for (int c; list && (c = getc(list)) != EOF;)
        sum += c == '\n';
    for (int i = 0; i < 4; i++)
        sum = sum * 257 + *(const volatile unsigned char *)sites[i];
    return sum;
}
