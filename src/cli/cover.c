#include "cli/cli.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "kernel/campaign/summary.h"
#include "kernel/cover/html.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_row(const char *name, line_share share, pfz_buf *out)
{
    pfz_buf_printf(out, "%5.1f%% %5" PRIu64 " of %-5" PRIu64 " ", line_share_percent(share),
                   share.reached, share.total);
    pfz_buf_printable(out, name, strlen(name));
}

static void print_functions(const covered_file *file, pfz_buf *out)
{
    pfz_buf_printable(out, file->name, strlen(file->name));
    pfz_buf_puts(out, ":\n");
    for (size_t i = 0; i < file->function_count; i++) {
        line_share share = coverage_of_function(file, &file->functions[i]);
        print_row(file->functions[i].name, share, out);
        pfz_buf_puts(out, share.reached < share.total ? ", not " : "");
        coverage_print_gaps(file, &file->functions[i], out);
        pfz_buf_putc(out, '\n');
    }
    pfz_buf_putc(out, '\n');
}

static void print_text(const coverage *all, bool files_only, pfz_buf *out)
{
    for (size_t i = 0; i < all->count && !files_only; i++)
        print_functions(&all->files[i], out);
    for (size_t i = 0; i < all->count; i++) {
        print_row(all->files[i].name, coverage_of_file(&all->files[i]), out);
        pfz_buf_putc(out, '\n');
    }
    print_row("total", coverage_of_all(all), out);
    pfz_buf_putc(out, '\n');
}

static void print_share(pfz_json *json, line_share share)
{
    pfz_json_uint(json, "lines", share.total);
    pfz_json_uint(json, "reached", share.reached);
    pfz_json_real(json, "percent", line_share_percent(share));
}

static void print_file_json(pfz_json *json, const covered_file *file)
{
    pfz_json_begin_object(json, NULL);
    pfz_json_string(json, "name", file->name);
    print_share(json, coverage_of_file(file));
    pfz_json_begin_array(json, "functions");
    for (size_t i = 0; i < file->function_count; i++) {
        pfz_json_begin_object(json, NULL);
        pfz_json_string(json, "name", file->functions[i].name);
        print_share(json, coverage_of_function(file, &file->functions[i]));
        pfz_json_end_object(json);
    }
    pfz_json_end_array(json);
    pfz_json_end_object(json);
}

static void print_json(const coverage *all, const timeline *history, pfz_buf *out)
{
    pfz_json json = {out};
    pfz_json_begin_object(&json, NULL);
    print_share(&json, coverage_of_all(all));
    pfz_json_begin_array(&json, "history");
    for (size_t i = 0; i < history->count; i++) {
        pfz_json_begin_object(&json, NULL);
        pfz_json_uint(&json, "seconds", history->moments[i].seconds);
        print_share(&json, history->moments[i].lines);
        pfz_json_end_object(&json);
    }
    pfz_json_end_array(&json);
    pfz_json_begin_array(&json, "files");
    for (size_t i = 0; i < all->count; i++)
        print_file_json(&json, &all->files[i]);
    pfz_json_end_array(&json);
    pfz_json_end_object(&json);
    pfz_buf_putc(out, '\n');
}

static pfz_status save_lcov(const char *path, const coverage *all, pfz_error *error)
{
    pfz_buf text = {0};
    coverage_print_lcov(all, &text);
    pfz_status status = file_write_output(path, &text, error);
    /* So that --html cannot name the same file. */
    inputs_add(path);
    pfz_buf_free(&text);
    return status;
}

static pfz_status save_html(const char *path, const char *campaign, const coverage *all,
                            const timeline *history, pfz_error *error)
{
    stats totals = {0};
    pfz_buf page = {0};
    pfz_status status = stats_load(&totals, campaign, error);
    if (status == PFZ_OK) {
        coverage_print_html(all, history, &totals, &page);
        status = file_write_output(path, &page, error);
    }
    pfz_buf_free(&page);
    stats_clear(&totals);
    return status;
}

/* These are the campaign's, whether or not this report reads them. */
static void add_campaign_to_inputs(const char *campaign)
{
    static const char *const names[] = {SUMMARY_FILE, STATS_FILE, "corpus"};
    for (size_t i = 0; i < PFZ_COUNT(names); i++) {
        char *path = xprintf("%s/%s", campaign, names[i]);
        (folder_exists(path) ? inputs_add_folder : inputs_add)(path);
        free(path);
    }
}

static int run(const cli_command *command, int argc, char **argv)
{
    gcov_source source = {.gcov = "gcov"};
    const char *lcov = NULL, *html = NULL;
    bool files_only = false, json = false;
    const cli_option options[] = {
        {"files", .help = "print the files alone, without their functions", .flag = &files_only},
        {"json", .help = "print JSON, which also has the coverage over time", .flag = &json},
        {"lcov", "FILE", "write an lcov tracefile", .text = &lcov},
        {"html", "FILE", "write a report as one page", .text = &html},
        {"objects", "DIR", "the kernel's build folder, if it has moved", .text = &source.objects},
        {"gcov", "PROGRAM", "the gcov of the kernel's compiler (default gcov)",
         .text = &source.gcov},
    };
    int operands = cli_parse(command, options, PFZ_COUNT(options), argc, argv);
    if (operands > 1)
        cli_usage_error(command, "give one campaign's folder");
    source.campaign = operands ? argv[0] : "perfuzz-out";
    inputs_remember_from_now_on();
    add_campaign_to_inputs(source.campaign);

    coverage all = {0};
    timeline history = {0};
    pfz_buf out = {0};
    pfz_error error;
    size_t stale_boots = 0;
    pfz_status status = snapshots_load(&source, &all, &stale_boots, &error);
    if (stale_boots)
        cli_message("left out: %zu boot(s) of an earlier build of the kernel", stale_boots);
    if (status == PFZ_OK && (html || json))
        status = snapshots_load_history(&source, &history, &error);
    /* A boot that has crashed may have saved counters since its last copy for the history. */
    if (history.count)
        history.moments[history.count - 1].lines = coverage_of_all(&all);
    if (status == PFZ_OK && lcov)
        status = save_lcov(lcov, &all, &error);
    if (status == PFZ_OK && html)
        status = save_html(html, source.campaign, &all, &history, &error);
    if (status != PFZ_OK)
        cli_message("%s", error.message);
    else if (json)
        print_json(&all, &history, &out);
    else
        print_text(&all, files_only || lcov || html, &out);
    bool done = cli_flush(&out) && status == PFZ_OK;
    pfz_buf_free(&out);
    free(history.moments);
    coverage_clear(&all);
    return done ? CLI_OK : status == PFZ_ERR_USAGE ? CLI_USAGE : CLI_INVALID;
}

const cli_command cmd_cover = {
    .name = "cover",
    .operands = "[DIR]",
    .summary = "Report the kernel lines that a campaign with --gcov has reached",
    .example = "perfuzz cover perfuzz-out --html coverage.html --lcov coverage.info",
    .run = run,
};
