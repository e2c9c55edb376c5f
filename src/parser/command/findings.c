#include "parser/command/board.h"

#include "common/os/alloc.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/owned.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "parser/command/spawn.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUMMARY_FILE "summary.json"

static const char *const kind_names[OUTCOME_KIND_COUNT] = {
    [OUTCOME_CRASH] = "crash",
    [OUTCOME_HANG] = "hang",
    [OUTCOME_MEMORY] = "memory",
};

void group_folder(const finding_group *group, pfz_buf *out)
{
    pfz_buf_puts(out, "findings/");
    bool in_word = false;
    for (const char *at = group->title; *at && at < group->title + 48; at++) {
        bool is_word = isalnum((unsigned char)*at) || *at == '_';
        if (is_word || in_word)
            pfz_buf_putc(out, (char)(is_word ? tolower((unsigned char)*at) : '-'));
        in_word = is_word;
    }
    uint64_t hash = pfz_hash(PFZ_HASH_START, group->title, strlen(group->title));
    pfz_buf_printf(out, "%s%08" PRIx32, in_word ? "-" : "", (uint32_t)(hash ^ hash >> 32));
}

static void put_shell_word(pfz_buf *out, const char *word)
{
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-+./:,", *at);
    pfz_buf_puts(out, plain ? " " : " '");
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            pfz_buf_puts(out, "'\\'");
        pfz_buf_putc(out, *at);
    }
    pfz_buf_puts(out, plain ? "" : "'");
}

static void put_command(const blackbox_options *options, const char *path, pfz_buf *out)
{
    bool has_mark = false;
    for (char *const *word = options->argv; *word; word++) {
        pfz_buf expanded = {0};
        expand_input_mark(*word, path, &expanded);
        put_shell_word(out, pfz_buf_string(&expanded));
        pfz_buf_free(&expanded);
        has_mark |= strstr(*word, "@@") != NULL;
    }
    if (!has_mark) {
        pfz_buf_puts(out, " <");
        put_shell_word(out, path);
    }
}

static pfz_status save_in(const char *folder, const char *name, pfz_span contents, pfz_error *error)
{
    char *path = xprintf("%s/%s", folder, name);
    pfz_status status = file_replace(path, contents.data, contents.size, error);
    free(path);
    return status;
}

pfz_status group_save(const blackbox_options *options, const finding_group *group,
                      const finding_text *text, pfz_error *error)
{
    pfz_buf folder = {0};
    pfz_buf_printf(&folder, "%s/", options->out);
    group_folder(group, &folder);
    char *input_path = xprintf("%s/input.data", pfz_buf_string(&folder));

    pfz_buf report = {0};
    pfz_buf_printf(&report, "%s\n\nTo see it again:\n ", group->title);
    if (messages_have_frames(text->messages))
        pfz_buf_puts(&report,
                     " ASAN_OPTIONS=" SPAWN_ASAN_OPTIONS " UBSAN_OPTIONS=print_stacktrace=1");
    put_command(options, input_path, &report);
    pfz_buf_putc(&report, '\n');
    pfz_buf_append(&report, text->cause.data, text->cause.size);
    pfz_buf_puts(&report, "\nStandard error:\n");
    pfz_lines lines = {.rest = text->messages};
    for (pfz_span line; pfz_lines_next(&lines, &line); pfz_buf_putc(&report, '\n'))
        pfz_buf_printable(&report, line.data, line.size);

    const struct {
        const char *name;
        pfz_span contents;
    } files[] = {
        {"original.data", text->original},
        {"input.data", text->input},
        {"report.txt", pfz_span_of_buf(&report)},
    };
    pfz_status status = folder_create(pfz_buf_string(&folder), error);
    for (size_t i = 0; i < PFZ_COUNT(files) && status == PFZ_OK; i++)
        status = save_in(pfz_buf_string(&folder), files[i].name, files[i].contents, error);
    pfz_buf_free(&report);
    pfz_buf_free(&folder);
    free(input_path);
    return status;
}

int findings_claim_folder(const char *out, pfz_error *error)
{
    static const marked_file marked[] = {
        {SUMMARY_FILE, {"\"command\"", "\"out_of_memory\"", "\"ungrouped\""}}, {0}};
    static const folder_use use = {"data fuzz",
                                   "another run is at work here; give each its own --out", marked};
    return folder_claim(out, &use, error);
}

/* The folder may also hold a kernel's findings, and the user's files. */
static name_list list_groups(const char *findings)
{
    name_list all, groups = {0};
    folder_list(findings, &all, NULL);
    for (size_t i = 0; i < all.count; i++) {
        char *folder = xprintf("%s/%s", findings, all.names[i]);
        if (folder_has(folder, "original.data") || folder_has(folder, "input.data"))
            *XPUSH(groups.names, groups.count) = xstrdup(all.names[i]);
        free(folder);
    }
    name_list_free(&all);
    return groups;
}

static char *unused_earlier_folder(const char *out)
{
    for (unsigned number = 1;; number++) {
        char *path = xprintf("%s/earlier/%u", out, number);
        if (!folder_exists(path))
            return path;
        free(path);
    }
}

pfz_status findings_set_aside(const char *out, pfz_error *error)
{
    char *earlier = unused_earlier_folder(out);
    char *from = xprintf("%s/findings", out);
    char *to = xprintf("%s/findings", earlier);
    name_list groups = list_groups(from);
    name_list summary = {(char *[]){(char[]){SUMMARY_FILE}}, folder_has(out, SUMMARY_FILE)};
    pfz_status status = PFZ_OK;
    if (groups.count && (status = folder_move_entries(from, to, &groups, error)) == PFZ_OK) {
        rmdir(from);
        status = folder_move_entries(out, earlier, &summary, error);
    }
    name_list_free(&groups);
    free(to);
    free(from);
    free(earlier);
    return status;
}

static void print_group(const finding_group *group, pfz_json *json)
{
    pfz_buf folder = {0};
    group_folder(group, &folder);
    pfz_json_begin_object(json, NULL);
    pfz_json_string(json, "title", group->title);
    pfz_json_string(json, "dir", pfz_buf_string(&folder));
    pfz_json_uint(json, "count", group->count);
    pfz_json_string(json, "kind", kind_names[group->kind]);
    pfz_json_uint(json, "size", group->size);
    pfz_json_uint(json, "original_size", group->original_size);
    pfz_json_bool(json, "repeats", group->repeats);
    pfz_json_end_object(json);
    pfz_buf_free(&folder);
}

void board_print_findings(const board *shared, pfz_json *json)
{
    pfz_json_begin_array(json, "findings");
    for (size_t i = 0, count = shared->group_count; i < count; i++)
        print_group(&shared->groups[i], json);
    pfz_json_end_array(json);
}

void board_print(const blackbox_options *options, const board *shared, pfz_buf *out)
{
    pfz_json json = {.out = out};
    pfz_json_begin_object(&json, NULL);
    pfz_json_begin_array(&json, "command");
    for (char *const *word = options->argv; *word; word++)
        pfz_json_string(&json, NULL, *word);
    pfz_json_end_array(&json);
    pfz_json_uint(&json, "seed", options->seed);
    pfz_json_real(&json, "seconds", (double)(clock_now_ms() - shared->started_ms) / 1000);
    pfz_json_uint(&json, "runs", board_runs(shared));
    pfz_json_uint(&json, "mutated", shared->mutated);
    pfz_json_uint(&json, "accepted", shared->outcomes[OUTCOME_ACCEPTED]);
    pfz_json_uint(&json, "rejected", shared->outcomes[OUTCOME_REJECTED]);
    pfz_json_uint(&json, "crashes", shared->outcomes[OUTCOME_CRASH]);
    pfz_json_uint(&json, "hangs", shared->outcomes[OUTCOME_HANG]);
    pfz_json_uint(&json, "out_of_memory", shared->outcomes[OUTCOME_MEMORY]);
    pfz_json_uint(&json, "unconfirmed", shared->unconfirmed);
    pfz_json_uint(&json, "unjudged", shared->unjudged);
    pfz_json_uint(&json, "ungrouped", shared->ungrouped);
    board_print_findings(shared, &json);
    pfz_json_end_object(&json);
    pfz_buf_putc(out, '\n');
}

pfz_status board_save(const blackbox_options *options, const board *shared, pfz_error *error)
{
    pfz_buf text = {0};
    board_print(options, shared, &text);
    pfz_status status = save_in(options->out, SUMMARY_FILE, pfz_span_of_buf(&text), error);
    pfz_buf_free(&text);
    return status;
}
