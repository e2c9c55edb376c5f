#include "kernel/vm/arch.h"

const architecture architectures[ARCH_OTHER] = {
    {
        .name = "x86-64",
        .qemu = "qemu-system-x86_64",
        .qemu_package = "qemu-system-x86",
        .board = "pc",
        /* x86-64-v2, which some distributions' kernels are built for. */
        .emulated_cpu = "qemu64,+popcnt,+ssse3,+sse4.1,+sse4.2",
        .real_cpu = "host,migratable=no",
        .console_option = "CONFIG_SERIAL_8250_CONSOLE",
        .compiler = "x86_64-linux-gnu-gcc",
        .boot_arguments =
            "console=ttyS0 earlyprintk=ttyS0 no_timer_check tsc=reliable ia32_emulation=1",
        /* Under frequent interrupts, QEMU 7.2's cmpxchg16b can leave a pointer in the flags. */
        .emulated_arguments = "clearcpuid=141",
    },
    {
        .name = "arm64",
        .qemu = "qemu-system-aarch64",
        .qemu_package = "qemu-system-arm",
        .board = "virt,gic-version=max",
        /* It has a PMU, and no pointer authentication, which is slow to emulate. */
        .emulated_cpu = "cortex-a72",
        .real_cpu = "host",
        .console_option = "CONFIG_SERIAL_AMBA_PL011_CONSOLE",
        .compiler = "aarch64-linux-gnu-gcc",
        .boot_arguments = "console=ttyAMA0 earlycon",
    },
};
