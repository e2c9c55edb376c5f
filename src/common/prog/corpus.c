#include "common/prog/corpus.h"

#include "common/os/alloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool is_program_name(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && pfz_span_is(pfz_span_of(suffix), PROG_SUFFIX);
}

char *corpus_locate(const char *path)
{
    bool is_campaign = folder_has(path, "summary.json") && folder_has(path, "corpus/.");
    return xprintf("%s%s", path, is_campaign ? "/corpus" : "");
}

pfz_status corpus_save(const char *folder, const prog *program, corpus_name *name, bool *is_new,
                       pfz_error *error)
{
    pfz_buf text = {0};
    corpus_name hashed;
    prog_print(program, &text);
    snprintf(hashed.text, sizeof hashed.text, "%016" PRIx64 PROG_SUFFIX,
             pfz_hash(PFZ_HASH_START, text.data, text.size));
    bool missing = !folder_has(folder, hashed.text);
    pfz_status status = missing ? file_replace_in(folder, hashed.text, &text, error) : PFZ_OK;
    if (name)
        *name = hashed;
    if (is_new)
        *is_new = missing;
    pfz_buf_free(&text);
    return status;
}

pfz_status corpus_list(const char *folder, name_list *names, pfz_error *error)
{
    pfz_status status = folder_list(folder, names, error);
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (is_program_name(names->names[i]))
            names->names[kept++] = names->names[i];
        else
            free(names->names[i]);
    }
    names->count = kept;
    return status;
}

prog *corpus_load(const char *folder, const char *name, pfz_error *error)
{
    char *path = xprintf("%s/%s", folder, name);
    prog *program = prog_load(path, error);
    free(path);
    return program;
}
