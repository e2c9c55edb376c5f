
#include "kernel/console/line.h"
#include "kernel/console/report.h"
#include "kernel/console/title.h"

#include <string.h>

/* clang-format off */
static const char *const compiler_suffixes[] = {
    "isra", "constprop", "part", "cold", "llvm", "lto_priv", "localalias", "cfi_jt", NULL,
};

/* What "%p" gives before the kernel can hash. */
static const char *const unhashed_pointers[] = {"(____ptrval____)", "(ptrval)"};

/* Messages to which newer kernels have added a field, before some text or else at the end. */
static const struct {
    const char *start, *field, *before;
} lengthened[] = {
    {"list_del corruption. prev->next should be", ". (prev=ADDR)", NULL},
    {"list_del corruption. next->prev should be", ". (next=ADDR)", NULL},
    {"ODEBUG: ", " object: ADDR", " object type: "},
};

/* The words of C that another word may follow, at once or after a cast's parenthesis. */
static const char *const type_words[] = {
    "struct", "union", "enum", "const", "volatile", "signed", "unsigned", "long", "short", "int",
    "char", "void", "sizeof", "size_t", "u8", "u16", "u32", "u64", "s32", "s64", "__force", NULL,
};

static const char *const routine_starts[] = {
    "hrtimer: interrupt took", "perf: interrupt took too long", "perf: Dynamic interrupt throttling",
    "INFO: NMI handler", "smpboot: ", "psci: CPU", "Detected PIPT", "GICv3: CPU", "clocksource: ", "tsc: ",
    "sched: RT throttling", "sched: DL replenish", "audit: ", "random: ", "traps: ", "NOHZ", "CE: ",
    "Scheduler tracepoints", "process '", (EXECUTOR_PROGRAM_MARK), NULL,
};
static const char *const routine_parts[] = {
    "]: segfault at ", " callbacks suppressed", " used greatest stack depth", " printk messages dropped",
    ": Booted secondary processor", NULL,
};
/* clang-format on */

static bool is_one_of(pfz_span word, const char *const *words)
{
    while (*words && !pfz_span_equals(word, *words))
        words++;
    return *words != NULL;
}

/* What stands for a word that differs from run to run, or NULL. */
static const char *placeholder(pfz_span word)
{
    uint64_t value;
    if (pfz_span_consume(&word, "0x") || word.size >= 8) {
        if (pfz_parse_digits(word, 16, &value))
            return word.size >= 8 ? "ADDR" : "N";
    }
    return word.size && word.data[0] >= '0' && word.data[0] <= '9' ? "N" : NULL;
}

static bool consume_unhashed_pointer(pfz_span *text)
{
    for (size_t i = 0; i < PFZ_COUNT(unhashed_pointers); i++) {
        if (pfz_span_consume(text, unhashed_pointers[i]))
            return true;
    }
    return false;
}

/* Leaves out ".isra.0+0x1f/0x40 [module]", or any part of it. */
static pfz_span after_symbol(pfz_span text)
{
    for (bool has_suffix = false; pfz_span_starts(text, "."); has_suffix = true) {
        pfz_span word = line_leading_word(pfz_span_skip(text, 1));
        if (!is_one_of(word, compiler_suffixes) && !(has_suffix && placeholder(word)))
            break;
        text = pfz_span_skip(text, 1 + word.size);
    }
    bool has_offset = false;
    for (; pfz_span_consume(&text, "+0x") || pfz_span_consume(&text, "/0x"); has_offset = true)
        text = pfz_span_skip(text, line_leading_word(text).size);
    if (has_offset && pfz_span_starts(text, " ["))
        text = pfz_span_skip(text, line_before(text, "]").size + 1);
    return text;
}

void message_append_scrubbed(pfz_buf *title, pfz_span text)
{
    text = pfz_span_trim(text);
    while (text.size && strchr("!.:", text.data[text.size - 1]))
        text.size--;
    while (text.size) {
        if (consume_unhashed_pointer(&text)) {
            pfz_buf_puts(title, "ADDR");
            continue;
        }
        pfz_span word = line_leading_word(text);
        const char *replacement = placeholder(word);
        word.size += word.size == 0;
        if (replacement)
            pfz_buf_puts(title, replacement);
        else
            frame_append_function(title, word);
        text = after_symbol(pfz_span_skip(text, word.size));
    }
}

void message_append_warning(pfz_buf *title, pfz_span text)
{
    pfz_buf scrubbed = {0};
    message_append_scrubbed(&scrubbed, text);
    text = pfz_span_of_buf(&scrubbed);
    for (size_t i = 0; i < PFZ_COUNT(lengthened); i++) {
        const char *before = lengthened[i].before;
        if (pfz_span_starts(text, lengthened[i].start) &&
            !pfz_span_has(text, lengthened[i].field) && (!before || pfz_span_has(text, before))) {
            pfz_span head = before ? line_before(text, before) : text;
            pfz_buf_append(title, head.data, head.size);
            pfz_buf_puts(title, lengthened[i].field);
            text = pfz_span_skip(text, head.size);
        }
    }
    pfz_buf_append(title, text.data, text.size);
    pfz_buf_free(&scrubbed);
}

/* Prose has words side by side, or punctuation where C allows none. */
bool message_is_condition(pfz_span text)
{
    /* This one is a message, on every release. */
    if (pfz_span_starts(text, "DEBUG_LOCKS_WARN_ON("))
        return false;
    /* A macro's expansion may hold any C. */
    if (pfz_span_has(text, "({") || pfz_span_has(text, "\""))
        return pfz_span_has(text, "({") || pfz_span_has(text, "\")");
    bool after_operand = false, after_type = false, has_question = false;
    size_t depth = 0;
    char last = ' ';
    while (text.size) {
        pfz_span word = line_leading_word(text);
        char c = text.data[0];
        if (word.size) {
            if (after_operand)
                return false;
            after_type = is_one_of(word, type_words);
            after_operand = !after_type;
        } else if (c == '(' || c == '[' || c == ')' || c == ']') {
            bool opens = c == '(' || c == '[';
            depth = opens ? depth + 1 : depth - 1;
            bool ends_cast =
                after_type || last == '*' || line_leading_word(pfz_span_skip(text, 1)).size;
            after_operand = !opens && !ends_cast;
            after_type = false;
        } else if (c != ' ') {
            bool assigns = c == '=' && !strchr(" =!<>", last);
            has_question |= c == '?';
            if (assigns || strchr(";#@$`", c) || (c == ':' && !has_question) ||
                (c == ',' && !depth))
                return false;
            after_operand = false;
        }
        last = c;
        text = pfz_span_skip(text, PFZ_MAX(word.size, 1));
    }
    return depth == 0 && !strchr(" .!?:", last);
}

bool message_is_routine(pfz_span text)
{
    return line_starts_any(text, routine_starts) || line_has_any(text, routine_parts);
}
