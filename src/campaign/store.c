#include "campaign/store.h"

#include "os/alloc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pfz_status take_folder(store *s, const char *folder, bool moves, pfz_error *error)
{
    name_list names;
    pfz_status status = corpus_list(folder, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        prog *program = corpus_load(folder, names.names[i], error);
        /* A power cut can leave an empty draft, which must not stop the campaign. */
        if (!program && moves)
            continue;
        status = program ? corpus_save(s->corpus, program, NULL, NULL, error) : PFZ_ERR_INVALID;
        if (status == PFZ_OK && moves)
            file_remove_in(folder, names.names[i]);
        prog_free(program);
    }
    name_list_free(&names);
    return status;
}

pfz_status store_open(store *s, const char *campaign, const char *corpus, pfz_error *error)
{
    *s = (store){corpus, xprintf("%s/drafts", campaign)};
    if (folder_create(corpus, error) != PFZ_OK || folder_create(s->drafts, error) != PFZ_OK)
        return PFZ_ERR_IO;
    folder_sweep(corpus);
    folder_sweep(s->drafts);
    return take_folder(s, s->drafts, true, error);
}

void store_close(store *s)
{
    if (s->drafts)
        rmdir(s->drafts);
    free(s->drafts);
    feature_table_clear(&s->seen);
    *s = (store){0};
}

pfz_status store_add_folder(store *s, const char *folder, pfz_error *error)
{
    return take_folder(s, folder, false, error);
}

/* True the first time that a name is given. */
static bool note_name(store *s, const char *name)
{
    feature_state *file =
        feature_table_get(&s->seen, pfz_hash(PFZ_HASH_START, name, strlen(name)) | 1);
    if (!file || file->claimed)
        return false;
    file->claimed = true;
    return true;
}

pfz_status store_load_unseen(store *s, prog_list *programs, pfz_error *error)
{
    name_list names;
    pfz_status status = corpus_list(s->corpus, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        if (!note_name(s, names.names[i]))
            continue;
        prog *program = corpus_load(s->corpus, names.names[i], error);
        if (program)
            *XPUSH(programs->items, programs->count) = program;
        else
            status = PFZ_ERR_INVALID;
    }
    name_list_free(&names);
    return status;
}

pfz_status store_save_draft(store *s, const prog *program, corpus_name *draft, pfz_error *error)
{
    return corpus_save(s->drafts, program, draft, NULL, error);
}

pfz_status store_save(store *s, const prog *program, const corpus_name *draft, pfz_error *error)
{
    corpus_name name;
    pfz_status status = corpus_save(s->corpus, program, &name, NULL, error);
    note_name(s, name.text);
    if (status == PFZ_OK)
        file_remove_in(s->drafts, draft->text);
    return status;
}
