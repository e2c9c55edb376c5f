#include "cli/status.h"

#include "cli/cli.h"
#include "common/os/errno_name.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    PLAIN_EVERY_MS = 5000,
    ERRNOS_SHOWN = 4
};

/* 0 when the output is no terminal that can be redrawn. */
static size_t terminal_width(FILE *out)
{
    const char *kind = getenv("TERM");
    struct winsize size = {0};
    if (!isatty(fileno(out)) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void erase(status_display *display)
{
    for (; display->lines_drawn; display->lines_drawn--)
        fputs("\033[A\r\033[K", display->out);
    fflush(display->out);
}

void status_message(void *display, const char *message)
{
    erase(display);
    cli_message("%s", message);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void append_name(pfz_buf *text, const char *name)
{
    pfz_buf_printable(text, name, strlen(name));
}

static void append_programs(const status_display *display, const progress *now, pfz_buf *text)
{
    uint64_t seconds = now->run_ms / 1000;
    uint64_t span_ms = now->run_ms - (now->is_final ? 0 : display->shown_ms);
    uint64_t programs = now->run_programs - (now->is_final ? 0 : display->shown_programs);
    pfz_buf_printf(text,
                   "%" PRIu64 ":%02" PRIu64 "  programs %" PRIu64 " (%" PRIu64 "/s)  corpus %zu",
                   seconds / 60, seconds % 60, now->totals->programs,
                   span_ms ? programs * 1000 / span_ms : 0, now->sizes.programs);
    if (now->sizes.edges)
        pfz_buf_printf(text, "  edges %zu", now->sizes.edges);
    if (display->options->focus || display->options->changes)
        pfz_buf_printf(text, "  in focus %" PRIu64, now->totals->in_focus);
    pfz_buf_printf(text, "  stuck %" PRIu64 "  findings %zu", now->totals->stuck,
                   now->found->count);
}

static void append_opens(const stats *totals, pfz_buf *text)
{
    bool shown[STATS_ERRNOS] = {0};
    pfz_buf_printf(text, "opens %" PRIu64 " (%.0f%% accepted)", totals->opens.tried,
                   percent(totals->opens.accepted, totals->opens.tried));
    for (unsigned rank = 0; rank < ERRNOS_SHOWN; rank++) {
        int most = 0;
        for (int number = 1; number < STATS_ERRNOS; number++)
            most = !shown[number] && totals->errnos[number] > totals->errnos[most] ? number : most;
        if (most)
            pfz_buf_printf(text, " %s %.0f%%", errno_name(most).text,
                           percent(totals->errnos[most], totals->opens.tried));
        shown[most] = true;
    }
}

static void append_pmus(const progress *now, pfz_buf *text)
{
    enum {
        MOST_NAMES = 10
    };
    pfz_buf names = {0};
    size_t reached = 0;
    for (size_t i = 0; i < now->totals->pmu_count; i++) {
        const pmu_tally *unit = &now->totals->pmus[i];
        if (unit->opens.accepted && target_find_pmu(now->kernel, unit->name) &&
            ++reached <= MOST_NAMES) {
            pfz_buf_putc(&names, ' ');
            append_name(&names, unit->name);
        }
    }
    pfz_buf_printf(text, "PMUs %zu of %zu:%s%s", reached, now->kernel->pmu_count,
                   pfz_buf_string(&names), reached > MOST_NAMES ? " ..." : "");
    pfz_buf_free(&names);
}

static void append_introduction(const status_display *display, const progress *now, pfz_buf *text)
{
    const campaign_options *options = display->options;
    pfz_buf_puts(text, "Fuzzing Linux ");
    append_name(text, now->kernel->release);
    if (options->machine.kernel)
        pfz_buf_printf(text, " in %" PRIu64 " guest%s (%s)", options->jobs,
                       options->jobs == 1 ? "" : "s", accel_names[now->accel]);
    pfz_buf_printf(text, ", %s, seed %" PRIu64 "%s\n",
                   options->guidance == GUIDANCE_NONE    ? "unguided"
                   : options->guidance == GUIDANCE_KEEPS ? "unguided, keeping a corpus"
                   : now->kernel->has_kcov               ? "guided by KCOV"
                                                         : "guided by results",
                   options->seed, options->seconds ? "" : "; Ctrl-C ends it");
}

void status_list_findings(const findings *list, pfz_buf *text)
{
    for (size_t i = 0; i < list->count; i++) {
        const finding *found = &list->items[i];
        pfz_buf_printf(text, "%5" PRIu64 "x %s%s\n       ", found->count, found->title,
                       known_mark(finding_bug(found)).text);
        append_name(text, list->folder);
        pfz_buf_putc(text, '/');
        append_name(text, found->name);
        pfz_buf_puts(text, "\n       ");
        repro_facts_print(&found->repro, text);
        pfz_buf_putc(text, '\n');
    }
}

static void append_predicted(const stats *totals, pfz_buf *text)
{
    for (prediction_kind kind = 0; kind < PREDICTED_LIMIT; kind++) {
        const tally *results = &totals->predicted[kind];
        pfz_buf_printf(text, "%s %" PRIu64 "%% of %s", kind ? "," : "Predicted exactly:",
                       100 * results->accepted / PFZ_MAX(results->tried, 1),
                       prediction_names[kind]);
    }
    pfz_buf_puts(text, ".\n");
}

static void append_conclusion(const status_display *display, const progress *now, pfz_buf *text)
{
    if (now->totals->predicted[PREDICTED_CALLS].tried)
        append_predicted(now->totals, text);
    status_list_findings(now->found, text);
    for (size_t i = 0; i < now->ignored->count; i++) {
        const finding *found = &now->ignored->items[i];
        pfz_buf_printf(text, "%5" PRIu64 "x ignored: %s%s\n", found->count, found->title,
                       known_mark(finding_bug(found)).text);
    }
    if (now->totals->held_back)
        pfz_buf_printf(text,
                       "%" PRIu64
                       " programs ran without the operations that set off a frequent finding.\n",
                       now->totals->held_back);
    pfz_buf_printf(text, "%s The campaign is in ",
                   now->found->count                          ? "'perfuzz repro' replays a finding."
                   : verdict_of(now->account) != VERDICT_PASS ? "This run is no pass."
                   : now->ignored->count                      ? "No other finding."
                                                              : "No finding.");
    append_name(text, display->options->folder);
    pfz_buf_puts(text, "\n");
}

static void draw(status_display *display, const progress *now, size_t width)
{
    pfz_buf parts[3] = {{0}};
    append_programs(display, now, &parts[0]);
    append_opens(now->totals, &parts[1]);
    append_pmus(now, &parts[2]);
    for (size_t i = 0; i < PFZ_COUNT(parts); i++) {
        /* A line that wraps could not be erased. */
        size_t length = width && !now->is_final ? PFZ_MIN(parts[i].size, width - 1) : parts[i].size;
        fprintf(display->out, "%.*s%s", (int)length, pfz_buf_string(&parts[i]),
                width || i + 1 == PFZ_COUNT(parts) ? "\n" : "  ");
        pfz_buf_free(&parts[i]);
    }
    display->lines_drawn = width && !now->is_final ? PFZ_COUNT(parts) : 0;
    display->shown_ms = now->run_ms;
    display->shown_programs = now->run_programs;
}

void status_progress(void *context, const progress *now)
{
    status_display *display = context;
    size_t width = terminal_width(display->out);
    pfz_buf text = {0};
    display->has_gcov = now->kernel && now->kernel->has_gcov;
    display->in_focus = now->run_in_focus;
    erase(display);
    if (!now->kernel && width && !now->is_final) {
        fputs("Starting, and learning what the kernel accepts...\n", display->out);
        display->lines_drawn = 1;
    }
    if (now->kernel && !display->introduced) {
        append_introduction(display, now, &text);
        fputs(pfz_buf_string(&text), display->out);
        display->introduced = true;
    }
    if (now->kernel &&
        (width || now->is_final || now->run_ms >= display->shown_ms + PLAIN_EVERY_MS))
        draw(display, now, width);
    if (now->is_final) {
        pfz_buf_truncate(&text, 0);
        append_conclusion(display, now, &text);
        fputs(pfz_buf_string(&text), display->out);
    }
    fflush(display->out);
    pfz_buf_free(&text);
}
