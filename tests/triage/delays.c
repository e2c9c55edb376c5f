/* The patch that widens a race's window. */
#include "common/os/file.h"
#include "common/os/process.h"
#include "kernel/triage/interleaving.h"
#include "support/test.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char source[] = "// comment\n#include <linux/fs.h>\n\nvoid f(void)\n{\n\tfirst();\n"
                             "\tif (x)\n\t\tmutex_lock(&m);\n\tlast();\n}\n";

TEST(patch_takes_it_and_the_delay_stands_before_the_whole_statement)
{
    char folder[] = "delays.XXXXXX", path[] = "./kernel/events/core.c";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    CHECK(mkdir("kernel", 0700) == 0 && mkdir("kernel/events", 0700) == 0);
    CHECK_EQ(file_replace(path, source, sizeof source - 1, NULL), PFZ_OK);
    op hold = op_make(OP_HOLD, 0);
    op_set_text(&hold, ARG_AT, "mutex_lock");
    interleaving race = {{{&hold, &hold, {{{.function = WATCHED_mutex_lock}, path, 9}}, 1, true}}};
    pfz_buf patch = {0}, result = {0};
    /* As if the file had changed since the build. */
    CHECK(!interleaving_print_patch(&race, &patch));
    pfz_buf_truncate(&patch, 0);
    race.sides[0].places[0].line = 8;
    CHECK(interleaving_print_patch(&race, &patch));
    CHECK_EQ(file_replace_in(".", FINDING_PATCH, &patch, NULL), PFZ_OK);

    pfz_error error;
    char command[] = "patch", strict[] = "--fuzz=0", strip[] = "-p1",
         input[] = "--input=" FINDING_PATCH;
    pfz_status status =
        process_capture((char *[]){command, strict, strip, input, NULL}, &result, &error);
    pfz_buf_truncate(&result, 0);
    file_read(path, 4096, &result, NULL);
    CHECK(remove(path) == 0 && remove(FINDING_PATCH) == 0 && remove("kernel/events") == 0 &&
          remove("kernel") == 0 && chdir("..") == 0 && remove(folder) == 0);
    if (status != PFZ_OK && error.os_errno == ENOENT)
        test_skip("no patch");
    CHECK_STR(result.data,
              "// comment\n#include <linux/delay.h>\n#include <linux/fs.h>\n\nvoid f(void)\n{\n"
              "\tfirst();\n\tmdelay(10);\n\tif (x)\n\t\tmutex_lock(&m);\n\tlast();\n}\n");
    pfz_buf_free(&patch);
    pfz_buf_free(&result);
    op_clear(&hold);
}
