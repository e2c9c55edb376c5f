/* Puts a C file under a main that gives its verdict as the kernel's selftests do. */
#include "common/os/alloc.h"
#include "kernel/emit/emitter.h"

#include <stdlib.h>
#include <string.h>

#define MAIN "\nint main("

static const char start[] =
    "\n#include <stdio.h>\n#include <stdlib.h>\n#include <sys/wait.h>\n\n"
    "/* A warning moves the count. An oops, a lockup and a report of KASAN's taint the kernel. */\n"
    "static long kernel_damage(void)\n{\n"
    "    const char *paths[] = {\"/sys/kernel/warn_count\", \"/sys/kernel/oops_count\",\n"
    "                           \"/proc/sys/kernel/tainted\"};\n"
    "    long sum = 0, number;\n\n"
    "    for (int i = 0; i < 3; i++) {\n"
    "        FILE *file = fopen(paths[i], \"r\");\n\n"
    "        if (file && fscanf(file, \"%ld\", &number) == 1)\n"
    "            sum += number;\n"
    "        if (file)\n"
    "            fclose(file);\n"
    "    }\n"
    "    return sum;\n}\n\n";

static const char body[] = "    printf(\"TAP version 13\\n1..1\\n\");\n"
                           "    fflush(stdout);\n"
                           "    if (fork() == 0)\n"
                           "        exit(%s);\n"
                           "    wait(&status);\n"
                           "    sleep(1); /* a report may come from a callback */\n"
                           "    int is_skipped = WIFEXITED(status) && WEXITSTATUS(status) == 125;\n"
                           "    if (kernel_damage() != before || (status && !is_skipped)) {\n"
                           "        printf(\"not ok 1 %%s\\n\", name);\n"
                           "        return 1; /* KSFT_FAIL */\n"
                           "    }\n"
                           "    printf(\"ok 1 %%s%%s\\n\", name, is_skipped ? \" # SKIP it cannot "
                           "tell on this kernel\" : \"\");\n"
                           "    return is_skipped ? 4 /* KSFT_SKIP */ : 0;\n}\n";

bool emit_kselftest(pfz_span source, pfz_buf *out)
{
    c_heading heading = c_heading_of(source);
    size_t at = pfz_span_find(source, MAIN);
    if (!heading.is_ours || at == SIZE_MAX)
        return false;
    pfz_span rest = pfz_span_skip(source, at + strlen(MAIN));
    bool runs_exec = *rest.data == 'i';
    char *name = xspandup(heading.title);
    /* It would start a directive. */
    for (char *mark; (mark = strchr(name, '#'));)
        *mark = '_';
    pfz_buf_printf(out, "// SPDX-License-Identifier: MIT\n%.*s\nstatic int reproduce(%.*s%s",
                   (int)at, source.data, (int)rest.size, rest.data, start);
    pfz_buf_printf(out, "int main(%s)\n{\n    const char *name = ",
                   runs_exec ? "int argc, char **argv" : "void");
    emit_string(name, out);
    pfz_buf_printf(out, ";\n    long before = kernel_damage();\n    int status = -1;\n\n%s",
                   runs_exec ? "    if (strcmp(argv[0], \"perfuzz-task\") == 0)\n        return "
                               "reproduce(argc, argv);\n"
                             : "");
    pfz_buf_printf(out, body, runs_exec ? "reproduce(argc, argv)" : "reproduce()");
    free(name);
    return true;
}
