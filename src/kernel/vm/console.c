#include "kernel/vm/console.h"

#include "common/prog/queue.h"
#include "kernel/console/report.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    KEPT_HEAD = 64 << 10, /* the boot */
    KEPT_TAIL = 128 << 10,
    MOST_WITHOUT_REPORT = 512 << 10,
    MOST_WITH_REPORT = 1 << 20,
    LONGEST_LINE = 4096,
    READS_AT_ONCE = 64,
};

static void drop_middle(console *log)
{
    static const char note[] = "\n[perfuzz: console text left out here]\n";
    size_t kept_from = log->text.size - KEPT_TAIL;
    size_t kept_to = KEPT_HEAD + strlen(note);
    memcpy(log->text.data + KEPT_HEAD, note, kept_to - KEPT_HEAD);
    memmove(log->text.data + kept_to, log->text.data + kept_from, KEPT_TAIL);
    pfz_buf_truncate(&log->text, kept_to + KEPT_TAIL);
    log->scanned = PFZ_MAX(log->scanned, kept_from) - kept_from + kept_to;
    log->watched = PFZ_MAX(log->watched, kept_from) - kept_from + kept_to;
}

static void scan_whole_lines(console *log)
{
    pfz_span rest = pfz_span_skip(pfz_span_of_buf(&log->text), log->scanned);
    for (pfz_span line; pfz_span_cut(&rest, '\n', &line) || line.size > LONGEST_LINE;) {
        log->scanned = log->text.size - rest.size;
        log->works = log->works || pfz_span_has(line, EXECUTOR_CONSOLE_MARK);
        const char *lost = report_detector_lost_at(line);
        log->lost_detector = lost ? lost : log->lost_detector;
        if (log->has_report)
            log->has_mark |= pfz_span_has(line, EXECUTOR_PROGRAM_MARK);
        else
            log->has_report = report_starts_at(line);
    }
}

bool console_is_full(const console *log)
{
    return log->text.size > MOST_WITH_REPORT;
}

void console_add(console *log, pfz_span text)
{
    if (console_is_full(log))
        return;
    pfz_buf_append(&log->text, text.data, text.size);
    scan_whole_lines(log);
    /* A boot may have any number of reports, and must leave room for those that count. */
    if (!(log->has_report && log->is_watched) && log->text.size > MOST_WITHOUT_REPORT)
        drop_middle(log);
}

/* "priority,sequence,microseconds,flags;message", and then lines of properties. */
void console_add_kmsg(console *log, pfz_span record)
{
    pfz_span header, field, message;
    uint64_t microseconds = 0;
    pfz_span_cut(&record, ';', &header);
    for (unsigned i = 0; i < 3; i++)
        pfz_span_cut(&header, ',', &field);
    pfz_parse_uint(field, &microseconds);
    pfz_span_cut(&record, '\n', &message);

    pfz_buf lines = {0};
    while (message.size) {
        size_t end = pfz_span_find(message, "\\x0a");
        end = PFZ_MIN(end, message.size);
        pfz_buf_printf(&lines, "[%5" PRIu64 ".%06" PRIu64 "] %.*s\n", microseconds / 1000000,
                       microseconds % 1000000, (int)end, message.data);
        message = pfz_span_skip(message, end + strlen("\\x0a"));
    }
    console_add(log, pfz_span_of_buf(&lines));
    pfz_buf_free(&lines);
}

size_t console_read(console *log, int fd, bool is_kmsg)
{
    char chunk[8192];
    size_t total = 0;
    for (unsigned reads = 0; reads < READS_AT_ONCE; reads++) {
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got < 0 && errno == EPIPE)
            continue; /* the kernel's log has wrapped */
        if (got <= 0)
            break;
        (is_kmsg ? console_add_kmsg : console_add)(log, (pfz_span){chunk, (size_t)got});
        total += (size_t)got;
    }
    return total;
}

void console_watch_from_here(console *log)
{
    log->watched = log->scanned;
    log->is_watched = true;
    log->has_report = log->has_mark = false;
    log->lost_detector = NULL;
}

pfz_span console_watched_text(const console *log)
{
    return pfz_span_skip(pfz_span_of_buf(&log->text), log->watched);
}

pfz_span console_last_line(const console *log)
{
    pfz_span text = pfz_span_trim(pfz_span_of_buf(&log->text));
    size_t start = text.size;
    while (start && text.data[start - 1] != '\n')
        start--;
    return pfz_span_skip(text, start);
}
