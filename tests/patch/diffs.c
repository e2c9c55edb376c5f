#include "kernel/patch/patch.h"
#include "support/test.h"

TEST(added_lines_and_their_functions_are_found)
{
    patch changes = {0};
    CHECK_EQ(patch_load(SOURCE_DIR "/corpus/seeds/patch/two-files", &changes, NULL), PFZ_OK);
    CHECK_EQ(changes.count, 2);
    CHECK_STR(changes.files[0].path, "kernel/events/core.c");
    CHECK_EQ(changes.files[0].line_count, 2);
    CHECK_EQ(changes.files[0].lines[0].number, 11);
    CHECK_EQ(changes.files[0].lines[1].number, 16);
    CHECK_STR(changes.files[1].path, "include/linux/perf_event.h");
    CHECK_EQ(changes.files[1].lines[0].number, 2);
    CHECK_STR(changes.functions.data, "first\nsecond\n");
    patch_clear(&changes);
}

TEST(a_system_call_has_its_real_names_and_the_source_must_match)
{
    patch changes = {0};
    const char *diff = "+++ b/a.c\n@@ -1,0 +2 @@ SYSCALL_DEFINE5(perf_event_open,\n+\tx++;\n";
    CHECK_EQ(patch_parse(pfz_span_of(diff), &changes, NULL), PFZ_OK);
    CHECK_CONTAINS(changes.functions.data, "__do_sys_perf_event_open\n");
    CHECK(patch_is_applied(changes.files, pfz_span_of("{\r\n\tx++;\r\n")));
    CHECK(!patch_is_applied(changes.files, pfz_span_of("\tx++;\n}\n")));
    patch_clear(&changes);
}

TEST(a_broken_diff_is_refused_at_its_line)
{
    static const char *const cases[][2] = {
        {"just a letter\n", "not a unified diff"},
        {"Subject: a\n+++\302\240b/a.c\n@@ -1 +1 @@\n", "line 2: expected '+++ FILE'"},
        {"@@ -1 +1 @@\n", "line 1: a hunk must follow"},
        {"+++ b/a.c\n@@ -1,2 +1,2 @@\n x\n", "line 3: the patch ends"},
        {"+++ b/a.c\n@@ -1,2 +1 @@\n+x\n+y\n", "line 4: the hunk does not have"},
    };
    for (size_t i = 0; i < PFZ_COUNT(cases); i++) {
        patch changes = {0};
        pfz_error error;
        CHECK_EQ(patch_parse(pfz_span_of(cases[i][0]), &changes, &error), PFZ_ERR_INVALID);
        CHECK_CONTAINS(error.message, cases[i][1]);
        patch_clear(&changes);
    }
}

#define MAIL(subject, encoding)                                                                   \
    "From x Thu Jan  1 00:00:00 1970\nSubject: " subject "\nContent-Transfer-Encoding: " encoding \
    "\n\n"

TEST(an_mbox_gives_its_latest_series_in_order)
{
    /* clang-format off */
    const char *mbox =
        MAIL("[PATCH 1/1] old", "8bit") "+++ b/old.c\n@@ -0,0 +1 @@\n+x\n"
        MAIL("[PATCH v2 3/3] third", "base64") "KysrIGIvYS5jCkBAIC0wLDAg\nKzEgQEAKK3RvcAo=\n"
        MAIL("[PATCH v2 1/3] first", "8bit") "From here on:\n@@ expression e; @@\n+++ so\n---\n"
        "\033[1m+++ b/a.c\033[m\n@@ -1,0 +2,2 @@\n\033[32m+\033[mgone\n+kept\n"
        MAIL("Re: [PATCH v2 1/3] first", "8bit") "+++ b/reply.c\n@@ -0,0 +1 @@\n+x\n"
        MAIL("[PATCH v2 2/3] second", "quoted-printable") "+++ b/a.c\n@@ -2 +2 @@\n-gone\n+x =3D=\n 1;\n";
    /* clang-format on */
    patch changes = {0};
    CHECK_EQ(patch_parse(pfz_span_of(mbox), &changes, NULL), PFZ_OK);
    CHECK_EQ(changes.count, 1);
    CHECK_EQ(changes.files->line_count, 3);
    CHECK(patch_is_applied(changes.files, pfz_span_of("top\nold\nx = 1;\nkept\n")));
    patch_clear(&changes);
}

TEST(a_patch_that_is_sent_again_alone_replaces_only_itself)
{
    /* clang-format off */
    const char *mbox =
        MAIL("[PATCH 1/2] first", "8bit") "+++ b/a.c\n@@ -0,0 +1 @@\n+x\n"
        MAIL("[PATCH 2/2] second", "8bit") "+++ b/old.c\n@@ -0,0 +1 @@\n+x\n"
        MAIL("[PATCH v2 2/2] second", "8bit") "+++ b/new.c\n@@ -0,0 +1 @@\n+x\n";
    /* clang-format on */
    patch changes = {0};
    CHECK_EQ(patch_parse(pfz_span_of(mbox), &changes, NULL), PFZ_OK);
    CHECK_EQ(changes.count, 2);
    CHECK_STR(changes.files[0].path, "a.c");
    CHECK_STR(changes.files[1].path, "new.c");
    patch_clear(&changes);
}

TEST(a_deletion_is_told_by_the_line_after_it)
{
    patch changes = {0};
    CHECK_EQ(patch_parse(pfz_span_of("+++ b/a.c\n@@ -1,3 +1,2 @@\n a\n-b\n c\n"), &changes, NULL),
             PFZ_OK);
    CHECK(patch_is_applied(changes.files, pfz_span_of("a\nc\n")));
    CHECK(!patch_is_applied(changes.files, pfz_span_of("a\nb\nc\n")));
    patch_clear(&changes);
}

TEST(the_attrs_members_in_added_lines_are_noted)
{
    static const char diff[] = "--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-attr.pinned\n"
                               "+if (event->attr.inherit && attr->freq && attrs) attr\n";
    patch changes = {0};
    CHECK_EQ(patch_parse(pfz_span_of(diff), &changes, NULL), PFZ_OK);
    CHECK_STR(changes.attr_members.data, "inherit\nfreq\n");
    patch_clear(&changes);
}
