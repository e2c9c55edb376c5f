#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/profile/model.h"
#include "lib/base/bytes.h"

#include <stdlib.h>
#include <sys/utsname.h>

enum {
    PAGE_SIZE = 4096,
    NOTES_LIMIT = 1 << 16,
    KALLSYMS_LIMIT = 1 << 30,
};

static bool is_running_build(const pfz_binary_id *id)
{
    pfz_buf notes = {0};
    file_read("/sys/kernel/notes", NOTES_LIMIT, &notes, NULL);
    pfz_binary_id running = pfz_binary_id_in_notes(notes.data, notes.size, pfz_host_order());
    pfz_buf_free(&notes);
    return pfz_binary_id_matches(&running, id);
}

static bool is_this_host(const pfz_features *features)
{
    struct utsname host;
    return features->hostname && features->os_release && uname(&host) == 0 &&
           strcmp(features->hostname, host.nodename) == 0 &&
           strcmp(features->os_release, host.release) == 0;
}

static pfz_symbols *parse_kallsyms(const profile_sources *sources, const char *name,
                                   const pfz_buf *text)
{
    pfz_symbols *symbols = NULL;
    pfz_error error;
    if (text->size && pfz_symbols_from_kallsyms(text->data, text->size, &symbols, &error))
        refuse_symbols(sources, name, error.message);
    return symbols;
}

static pfz_symbols *load_running(const profile_sources *sources)
{
    static const char path[] = "/proc/kallsyms";
    pfz_buf text = {0};
    pfz_symbols *symbols =
        file_read(path, KALLSYMS_LIMIT, &text, NULL) ? NULL : parse_kallsyms(sources, path, &text);
    pfz_buf_free(&text);
    return symbols;
}

/* A kernel lies elsewhere on each boot. False when the recording does not tell where it lay. */
static bool find_shift(const profile *p, kernel_symbols *found)
{
    const object *kernel = intern_key(&p->objects, p->kernel);
    pfz_symbol anchor;
    if (!kernel->base || !pfz_symbols_first(found->table, "", text_of(p, kernel->detail), &anchor))
        return false;
    found->shift = anchor.start - kernel->base;
    return true;
}

static kernel_symbols from_user(const profile *p, const profile_sources *sources,
                                const pfz_binary_id *id)
{
    const pfz_binary_id *given = pfz_symbols_binary_id(sources->kernel);
    if (id->size && given->size && !pfz_binary_id_matches(id, given)) {
        refuse_symbols(sources, "the given kernel", "its build id is not the recorded one");
        return (kernel_symbols){0};
    }
    kernel_symbols found = {sources->kernel};
    find_shift(p, &found);
    return found;
}

kernel_symbols kernel_symbols_find(const profile *p, const profile_sources *sources,
                                   const pfz_binary_id *id)
{
    if (sources->kernel)
        return from_user(p, sources, id);
    pfz_symbols *table = parse_kallsyms(sources, "the recorded kallsyms", &p->recorded_kallsyms);
    if (table)
        return (kernel_symbols){table, table};

    if (id->size ? is_running_build(id) : is_this_host(pfz_reader_features(p->reader)))
        table = load_running(sources);
    if (!table && id->size && sources->cache)
        table = load_symbols(sources, path_by_id(sources->cache, id, "/kallsyms"),
                             pfz_symbols_from_kallsyms);
    kernel_symbols found = {table, table};
    /* Without a build id, only the same address tells that this is still the same kernel. */
    if (!table || (find_shift(p, &found) && (id->size || found.shift == 0)))
        return found;
    refuse_symbols(sources, "kallsyms",
                   "the recording may be from another boot (--kallsyms /proc/kallsyms trusts it)");
    pfz_symbols_free(table);
    return (kernel_symbols){0};
}

const char *kernel_module_name(const kernel_symbols *kernel, const char *path, uint64_t base)
{
    /* "/lib/modules/.../snd-pcm.ko.xz" and "[snd_pcm]" are both snd_pcm. */
    const char *file = short_name_of(path);
    file += *file == '[';
    char *name = xspandup((pfz_span){file, strcspn(file, ".]")});
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    pfz_symbol first;
    bool is_in_place = *name && kernel->table && kernel->shift == 0 &&
                       pfz_symbols_first(kernel->table, name, NULL, &first) &&
                       first.start - base < PAGE_SIZE;
    free(name);
    return is_in_place ? first.module : NULL;
}
