#include "kernel/console/title.h"

#include "kernel/console/line.h"

/* Without leading underscores. A name that ends with "*" is a prefix. */
/* clang-format off */
static const char *const bystanders[] = {
    /* Reporting */
    "dump_stack*", "dump_backtrace*", "dump_cpu_task", "show_stack*", "show_regs*", "show_trace_log_lvl",
    "print_*", "printk", "vprintk*", "panic*", "vpanic*", "warn*", "report_*", "handle_bug*", "die*",
    "sched_show*", "watchdog*", "ex_handler*", "fixup_exception*", "arch_stack_walk", "stack_trace_save*",
    /* The way in from an exception or a timer's interrupt */
    "exc_*", "asm_*", "nmi_*", "sysvec_*", "irq_exit*", "el1*", "local_apic_timer_interrupt",
    "hrtimer_interrupt*", "hrtimer_run*", "tick_*", "update_process_times*", "arch_timer_handler*",
    "handle_percpu_devid_irq", "generic_handle_domain_irq", "handle_domain_irq", "handle_irq_desc",
    "gic_handle_irq*", "call_on_irq_stack", "do_interrupt_handler", "arch_trigger_cpumask_backtrace",
    "irqentry_*", "arm64_preempt_schedule_irq",
    /* Detectors */
    "kasan_*", "asan_*", "hwasan_*", "kcsan_*", "tsan_*", "kmsan_*", "msan_*", "kfence_*", "ubsan_*",
    "kmemleak_*", "sanitizer_*", "write_comp_data*", "instrument_*", "fortify_*", "stack_chk*",
    "usercopy_abort", "debug_*", "refcount_*", "might_*", "cant_sleep", "cant_migrate", "check_*",
    "this_cpu_preempt_check", "trace_hardirqs*", "list_add", "list_add_valid*", "list_del",
    "list_del_entry*", "list_del_init",
    /* Copying and strings */
    "memcpy*", "memset*", "memmove*", "memcmp", "memchr*", "bcmp", "strlen", "strnlen", "strcmp",
    "strncmp", "strcpy", "strncpy", "strlcpy", "strscpy", "sized_strscpy", "strchr", "pi_*",
    "copy_to_user", "copy_from_user", "inline_copy_*", "arch_copy_to_user", "arch_copy_from_user",
    "copy_user_*", "rep_movs_alternative", "rep_stos_alternative",
    /* Locks and waiting */
    "lock_*", "lockdep_*", "mark_*", "validate_chain*", "register_lock_class*", "reacquire_held*",
    "look_up_lock_class", "assign_lock_key", "raw_spin*", "raw_read_*", "raw_write_*", "do_raw_*",
    "spin_*", "rwlock_bug", "queued_spin*", "queued_read_lock*", "queued_write_lock*", "native_*",
    "pv_*", "kvm_wait", "mutex_*", "down", "down_*", "up_*", "rwsem_*", "percpu_down*", "percpu_rwsem*",
    "osq_*", "rt_mutex*", "rt_spin_*", "schedule*", "preempt_*", "io_schedule*", "switch_to*",
    "context_switch", "wait_for_*", "do_wait_for_common", "wait_rcu_gp", "rcu_*", "synchronize_*",
    "delay_*", "const_udelay*", "smp_call_function*", "hrtimer_active", "hrtimer_try_to_cancel",
    /* Allocators */
    "kfree*", "kvfree*", "vfree", "kmem_cache_*", "kmalloc*", "kzalloc*", "kvmalloc*", "krealloc*",
    "kmemdup*", "kstrdup*", "do_kmalloc*", "slab_*", "object_err", "alloc_debug_processing",
    "free_debug_processing", "free_to_partial_list", "bad_page", "free_page_is_bad*",
    "free_tail_page*", "free_pages*", "free_frozen_pages", "free_unref_*", "free_pcp*", "free_the_page",
    "folio_put", "put_page", "put_single_page",
};

/* These fit a pattern above, but act on no caller's behalf. */
static const char *const own_agents[] = {"rcu_init*", "rcu_spawn*", "lockdep_init"};

static const char *const syscall_wrappers[] = {"__x64_", "__ia32_", "__arm64_", "__se_"};
/* clang-format on */

pfz_span frame_function(pfz_span text)
{
    pfz_span word;
    if (pfz_span_consume(&text, "RIP: "))
        pfz_span_cut(&text, ':', &word);
    /* arm64's trace lacks the caller of a leaf function, which is then in the link register. */
    if (!pfz_span_consume(&text, "pc : "))
        pfz_span_consume(&text, "lr : ");
    pfz_span_next_word(&text, &word);
    return pfz_span_has(word, "+0x") ? line_leading_word(word) : (pfz_span){0};
}

pfz_span frame_function_named(pfz_span text)
{
    pfz_span function = {0};
    for (pfz_span word; text.size;) {
        pfz_span_cut(&text, ' ', &word);
        if (!pfz_span_consume(&word, "("))
            pfz_span_consume(&word, "ip=");
        if (pfz_span_has(word, "+0x") && pfz_span_has(word, "/0x"))
            function = line_leading_word(word);
    }
    return function;
}

static bool fits(pfz_span function, const char *pattern)
{
    size_t i = 0;
    while (i < function.size && function.data[i] == pattern[i])
        i++;
    return pattern[i] == '*' || (pattern[i] == '\0' && i == function.size);
}

bool frame_is_bystander(pfz_span function)
{
    while (pfz_span_consume(&function, "_"))
        continue;
    for (size_t i = 0; i < PFZ_COUNT(own_agents); i++) {
        if (fits(function, own_agents[i]))
            return false;
    }
    for (size_t i = 0; i < PFZ_COUNT(bystanders); i++) {
        if (fits(function, bystanders[i]))
            return true;
    }
    return false;
}

void frame_append_function(pfz_buf *out, pfz_span function)
{
    for (size_t i = 0; i < PFZ_COUNT(syscall_wrappers); i++) {
        pfz_span call = function;
        if (pfz_span_consume(&call, syscall_wrappers[i]) &&
            (pfz_span_starts(call, "sys_") || pfz_span_starts(call, "compat_sys_"))) {
            pfz_buf_puts(out, "__do_");
            function = call;
            break;
        }
    }
    pfz_buf_append(out, function.data, function.size);
}
