#include "kernel/cover/html.h"

#include "lib/base/escape.h"

#include <inttypes.h>
#include <string.h>

/* The chart's plotting area, in the units of its viewBox. */
enum {
    LEFT = 48,
    TOP = 12,
    WIDTH = 760,
    HEIGHT = 240,
    MOST_TIME_TICKS = 8
};

static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>perfuzz: coverage of kernel/events</title>\n<style>\n"
    ":root{color-scheme:light dark;--accent:#2a72c8;--rule:#8884;--bad:#d0452f}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:58rem;margin:2rem auto;padding:0 1rem}\n"
    "h2{margin-top:2.2rem}nav a{margin-right:1rem}summary{cursor:pointer;margin:.4rem 0}\n"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\n"
    "th,td{text-align:left;padding:.2rem .6rem;border-bottom:1px solid var(--rule)}\n"
    "td:first-child{font-family:ui-monospace,monospace;font-size:.9em;overflow-wrap:anywhere}\n"
    ".n{text-align:right;white-space:nowrap}.never{color:var(--bad)}\n"
    ".bar{width:9rem;height:.6rem;background:var(--rule)}\n"
    ".bar div{height:100%;background:var(--accent)}\n"
    "svg text{fill:currentColor;font-size:12px}svg line{stroke:var(--rule)}\n"
    "svg polyline{fill:none;stroke:var(--accent);stroke-width:2}svg circle{fill:var(--accent)}\n"
    "</style>\n<h1>Coverage of kernel/events</h1>\n";

static void print_text(pfz_buf *out, const char *text)
{
    pfz_buf printable = {0};
    pfz_buf_printable(&printable, text, strlen(text));
    for (const char *at = pfz_buf_string(&printable); *at; at++) {
        if (strchr("<>&\"'", *at))
            pfz_buf_printf(out, "&#%d;", *at);
        else
            pfz_buf_putc(out, *at);
    }
    pfz_buf_free(&printable);
}

/* Opens a row with a name, two numbers, and the second's share of the first. */
static void begin_row(pfz_buf *out, const char *name, line_share share)
{
    pfz_buf_puts(out, share.reached ? "<tr><td>" : "<tr class=\"never\"><td>");
    print_text(out, name);
    pfz_buf_printf(out,
                   "<td class=\"n\">%" PRIu64 "<td class=\"n\">%" PRIu64 "<td class=\"n\">%.1f%%"
                   "<td><div class=\"bar\"><div style=\"width:%.0f%%\"></div></div>",
                   share.total, share.reached, line_share_percent(share),
                   line_share_percent(share));
}

static void begin_table(pfz_buf *out, const char *name, const char *whole, const char *part)
{
    pfz_buf_printf(out,
                   "<table><tr><th>%s<th class=\"n\">%s<th class=\"n\">%s<th class=\"n\">Share<th>",
                   name, whole, part);
}

static uint64_t tick_seconds(uint64_t end)
{
    static const uint64_t steps[] = {1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600};
    uint64_t step = 1;
    for (size_t i = 1; end / step > MOST_TIME_TICKS; i++)
        step = i < PFZ_COUNT(steps) ? steps[i] : 2 * step;
    return step;
}

static double x_of(uint64_t seconds, uint64_t end)
{
    return LEFT + WIDTH * (double)seconds / (double)end;
}

static double y_of(double percent)
{
    return TOP + HEIGHT * (1 - percent / 100);
}

static void print_axes(uint64_t end, pfz_buf *out)
{
    for (unsigned percent = 0; percent <= 100; percent += 20) {
        double y = y_of(percent);
        pfz_buf_printf(out,
                       "<line x1=\"%d\" x2=\"%d\" y1=\"%.0f\" y2=\"%.0f\"/>"
                       "<text x=\"%d\" y=\"%.0f\" text-anchor=\"end\">%u%%</text>\n",
                       LEFT, LEFT + WIDTH, y, y, LEFT - 6, y + 4, percent);
    }
    uint64_t step = tick_seconds(end);
    for (uint64_t tick = 0; tick <= end / step; tick++) {
        pfz_buf_printf(out,
                       "<text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%" PRIu64 " s</text>\n",
                       x_of(tick * step, end), TOP + HEIGHT + 18, tick * step);
    }
}

static void print_chart(const timeline *history, pfz_buf *out)
{
    pfz_buf_puts(out, "<h2 id=\"time\">Over time</h2>\n");
    if (history->count == 0) {
        pfz_buf_puts(out, "<p>This campaign has kept no history.\n");
        return;
    }
    uint64_t end = PFZ_MAX(history->moments[history->count - 1].seconds, 1);
    pfz_buf_printf(
        out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Lines reached over time\">\n",
        LEFT + WIDTH + 32, TOP + HEIGHT + 26);
    print_axes(end, out);
    pfz_buf points = {0};
    for (const moment *at = history->moments; at < history->moments + history->count; at++) {
        double percent = line_share_percent(at->lines);
        pfz_buf_printf(&points, "%.1f,%.1f ", x_of(at->seconds, end), y_of(percent));
        pfz_buf_printf(out,
                       "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>%.1f%% after %" PRIu64
                       " s</title></circle>\n",
                       x_of(at->seconds, end), y_of(percent), percent, at->seconds);
    }
    pfz_buf_printf(out, "<polyline points=\"%s\"/></svg>\n", pfz_buf_string(&points));
    pfz_buf_free(&points);
}

static void print_files(const coverage *all, pfz_buf *out)
{
    pfz_buf_puts(out, "<h2 id=\"files\">Files</h2>\n");
    begin_table(out, "File", "Lines", "Reached");
    for (size_t i = 0; i < all->count; i++)
        begin_row(out, all->files[i].name, coverage_of_file(&all->files[i]));
    pfz_buf_puts(out, "</table>\n");
}

/* The functions with lines that never ran: those that were entered, or those that were not. */
static void print_functions(const covered_file *file, bool entered, pfz_buf *out)
{
    pfz_buf rows = {0};
    size_t count = 0;
    for (size_t i = 0; i < file->function_count; i++) {
        const covered_function *function = &file->functions[i];
        line_share share = coverage_of_function(file, function);
        if (share.reached == share.total || (share.reached != 0) != entered)
            continue;
        begin_row(&rows, function->name, share);
        pfz_buf_puts(&rows, "<td>");
        coverage_print_gaps(file, function, &rows);
        pfz_buf_putc(&rows, '\n');
        count++;
    }
    if (count) {
        pfz_buf_puts(out, entered ? "<details><summary>" : "<details open><summary>");
        print_text(out, file->name);
        pfz_buf_printf(out, ": %zu of %zu functions</summary>\n", count, file->function_count);
        begin_table(out, "Function", "Lines", "Reached");
        pfz_buf_printf(out, "<th>Lines not reached\n%s</table></details>\n", pfz_buf_string(&rows));
    }
    pfz_buf_free(&rows);
}

static void print_attr_bit(void *out, const char *name, tally *counts)
{
    begin_row(out, name, (line_share){counts->accepted, counts->tried});
    pfz_buf_putc(out, '\n');
}

void coverage_print_html(const coverage *all, const timeline *history, stats *totals, pfz_buf *out)
{
    line_share share = coverage_of_all(all);
    pfz_buf_puts(out, head);
    pfz_buf_printf(out,
                   "<p><strong>%.1f%%</strong> of the lines (%" PRIu64 " of %" PRIu64
                   "), by %" PRIu64 " programs in %" PRIu64 " s. The kernel accepted %" PRIu64
                   " of %" PRIu64 " opens.\n",
                   line_share_percent(share), share.reached, share.total, totals->programs,
                   totals->milliseconds / 1000, totals->opens.accepted, totals->opens.tried);
    pfz_buf_puts(out,
                 "<nav><a href=\"#time\">Over time</a> <a href=\"#files\">Files</a> "
                 "<a href=\"#never\">Functions not reached</a> "
                 "<a href=\"#partly\">Partly reached</a> <a href=\"#bits\">Attr bits</a></nav>\n");
    print_chart(history, out);
    print_files(all, out);
    pfz_buf_puts(out, "<h2 id=\"never\">Functions not reached</h2>\n");
    for (size_t i = 0; i < all->count; i++)
        print_functions(&all->files[i], false, out);
    pfz_buf_puts(out, "<h2 id=\"partly\">Functions partly reached</h2>\n");
    for (size_t i = 0; i < all->count; i++)
        print_functions(&all->files[i], true, out);
    pfz_buf_puts(out, "<h2 id=\"bits\">Attr bits</h2>\n<p>How many opens had each flag, field or "
                      "bit set, and how many of those succeeded.\n");
    begin_table(out, "Bit", "Tried", "Accepted");
    stats_visit_attr_bits(totals, print_attr_bit, out);
    pfz_buf_puts(out, "</table>\n</html>\n");
}
