#include "report/report.h"

#include "base/escape.h"
#include "report/title.h"

#include <string.h>

typedef enum title_form {
    KIND_ALONE,
    KIND_IN_FUNCTION,
    KIND_AND_WORD,    /* and the line's next word, in a function */
    KIND_AND_REST,    /* and the rest of the line */
    KIND_AND_SUBJECT, /* and the line up to " in ", in a function */
    HUNG_FORM,        /* in a function of the task that is most to blame */
    WARNING_FORM,     /* in the function that the line names, with the message before it */
} title_form;

/* The first row that fits a line wins. */
static const struct pattern {
    const char *start;
    const char *also; /* must occur later in the line */
    const char *kind;
    title_form form;
} patterns[] = {
    /* clang-format off */
    {"BUG: KASAN: ", NULL, "KASAN:", KIND_AND_WORD},
    {"BUG: KCSAN: ", NULL, "KCSAN:", KIND_AND_REST},
    {"BUG: KFENCE: ", NULL, "KFENCE:", KIND_AND_SUBJECT},
    {"BUG: KMSAN: ", NULL, "KMSAN:", KIND_AND_WORD},
    {"UBSAN: ", " in ", "UBSAN:", KIND_AND_WORD},
    {"BUG: kernel NULL pointer", NULL, "NULL pointer dereference", KIND_IN_FUNCTION},
    {"Unable to handle kernel NULL pointer", NULL, "NULL pointer dereference", KIND_IN_FUNCTION},
    {"BUG: unable to handle", NULL, "bad kernel page fault", KIND_IN_FUNCTION},
    {"Unable to handle kernel", NULL, "bad kernel page fault", KIND_IN_FUNCTION},
    {"BUG: sleeping function called", NULL, "sleep in atomic context", KIND_IN_FUNCTION},
    {"BUG: scheduling while atomic", NULL, "scheduling while atomic", KIND_IN_FUNCTION},
    {"BUG: using ", " in preemptible", "per-CPU access while preemptible", KIND_IN_FUNCTION},
    {"BUG: spinlock ", NULL, "spinlock", KIND_AND_WORD},
    {"BUG: Bad page ", NULL, "bad page", KIND_AND_WORD},
    {"BUG: workqueue lockup", NULL, "workqueue lockup", KIND_ALONE},
    /* Lockdep's own tables are full, which is no bug of the code under test. */
    {"BUG: MAX_", "too low", NULL, KIND_ALONE},
    {"BUG: ", NULL, "BUG:", KIND_AND_SUBJECT},
    {"BUG ", "): ", "slab corruption", KIND_IN_FUNCTION},
    {"kernel BUG at ", NULL, "kernel BUG", KIND_IN_FUNCTION},
    {"WARNING: CPU: ", " at ", "WARNING", WARNING_FORM},
    {"WARNING: ", ", CPU#", "WARNING", WARNING_FORM},
    {"WARNING: possible ", NULL, "lockdep: possible", KIND_AND_SUBJECT},
    {"WARNING: inconsistent lock state", NULL, "lockdep: inconsistent lock state", KIND_IN_FUNCTION},
    {"WARNING: suspicious RCU usage", NULL, "suspicious RCU usage", KIND_IN_FUNCTION},
    {"WARNING: bad unlock balance", NULL, "lockdep: bad unlock balance", KIND_IN_FUNCTION},
    {"WARNING: held lock freed", NULL, "lockdep: held lock freed", KIND_IN_FUNCTION},
    {"WARNING: lock held when returning", NULL, "lockdep: lock held in user space", KIND_ALONE},
    {"WARNING: Nested lock was not taken", NULL, "lockdep: nested lock not taken", KIND_IN_FUNCTION},
    {"WARNING: ", "still has locks held", "lockdep: locks held at exit", KIND_IN_FUNCTION},
    {"WARNING: ", "lock order detected", "lockdep: unsafe lock order", KIND_IN_FUNCTION},
    {"[ BUG: Invalid wait context", NULL, "lockdep: invalid wait context", KIND_IN_FUNCTION},
    {"watchdog: BUG: soft lockup", NULL, "soft lockup", KIND_IN_FUNCTION},
    {"watchdog: ", "hard LOCKUP", "hard lockup", KIND_IN_FUNCTION},
    {"NMI watchdog: ", "hard LOCKUP", "hard lockup", KIND_IN_FUNCTION},
    {"rcu: INFO: ", "stall", "RCU stall", KIND_IN_FUNCTION},
    {"INFO: rcu_", "stall", "RCU stall", KIND_IN_FUNCTION},
    {"INFO: task ", "blocked for more than", "hung task", HUNG_FORM},
    {"INFO: trying to register non-static key", NULL, "lockdep: uninitialised lock", KIND_IN_FUNCTION},
    {"unchecked MSR access error: ", NULL, "unchecked", KIND_AND_WORD},
    {"general protection fault", ": 0000 [#", "general protection fault", KIND_IN_FUNCTION},
    {"Oops: general protection fault", NULL, "general protection fault", KIND_IN_FUNCTION},
    {"divide error: ", "[#", "divide error", KIND_IN_FUNCTION},
    {"Oops: divide error", NULL, "divide error", KIND_IN_FUNCTION},
    {"PANIC: double fault", NULL, "double fault", KIND_IN_FUNCTION},
    {"Oops: ", "[#", "oops", KIND_IN_FUNCTION},
    {"Internal error: ", "[#", "oops", KIND_IN_FUNCTION},
    {"invalid opcode: ", "[#", "oops", KIND_IN_FUNCTION},
    {"int3: ", "[#", "oops", KIND_IN_FUNCTION},
    {"stack segment: ", "[#", "oops", KIND_IN_FUNCTION},
    {"Kernel panic - not syncing: ", NULL, "panic:", KIND_AND_REST},
    /* clang-format on */
};

/* "[   12.345678]", "[    T123]" or "[ C1]", but not the bracket that a message starts with. */
static bool consume_stamp(pfz_span *line)
{
    pfz_span rest = *line, inside;
    uint64_t number;
    if (!pfz_span_consume(&rest, "[") || !pfz_span_cut(&rest, ']', &inside) || inside.size == 0 ||
        !pfz_parse_digits(pfz_span_skip(inside, inside.size - 1), 10, &number))
        return false;
    *line = rest;
    return true;
}

pfz_span report_strip_prefix(pfz_span line)
{
    if (line.size >= 3 && line.data[0] == '<' && line.data[2] == '>')
        line = pfz_span_skip(line, 3);
    while (consume_stamp(&line))
        continue;
    return pfz_span_trim(line);
}

/* Leaves in `line` what follows the pattern's start. */
static const struct pattern *match(pfz_span *line)
{
    for (size_t i = 0; i < PFZ_COUNT(patterns); i++) {
        pfz_span rest = *line;
        if (pfz_span_consume(&rest, patterns[i].start) &&
            (!patterns[i].also || pfz_span_find(rest, patterns[i].also) != SIZE_MAX)) {
            *line = rest;
            return patterns[i].kind ? &patterns[i] : NULL;
        }
    }
    return NULL;
}

bool report_starts_at(pfz_span line)
{
    line = report_strip_prefix(line);
    return match(&line) != NULL;
}

static pfz_span text_before(pfz_span text, const char *separator)
{
    size_t at = pfz_span_find(text, separator);
    text.size = PFZ_MIN(text.size, at);
    return text;
}

static void append_part(pfz_buf *title, const char *separator, pfz_span part)
{
    if (pfz_span_trim(part).size) {
        pfz_buf_puts(title, separator);
        title_append_scrubbed(title, part);
    }
}

/* Tasks that hang on their way out were killed for being stuck, and only wait for the first. */
static pfz_span first_hung_task(pfz_span following)
{
    for (pfz_span rest = following; rest.size;) {
        pfz_span task = text_before(rest, "INFO: task ");
        if (pfz_span_find(task, " do_exit+0x") == SIZE_MAX && title_guilty_function(task).size)
            return task;
        rest = pfz_span_skip(rest, PFZ_MIN(task.size + 1, rest.size));
    }
    return following;
}

static void make_title(const struct pattern *pattern, pfz_span rest, pfz_span message,
                       pfz_span following, pfz_buf *title)
{
    pfz_buf_puts(title, pattern->kind);
    following = pattern->form == HUNG_FORM ? first_hung_task(following) : following;
    if (pattern->form == KIND_AND_WORD)
        append_part(title, " ", text_before(rest, " "));
    if (pattern->form == KIND_AND_REST)
        append_part(title, " ", rest);
    if (pattern->form == KIND_AND_SUBJECT)
        append_part(title, " ", text_before(text_before(rest, " in "), ": "));
    if (pattern->form != KIND_ALONE && pattern->form != KIND_AND_REST)
        append_part(title, " in ", title_guilty_function(following));
    if (pattern->form == WARNING_FORM)
        append_part(title, ": ", message);
}

static uint64_t next_program_mark(pfz_lines lines)
{
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        uint64_t sequence;
        line = report_strip_prefix(line);
        if (pfz_span_consume(&line, REPORT_PROGRAM_MARK) && pfz_parse_digits(line, 10, &sequence))
            return sequence;
    }
    return 0;
}

bool report_find(pfz_span console, report *found)
{
    pfz_lines lines = {console};
    pfz_span message = {0}; /* a warning's own words follow its "cut here" line */
    bool after_cut = false;
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        pfz_span rest = report_strip_prefix(line);
        const struct pattern *pattern = match(&rest);
        if (!pattern) {
            if (rest.size) {
                message = after_cut ? rest : (pfz_span){0};
                after_cut = pfz_span_find(rest, "[ cut here ]") != SIZE_MAX;
            }
            continue;
        }
        pfz_buf title = {0};
        make_title(pattern, rest, message, lines.rest, &title);
        pfz_copy_printable(found->title, sizeof found->title, title.data, title.size);
        pfz_buf_free(&title);
        found->offset = (size_t)(line.data - console.data);
        found->program = next_program_mark(lines);
        return true;
    }
    return false;
}

void report_extract(pfz_span from_report, pfz_buf *out)
{
    enum {
        MOST_LINES = 150
    };
    pfz_lines lines = {from_report};
    for (pfz_span line; lines.number < MOST_LINES && pfz_lines_next(&lines, &line);) {
        while (consume_stamp(&line))
            continue;
        pfz_span_consume(&line, " ");
        if (pfz_span_find(line, REPORT_PROGRAM_MARK) != SIZE_MAX)
            return;
        /* A frame with a question mark is only something that lay on the stack. */
        if (pfz_span_find(line, " ? ") == 0 || pfz_span_find(line, "  ? ") == 0)
            continue;
        for (pfz_span part; pfz_span_cut(&line, '\t', &part) || part.size; part.size = 0) {
            pfz_buf_printable(out, part.data, part.size);
            pfz_buf_puts(out, line.size ? "    " : "");
        }
        pfz_buf_putc(out, '\n');
        if (strstr(pfz_buf_string(out), "---[ end "))
            return;
    }
}
