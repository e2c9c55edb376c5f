/* New values, chosen by the name of the member that they are for. */
#include "parser/mutator/editor.h"

#include <string.h>

uint64_t value_map_base(editor *ed)
{
    static const uint64_t bases[] = {0x400000, UINT64_C(0x7f0000000000), KERNEL_BASE};
    return PFZ_RNG_PICK(ed->rng, bases);
}

uint64_t value_event_id(editor *ed, const model_event *event)
{
    return event && event->id_count ? event->ids[pfz_rng_below(ed->rng, event->id_count)] : 0;
}

size_t value_count(editor *ed)
{
    if (!ed->wild)
        return 1 + pfz_rng_below(ed->rng, 3);
    return pfz_rng_below(ed->rng, pfz_rng_one_in(ed->rng, 16) ? 40 : 4);
}

typedef enum number_kind {
    SMALL,
    FIXED,
    UP_TO,
    FROM, /* or one of the next two */
    MACHINE,
    PID,
    ADDRESS,
    TIME,
    EVENT_ID,
    EVENT_INDEX,
    ANY_BITS,
} number_kind;

/* By the names that the schemas and the sample's fields have. */
static const struct number_hint {
    const char *name;
    number_kind kind;
    uint64_t value;
} number_hints[] = {
    {"pid", PID},
    {"tid", PID},
    {"ppid", PID},
    {"ptid", PID},
    {"next_prev_pid", PID},
    {"next_prev_tid", PID},
    {"addr", ADDRESS},
    {"ip", ADDRESS},
    {"ips", ADDRESS},
    {"phys_addr", ADDRESS},
    {"time", TIME},
    {"id", EVENT_ID},
    {"stream_id", EVENT_ID},
    {"event_index", EVENT_INDEX},
    {"leader_index", EVENT_INDEX},
    {"data_src", ANY_BITS},
    {"transaction", ANY_BITS},
    {"mask", UP_TO, (1 << CPU_COUNT) - 1},
    {"len", FIXED, MAP_LENGTH},
    {"pgoff", FIXED, 0},
    {"prot", FIXED, 5},
    {"period", UP_TO, 100000},
    {"weight", UP_TO, 1000},
    {"value", UP_TO, 1000},
    {"trace_type", UP_TO, 7},
    {"feature", UP_TO, PFZ_FEATURE_MEMORY_RANGES},
    {"word_size", FIXED, 8},
    {"data_page_size", FIXED, 4096},
    {"code_page_size", FIXED, 4096},
    {"cpus_available", FIXED, CPU_COUNT},
    {"cpus_online", FIXED, CPU_COUNT},
    {"total_memory_kb", FIXED, 1 << 24},
    {"block_count", UP_TO, 128},
    {"member_count", FIXED, 1},
    {"cache_version", FIXED, 1},
    {"memory_version", FIXED, 1},
    {"directory_version", FIXED, 1},
    {"clock_version", FIXED, 1},
    {"version", FROM, 15},
    {"schedstat_version", FROM, 15},
    {"max_sched_domains", FIXED, CPU_COUNT},
    {"e_machine", MACHINE},
    {"cache_line_size", FIXED, 64},
    {"compression_type", FIXED, 1},
    {"compression_mmap_size", FIXED, 528384},
};

uint64_t value_number(editor *ed, const char *name, unsigned bytes)
{
    pfz_rng *rng = ed->rng;
    if (ed->wild && pfz_rng_one_in(rng, 12))
        return pfz_rng_boundary(rng, 8 * bytes);
    struct number_hint hint = {0};
    for (size_t i = 0; name && !hint.name && i < PFZ_COUNT(number_hints); i++) {
        if (number_hints[i].name[0] == name[0] &&
            pfz_span_equals(pfz_span_of(name), number_hints[i].name))
            hint = number_hints[i];
    }
    switch (hint.kind) {
    case SMALL:
        break;
    case FIXED:
        return hint.value;
    case UP_TO:
        return pfz_rng_between(rng, 1, hint.value);
    case FROM:
        return hint.value + pfz_rng_below(rng, 3);
    case MACHINE: {
        static const uint16_t machines[] = {3, 8, 21, 22, 40, 62, 62, 183, 183, 243, 252, 258};
        return PFZ_RNG_PICK(rng, machines);
    }
    case PID:
        return FIRST_PID + pfz_rng_below(rng, PID_COUNT);
    case ADDRESS: {
        uint64_t base = value_map_base(ed);
        /* A file's code mostly starts in its second page. */
        base += pfz_rng_one_in(rng, 4) ? 0 : 0x1000;
        return base + 16 * pfz_rng_below(rng, 8);
    }
    case TIME:
        ed->clock += 1000;
        return ed->wild ? ed->clock - pfz_rng_below(rng, 4000) : ed->clock;
    case EVENT_ID:
        return value_event_id(ed, event_pick(ed));
    case EVENT_INDEX:
        return pfz_rng_below(rng, ed->file->event_count);
    case ANY_BITS:
        return pfz_rng_next(rng) & pfz_low_bits(46);
    }
    return pfz_rng_below(rng, CPU_COUNT);
}

/* No path here is one that a parser could do harm with. */
static const struct text_hint {
    const char *name;
    const char *choices[8];
} text_hints[] = {
    {NULL,
     {"demo", "cpu", "cycles:u", "cpu-clock", "max_precise", "branches", "3", "{anon_group}"}},
    {"filename",
     {"/usr/bin/demo", "/usr/lib/libdemo.so", "//anon", "[vdso]", "[stack]",
      "[kernel.kallsyms]_text", "/lib/modules/demo.ko.xz", "/usr/lib/jit-1000.dump"}},
    {"path", {"/", "/demo.slice"}},
    {"cpus", {"0-3", "0", "0-1,3"}},
    {"sockets", {"0-3"}},
    {"cores", {"0-1", "2-3"}},
    {"dies", {"0-3"}},
    {"arch", {"x86_64", "aarch64", "s390x", "ppc64le", "i686", "armv7l", "riscv64"}},
    {"cpu_id",
     {"GenuineIntel,6,85,4", "AuthenticAMD,25,1,1", "0x00000000410fd0c0", "IBM,8561,703,T01"}},
    {"os_release", {"6.12.0", "3.10.0"}},
    {"perf_version", {"6.12", "4.4"}},
    {"type", {"Data", "Instruction", "Unified"}},
    {"size", {"32K"}},
};

static const char *wild_text(editor *ed)
{
    static const char *const odd[] = {
        "",  "%s%s%n",       "\x1b[2J\a", "\xff\xc0\x80", "a\"b\\c\n", "\xe2\x80\xa8\xc3\xa9",
        "[", "0-4294967295",
    };
    if (!pfz_rng_one_in(ed->rng, 4))
        return PFZ_RNG_PICK(ed->rng, odd);
    /* Around the sizes that fixed buffers have. */
    size_t length = (size_t)8 << pfz_rng_below(ed->rng, pfz_rng_one_in(ed->rng, 8) ? 10 : 5);
    length += pfz_rng_below(ed->rng, 3) - 1;
    return memset(model_alloc(ed->file, length + 1, 1), 'A', length);
}

const char *value_text(editor *ed, const char *name)
{
    if (ed->wild && pfz_rng_one_in(ed->rng, 6))
        return wild_text(ed);
    const struct text_hint *hint = text_hints;
    for (size_t i = 1; name && i < PFZ_COUNT(text_hints); i++) {
        if (pfz_span_equals(pfz_span_of(name), text_hints[i].name))
            hint = &text_hints[i];
    }
    size_t count = 1;
    while (count < PFZ_COUNT(hint->choices) && hint->choices[count])
        count++;
    return hint->choices[pfz_rng_below(ed->rng, count)];
}

pfz_bytes value_bytes(editor *ed, size_t size)
{
    uint8_t *bytes = model_alloc(ed->file, size + 4, 1);
    for (size_t at = 0; at < size; at += 4) {
        uint32_t word = (uint32_t)pfz_rng_next(ed->rng);
        static const uint32_t masks[] = {0, 0x3, 0x7003f, UINT32_MAX};
        pfz_store32(bytes + at, word & PFZ_RNG_PICK(ed->rng, masks), ed->file->order);
    }
    return (pfz_bytes){bytes, size};
}
