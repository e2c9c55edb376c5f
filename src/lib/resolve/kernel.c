/* Finds the symbols of the recorded kernel and its modules. */
#include "lib/resolve/resolver.h"

#include <stdio.h>

enum {
    MODULE_START_SIZE = 4096,
    LONGEST_MODULE_NAME = 63,
};

static const char running_path[] = "/proc/kallsyms";

static pfz_status read_running(pfz_symbols **table, pfz_error *error)
{
    pfz_buf list = {0};
    pfz_status status = pfz_read_whole(running_path, PFZ_MOST_READ, &list, error);
    if (!status)
        status = pfz_symbols_from_kallsyms(list.data, list.size, table, error);
    pfz_buf_free(&list);
    return status;
}

pfz_status pfz_kernel_read_given(pfz_resolver *r, pfz_error *error)
{
    const char *vmlinux = r->options.vmlinux, *path = vmlinux ? vmlinux : r->options.kallsyms;
    if (vmlinux && r->options.kallsyms)
        return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET, "give kallsyms or vmlinux, not both");
    if (!path)
        return PFZ_OK;
    r->kernel_is_searched = r->kernel_is_trusted = true;
    r->kernel_source = (pfz_object){.file = vmlinux, .problem_path = path};
    pfz_buf contents = {0};
    pfz_status status = pfz_read_whole(path, PFZ_MOST_READ, &contents, error);
    if (!status && (status = (vmlinux ? pfz_symbols_from_elf : pfz_symbols_from_kallsyms)(
                        contents.data, contents.size, &r->kernel_table, error)))
        pfz_error_prefix(error, "%s", path);
    pfz_buf_free(&contents);
    return status;
}

static bool is_running_build(const pfz_binary_id *id)
{
    pfz_buf notes = {0};
    pfz_read_whole("/sys/kernel/notes", PFZ_MOST_READ, &notes, NULL);
    pfz_binary_id running = pfz_binary_id_in_notes(notes.data, notes.size, pfz_host_order());
    pfz_buf_free(&notes);
    return pfz_binary_id_matches(&running, id);
}

static void try_kallsyms(pfz_resolver *r, const char *path)
{
    pfz_file file = {0};
    if (!r->kernel_table && !pfz_file_open(r, &file, path, NULL))
        r->out_of_memory |= pfz_symbols_from_kallsyms(file.bytes.data, file.bytes.size,
                                                      &r->kernel_table, NULL) == PFZ_ERR_NO_MEMORY;
    pfz_file_close(&file);
}

static void try_vmlinux(pfz_resolver *r, const char *path, const pfz_binary_id *id)
{
    pfz_file file = {0};
    if (!r->kernel_source.file && !pfz_file_open_elf(r, &file, path, NULL) &&
        pfz_binary_id_matches(&file.elf.id, id)) {
        r->kernel_source.file = path;
        r->out_of_memory |= pfz_symbols_from_elf(file.bytes.data, file.bytes.size, &r->kernel_table,
                                                 NULL) == PFZ_ERR_NO_MEMORY;
    }
    pfz_file_close(&file);
}

static void search(pfz_resolver *r, const pfz_binary_id *id)
{
    const char *root = r->options.symfs ? r->options.symfs : "", *cache = r->options.buildid_dir;
    const char *release = r->reader->features.os_release;
    const pfz_buf *recorded = &r->recorded_kallsyms;
    pfz_error error;
    r->kernel_is_searched = true;
    r->kernel_source = (pfz_object){.problem = PFZ_PROBLEM_MISSING, .problem_path = "kallsyms"};
    r->kernel_is_trusted =
        recorded->size &&
        !pfz_symbols_from_kallsyms(recorded->data, recorded->size, &r->kernel_table, NULL);
    /* The kernel takes longer to print its list than all the rest of a small export does. */
    try_kallsyms(r, pfz_path_by_id(r, cache, id, "/kallsyms"));
    r->running_is_searched = !r->kernel_table;
    if (!r->kernel_table && (id->size ? is_running_build(id) : pfz_is_recorded_here(r)) &&
        read_running(&r->kernel_table, &error))
        pfz_note_failure(r, &r->kernel_source, running_path, &error);
    if (r->kernel_table || !id->size)
        return;
    try_vmlinux(r, pfz_path_by_id(r, cache, id, "/elf"), id);
    try_vmlinux(r, pfz_path_by_id(r, pfz_format(r, "%s/usr/lib/debug", root), id, ".debug"), id);
    if (release) {
        try_vmlinux(r, pfz_format(r, "%s/usr/lib/debug/boot/vmlinux-%s", root, release), id);
        try_vmlinux(r, pfz_format(r, "%s/usr/lib/debug/lib/modules/%s/vmlinux", root, release), id);
        try_vmlinux(r, pfz_format(r, "%s/lib/modules/%s/build/vmlinux", root, release), id);
    }
}

/* A kernel lies elsewhere on each boot. False when the recording does not tell where it lay. */
static bool find_shift(const pfz_symbols *table, pfz_binary *kernel)
{
    pfz_symbol_range anchor;
    if (!kernel->recorded->base || !pfz_symbols_first(table, "", kernel->recorded->symbol, &anchor))
        return false;
    kernel->shift = anchor.start - kernel->recorded->base;
    return true;
}

void pfz_kernel_load(pfz_resolver *r, pfz_binary *kernel)
{
    pfz_object *object = &kernel->object;
    if (!r->kernel_is_searched)
        search(r, &kernel->id);
    object->problem_path = r->kernel_source.problem_path;
    object->problem_cause = r->kernel_source.problem_cause;
    if (!r->kernel_table) {
        object->problem = r->kernel_source.problem;
        return;
    }
    const pfz_binary_id *id = pfz_symbols_binary_id(r->kernel_table);
    bool is_placed = find_shift(r->kernel_table, kernel);
    if (id->size && kernel->id.size && !pfz_binary_id_matches(id, &kernel->id))
        object->problem = PFZ_PROBLEM_OTHER_BUILD;
    /* Without a build id, only the same address tells that this is still the same kernel. */
    else if (!r->kernel_is_trusted && !(is_placed && (kernel->id.size || kernel->shift == 0)))
        object->problem = PFZ_PROBLEM_UNPROVEN;
    if (object->problem) {
        kernel->shift = 0;
        return;
    }
    object->file = r->kernel_source.file;
    kernel->kallsyms = r->kernel_table;
    /* Today's list may have another module where the recording has no mapping. */
    kernel->module = r->kernel_is_trusted && kernel->shift == 0 ? NULL : "";
}

/* The cache's list may be of another boot, or older than a module. NULL if this is no better. */
static const pfz_symbols *running_table(pfz_resolver *r, const pfz_binary *kernel)
{
    pfz_binary placed = {.recorded = kernel->recorded};
    if (!r->running_is_searched && !r->kernel_is_trusted && is_running_build(&kernel->id))
        r->out_of_memory |= read_running(&r->running_table, NULL) == PFZ_ERR_NO_MEMORY;
    r->running_is_searched = true;
    return r->running_table && find_shift(r->running_table, &placed) && !placed.shift
               ? r->running_table
               : NULL;
}

/* Only if the table has it where it was recorded. */
static bool take_module(pfz_binary *module, const char *name, const pfz_symbols *table)
{
    pfz_symbol_range first;
    if (!table || !pfz_symbols_first(table, name, NULL, &first) ||
        first.start - module->recorded->base >= MODULE_START_SIZE)
        return false;
    module->kallsyms = table;
    module->module = first.module;
    return true;
}

void pfz_module_load(pfz_resolver *r, pfz_binary *module)
{
    /* "/lib/modules/.../snd-pcm.ko.xz" and "[snd_pcm]" are both snd_pcm. */
    char name[LONGEST_MODULE_NAME + 1];
    const char *file = pfz_file_name(module->object.path);
    file += *file == '[';
    snprintf(name, sizeof name, "%.*s", (int)PFZ_MIN(strcspn(file, ".]"), LONGEST_MODULE_NAME),
             file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';

    const pfz_binary *kernel = r->kernel;
    if (!kernel->is_loaded)
        pfz_binary_load(r, r->kernel);
    if (!*name || (!take_module(module, name, kernel->shift ? NULL : kernel->kallsyms) &&
                   !take_module(module, name, running_table(r, kernel))))
        pfz_binary_load_elf(r, module);
}
