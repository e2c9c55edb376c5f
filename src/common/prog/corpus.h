/*
 * A corpus is a folder of programs, each named by the hash of its text and written by rename. Any
 * number of campaigns may therefore share one, and two merge by copying.
 */
#ifndef PFZ_PROG_CORPUS_H
#define PFZ_PROG_CORPUS_H

#include "common/os/file.h"
#include "common/prog/prog.h"

/* Where pruning moves programs to. Nothing reads it. */
#define CORPUS_PRUNED "pruned"

bool is_program_name(const char *name);
/* The corpus of a campaign's folder, or any other path as it is. Free it. */
char *corpus_locate(const char *path);

/* A program's file name in a corpus. */
typedef struct corpus_name {
    char text[32];
} corpus_name;

/* `name` and `is_new` may be NULL. */
pfz_status corpus_save(const char *folder, const prog *program, corpus_name *name, bool *is_new,
                       pfz_error *error);
/* The names of the programs that lie directly in the folder. */
pfz_status corpus_list(const char *folder, name_list *names, pfz_error *error);
prog *corpus_load(const char *folder, const char *name, pfz_error *error);

#endif
