/* An ELF file's call frame information, on a stack of the same bytes: every unwinding ends. */
#include "harness/harness.h"
#include "lib/unwind/dwarf.h"

enum {
    STACK_START = 0x7ff000,
    MOST_STEPS = 64,
    STARTS = 8,
};

/* In some function, if there is one. */
static uint64_t some_address(const pfz_cfi *cfi, pfz_rng *rng)
{
    uint64_t start = 0;
    size_t count = cfi->functions.size / sizeof(pfz_cfi_function);
    if (count)
        start =
            ((const pfz_cfi_function *)(const void *)cfi->functions.data)[pfz_rng_below(rng, count)]
                .start;
    return start + pfz_rng_below(rng, pfz_rng_one_in(rng, 2) ? 16 : 256);
}

static void unwind(const pfz_elf *elf, const pfz_cfi *cfi, pfz_arena *arena, pfz_rng *rng)
{
    uint64_t values[33];
    for (size_t i = 0; i < PFZ_COUNT(values); i++)
        values[i] = pfz_rng_one_in(rng, 8) ? pfz_rng_boundary(rng, 64)
                                           : STACK_START + 8 * pfz_rng_below(rng, 32);
    uint64_t mask = pfz_low_bits(PFZ_COUNT(values)) & ~PFZ_BIT(pfz_rng_below(rng, 64));
    const pfz_sample sample = {
        .regs_user = {elf->wide ? PFZ_SAMPLE_REGS_ABI_64 : PFZ_SAMPLE_REGS_ABI_32, mask,
                      pfz_popcount(mask), values},
        .stack_user = elf->file,
        .stack_user_used = elf->file.size};
    pfz_unwinder u;
    if (!pfz_unwind_start(&u, elf->machine, &sample, elf->order))
        return;
    for (unsigned steps = 0; steps < MOST_STEPS; steps++) {
        const pfz_cfi_row *row = pfz_cfi_row_at(cfi, some_address(cfi, rng), arena);
        uint64_t before, after;
        bool had_sp = pfz_unwind_register(&u, u.machine->sp, &before);
        if (!pfz_unwind_step(&u, row, pfz_rng_one_in(rng, 4)))
            return;
        REQUIRE(u.pc != 0);
        REQUIRE(!had_sp || !u.is_return || !pfz_unwind_register(&u, u.machine->sp, &after) ||
                after >= before);
    }
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    pfz_elf elf;
    pfz_cfi cfi;
    pfz_arena arena = {0};
    if (pfz_elf_open(&elf, data, size, NULL) != PFZ_OK)
        return;
    REQUIRE(pfz_cfi_read(&cfi, &elf));
    for (unsigned i = 0; i < STARTS; i++)
        unwind(&elf, &cfi, &arena, rng);
    pfz_arena_free(&arena);
    pfz_cfi_free(&cfi);
}
