#include "kernel/vm/launcher.h"

/* An empty path embeds nothing. */
#define EMBED(name, path)                                                   \
    __asm__(".pushsection .rodata\n" #name "_start:\n"                      \
            ".ifnc \"" path "\",\"\"\n.incbin \"" path "\"\n.endif\n" #name \
            "_end:\n.popsection\n");                                        \
    extern const char name##_start[] __attribute__((visibility("hidden"))); \
    extern const char name##_end[] __attribute__((visibility("hidden")))
#define SPAN_OF(name)                                                 \
    (pfz_span)                                                        \
    {                                                                 \
        name##_start, (uintptr_t)name##_end - (uintptr_t)name##_start \
    }

EMBED(native_executor, EXECUTOR_PATH);
EMBED(arm64_executor, ARM64_EXECUTOR_PATH);

pfz_span executor_image(arch_id arch)
{
    if (arch == ARCH_NATIVE)
        return SPAN_OF(native_executor);
    return arch == ARCH_ARM64 ? SPAN_OF(arm64_executor) : (pfz_span){0};
}
