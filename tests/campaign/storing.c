/* What is on disk between two steps, where a kill or a full disk would leave it. */
#include "common/os/alloc.h"
#include "kernel/campaign/store.h"
#include "kernel/triage/findings.h"
#include "support/test.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

static prog *program_of(unsigned opens)
{
    pfz_buf text = {0};
    pfz_buf_puts(&text, "perfuzz-program 1\n");
    while (opens--)
        pfz_buf_puts(&text, "t0 sync open event=e0 attr type=SOFTWARE\n");
    prog *program = prog_parse(pfz_span_of_buf(&text), NULL);
    CHECK(program);
    pfz_buf_free(&text);
    return program;
}

TEST(a_draft_stays_until_all_who_share_it_are_saved)
{
    char *folder = must_have(folder_create_scratch(NULL));
    prog *whole = program_of(2), *shrunk = program_of(1);
    corpus_name first, second;
    store s;
    CHECK_EQ(store_open(&s, folder, folder, NULL), PFZ_OK);
    CHECK_EQ(store_save_draft(&s, whole, &first, NULL), PFZ_OK);
    CHECK_EQ(store_save_draft(&s, whole, &second, NULL), PFZ_OK);
    CHECK_EQ(store_save(&s, shrunk, &first, NULL), PFZ_OK);
    CHECK(folder_has(s.drafts, second.text));
    CHECK_EQ(store_save(&s, shrunk, &second, NULL), PFZ_OK);
    CHECK(!folder_has(s.drafts, second.text));
    store_close(&s);
    prog_free(whole);
    prog_free(shrunk);
    folder_remove(folder);
    free(folder);
}

/* Each digit is a program, and its number of operations. */
static pfz_status save_minimal(const char *folder, const char *digits)
{
    prog_list programs = {0};
    for (; *digits; digits++)
        *XPUSH(programs.items, programs.count) = program_of((unsigned)(*digits - '0'));
    pfz_status status = finding_save_minimal(folder, &programs, NULL);
    prog_list_clear(&programs);
    return status;
}

static void check_minimal(const char *folder, const char *digits)
{
    prog_list programs = {0};
    char found[8] = "";
    CHECK_EQ(finding_load_minimal(folder, &programs, NULL), PFZ_OK);
    for (size_t i = 0; i < programs.count && i + 1 < sizeof found; i++)
        found[i] = (char)('0' + programs.items[i]->count);
    CHECK_STR(found, digits);
    prog_list_clear(&programs);
}

TEST(a_reproducer_is_replaced_whole_or_not_at_all)
{
    static const char *const rounds[] = {"123", "45", "6", "7", "", "231"};
    char *folder = must_have(folder_create_scratch(NULL));
    for (size_t i = 0; i < PFZ_COUNT(rounds); i++) {
        CHECK_EQ(save_minimal(folder, rounds[i]), PFZ_OK);
        check_minimal(folder, rounds[i]);
    }
    /* Room for a program of one operation, and not for one of nine. */
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, usual.rlim_max});
    pfz_status status = save_minimal(folder, "19");
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK_EQ(status, PFZ_ERR_IO);
    check_minimal(folder, "231");
    folder_remove(folder);
    free(folder);
}
