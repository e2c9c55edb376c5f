/* Gives each frame its function. One object is open at a time, which bounds the memory. */
#include "common/os/alloc.h"
#include "common/profile/model.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct namer {
    profile *p;
    const profile_sources *sources;
    intern_table recorded_ids; /* a path to a pfz_binary_id */
    bool has_kernel;
    kernel_symbols kernel;

    /* The open object. */
    const object *object;
    file_symbols file;
    const char *module;
} namer;

const char *short_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

static void index_recorded_ids(namer *n)
{
    const pfz_features *features = pfz_reader_features(n->p->reader);
    for (size_t i = 0; i < features->build_id_count; i++) {
        const pfz_build_id *entry = &features->build_ids[i];
        const char *path = entry->filename;
        unsigned mode = entry->misc & PFZ_RECORD_MISC_CPUMODE_MASK;
        if (is_guest_mode(mode))
            continue;
        /* perf lists the kernel under the path of its vmlinux, when it has found one. */
        if (mode == PFZ_RECORD_MISC_KERNEL && strstr(short_name_of(path), "vmlinux"))
            path = KERNEL_PATH;
        *(pfz_binary_id *)intern_value_of(&n->recorded_ids, path, strlen(path)) =
            binary_id_of(entry->build_id);
    }
}

static pfz_binary_id recorded_id(namer *n, const object *of)
{
    const char *path = text_of(n->p, of->path);
    return of->id.size ? of->id
                       : *(pfz_binary_id *)intern_value_of(&n->recorded_ids, path, strlen(path));
}

static void close_object(namer *n)
{
    pfz_symbols_free(n->file.binary);
    pfz_symbols_free(n->file.debug);
    n->file = (file_symbols){0};
}

static void open_object(namer *n, const object *opened)
{
    close_object(n);
    n->object = opened;
    const char *path = text_of(n->p, opened->path);
    if (!n->has_kernel && (opened->kind == OBJECT_KERNEL || opened->kind == OBJECT_MODULE)) {
        pfz_binary_id id = recorded_id(n, intern_key(&n->p->objects, n->p->kernel));
        n->kernel = kernel_symbols_find(n->p, n->sources, &id);
        n->has_kernel = true;
    }
    if (opened->kind == OBJECT_KERNEL) {
        n->module = n->kernel.table ? "" : NULL;
    } else if (opened->kind == OBJECT_MODULE) {
        n->module = kernel_module_name(&n->kernel, path, opened->base);
    } else if (opened->kind == OBJECT_FILE) {
        pfz_binary_id id = recorded_id(n, opened);
        n->file = file_symbols_find(n->sources, opened, path, &id);
    } else if (opened->kind == OBJECT_ANONYMOUS && n->sources->jit_folder) {
        char *map = xprintf("%s/perf-%d.map", n->sources->jit_folder, (int)opened->pid);
        n->file.binary = load_symbols(n->sources, map, pfz_symbols_from_jit_map);
    }
}

static const char *name_in(const pfz_symbols *symbols, uint64_t address, const char *module)
{
    pfz_symbol symbol;
    bool found = symbols && module && pfz_symbols_find(symbols, address, &symbol) &&
                 strcmp(symbol.module, module) == 0;
    return found ? symbol.name : NULL;
}

/* The function's name, or NULL. `address` starts as the frame's place. */
static const char *find_function(const namer *n, const frame *at, uint64_t *address)
{
    uint64_t place = at->place - at->is_return;
    const char *name;
    switch (n->object->kind) {
    case OBJECT_FILE:
        if (!n->file.binary || !pfz_symbols_address_of_offset(n->file.binary, place, &place))
            return NULL;
        *address = place + at->is_return;
        name = name_in(n->file.debug, place, "");
        return name ? name : name_in(n->file.binary, place, "");
    case OBJECT_ANONYMOUS:
        return name_in(n->file.binary, place, "");
    case OBJECT_KERNEL:
    case OBJECT_MODULE:
        *address += n->kernel.shift;
        return name_in(n->kernel.table, place + n->kernel.shift, n->module);
    case OBJECT_FUNCTION:
        return text_of(n->p, n->object->detail);
    case OBJECT_UNKNOWN:
        break;
    }
    return NULL;
}

static frame_name name_frame(namer *n, const frame *at)
{
    profile *p = n->p;
    frame_name named = {.address = at->place};
    const char *name = find_function(n, at, &named.address);
    uint64_t offset = offset_in(n->object, at);
    /* A copy, as the name may lie among the texts, which are about to grow. */
    char *text = name && *name
                     ? xstrdup(name)
                     : xprintf("%s+0x%" PRIx64, short_name_of(text_of(p, n->object->path)), offset);
    function key = {n->object->path, intern_text(&p->texts, text)};
    free(text);
    named.function = intern(&p->functions, &key, sizeof key);
    return named;
}

static int compare_by_object(const intern_table *frames, uint32_t a, uint32_t b)
{
    const frame *left = intern_key(frames, a), *right = intern_key(frames, b);
    if (left->object != right->object)
        return left->object < right->object ? -1 : 1;
    return (a > b) - (a < b);
}

void profile_name(profile *p, const profile_sources *sources)
{
    namer n = {p, sources, .recorded_ids = {.value_size = sizeof(pfz_binary_id)}};
    index_recorded_ids(&n);
    uint32_t *order = intern_sorted(&p->frames, compare_by_object);
    for (uint32_t i = 0; i < p->frames.count; i++) {
        const frame *at = intern_key(&p->frames, order[i]);
        const object *holder = intern_key(&p->objects, at->object);
        if (i == 0 || holder != n.object)
            open_object(&n, holder);
        *(frame_name *)intern_value(&p->frames, order[i]) = name_frame(&n, at);
    }
    free(order);
    close_object(&n);
    pfz_symbols_free(n.kernel.owned);
    intern_free(&n.recorded_ids);
}
