/*
 * A campaign's programs on disk. The corpus, which others may share, only ever gains programs.
 * Shrinking one takes minutes, so until then a draft of it lies in the campaign's own folder.
 */
#ifndef PFZ_CAMPAIGN_STORE_H
#define PFZ_CAMPAIGN_STORE_H

#include "common/prog/corpus.h"
#include "kernel/campaign/features.h"

typedef struct store {
    const char *corpus;
    char *drafts;
    bool made_drafts;      /* the folder, which otherwise may be the user's */
    feature_table seen;    /* by a name's hash: `claimed` once it was loaded or saved */
    feature_table drafted; /* the same for drafts, and `hits` counts the entries that share one */
} store;

/* Creates both folders. */
pfz_status store_open(store *s, const char *campaign, const char *corpus, pfz_error *error);
void store_close(store *s);

/* Copies a folder's programs into the corpus. */
pfz_status store_add_folder(store *s, const char *folder, pfz_error *error);

/* A malformed program ends these two with PFZ_ERR_INVALID, and the next call goes on after it. */

/* Moves the drafts that a killed run has left to the corpus, as they are. Other files stay. */
pfz_status store_recover_drafts(store *s, pfz_error *error);
/* Appends those that it has neither loaded nor saved. */
pfz_status store_load_unseen(store *s, prog_list *programs, pfz_error *error);

pfz_status store_save_draft(store *s, const prog *program, corpus_name *draft, pfz_error *error);
/* Adds the program to the corpus, and then removes its draft. */
pfz_status store_save(store *s, const prog *program, const corpus_name *draft, pfz_error *error);

#endif
