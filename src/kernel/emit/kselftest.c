/* Puts a C file under a main that gives its verdict as the kernel's selftests do. */
#include "common/os/alloc.h"
#include "kernel/emit/emitter.h"

#include <stdlib.h>
#include <string.h>

static const char trying[] = "#include <errno.h>\n#include <string.h>\n\n"
                             "static int *lacks_event; /* shared by all tasks */\n\n"
                             "static inline void failed(const char *call)\n{\n"
                             "    if (lacks_event && strstr(call, \"open\"))\n"
                             "        *lacks_event |= errno == ENOENT || errno == EACCES || errno "
                             "== EPERM || errno == ENOSYS;\n"
                             "    warn(\"%s\", call);\n}\n\n"
                             "#define TRY(what) ((long)(what) == -1 ? failed(#what) : (void)0)\n";

static const char start[] =
    "\n#include <stdio.h>\n#include <stdlib.h>\n#include <sys/mman.h>\n#include <sys/wait.h>\n\n"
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

static const char body[] =
    "    printf(\"TAP version 13\\n1..1\\n\");\n"
    "    fflush(stdout);\n"
    "    if (fork() == 0)\n"
    "        exit(%s);\n"
    "    wait(&status);\n"
    "    sleep(1); /* a report may come from a callback */\n"
    "    int is_skipped = %sWIFEXITED(status) && WEXITSTATUS(status) == 125%s;\n"
    "    if (kernel_damage() != before || (status && !is_skipped)) {\n"
    "        printf(\"not ok 1 %%s\\n\", name);\n"
    "        return 1; /* KSFT_FAIL */\n"
    "    }\n"
    "    printf(\"ok 1 %%s%%s\\n\", name, is_skipped ? \" # SKIP it cannot "
    "tell on this kernel\" : \"\");\n"
    "    return is_skipped ? 4 /* KSFT_SKIP */ : 0;\n}\n";

typedef struct copied {
    bool has_main, runs_exec, tries;
} copied;

static copied copy_reproducer(pfz_span source, pfz_buf *out)
{
    copied has = {0};
    pfz_lines lines = {source};
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        if (pfz_span_consume(&line, "int main(")) {
            has.has_main = true;
            has.runs_exec = line.size && *line.data == 'i';
            pfz_buf_printf(out, "static int reproduce(%.*s\n", (int)line.size, line.data);
        } else if (pfz_span_consume(&line, "#define TRY(")) {
            has.tries = true;
            pfz_buf_puts(out, trying);
        } else if (!pfz_span_consume(&line, HEADING_EXIT_CODES)) {
            pfz_buf_printf(out, "%.*s\n", (int)line.size, line.data);
        }
    }
    return has;
}

bool emit_kselftest(pfz_span source, pfz_buf *out)
{
    c_heading heading = c_heading_of(source);
    pfz_buf_puts(out, "// SPDX-License-Identifier: MIT\n");
    copied has = copy_reproducer(source, out);
    if (!heading.is_ours || !has.has_main)
        return false;
    char *name = xspandup(heading.title);
    /* It would start a directive. */
    for (char *mark; (mark = strchr(name, '#'));)
        *mark = '_';
    pfz_buf_printf(out, "%sint main(%s)\n{\n    const char *name = ", start,
                   has.runs_exec ? "int argc, char **argv" : "void");
    emit_string(name, out);
    pfz_buf_puts(out, ";\n    long before = kernel_damage();\n    int status = -1;\n\n");
    if (has.runs_exec)
        pfz_buf_puts(out, "    if (strcmp(argv[0], \"perfuzz-task\") == 0)\n"
                          "        return reproduce(argc, argv);\n");
    if (has.tries)
        pfz_buf_puts(out, "    lacks_event = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, "
                          "MAP_SHARED | MAP_ANONYMOUS, -1, 0);\n");
    pfz_buf_printf(out, body, has.runs_exec ? "reproduce(argc, argv)" : "reproduce()",
                   has.tries ? "(!status && *lacks_event) || (" : "", has.tries ? ")" : "");
    free(name);
    return true;
}
