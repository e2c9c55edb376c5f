/* Removing perfuzz's files from a folder in which the user has some too. */
#include "common/os/owned.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "kernel/campaign/journal.h"
#include "kernel/triage/findings.h"
#include "support/test.h"

#include <stdlib.h>

static char *make_folder(const char *parent, const char *name, const char *const *files)
{
    char *folder = xprintf("%s/%s", parent, name);
    CHECK_EQ(folder_create(folder, NULL), PFZ_OK);
    for (; *files; files++)
        CHECK_EQ(file_replace_in(folder, *files, &(pfz_buf){0}, NULL), PFZ_OK);
    return folder;
}

TEST(a_discarded_finding_leaves_the_notes_in_it_and_nothing_else)
{
    char *scratch = must_have(folder_create_scratch(NULL));
    char *plain = make_folder(scratch, "1", (const char *[]){"finding.txt", "console.log", NULL});
    char *noted = make_folder(scratch, "2", (const char *[]){"finding.txt", "notes", NULL});
    free(make_folder(noted, "programs", (const char *[]){"000000000007.prog", NULL}));
    for (int round = 0; round < 2; round++) {
        CHECK_EQ(folder_discard_own(plain, FINDING_OWN_FILES, NULL), PFZ_OK);
        CHECK_EQ(folder_discard_own(noted, FINDING_OWN_FILES, NULL), PFZ_OK);
        CHECK(!folder_exists(plain) && folder_has(noted, "notes"));
        CHECK(!folder_has(noted, "finding.txt") && !folder_has(noted, "programs"));
    }
    folder_remove(scratch);
    free(noted);
    free(plain);
    free(scratch);
}

TEST(only_its_programs_are_moved_out_of_a_journal)
{
    char *scratch = must_have(folder_create_scratch(NULL)), *interrupted;
    char *folder =
        make_folder(scratch, "journal", (const char *[]){"000000000007.prog", "monday.md", NULL});
    journal log;
    CHECK_EQ(journal_open(&log, scratch, &interrupted, NULL), PFZ_OK);
    journal_close(&log);
    CHECK(interrupted && folder_has(interrupted, "000000000007.prog"));
    CHECK(folder_has(folder, "monday.md") && !folder_has(folder, "000000000007.prog"));
    free(interrupted);
    folder_remove(scratch);
    free(folder);
    free(scratch);
}
