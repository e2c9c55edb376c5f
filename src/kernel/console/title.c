#include "kernel/console/title.h"

#include "kernel/console/line.h"
#include "lib/base/escape.h"

#include <string.h>

/* clang-format off */
/* What follows these is the trace of another task, another time, or something that is no bug. */
static const char *const other_trace_starts[] = {
    "---[ end ", "Allocated by task", "Freed by task", "Uninit was ", "INFO: task ",
    "Showing all locks held", "FAULT_INJECTION: ", "sysrq: ", "Linux version ", NULL,
};
static const char *const other_trace_parts[] = {
    ": page allocation failure", ": vmalloc error", " invoked oom-killer", NULL,
};
/* clang-format on */

static void set_text(pfz_buf *buf, pfz_span text)
{
    pfz_buf_truncate(buf, 0);
    pfz_buf_append(buf, text.data, text.size);
}

static void append_part(pfz_buf *head, pfz_span part)
{
    if (pfz_span_trim(part).size) {
        pfz_buf_puts(head, head->size ? " " : "");
        message_append_scrubbed(head, part);
    }
}

static pfz_span subject_of(pfz_span text)
{
    static const char *const ends[] = {" in ", ": ", " on CPU#"};
    for (size_t i = 0; i < PFZ_COUNT(ends); i++)
        text = line_before(text, ends[i]);
    return text;
}

static pfz_span unwinder_subject_of(pfz_span line)
{
    static const char *const ends[] = {" at ", "?", ": ", " for ip"};
    pfz_span_consume(&line, "WARNING: ");
    for (size_t i = 0; i < PFZ_COUNT(ends); i++)
        line = line_before(line, ends[i]);
    return line;
}

/* "data-race in a / b". The kernel sorts the two, but by the names that the compiler gave them. */
static void append_race(pfz_buf *head, pfz_span text)
{
    pfz_span what = line_before(text, " in "), side;
    pfz_buf names[2] = {{0}, {0}};
    append_part(head, what);
    text = pfz_span_skip(text, what.size + strlen(" in "));
    for (size_t i = 0; i < PFZ_COUNT(names); i++) {
        side = line_before(text, " / ");
        message_append_scrubbed(&names[i], line_before(side, " ["));
        text = pfz_span_skip(text, side.size + strlen(" / "));
    }
    const char *first = pfz_buf_string(&names[0]), *second = pfz_buf_string(&names[1]);
    bool is_sorted = strcmp(first, second) <= 0;
    if (*second)
        pfz_buf_printf(head, " in %s / %s", is_sorted ? first : second, is_sorted ? second : first);
    else if (*first)
        pfz_buf_printf(head, " in %s", first);
    pfz_buf_free(&names[0]);
    pfz_buf_free(&names[1]);
}

static void take_function_from(title_draft *draft, pfz_span first_line)
{
    pfz_span named = frame_function_named(first_line);
    set_text(&draft->named, named);
    draft->wants_frames = named.size == 0 || frame_is_bystander(named);
}

void title_begin(title_draft *draft, const report_kind *kind, pfz_span line, pfz_span rest,
                 pfz_span message)
{
    *draft = (title_draft){kind};
    pfz_buf_puts(&draft->head, kind->name);
    switch (kind->form) {
    case FORM_NO_REPORT:
    case FORM_ALONE:
    case FORM_EACH_COUNT:
        break;
    case FORM_FUNCTION:
    case FORM_HUNG_TASK:
    case FORM_LEAK:
        draft->wants_frames = true;
        break;
    case FORM_WORD:
    case FORM_SUBJECT:
        append_part(&draft->head,
                    kind->form == FORM_WORD ? line_before(rest, " ") : subject_of(rest));
        take_function_from(draft, rest);
        break;
    case FORM_REST:
    case FORM_MESSAGE:
        append_part(&draft->head, kind->form == FORM_REST ? rest : line);
        break;
    case FORM_WARNING:
        /* Only the kernels that end the line with the CPU can print the condition. */
        if (!pfz_span_has(rest, ", CPU#") || !message_is_condition(message))
            message_append_warning(&draft->message, message);
        take_function_from(draft, line_before(rest, ", CPU#"));
        break;
    case FORM_RACE:
        append_race(&draft->head, rest);
        break;
    case FORM_UNWINDER:
        append_part(&draft->head, unwinder_subject_of(line));
        set_text(&draft->named, frame_function_named(line));
        break;
    }
}

/* "kmemleak:  [<0000000012345678>] name+0x1f/0x40", where each prefix is optional. */
static pfz_span without_leak_prefixes(pfz_span line)
{
    pfz_span address;
    pfz_span_consume(&line, "kmemleak:");
    if (pfz_span_starts(pfz_span_trim(line), "[<"))
        pfz_span_cut(&line, ']', &address);
    return line;
}

static void add_frame(title_draft *draft, pfz_span function)
{
    draft->is_exiting |= pfz_span_equals(function, "do_exit");
    /* All frames above the named function are those of the report itself. */
    if (!draft->is_past_named && pfz_span_equals(function, pfz_buf_string(&draft->named))) {
        draft->is_past_named = true;
        pfz_buf_truncate(&draft->guilty, 0);
    }
    if (draft->guilty.size == 0 && !frame_is_bystander(function))
        set_text(&draft->guilty, function);
}

void title_add_line(title_draft *draft, pfz_span line)
{
    /* Older kernels have one word for a freed object and a freed page. */
    if (pfz_span_starts(line, "The buggy address belongs to the object") &&
        strcmp(pfz_buf_string(&draft->head), "KASAN: use-after-free") == 0)
        set_text(&draft->head, pfz_span_of("KASAN: slab-use-after-free"));
    if (!draft->wants_frames)
        return;
    pfz_span function =
        frame_function(draft->kind->form == FORM_LEAK ? without_leak_prefixes(line) : line);
    if (function.size)
        add_frame(draft, function);
    else if (line_starts_any(line, other_trace_starts) || line_has_any(line, other_trace_parts) ||
             (draft->guilty.size && pfz_span_starts(line, "</TASK>")))
        draft->wants_frames = false;
}

/* Tasks that hang on their way out were killed for being stuck, and only wait for another. */
bool title_move_to_next_task(title_draft *draft)
{
    if (draft->kind->form != FORM_HUNG_TASK || !draft->is_exiting)
        return false;
    if (draft->exiting.size == 0)
        set_text(&draft->exiting, pfz_span_of_buf(&draft->guilty));
    pfz_buf_truncate(&draft->guilty, 0);
    draft->is_exiting = false;
    draft->wants_frames = true;
    return true;
}

static pfz_span function_of(const title_draft *draft)
{
    if (draft->exiting.size && (draft->is_exiting || draft->guilty.size == 0))
        return pfz_span_of_buf(&draft->exiting);
    return pfz_span_of_buf(draft->guilty.size ? &draft->guilty : &draft->named);
}

void title_write(const title_draft *draft, char *title, size_t capacity)
{
    pfz_buf text = {0};
    pfz_span function = function_of(draft);
    pfz_buf_append(&text, draft->head.data, draft->head.size);
    pfz_buf_puts(&text, function.size ? " in " : "");
    frame_append_function(&text, function);
    pfz_buf_puts(&text, draft->message.size ? ": " : "");
    pfz_buf_append(&text, draft->message.data, draft->message.size);
    pfz_copy_printable(title, capacity, text.data, text.size);
    pfz_buf_free(&text);
}

void title_free(title_draft *draft)
{
    pfz_buf_free(&draft->head);
    pfz_buf_free(&draft->message);
    pfz_buf_free(&draft->named);
    pfz_buf_free(&draft->guilty);
    pfz_buf_free(&draft->exiting);
}
