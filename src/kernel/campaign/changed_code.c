#include "kernel/campaign/changed_code.h"

#include "common/os/addr2line.h"
#include "common/os/alloc.h"
#include "kernel/campaign/features.h"

#include <stdlib.h>
#include <string.h>

enum {
    NEAR_LINES = 120,
    ADJACENT_LINES = 1 /* KCOV notes only where a block begins */
};

struct changed_code {
    filter *addr2line;
    const patch *changes;
    uint64_t high_half;
    feature_table asked; /* `hits` is the nearness, plus 1 */
    nearness found;      /* of the address that is being asked about */
};

changed_code *changed_code_open(const char *vmlinux, const patch *changes, const target *kernel,
                                pfz_error *error)
{
    filter *addr2line = addr2line_open(vmlinux, error);
    if (!addr2line)
        return NULL;
    changed_code *code = xcalloc(1, sizeof *code);
    /* Where each architecture links its kernel. Guests boot with nokaslr. */
    *code = (changed_code){addr2line, changes,
                           (uint64_t)(target_is_x86(kernel) ? 0xffffffff : 0xffff8000) << 32};
    return code;
}

void changed_code_close(changed_code *code)
{
    if (!code)
        return;
    filter_close(code->addr2line);
    feature_table_clear(&code->asked);
    free(code);
}

static bool is_changed_function(const patch *changes, pfz_span function)
{
    pfz_lines names = {pfz_span_of_buf(&changes->functions)};
    for (pfz_span name; pfz_lines_next(&names, &name);) {
        if (name.size && name.size == function.size &&
            memcmp(name.data, function.data, name.size) == 0)
            return true;
    }
    return false;
}

/* From the closest added line. */
static uint32_t lines_away(const patch *changes, const source_place *place)
{
    uint32_t least = UINT32_MAX;
    for (const changed_file *file = changes->files; file < changes->files + changes->count;
         file++) {
        size_t folder = place->file.size - PFZ_MIN(strlen(file->path), place->file.size);
        /* A bare name is that of a module's file, which the kernel's own must not pass for. */
        if (!strchr(file->path, '/') || (folder && place->file.data[folder - 1] != '/') ||
            !pfz_span_equals(pfz_span_skip(place->file, folder), file->path))
            continue;
        for (size_t i = 0; i < file->line_count; i++) {
            uint32_t added = file->lines[i].number;
            least = PFZ_MIN(least, PFZ_MAX(added, place->line) - PFZ_MIN(added, place->line));
        }
    }
    return least;
}

static void note_place(void *context, const source_place *place)
{
    changed_code *code = context;
    uint32_t away = lines_away(code->changes, place);
    nearness here = away <= NEAR_LINES ? NEAR_CHANGE : FAR_FROM_CHANGE;
    if (is_changed_function(code->changes, place->function))
        here = away <= ADJACENT_LINES ? AT_CHANGED_LINE : IN_CHANGED_FUNCTION;
    code->found = PFZ_MAX(code->found, away ? here : AT_CHANGED_LINE);
}

nearness changed_code_nearness(changed_code *code, uint32_t after_call)
{
    uint64_t address = code->high_half | after_call;
    feature_state *answer = feature_table_get(&code->asked, address);
    if (answer && !answer->hits) {
        code->found = FAR_FROM_CHANGE;
        addr2line_visit(code->addr2line, address - 1, note_place, code);
        answer->hits = code->found + 1;
    }
    return answer ? (nearness)(answer->hits - 1) : FAR_FROM_CHANGE;
}
