#include "parser/command/board.h"
#include "support/test.h"

#include <stdio.h>

TEST(findings_past_the_last_group_are_counted)
{
    board *shared = board_new();
    outcome result = {OUTCOME_CRASH};
    for (int i = 0; i < MAX_GROUPS + 2; i++) {
        snprintf(result.title, sizeof result.title, "bug %d", i);
        CHECK_EQ(board_add(shared, &result, 1, 1) != NULL, i < MAX_GROUPS);
    }
    pfz_buf summary = {0};
    board_print(&(blackbox_options){.argv = (char *[]){NULL}}, shared, &summary);
    CHECK_CONTAINS(pfz_buf_string(&summary), "\"ungrouped\":2,");
    pfz_buf_free(&summary);
    board_free(shared);
}
