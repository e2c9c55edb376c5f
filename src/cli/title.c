#include "cli/cli.h"
#include "common/os/file.h"
#include "kernel/console/report.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MOST_MEBIBYTES = 256,
    MOST_BYTES = MOST_MEBIBYTES << 20,
    FLUSH_SIZE = 64 << 10,
    MOST_DETECTORS = 16,
};

typedef struct printer {
    pfz_buf out;
    uint64_t count;
    bool failed;
} printer;

static bool print_title(const report *found, void *context)
{
    printer *p = context;
    pfz_buf_printf(&p->out, "%s\n", found->title);
    p->count++;
    p->failed = p->out.size >= FLUSH_SIZE && !cli_flush(&p->out);
    return !p->failed;
}

/* Read as text, these would pass for a log without a report. */
static const char *unreadable_form(pfz_span log)
{
    static const char *const compressed[] = {"\x1f\x8b", "\xfd\x37zXZ", "\x28\xb5\x2f\xfd", "BZh9"};
    for (size_t i = 0; i < PFZ_COUNT(compressed); i++) {
        if (pfz_span_consume(&log, compressed[i]))
            return "is compressed; unpack it";
    }
    if (pfz_span_consume(&log, "LPKSHHRH"))
        return "is a binary journal; read it with journalctl -k --file";
    return pfz_is_utf16(log) ? "is UTF-16; save it as UTF-8" : NULL;
}

static bool read_log(const char *path, pfz_buf *log, run_account *account)
{
    struct stat info;
    pfz_error error;
    pfz_status status = PFZ_ERR_LIMIT;
    if (stat(path, &info) != 0 || info.st_size <= MOST_BYTES)
        status = file_read(path, MOST_BYTES, log, &error);
    const char *form = unreadable_form(pfz_span_of_buf(log));
    if (status == PFZ_ERR_LIMIT)
        account_note_gap(account, "%s: larger than the limit of %d MiB", path, MOST_MEBIBYTES);
    else if (status != PFZ_OK)
        account_note_gap(account, "%s", error.message);
    else if (form)
        account_note_gap(account, "%s %s", path, form);
    return status == PFZ_OK && !form;
}

static void mention_lost_detectors(const char *path, pfz_span log)
{
    const char *mentioned[MOST_DETECTORS];
    size_t count = 0;
    pfz_lines lines = {log};
    for (pfz_span line; count < MOST_DETECTORS && pfz_lines_next(&lines, &line);) {
        const char *detector = line.size ? report_detector_lost_at(line) : NULL;
        for (size_t i = 0; detector && i < count; i++)
            detector = strcmp(detector, mentioned[i]) == 0 ? NULL : detector;
        if (detector) {
            mentioned[count++] = detector;
            cli_message("%s:%zu: %s switched itself off, so later bugs may be missing", path,
                        lines.number, detector);
        }
    }
}

static int run(const cli_command *command, int argc, char **argv)
{
    if (cli_parse(command, NULL, 0, argc, argv) != 1)
        cli_usage_error(command, "name one console log, or - for standard input");
    const char *path = strcmp(argv[0], "-") == 0 ? "/dev/stdin" : argv[0];
    run_account account = {0};
    pfz_buf log = {0};
    if (read_log(path, &log, &account)) {
        printer p = {0};
        if (log.size == 0)
            cli_message("%s is empty", path);
        report_each(pfz_span_of_buf(&log), print_title, &p);
        if (!p.failed)
            cli_flush(&p.out);
        pfz_buf_free(&p.out);
        mention_lost_detectors(path, pfz_span_of_buf(&log));
        account = (run_account){.tested = 1, .found = p.count};
    }
    pfz_buf_free(&log);
    return cli_conclude(&account);
}

const cli_command cmd_title = {
    .name = "title",
    .operands = "LOG",
    .summary = "Print the title of each kernel report in a console log",
    .example = "perfuzz title console.log",
    .run = run,
};
