#include "campaign/store.h"

#include "os/alloc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static feature_state *state_of(feature_table *table, const char *name)
{
    return feature_table_get(table, pfz_hash(PFZ_HASH_START, name, strlen(name)) | 1);
}

/* True the first time that a name is given. */
static bool note_name(feature_table *table, const char *name)
{
    feature_state *file = state_of(table, name);
    if (!file || file->claimed)
        return false;
    file->claimed = true;
    return true;
}

static pfz_status take_folder(store *s, const char *folder, bool moves, pfz_error *error)
{
    name_list names;
    pfz_status status = corpus_list(folder, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        if (moves && !note_name(&s->drafted, names.names[i]))
            continue;
        prog *program = corpus_load(folder, names.names[i], error);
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
    return PFZ_OK;
}

void store_close(store *s)
{
    if (s->drafts)
        rmdir(s->drafts);
    free(s->drafts);
    feature_table_clear(&s->seen);
    feature_table_clear(&s->drafted);
    *s = (store){0};
}

pfz_status store_add_folder(store *s, const char *folder, pfz_error *error)
{
    return take_folder(s, folder, false, error);
}

pfz_status store_recover_drafts(store *s, pfz_error *error)
{
    return take_folder(s, s->drafts, true, error);
}

pfz_status store_load_unseen(store *s, prog_list *programs, pfz_error *error)
{
    name_list names;
    pfz_status status = corpus_list(s->corpus, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        if (!note_name(&s->seen, names.names[i]))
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
    pfz_status status = corpus_save(s->drafts, program, draft, NULL, error);
    feature_state *file = state_of(&s->drafted, draft->text);
    if (file)
        file->hits++;
    return status;
}

pfz_status store_save(store *s, const prog *program, const corpus_name *draft, pfz_error *error)
{
    corpus_name name;
    pfz_status status = corpus_save(s->corpus, program, &name, NULL, error);
    note_name(&s->seen, name.text);
    feature_state *file = state_of(&s->drafted, draft->text);
    if (status == PFZ_OK && (!file || --file->hits == 0))
        file_remove_in(s->drafts, draft->text);
    return status;
}
