/* The code and data that probes and breakpoints are set on. */
#ifndef PFZ_RUNTIME_SITES_H
#define PFZ_RUNTIME_SITES_H

#include "guest/runtime/calls.h"

#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/auxv.h>

static _Alignas(64) volatile uint64_t site_data[8];

/* The first is a uprobe's reference counter. It has to lie in the file, which zeros would not. */
static volatile uint16_t site_counters[2] = {0, 1};

/* A uprobe acts on a site's first instruction, so that is not left to the compiler's options. */
#if defined(__x86_64__)
#define SITE_CODE(name, x86, arm64) #name ": " x86 "; jmp " #name "_body"
#elif defined(__aarch64__)
#define SITE_CODE(name, x86, arm64) #name ": " arm64 "; b " #name "_body"
#else
#define SITE_CODE(name, x86, arm64) ".set " #name ", " #name "_body"
#endif
#define SITE(name, x86, arm64)                             \
    __asm__(".pushsection .text\n.balign 16\n.weak " #name \
            "\n" SITE_CODE(name, x86, arm64) "\n.popsection")

void site_call(void);
SITE(site_call, "lea 0(%rip), %rax", "add x9, x9, 1");
__attribute__((used)) static void site_call_body(void)
{
}

/* Its last step down is a tail call. At the bottom it jumps to `escape`, if that is given. */
unsigned site_recurse(uint64_t depth, jmp_buf *escape);
SITE(site_recurse, "cmp $1, %rdi; jne 1f; dec %rdi; jmp site_recurse; 1:",
     "cmp x0, 1; b.ne 1f; mov x0, 0; b site_recurse; 1:");
__attribute__((used)) static unsigned site_recurse_body(uint64_t depth, jmp_buf *escape)
{
    if (depth == 0 && escape)
        _longjmp(*escape, 1);
    return depth ? site_recurse(depth - 1, escape) + 1 : 0;
}

/* A probed instruction can be made to fault here. */
void site_load(void *from, uint64_t unused);
SITE(site_load, "mov (%rdi), %eax", "ldr w9, [x0]");
__attribute__((used)) static int site_load_body(const volatile int *from)
{
    return *from;
}

long site_fork(void);
SITE(site_fork, "push %rbp; pop %rbp", "nop");
__attribute__((used)) static long site_fork_body(void)
{
    return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) * site_counters[1];
}

/* Removing a uprobe can leave a zero in place of the trap. With the next byte, that is harmless. */
void site_trap(void);
SITE(site_trap, "int3; clc", "nop");
__attribute__((used)) static void site_trap_body(void)
{
#if !defined(__x86_64__)
    raise(SIGTRAP);
#endif
}

/*
 * Stores a word, with 0x5a00 on top of the stack. Each register that a call may change, but for the
 * first argument's, has 0x5a00 and its number in linux/perf_regs.h. A sample shows `stores` as its
 * ip, or `stored` after a watchpoint on x86.
 */
void site_store(volatile void *to);
extern const char site_stores[], site_stored[];
#if defined(__x86_64__)
__asm__(".pushsection .text\n.weak site_store, site_stores, site_stored\n"
        "site_store: push $0x5a00; mov $0x5a00, %eax; mov $0x5a02, %ecx; mov $0x5a03, %edx\n"
        "mov $0x5a04, %esi; mov $0x5a10, %r8d; mov $0x5a11, %r9d; mov $0x5a12, %r10d\n"
        "mov $0x5a13, %r11d; site_stores: mov %rax, (%rdi); site_stored: pop %rax; ret\n"
        ".popsection");
#elif defined(__aarch64__)
__asm__(".pushsection .text\n.balign 4\n.weak site_store, site_stores, site_stored\n"
        "site_store: mov x1, 0x5a00; str x1, [sp, -16]!\n"
        ".irp n, 1, 2, 3, 4, 5, 6, 7; mov x\\n, 0x5a00 + \\n; .endr\n"
        "site_stores: str x1, [x0]; site_stored: add sp, sp, 16; ret\n.popsection");
#else
#define site_store(to) (*(volatile uint64_t *)(to) = 0x5a00)
#define site_stores NULL
#define site_stored NULL
#endif

/* Where an address of this program lies in its file. */
static uint64_t file_offset(uintptr_t address)
{
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)getauxval(AT_PHDR);
    uintptr_t first_page = (uintptr_t)segment / PAGE * PAGE;

    for (size_t left = getauxval(AT_PHNUM); left; left--, segment++) {
        if (segment->p_type == PT_LOAD && segment->p_offset == 0)
            address -= first_page - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    }
    return 0;
}

#endif
