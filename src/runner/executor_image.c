#include "runner/images.h"

__asm__(".pushsection .rodata\n"
        "embedded_executor_start:\n"
        ".incbin \"" EXECUTOR_PATH "\"\n"
        "embedded_executor_end:\n"
        ".popsection\n");

extern const char embedded_executor_start[] __attribute__((visibility("hidden")));
extern const char embedded_executor_end[] __attribute__((visibility("hidden")));

pfz_span executor_image(void)
{
    return (pfz_span){embedded_executor_start,
                      (uintptr_t)embedded_executor_end - (uintptr_t)embedded_executor_start};
}
