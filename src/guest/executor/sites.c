#include "guest/executor/task.h"

#include <elf.h>
#include <link.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

alignas(64) volatile uint64_t site_data[8];

/* A uprobe's reference counter has to lie in the file, which a variable that is zero would not. */
static volatile uint16_t counters[2] = {0, 1};

int site_call(int value)
{
    return value + counters[1];
}

unsigned site_recurse(unsigned depth, jmp_buf *escape)
{
    static unsigned (*const volatile deeper)(unsigned, jmp_buf *) = site_recurse;
    if (depth == 0 && escape)
        _longjmp(*escape, 1);
    return depth ? deeper(depth - 1, escape) + counters[1] : 0;
}

/* Its first instruction is the load, so that a probed instruction can be made to fault. */
int site_load(const volatile int *from)
{
    return *from;
}

long site_fork(void)
{
    return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) * counters[1];
}

void site_trap(void)
{
#if defined(__x86_64__)
    __asm__ volatile("int3");
#else
    raise(SIGTRAP);
#endif
}

uintptr_t site_address(site_id site)
{
    const uintptr_t addresses[SITE_LIMIT] = {
        [SITE_DATA] = (uintptr_t)site_data,       [SITE_CALL] = (uintptr_t)site_call,
        [SITE_RECURSE] = (uintptr_t)site_recurse, [SITE_LOAD] = (uintptr_t)site_load,
        [SITE_FORK] = (uintptr_t)site_fork,       [SITE_TRAP] = (uintptr_t)site_trap,
    };
    return addresses[site];
}

/* The executor is not position-independent, so its headers give addresses as they are. */
static uint64_t file_offset(uintptr_t address)
{
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)getauxval(AT_PHDR);
    for (size_t i = 0, count = getauxval(AT_PHNUM); i < count; i++) {
        if (segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_filesz)
            return address - segments[i].p_vaddr + segments[i].p_offset;
    }
    return 0;
}

uint64_t site_file_offset(site_id site)
{
    return site == SITE_NONE ? 0 : file_offset(site_address(site));
}

uint64_t site_counter_file_offset(void)
{
    return file_offset((uintptr_t)counters);
}

size_t site_file_size(void)
{
    return (size_t)site_counter_file_offset() + sizeof counters;
}
