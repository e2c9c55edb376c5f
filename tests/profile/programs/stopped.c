/* For arm64. In its innermost function, it saves what a sample there would hold. */
#include <stdint.h>
#include <stdio.h>

#define FUNCTION __attribute__((noinline, used)) static

uint64_t registers[33], stack[1024];
static char *stack_end;

/* It makes no call, so its caller is only in the link register. */
FUNCTION int leaf(void)
{
#ifdef __aarch64__
    __asm__ volatile("stp x29, x30, [%0, 232]; mov x9, sp; adr x10, .; stp x9, x10, [%0, 248]"
                     :
                     : "r"(registers)
                     : "x9", "x10", "memory");
#endif
    const volatile uint64_t *from = (const uint64_t *)registers[31];
    for (int i = 0; i < 1024 && (const char *)(from + i) < stack_end; i++)
        stack[i] = from[i];
    return 1;
}

FUNCTION int recurse(int depth)
{
    volatile char *room = __builtin_alloca(100 + (size_t)depth);
    room[0] = (char)(depth ? recurse(depth - 1) : leaf());
    return room[0] + 1;
}

FUNCTION int wide(void)
{
    volatile char room[600];
    room[0] = (char)recurse(2);
    return room[0];
}

int main(int argc, char **argv)
{
    stack_end = (char *)(argv + argc);
    wide();
    fwrite(registers, sizeof registers, 1, fopen("registers", "wb"));
    fwrite(stack, sizeof stack, 1, fopen("stack", "wb"));
    return 0;
}
