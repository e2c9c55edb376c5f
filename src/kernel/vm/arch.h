/* What differs between the architectures that a guest can have. */
#ifndef PFZ_VM_ARCH_H
#define PFZ_VM_ARCH_H

typedef enum arch_id {
    ARCH_X86_64,
    ARCH_ARM64,
    ARCH_OTHER, /* no guest has it, but --this-kernel may */
#if defined(__x86_64__)
    ARCH_NATIVE = ARCH_X86_64,
#elif defined(__aarch64__)
    ARCH_NATIVE = ARCH_ARM64,
#else
    ARCH_NATIVE = ARCH_OTHER,
#endif
} arch_id;

typedef struct architecture {
    const char *name;
    const char *qemu, *qemu_package;
    const char *board, *emulated_cpu, *real_cpu;
    const char *console_option;
    const char *compiler; /* on a host of another architecture */
    char boot_arguments[80], emulated_arguments[16];
} architecture;

extern const architecture architectures[ARCH_OTHER];

#endif
