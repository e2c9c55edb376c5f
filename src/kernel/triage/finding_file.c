/* finding.txt, and the minimal programs beside it. */
#include "kernel/triage/finding_file.h"
#include "common/os/alloc.h"
#include "common/os/file.h"
#include "lib/base/error.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const file_format format = {"finding", 1};

const char *const repro_state_names[REPRO_STATE_LIMIT] = {"pending", "minimized", "failed"};

/* A key that is not here is passed over, so that later versions can add some. */
static const struct key {
    const char *name;
    enum {
        TEXT,
        NUMBER, /* left out when it is 0 */
        SIGNED,
        STATE
    } type;
    size_t offset;
} keys[] = {
    {"title", TEXT, offsetof(finding, title)},
    {"known", TEXT, offsetof(finding, known)},
    {"detail", TEXT, offsetof(finding, detail)},
    {"count", NUMBER, offsetof(finding, count)},
    {"seconds", NUMBER, offsetof(finding, first_seconds)},
    {"program", NUMBER, offsetof(finding, program)},
    {"uid", NUMBER, offsetof(finding, uid)},
    {"paranoid", SIGNED, offsetof(finding, paranoid)},
    {"cpus", NUMBER, offsetof(finding, cpus)},
    {"memory", NUMBER, offsetof(finding, memory_mb)},
    {"kernel", TEXT, offsetof(finding, kernel)},
    {"append", TEXT, offsetof(finding, append)},
    {"modules", TEXT, offsetof(finding, modules)},
    {"parameters", TEXT, offsetof(finding, parameters)},
    {"boot", NUMBER, offsetof(finding, at_boot)},
    {"failures", NUMBER, offsetof(finding, failed_attempts)},
    {"repro", STATE, offsetof(finding, repro.state)},
    {"operations", NUMBER, offsetof(finding, repro.operations)},
    {"hits", NUMBER, offsetof(finding, repro.hits)},
    {"runs", NUMBER, offsetof(finding, repro.runs)},
    {"c", NUMBER, offsetof(finding, repro.has_c)},
};

const known_bug *finding_bug(const finding *found)
{
    pfz_span title = pfz_span_of(found->title ? found->title : "");
    if (pfz_span_consume(&title, FINDING_OLD_KNOWN_TITLE))
        return known_bug_find(title.data);
    return found->known ? known_bug_find(found->known) : NULL;
}

void repro_facts_print(const repro_facts *facts, pfz_buf *out)
{
    if (facts->state == REPRO_PENDING)
        pfz_buf_puts(out, "not minimized yet; 'perfuzz minimize' does that");
    else if (facts->state == REPRO_FAILED)
        pfz_buf_puts(out, "it did not happen again in a fresh guest");
    else if (facts->operations == 0)
        pfz_buf_puts(out, "the kernel reports it while it boots");
    else
        pfz_buf_printf(out, "%" PRIu64 " operation%s, %" PRIu64 " of %" PRIu64 " runs hit, %s",
                       facts->operations, facts->operations == 1 ? "" : "s", facts->hits,
                       facts->runs, facts->has_c ? FINDING_C " confirmed" : "no confirmed C file");
}

static bool parse_value(const struct key *key, pfz_span value, void *place)
{
    pfz_buf copy = {0};
    switch (key->type) {
    case TEXT:
        pfz_buf_printable(&copy, value.data, value.size);
        free(*(char **)place);
        *(char **)place = xstrdup(pfz_buf_string(&copy));
        pfz_buf_free(&copy);
        break;
    case NUMBER:
        return pfz_parse_uint(value, place);
    case SIGNED:
        return pfz_parse_int(value, place);
    case STATE:
        for (repro_state state = 0; state < REPRO_STATE_LIMIT; state++)
            *(repro_state *)place =
                pfz_span_is(value, repro_state_names[state]) ? state : *(repro_state *)place;
        break;
    }
    return true;
}

static bool parse_field(void *found, pfz_span name, pfz_span value)
{
    for (size_t i = 0; i < PFZ_COUNT(keys); i++) {
        if (pfz_span_is(name, keys[i].name))
            return parse_value(&keys[i], value, (char *)found + keys[i].offset);
    }
    return true;
}

pfz_status finding_load(const char *folder, finding *found, pfz_error *error)
{
    char *path = xprintf("%s/" FINDING_FILE, folder);
    *found = (finding){.count = 1, .paranoid = 2};
    pfz_status status = keyed_read(path, &format, parse_field, found, error);
    if (status == PFZ_OK && !found->title)
        status = pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "%s: no title line", path);
    if (status != PFZ_OK)
        finding_clear(found);
    free(path);
    return status;
}

void finding_clear(finding *found)
{
    free(found->title);
    free(found->known);
    free(found->name);
    free(found->detail);
    free(found->kernel);
    free(found->append);
    free(found->modules);
    free(found->parameters);
    *found = (finding){0};
}

pfz_status finding_save(const char *folder, const finding *found, pfz_error *error)
{
    pfz_buf text = {0};
    format_print_version(&format, &text);
    for (const struct key *key = keys; key < keys + PFZ_COUNT(keys); key++) {
        const void *place = (const char *)found + key->offset;
        if (key->type == TEXT && *(char *const *)place)
            pfz_buf_printf(&text, "%s %s\n", key->name, *(char *const *)place);
        if (key->type == NUMBER && *(const uint64_t *)place)
            pfz_buf_printf(&text, "%s %" PRIu64 "\n", key->name, *(const uint64_t *)place);
        if (key->type == SIGNED)
            pfz_buf_printf(&text, "%s %" PRId64 "\n", key->name, *(const int64_t *)place);
        if (key->type == STATE)
            pfz_buf_printf(&text, "%s %s\n", key->name,
                           repro_state_names[*(const repro_state *)place]);
    }
    pfz_status status = file_replace_in(folder, FINDING_FILE, &text, error);
    pfz_buf_free(&text);
    return status;
}

/* Number 0 is the last program. */
static char *minimal_path(const char *folder, size_t number)
{
    return number ? xprintf("%s/before-%zu" PROG_SUFFIX, folder, number)
                  : xprintf("%s/repro" PROG_SUFFIX, folder);
}

static bool has_minimal(const char *folder, size_t number)
{
    char *path = minimal_path(folder, number);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static void remove_minimal(const char *folder)
{
    for (size_t number = 0, removed = 1; removed || number == 1; number++) {
        char *path = minimal_path(folder, number);
        removed = unlink(path) == 0;
        free(path);
    }
}

/*
 * All are written before the old ones go, so a full disk loses none. Without the last program the
 * others are not read. It goes first and comes last, so a kill leaves no mix of old and new.
 */
pfz_status finding_save_minimal(const char *folder, const prog_list *programs, pfz_error *error)
{
    pfz_status status = PFZ_OK;
    name_list partial = {0};
    char *last = minimal_path(folder, 0);
    folder_sweep(folder);
    for (size_t i = 0; i < programs->count && status == PFZ_OK; i++) {
        pfz_buf text = {0};
        prog_print(programs->items[i], &text);
        char *hidden = file_write_beside(last, text.data, text.size, error);
        status = hidden ? PFZ_OK : PFZ_ERR_IO;
        if (hidden)
            *XPUSH(partial.names, partial.count) = hidden;
        pfz_buf_free(&text);
    }
    if (status == PFZ_OK && (programs->count != 1 || has_minimal(folder, 1)))
        remove_minimal(folder);
    for (size_t i = 0; i < partial.count; i++) {
        char *path = minimal_path(folder, (i + 1) % programs->count);
        if (status == PFZ_OK && rename(partial.names[i], path) != 0)
            status = pfz_fail_errno(error, "cannot write %s", path);
        unlink(partial.names[i]);
        free(path);
    }
    name_list_free(&partial);
    free(last);
    return status;
}

/* False if there is no such file, or on failure. */
static bool load_one(const char *folder, size_t number, prog **program, pfz_status *status,
                     pfz_error *error)
{
    char *path = minimal_path(folder, number);
    bool exists = has_minimal(folder, number);
    *program = exists ? prog_load(path, error) : NULL;
    *status = exists && !*program ? PFZ_ERR_INVALID : PFZ_OK;
    free(path);
    return *program != NULL;
}

pfz_status finding_load_minimal(const char *folder, prog_list *programs, pfz_error *error)
{
    pfz_status status;
    prog *last, *earlier;
    if (!load_one(folder, 0, &last, &status, error))
        return status;
    for (size_t number = 1; load_one(folder, number, &earlier, &status, error); number++)
        *XPUSH(programs->items, programs->count) = earlier;
    *XPUSH(programs->items, programs->count) = last;
    return status;
}
