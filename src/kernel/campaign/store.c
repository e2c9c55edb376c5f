#include "kernel/campaign/store.h"

#include "common/os/alloc.h"
#include "lib/base/error.h"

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

/* A draft is named by the hash of its bytes, so one that the user wrote or edited is not. */
static bool is_draft(const store *s, const char *name)
{
    char *path = xprintf("%s/%s", s->drafts, name);
    pfz_buf text = {0};
    uint64_t hash;
    bool is_own =
        pfz_parse_digits((pfz_span){name, strlen(name) - strlen(PROG_SUFFIX)}, 16, &hash) &&
        file_read(path, PROG_MAX_FILE, &text, NULL) == PFZ_OK &&
        hash == pfz_hash(PFZ_HASH_START, text.data, text.size);
    pfz_buf_free(&text);
    free(path);
    return is_own;
}

static pfz_status take_folder(store *s, const char *folder, bool moves, pfz_error *error)
{
    name_list names;
    pfz_status status = corpus_list(folder, &names, error);
    for (size_t i = 0; i < names.count && status == PFZ_OK; i++) {
        if (moves && !(note_name(&s->drafted, names.names[i]) && is_draft(s, names.names[i])))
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
    s->made_drafts = !folder_exists(s->drafts);
    if (folder_create(corpus, error) != PFZ_OK || folder_create(s->drafts, error) != PFZ_OK)
        return PFZ_ERR_IO;
    if (folder_is_same(corpus, s->drafts))
        return pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                        "%s: a run empties this folder of its drafts; keep the corpus elsewhere",
                        corpus);
    folder_sweep(corpus);
    folder_sweep(s->drafts);
    return PFZ_OK;
}

void store_close(store *s)
{
    if (s->made_drafts)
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
    bool is_new;
    pfz_status status = corpus_save(s->drafts, program, draft, &is_new, error);
    feature_state *file = state_of(&s->drafted, draft->text);
    /* A file that this run did not write is not counted, and so never removed. */
    if (file && (is_new || file->hits))
        file->hits++;
    return status;
}

pfz_status store_save(store *s, const prog *program, const corpus_name *draft, pfz_error *error)
{
    corpus_name name;
    pfz_status status = corpus_save(s->corpus, program, &name, NULL, error);
    note_name(&s->seen, name.text);
    feature_state *file = state_of(&s->drafted, draft->text);
    if (status == PFZ_OK && file && file->hits && --file->hits == 0)
        file_remove_in(s->drafts, draft->text);
    return status;
}
