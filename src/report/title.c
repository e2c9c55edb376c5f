#include "report/title.h"

#include "report/report.h"

#include <string.h>

enum {
    MAX_LINES_SEARCHED = 300
};

/* Functions that notice or print a bug, wait, or serve every caller alike. By prefix. */
/* clang-format off */
static const char *const bystanders[] = {
    "dump_stack", "dump_backtrace", "show_stack", "show_regs", "print_", "panic", "vpanic", "warn",
    "report_", "handle_bug", "exc_", "asm_", "die", "nmi_", "sysvec_", "irq_exit", "el1",
    "kasan_", "asan_", "kcsan_", "tsan_", "kmsan_", "kfence_", "ubsan_", "sanitizer_", "check_memory",
    "instrument_", "fortify_", "stack_chk", "memcpy", "memset", "memmove", "list_add", "list_del",
    "debug_", "refcount_", "might_", "check_", "lock_", "lockdep_", "mark_", "validate_chain",
    "register_lock_class", "reacquire_held", "raw_spin", "do_raw_", "spin_", "queued_spin",
    "native_", "pv_", "mutex_", "down_", "up_", "rwsem_", "percpu_down", "percpu_rwsem", "osq_",
    "rt_mutex", "schedule", "preempt_", "io_schedule", "switch_to", "wait_for_", "rcu_", "synchronize_",
    "sched_show", "watchdog", "hrtimer_interrupt", "hrtimer_run", "tick_", "update_process_times",
    "kfree", "kvfree", "kmem_cache_", "kmalloc", "slab_", "ex_handler", "fixup_exception",
    "trace_hardirqs", "write_comp_data", "delay_", "const_udelay", "smp_call_function",
};
/* clang-format on */

static bool is_word_char(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static pfz_span leading_word(pfz_span text)
{
    size_t length = 0;
    while (length < text.size && is_word_char(text.data[length]))
        length++;
    return (pfz_span){text.data, length};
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

void title_append_scrubbed(pfz_buf *title, pfz_span text)
{
    text = pfz_span_trim(text);
    while (text.size && strchr("!.:", text.data[text.size - 1]))
        text.size--;
    while (text.size) {
        if (pfz_span_consume(&text, "+0x") || pfz_span_consume(&text, "/0x")) {
            text = pfz_span_skip(text, leading_word(text).size);
            continue;
        }
        pfz_span word = leading_word(text);
        const char *replacement = placeholder(word);
        word.size += word.size == 0;
        if (replacement)
            pfz_buf_puts(title, replacement);
        else
            pfz_buf_append(title, word.data, word.size);
        text = pfz_span_skip(text, word.size);
    }
}

/* The function in a frame or a program counter's line, without suffixes such as ".isra.0". */
static pfz_span function_of(pfz_span line)
{
    pfz_span none = {0}, word;
    if (pfz_span_consume(&line, "RIP: "))
        pfz_span_cut(&line, ':', &word);
    pfz_span_consume(&line, "pc : ");
    pfz_span_next_word(&line, &word);
    return pfz_span_find(word, "+0x") == SIZE_MAX ? none : leading_word(word);
}

static bool is_bystander(pfz_span function)
{
    while (pfz_span_consume(&function, "_"))
        continue;
    for (size_t i = 0; i < PFZ_COUNT(bystanders); i++) {
        pfz_span rest = function;
        if (pfz_span_consume(&rest, bystanders[i]))
            return true;
    }
    return false;
}

pfz_span title_guilty_function(pfz_span report_text)
{
    pfz_lines lines = {report_text};
    for (pfz_span line; lines.number < MAX_LINES_SEARCHED && pfz_lines_next(&lines, &line);) {
        pfz_span function = function_of(report_strip_prefix(line));
        if (function.size && !is_bystander(function))
            return function;
    }
    return (pfz_span){0};
}
