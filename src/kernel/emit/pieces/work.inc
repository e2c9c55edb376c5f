//@ site_data:
static volatile uint64_t site_data[8] __attribute__((aligned(64)));

//@ site_counters:
/* The first is a uprobe's reference counter, which has to lie in the file. */
static volatile uint16_t site_counters[2] = {0, 1};

//@ site_call:
static void probed_call(void)
{
    __asm__ volatile("");
}
static void (*const volatile site_call)(void) = probed_call;

//@ site_recurse: setjmp.h
static unsigned probed_recurse(unsigned depth, jmp_buf *escape);
static unsigned (*const volatile site_recurse)(unsigned, jmp_buf *) = probed_recurse;

static unsigned probed_recurse(unsigned depth, jmp_buf *escape)
{
    if (depth == 0 && escape)
        _longjmp(*escape, 1);
    return depth ? site_recurse(depth - 1, escape) + 1 : 0;
}

//@ site_load:
static int probed_load(const volatile int *from)
{
    return *from;
}
static int (*const volatile site_load)(const volatile int *) = probed_load;

//@ site_fork:
static long probed_fork(void)
{
    return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) * site_counters[1];
}
static long (*const volatile site_fork)(void) = probed_fork;

//@ site_trap:
static void probed_trap(void)
{
#ifdef __x86_64__
    __asm__ volatile("int3");
#else
    raise(SIGTRAP);
#endif
}
static void (*const volatile site_trap)(void) = probed_trap;

//@ file_offset: link.h
static int find_segment(struct dl_phdr_info *info, size_t size, void *address)
{
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        uint64_t inside = *(uint64_t *)address - info->dlpi_addr - segment->p_vaddr;

        if (segment->p_type == PT_LOAD && inside < segment->p_filesz) {
            *(uint64_t *)address = segment->p_offset + inside;
            break;
        }
    }
    return size != 0;
}

static uint64_t file_offset(uint64_t address)
{
    dl_iterate_phdr(find_segment, &address);
    return address;
}

//@ end_child:
static void end_child(long pid)
{
    if (pid == 0)
        _exit(0);
    if (pid > 0)
        waitpid(pid, NULL, 0);
}

//@ map_and_unmap:
static void map_and_unmap(size_t size, int protection, int flags, int fd)
{
    void *memory = mmap(NULL, size, protection, flags, fd, 0);

    if (memory != MAP_FAILED)
        munmap(memory, size);
}

//@ fault_in:
static void fault_in(size_t size, size_t stride, int advice)
{
    volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return;
    madvise((void *)memory, size, advice);
    for (size_t at = -(uintptr_t)memory % stride; at + stride <= size; at += stride)
        memory[at] = 1;
    munmap((void *)memory, size);
}

//@ work_spin:
static void work_spin(uint64_t microseconds)
{
    struct timespec start, now;

    clock_gettime(CLOCK_MONOTONIC, &start);
    do {
        for (volatile int i = 0; i < 2000; i++)
            continue;
        clock_gettime(CLOCK_MONOTONIC, &now);
    } while ((uint64_t)((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000) < microseconds);
}

//@ work_fault:
static void work_fault(uint64_t pages)
{
    fault_in(pages * PAGE, PAGE, MADV_NOHUGEPAGE);
}

//@ work_huge_fault:
static void work_huge_fault(uint64_t pages)
{
    fault_in(((pages + 1) << 21) - 1, 1 << 21, MADV_HUGEPAGE);
}

//@ work_sleep:
static void work_sleep(uint64_t count)
{
    while (count--)
        usleep(50);
}

//@ work_yield: sched.h
static void work_yield(uint64_t count)
{
    while (count--)
        sched_yield();
}

//@ work_migrate: sched.h
static void work_migrate(uint64_t count)
{
    cpu_set_t before, others;

    while (count-- && sched_getaffinity(0, sizeof before, &before) == 0) {
        memset(&others, 0xff, sizeof others);
        CPU_CLR(sched_getcpu(), &others);
        sched_setaffinity(0, sizeof others, &others);
        sched_setaffinity(0, sizeof before, &before);
    }
}

//@ work_syscall:
static void work_syscall(uint64_t count)
{
    while (count--)
        syscall(SYS_getppid);
}

//@ work_file:
static void work_file(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        int fd = plain_file();

        syscall(SYS_read, fd, site_data, 8 << i % 2);
        close(fd);
    }
}

//@ work_load:
static void work_load(uint64_t count)
{
    while (count--) {
        (void)(site_data[0] + site_data[1]);
        site_call();
    }
}

//@ work_store:
static void work_store(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        site_data[0] = i;
        site_data[1] = i;
    }
}

//@ work_call:
static void work_call(uint64_t count)
{
    while (count--)
        site_call();
}

//@ work_recurse:
static void work_recurse(uint64_t depth)
{
    site_recurse(depth < 1000 ? depth : 1000, NULL);
}

//@ work_unwind:
static void work_unwind(uint64_t depth)
{
    static __thread jmp_buf escape;

    if (_setjmp(escape) == 0)
        site_recurse(depth < 1000 ? depth : 1000, &escape);
    site_recurse(1, NULL);
}

//@ work_call_fork:
static void work_call_fork(uint64_t count)
{
    while (count--)
        end_child(site_fork());
}

//@ work_bad_load:
static void work_bad_load(uint64_t count)
{
    static const int readable = 0;

    for (volatile uint64_t i = 0; i < count; i++)
        IGNORING_FAULTS(site_load(i % 2 ? &readable : NULL));
}

//@ work_trap:
static void work_trap(uint64_t count)
{
    while (count--)
        site_trap();
}

//@ work_signal:
static void work_signal(uint64_t count)
{
    while (count--)
        raise(SIGUSR1);
}

//@ work_map_code:
static void work_map_code(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        int fd = plain_file();

        map_and_unmap(lseek(fd, 0, SEEK_END), PROT_READ | (i % 2 ? PROT_WRITE : PROT_EXEC), MAP_PRIVATE, fd);
        map_and_unmap(PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        close(fd);
    }
}

//@ work_map_data:
/* Locked memory, shared memory, the heap and the stack, in turn. */
static void work_map_data(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        uintptr_t inside = i % 4 == 2 ? (uintptr_t)sbrk(0) - PAGE : (uintptr_t)&i;

        if (i % 4 < 2) {
            map_and_unmap(PAGE, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (i % 4 ? MAP_SHARED : MAP_PRIVATE | MAP_LOCKED), -1);
        } else {
            mprotect((void *)(inside & -PAGE), PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
            mprotect((void *)(inside & -PAGE), PAGE, PROT_READ | PROT_WRITE);
        }
    }
}

//@ work_rename:
static void work_rename(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        prctl(PR_SET_NAME, i % 2 ? "perfuzz" : "a-longer-name-15", 0, 0, 0);
}

//@ work_spawn:
static void work_spawn(uint64_t count)
{
    while (count--)
        end_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

//@ work_bad_spawn:
/* CLONE_PIDFD with a bad pointer fails late, when the child has inherited its events. */
static void work_bad_spawn(uint64_t count)
{
    while (count--)
        end_child(syscall(SYS_clone, SIGCHLD | 0x1000, 0, NULL, 0, 0));
}

//@ work_unshare: sched.h
static void work_unshare(uint64_t count)
{
    while (count--)
        unshare(CLONE_NEWUTS);
}

//@ work_patch_text:
/* The first event of a software kind switches on its hook by patching the kernel's code. */
static void work_patch_text(uint64_t count)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS_MAJ, .exclude_kernel = 1};

    while (count--)
        close(perf_event_open(&attr, 0, -1, -1, 0));
}

//@ work_debug: stddef.h sys/ptrace.h sys/user.h
/* Sets a watchpoint in a child, as a debugger does. */
static void work_debug(uint64_t count)
{
    sigset_t all;

    sigfillset(&all);
    while (count--) {
        long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

        if (child == 0 && sigprocmask(SIG_BLOCK, &all, NULL) == 0 && ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) {
            kill(getpid(), SIGSTOP);
            work_store(1);
        }
        if (child > 0 && waitpid(child, NULL, 0) == child) {
#ifdef __x86_64__
            ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[0]), site_data);
            ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[7]), 0x90001L);
            ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[0]), site_data + 1);
#endif
            ptrace(PTRACE_DETACH, child, NULL, NULL);
            kill(child, SIGCONT);
        }
        end_child(child);
    }
}
