#include "kernel/vm/module.h"

#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "lib/base/error.h"
#include "lib/symbols/elf.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_BYTES = 256 << 20,
    LONGEST_NAME = 55,
    LONGEST_PARAMETERS = 4000
};

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define REFUSE(error, ...) pfz_fail((error), PFZ_ERR_INVALID, PFZ_NO_OFFSET, __VA_ARGS__)

/* A kernel unpacks only the one form that it was configured for, if any. */
static pfz_status read_image(const char *path, pfz_buf *image, pfz_error *error)
{
    static const char *const forms[][2] = {{"\xfd"
                                            "7zXZ",
                                            "xz"},
                                           {"\x28\xb5\x2f\xfd", "zstd"},
                                           {"\x1f\x8b", "gzip"}};
    pfz_status status = file_read(path, MOST_BYTES, image, error);
    for (size_t i = 0; i < PFZ_COUNT(forms) && status == PFZ_OK; i++) {
        pfz_span start = pfz_span_of_buf(image);
        const char *words[] = {forms[i][1], "-dcf", "--", path, NULL};
        if (!pfz_span_consume(&start, forms[i][0]))
            continue;
        pfz_buf_truncate(image, 0);
        if ((status = process_capture((char *const *)words, image, error)) != PFZ_OK)
            pfz_error_prefix(error, "%s", path);
        return status;
    }
    return status;
}

/* Empty for what is no module. */
static pfz_span name_in(pfz_span image)
{
    pfz_elf elf;
    pfz_elf_section section;
    if (pfz_elf_open(&elf, image.data, image.size, NULL) != PFZ_OK || !elf.wide ||
        !pfz_elf_section_named(&elf, ".modinfo", &section))
        return (pfz_span){0};
    pfz_span info = {(const char *)section.bytes.data, section.bytes.size}, entry;
    while (pfz_span_cut(&info, '\0', &entry)) {
        if (pfz_span_consume(&entry, "name="))
            return entry;
    }
    return (pfz_span){0};
}

/* A path may have spaces too, so it ends at the first one before which there is a file. */
static char *path_in(const char *argument)
{
    for (const char *end = argument; *end;) {
        end += 1 + strcspn(end + 1, " \t");
        char *path = xspandup((pfz_span){argument, (size_t)(end - argument)});
        if (access(path, F_OK) == 0 && !folder_exists(path))
            return path;
        free(path);
    }
    return xstrdup(argument);
}

static pfz_status check_module(const module_list *list, const module_file *made, const char *path,
                               pfz_error *error)
{
    size_t length = strlen(made->name);
    if (!length || length > LONGEST_NAME || strspn(made->name, NAME_LETTERS) != length)
        return REFUSE(error, "%s: not a 64-bit kernel module: it has no name in .modinfo", path);
    if (modules_include(list, made->name))
        return REFUSE(error, "%s: the module %s is given twice", path, made->name);
    if (strlen(made->parameters) > LONGEST_PARAMETERS)
        return REFUSE(error, "%s: its parameters are past the limit of %d bytes", path,
                      LONGEST_PARAMETERS);
    return PFZ_OK;
}

pfz_status modules_add(module_list *list, const char *argument, pfz_error *error)
{
    char *path = path_in(argument);
    module_file made = {.parameters =
                            xspandup(pfz_span_trim(pfz_span_of(argument + strlen(path))))};
    pfz_status status = read_image(path, &made.image, error);
    made.name = xspandup(name_in(pfz_span_of_buf(&made.image)));
    status = status == PFZ_OK ? check_module(list, &made, path, error) : status;
    free(path);
    if (status == PFZ_OK) {
        *XPUSH(list->items, list->count) = made;
        return PFZ_OK;
    }
    free(made.name);
    free(made.parameters);
    pfz_buf_free(&made.image);
    return status;
}

char *modules_names(const module_list *list)
{
    pfz_buf names = {0};
    for (size_t i = 0; i < list->count; i++)
        pfz_buf_printf(&names, "%s%s", i ? " " : "", list->items[i].name);
    return names.data;
}

char *modules_parameters(const module_list *list)
{
    pfz_buf text = {0};
    for (size_t i = 0; i < list->count; i++) {
        const module_file *each = &list->items[i];
        if (*each->parameters)
            pfz_buf_printf(&text, "%s%s: %s", text.size ? "; " : "", each->name, each->parameters);
    }
    return text.data;
}

const module_file *modules_find(const module_list *list, pfz_span name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (pfz_span_equals(name, list->items[i].name))
            return &list->items[i];
    }
    return NULL;
}

bool modules_include(const module_list *list, const char *names)
{
    for (pfz_span rest = pfz_span_of(names), name; pfz_span_next_word(&rest, &name);) {
        if (!modules_find(list, name))
            return false;
    }
    return true;
}
