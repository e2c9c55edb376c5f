#include "kernel/campaign/changed_code.h"

#include "common/os/addr2line.h"
#include "common/os/alloc.h"
#include "kernel/campaign/features.h"

#include <stdlib.h>
#include <string.h>

struct changed_code {
    filter *addr2line;
    const char *functions;
    uint64_t high_half;
    feature_table asked; /* `claimed` if it is changed */
    bool is_changed;     /* the address that is being asked about */
};

changed_code *changed_code_open(const char *vmlinux, const char *functions, const target *kernel,
                                pfz_error *error)
{
    filter *addr2line = addr2line_open(vmlinux, error);
    if (!addr2line)
        return NULL;
    changed_code *code = xcalloc(1, sizeof *code);
    /* Where each architecture links its kernel. Guests boot with nokaslr. */
    *code = (changed_code){addr2line, functions,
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

static void note_function(void *context, const source_place *place)
{
    changed_code *code = context;
    pfz_lines names = {pfz_span_of(code->functions)};
    for (pfz_span name; pfz_lines_next(&names, &name);) {
        code->is_changed |= name.size && name.size == place->function.size &&
                            memcmp(name.data, place->function.data, name.size) == 0;
    }
}

bool changed_code_holds(changed_code *code, uint32_t after_call)
{
    uint64_t address = code->high_half | after_call;
    feature_state *answer = feature_table_get(&code->asked, address);
    if (answer && !answer->hits) {
        code->is_changed = false;
        addr2line_visit(code->addr2line, address - 1, note_function, code);
        answer->hits = 1;
        answer->claimed = code->is_changed;
    }
    return answer && answer->claimed;
}
