#include "parser/command/place.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "lib/base/io.h"
#include "lib/symbols/symbols.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OBJECT_SIZE_LIMIT = 1 << 30
};

typedef struct code_range {
    uint64_t start, end, file_offset;
    char *path;
} code_range;

typedef struct code_map {
    code_range *ranges;
    size_t count;
} code_map;

static size_t read_memory(pid_t thread, uintptr_t address, void *to, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", (int)thread);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t got = pread(fd, to, size, (off_t)address);
    close(fd);
    return got < 0 ? 0 : (size_t)got;
}

static void read_proc(pid_t thread, const char *name, pfz_buf *text)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)thread, name);
    file_read(path, 16 << 20, text, NULL);
}

bool snapshot_take(pid_t thread, stack_snapshot *snapshot)
{
    /* On every architecture this file ends with the stack pointer and the program counter. */
    pfz_buf text = {0};
    read_proc(thread, "syscall", &text);
    uint64_t sp = 0;
    uint64_t pc = 0;
    pfz_span rest = pfz_span_of_buf(&text);
    for (pfz_span word; pfz_span_next_word(&rest, &word);) {
        sp = pc;
        if (!pfz_parse_uint(word, &pc))
            pc = 0;
    }
    snapshot->in_system_call = pfz_buf_string(&text)[0] != '-';
    pfz_buf_free(&text);
    snapshot->sp = (uintptr_t)sp;
    snapshot->pc = (uintptr_t)pc;
    snapshot->word_count =
        read_memory(thread, snapshot->sp, snapshot->words, sizeof snapshot->words) /
        sizeof(uintptr_t);
    return sp != 0;
}

void snapshot_intersect(stack_snapshot *common, const stack_snapshot *later)
{
    uintptr_t sp = PFZ_MAX(common->sp, later->sp);
    size_t ours = (sp - common->sp) / sizeof(uintptr_t);
    size_t theirs = (sp - later->sp) / sizeof(uintptr_t);
    size_t count = 0;
    for (; ours < common->word_count && theirs < later->word_count; ours++, theirs++)
        common->words[count++] =
            common->words[ours] == later->words[theirs] ? common->words[ours] : 0;
    common->sp = sp;
    common->word_count = count;
}

static bool parse_range(pfz_span line, code_range *range)
{
    pfz_span words[5];
    pfz_span start;
    for (size_t i = 0; i < PFZ_COUNT(words); i++) {
        if (!pfz_span_next_word(&line, &words[i]))
            return false;
    }
    line = pfz_span_trim(line);
    if (!pfz_span_has(words[1], "x") || line.size == 0 || !pfz_span_cut(&words[0], '-', &start) ||
        !pfz_parse_digits(start, 16, &range->start) ||
        !pfz_parse_digits(words[0], 16, &range->end) ||
        !pfz_parse_digits(words[2], 16, &range->file_offset))
        return false;
    range->path = xspandup(line);
    return true;
}

static code_map code_map_read(pid_t thread)
{
    code_map map = {0};
    pfz_buf text = {0};
    read_proc(thread, "maps", &text);
    pfz_lines lines = {.rest = pfz_span_of_buf(&text)};
    code_range range;
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (parse_range(line, &range))
            *XPUSH(map.ranges, map.count) = range;
    }
    pfz_buf_free(&text);
    return map;
}

static void code_map_free(code_map *map)
{
    for (size_t i = 0; i < map->count; i++)
        free(map->ranges[i].path);
    free(map->ranges);
}

static const code_range *code_at(const code_map *map, uintptr_t address)
{
    for (size_t i = 0; i < map->count; i++) {
        if (address >= map->ranges[i].start && address < map->ranges[i].end)
            return &map->ranges[i];
    }
    return NULL;
}

static bool has_any(const char *text, const char *const *parts, size_t count, bool at_start)
{
    for (size_t i = 0; i < count; i++) {
        const char *found = strstr(text, parts[i]);
        if (found && (found == text || !at_start))
            return true;
    }
    return false;
}

bool place_is_in_system_library(const char *path)
{
    static const char *const folders[] = {"/lib", "/usr/lib"};
    static const char *const names[] = {
        "libc.", "libc-", "ld-", "libpthread", "libstdc++", "libgcc_s", "libasan", "libubsan", "["};
    const char *name = pfz_file_name(path);
    return (strstr(name, ".so") && has_any(path, folders, PFZ_COUNT(folders), true)) ||
           has_any(name, names, PFZ_COUNT(names), true);
}

/* clang links its runtime into the program. */
bool place_is_sanitizer(const char *function)
{
    static const char *const parts[] = {
        "__asan",       "__ubsan",        "__sanitizer",  "__interceptor",     "__msan",
        "__tsan",       "printf_common",  "scanf_common", "InterceptorCommon", "StrtolFixAndCheck",
        "qsort_compar", "qsort_r_compar",
    };
    static const char *const allocators[] = {"_Znw", "_Zna", "_Zdl", "_Zda"};
    return has_any(function, parts, PFZ_COUNT(parts), false) || strcmp(function, "operator") == 0 ||
           has_any(function, allocators, PFZ_COUNT(allocators), true);
}

/* Tells a return address from a pointer to a function. */
static bool follows_call(pid_t thread, uintptr_t address)
{
    uint8_t code[8];
    if (read_memory(thread, address - sizeof code, code, sizeof code) != sizeof code)
        return false;
#if defined(__x86_64__) || defined(__i386__)
    static const uint8_t indirect_lengths[] = {2, 3, 4, 6, 7};
    for (size_t i = 0; i < PFZ_COUNT(indirect_lengths); i++) {
        const uint8_t *call = code + sizeof code - indirect_lengths[i];
        if (call[0] == 0xff && (call[1] & 0x38) == 0x10)
            return true;
    }
    return code[sizeof code - 5] == 0xe8;
#elif defined(__aarch64__)
    return (code[7] & 0xfc) == 0x94 || (code[7] == 0xd6 && code[6] == 0x3f);
#else
    return true;
#endif
}

/* The last file's table is kept, as most findings are in the same one. NULL if it has none. */
static const pfz_symbols *symbols_of(const char *path)
{
    static char *last_path;
    static pfz_symbols *last;
    if (last_path && strcmp(last_path, path) == 0)
        return last;
    free(last_path);
    pfz_symbols_free(last);
    last_path = xstrdup(path);
    last = NULL;
    pfz_buf file = {0};
    if (file_read(path, OBJECT_SIZE_LIMIT, &file, NULL) == PFZ_OK)
        pfz_symbols_from_elf(file.data, file.size, &last, NULL);
    pfz_buf_free(&file);
    return last;
}

const char *place_function_at(const char *path, uint64_t address)
{
    const pfz_symbols *symbols = symbols_of(path);
    pfz_symbol_range symbol;
    return symbols && pfz_symbols_find(symbols, address, &symbol) ? symbol.name : NULL;
}

typedef struct place {
    const code_range *range; /* NULL unless it is in the program's own code */
    uint64_t address;        /* as addr2line takes it */
    const char *function;    /* may be NULL */
} place;

static place own_place(const code_map *map, uintptr_t mapped, bool after_call)
{
    const code_range *range = code_at(map, mapped);
    if (!range || place_is_in_system_library(range->path))
        return (place){0};
    place found = {range, mapped - range->start + range->file_offset};
    const pfz_symbols *symbols = symbols_of(range->path);
    if (symbols && pfz_symbols_address_of_offset(symbols, found.address, &found.address))
        found.function = place_function_at(range->path, found.address - after_call);
    return found.function && place_is_sanitizer(found.function) ? (place){0} : found;
}

static place own_caller(pid_t thread, const code_map *map, const stack_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->word_count; i++) {
        place caller = own_place(map, snapshot->words[i], true);
        if (caller.range && follows_call(thread, snapshot->words[i]))
            return caller;
    }
    return (place){0};
}

static void print_place(place where, const char *lead_in, pfz_buf *out)
{
    if (where.function)
        pfz_buf_printf(out, " in %.120s", where.function);
    else if (where.range)
        pfz_buf_printf(out, "%s%s+0x%" PRIx64, lead_in, pfz_file_name(where.range->path),
                       where.address);
}

bool place_of_fault(pid_t thread, const stack_snapshot *snapshot, pfz_buf *out)
{
    code_map map = code_map_read(thread);
    const code_range *range = code_at(&map, snapshot->pc);
    place where = own_place(&map, snapshot->pc, false);
    bool is_own = where.range;
    if (!is_own)
        where = own_caller(thread, &map, snapshot);
    if (!is_own && !where.function)
        pfz_buf_printf(out, " in %s", range ? pfz_file_name(range->path) : "no code");
    print_place(where, is_own ? " in " : ", called from ", out);
    code_map_free(&map);
    return where.function;
}

void place_of_call(pid_t thread, const stack_snapshot *snapshot, pfz_buf *out)
{
    code_map map = code_map_read(thread);
    print_place(own_caller(thread, &map, snapshot), " in a call from ", out);
    code_map_free(&map);
}
