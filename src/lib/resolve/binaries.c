/* Finds the recorded binary or JIT map, and reads its names and its call frame information. */
#include "lib/resolve/resolver.h"

#include <errno.h>
#include <sys/utsname.h>

static void index_recorded_ids(pfz_resolver *r)
{
    const pfz_features *features = &r->reader->features;
    for (; r->ids_indexed < features->build_id_count; r->ids_indexed++) {
        const pfz_build_id *entry = &features->build_ids[r->ids_indexed];
        const char *path = entry->filename;
        unsigned mode = entry->misc & PFZ_RECORD_MISC_CPUMODE_MASK;
        if (pfz_is_guest_mode(mode))
            continue;
        /* perf lists the kernel under the path of its vmlinux, when it has found one. */
        if (mode == PFZ_RECORD_MISC_KERNEL && strstr(pfz_file_name(path), "vmlinux"))
            path = PFZ_KERNEL_PATH;
        pfz_binary_id *id = pfz_intern_value(&r->recorded_ids, path, strlen(path));
        if (id)
            *id = pfz_binary_id_of(entry->build_id);
    }
}

pfz_binary_id pfz_recorded_id(pfz_resolver *r, const pfz_identity *recorded)
{
    index_recorded_ids(r);
    const char *path =
        recorded->is_low && r->machine == PFZ_EM_X86_64 ? "[vdso32]" : recorded->path;
    const pfz_binary_id *listed = pfz_intern_find(&r->recorded_ids, path, strlen(path));
    return recorded->id.size || !listed ? recorded->id : *listed;
}

bool pfz_is_recorded_here(const pfz_resolver *r)
{
    const pfz_features *features = &r->reader->features;
    struct utsname host;
    return features->hostname && features->os_release && uname(&host) >= 0 &&
           strcmp(features->hostname, host.nodename) == 0 &&
           strcmp(features->os_release, host.release) == 0;
}

void pfz_note_failure(pfz_resolver *r, pfz_object *object, const char *path, const pfz_error *error)
{
    bool is_missing = error->os_errno == ENOENT || error->os_errno == ENOTDIR;
    r->out_of_memory |= error->status == PFZ_ERR_NO_MEMORY;
    object->problem = is_missing ? PFZ_PROBLEM_MISSING : PFZ_PROBLEM_UNREADABLE;
    object->problem_path = path;
    object->problem_cause = is_missing ? NULL : pfz_text(r, error->message);
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Why the file at the recorded path may not be the recorded one. */
static pfz_object_problem doubt_about(const pfz_resolver *r, const pfz_binary *binary,
                                      const pfz_file *file)
{
    const pfz_identity *recorded = binary->recorded;
    /* perf links a file into its cache, and that moves its ctime. */
    struct timespec changed =
        file->status.st_nlink > 1 ? file->status.st_mtim : file->status.st_ctim;
    bool is_old = !is_later(changed, r->reader->written_at);
    bool is_same =
        recorded->inode == file->status.st_ino &&
        (!recorded->generation || !file->generation || recorded->generation == file->generation);
    if (!binary->id.size)
        return (is_same && is_old) || r->options.symfs ? PFZ_PROBLEM_NONE : PFZ_PROBLEM_UNPROVEN;
    if (!pfz_binary_id_matches(&file->elf.id, &binary->id))
        return PFZ_PROBLEM_OTHER_BUILD;
    /* perf lists the id that a path has at the end, although another file had it before. */
    bool was_replaced = recorded->inode && !is_same && is_old && recorded->major == file->major &&
                        recorded->minor == file->minor && !r->options.symfs &&
                        pfz_is_recorded_here(r);
    return was_replaced ? PFZ_PROBLEM_UNPROVEN : PFZ_PROBLEM_NONE;
}

static bool open_in_place(pfz_resolver *r, pfz_binary *binary, pfz_file *file)
{
    pfz_object *object = &binary->object;
    const char *path =
        pfz_format(r, "%s%s", r->options.symfs ? r->options.symfs : "", object->path);
    pfz_error error;
    if (pfz_file_open_elf(r, file, path, &error) != PFZ_OK)
        pfz_note_failure(r, object, path, &error);
    else
        object->problem = doubt_about(r, binary, file);
    object->problem_path = path;
    return !object->problem;
}

static bool open_own_vdso(pfz_resolver *r, const pfz_binary *binary, pfz_file *file)
{
    return pfz_file_open_vdso(file) &&
           (binary->id.size
                ? pfz_binary_id_matches(&file->elf.id, &binary->id)
                : pfz_is_recorded_here(r) && binary->recorded->is_low != file->elf.wide);
}

static bool open_recorded(pfz_resolver *r, pfz_binary *binary, pfz_file *file)
{
    pfz_object *object = &binary->object;
    bool is_vdso = strncmp(object->path, "[vdso", 5) == 0;
    *file = (pfz_file){0};
    if (object->path[0] == '/' && open_in_place(r, binary, file))
        return true;
    pfz_file_close(file);
    if (object->problem == PFZ_PROBLEM_UNPROVEN)
        return false;
    const char *cached =
        pfz_path_by_id(r, r->options.buildid_dir, &binary->id, is_vdso ? "/vdso" : "/elf");
    if (!pfz_file_open_elf(r, file, cached, NULL) &&
        pfz_binary_id_matches(&file->elf.id, &binary->id))
        return true;
    pfz_file_close(file);
    if (is_vdso && open_own_vdso(r, binary, file))
        return true;
    if (!object->problem && (is_vdso || object->kind == PFZ_OBJECT_MODULE)) {
        object->problem = PFZ_PROBLEM_MISSING;
        object->problem_path = object->path;
    }
    return false;
}

/* Some distributions keep the functions that are not exported in a small ELF file inside. */
static pfz_status add_mini_debug(pfz_resolver *r, pfz_binary *binary, pfz_bytes packed,
                                 pfz_error *error)
{
    pfz_file inner = {0};
    pfz_status status = pfz_file_unpack_elf(r, &inner, packed, error);
    if (!status)
        status = pfz_symbols_add_elf(binary->symbols, &inner.elf, error);
    pfz_file_close(&inner);
    return status;
}

/* What is damaged loses only its own names. */
static void add_symbols(pfz_resolver *r, pfz_binary *binary, const pfz_file *file,
                        const pfz_file *debug)
{
    pfz_object *object = &binary->object;
    pfz_elf_section section;
    pfz_error error;
    object->problem = PFZ_PROBLEM_NONE;
    object->problem_path = file->path ? file->path : object->path;
    if (debug->path && pfz_symbols_add_elf(binary->symbols, &debug->elf, &error))
        pfz_note_failure(r, object, debug->path, &error);
    if (pfz_symbols_add_elf(binary->symbols, &file->elf, &error))
        pfz_note_failure(r, object, object->problem_path, &error);
    if (object->problem || pfz_elf_section_of_type(&file->elf, PFZ_SHT_SYMTAB, &section) ||
        pfz_elf_section_of_type(&debug->elf, PFZ_SHT_SYMTAB, &section))
        return;
    if (!pfz_elf_section_named(&file->elf, ".gnu_debugdata", &section))
        object->problem = PFZ_PROBLEM_STRIPPED;
    else if (add_mini_debug(r, binary, section.bytes, &error))
        pfz_note_failure(r, object, object->problem_path, &error);
}

static void read_elf(pfz_resolver *r, pfz_binary *binary, const pfz_file *file)
{
    pfz_file debug;
    const char *stale;
    const pfz_file *best =
        pfz_debug_file_open(r, binary->object.path, file, &debug, &stale) ? &debug : file;
    pfz_elf_section section;
    /* No other program reads a packed one. */
    if (best->is_mapped && pfz_elf_section_named(&best->elf, ".debug_line", &section))
        binary->object.file = best->path;
    binary->symbols = pfz_symbols_new();
    if (binary->symbols) {
        pfz_symbols_add_segments(binary->symbols, &file->elf);
        add_symbols(r, binary, file, &debug);
    }
    if (stale && binary->object.problem == PFZ_PROBLEM_STRIPPED) {
        binary->object.problem = PFZ_PROBLEM_OTHER_BUILD;
        binary->object.problem_path = stale;
    }
    r->out_of_memory |=
        !binary->symbols || pfz_symbols_finish(&binary->symbols, PFZ_OK, NULL) ||
        pfz_symbols_from_plt(&file->elf, binary->symbols, &binary->stubs, NULL) ||
        (r->reader->events.sample_user_regs && !pfz_cfi_read(&binary->cfi, &file->elf));
    pfz_file_close(&debug);
}

static void borrow(pfz_binary *binary, const pfz_binary *owner)
{
    binary->is_borrowed = true;
    binary->symbols = owner->symbols;
    binary->stubs = owner->stubs;
    binary->cfi = owner->cfi;
    binary->object.file = owner->object.file;
    binary->object.problem = owner->object.problem;
    binary->object.problem_path = owner->object.problem_path;
    binary->object.problem_cause = owner->object.problem_cause;
}

/* Each container has an inode of its own for one file. */
void pfz_binary_load_elf(pfz_resolver *r, pfz_binary *binary)
{
    pfz_file file;
    if (open_recorded(r, binary, &file)) {
        const uint64_t key[] = {file.status.st_dev, file.status.st_ino};
        const pfz_binary **owner = pfz_intern_value(&r->files, key, sizeof key);
        if (owner && *owner) {
            borrow(binary, *owner);
        } else if (owner) {
            read_elf(r, binary, &file);
            *owner = binary;
        }
    }
    pfz_file_close(&file);
}

/* A pid means nothing on another machine. */
static void load_jit_map(pfz_resolver *r, pfz_binary *binary)
{
    const char *folder = r->options.jit_dir;
    if (!folder && (r->options.symfs || pfz_is_recorded_here(r)))
        folder = pfz_format(r, "%s/tmp", r->options.symfs ? r->options.symfs : "");
    const char *path = pfz_format(r, "%s%sperf-%d.map", folder ? folder : "", folder ? "/" : "",
                                  (int)binary->recorded->pid);
    pfz_error error = {PFZ_ERR_IO, ENOENT};
    pfz_file map = {0};
    if (!folder || pfz_file_open(r, &map, path, &error) ||
        pfz_symbols_from_jit_map(map.bytes.data, map.bytes.size, &binary->symbols, &error))
        pfz_note_failure(r, &binary->object, path, &error);
    pfz_file_close(&map);
}

void pfz_binary_load(pfz_resolver *r, pfz_binary *binary)
{
    static void (*const loaders[PFZ_OBJECT_KSYMBOL + 1])(pfz_resolver *, pfz_binary *) = {
        [PFZ_OBJECT_ANONYMOUS] = load_jit_map,
        [PFZ_OBJECT_FILE] = pfz_binary_load_elf,
        [PFZ_OBJECT_KERNEL] = pfz_kernel_load,
        [PFZ_OBJECT_MODULE] = pfz_module_load,
    };
    const pfz_identity *recorded = binary->recorded;
    pfz_object *object = &binary->object;
    binary->is_loaded = true;
    if (recorded->kind != PFZ_OBJECT_KSYMBOL)
        binary->id = pfz_recorded_id(r, recorded);
    *object = (pfz_object){r->object_count++, (pfz_object_kind)recorded->kind, recorded->path,
                           .build_id = {binary->id.bytes, binary->id.size}};
    if (loaders[recorded->kind])
        loaders[recorded->kind](r, binary);
    object->problem_path = object->problem ? object->problem_path : NULL;
    object->problem_cause =
        object->problem == PFZ_PROBLEM_UNREADABLE ? object->problem_cause : NULL;
}

void pfz_binary_free(pfz_binary *binary)
{
    if (binary->is_borrowed)
        return;
    pfz_symbols_free(binary->symbols);
    pfz_symbols_free(binary->stubs);
    pfz_cfi_free(&binary->cfi);
}
