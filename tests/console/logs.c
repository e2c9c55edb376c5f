/* Whole logs: their prefixes, which lines belong to which report, and one title for one bug. */
#include "kernel/console/report.h"
#include "support/test.h"

/* clang-format off */
#define CUT "------------[ cut here ]------------\n"
#define OLD_WARN(function) "WARNING: CPU: 1 PID: 80 at kernel/events/core.c:5412 " function "+0x33/0x40\n"
#define NEW_WARN(function) "WARNING: kernel/events/core.c:5879 at " function "+0x33/0x40, CPU#0: init/80\n"
#define RIP(function) "RIP: 0010:" function "+0x33/0x40\n"
#define PC(function) "pc : " function "+0x1c/0x60\n"
#define FRAME(function) " " function "+0x4c/0x1a0\n"
#define PANIC "Kernel panic - not syncing: "
#define HUNG "INFO: task init:91 blocked for more than 25 seconds.\n"

typedef struct example {
    const char *titles; /* joined with " | " */
    const char *logs[6];
} example;

static const example one_bug[] = {
    {"WARNING in f", {
        CUT OLD_WARN("f.isra.0"),
        CUT "\n" NEW_WARN("f.constprop.0.cold"),
        CUT "ctx->is_active\n" NEW_WARN("f.llvm.1234567890123"),
        CUT "WARNING: [a->b != c] kernel/events/core.c:276 at f.lto_priv.0+0x1c/0x120 [mod], CPU#0: init/91\n",
        "WARNING: at f.part.0+0x1c/0x120, CPU#0: init/91\n",
        CUT "hrtimer: interrupt took 4511020 ns\n" OLD_WARN("f")}},
    {"WARNING in __do_sys_perf_event_open", {
        OLD_WARN("__do_sys_perf_event_open"), OLD_WARN("__se_sys_perf_event_open"),
        OLD_WARN("__x64_sys_perf_event_open"), OLD_WARN("__arm64_sys_perf_event_open")}},
    {"WARNING in f: ptr=ADDR is busy", {
        CUT "ptr=(____ptrval____) is busy\n" OLD_WARN("f"),
        CUT "smpboot: CPU 1 is now offline\nptr=00000000a1b2c3d4 is busy\n" NEW_WARN("f"),
        "[T1] " CUT "[T2] " "any other words\n[T1] ptr=0xffff888004b8c000 is busy\n[T1] " NEW_WARN("f")}},
    {"WARNING in f: ODEBUG: free active (active state N) object: ADDR object type: hrtimer hint: g", {
        CUT "ODEBUG: free active (active state 0) object type: hrtimer hint: g.part.0+0x0/0x140 [mod]\n"
            OLD_WARN("debug_print_object") FRAME("kfree") FRAME("f"),
        "ODEBUG: free active (active state 0) object: ffff888004b8c000 object type: hrtimer hint: g+0x0/0x140\n"
            NEW_WARN("debug_print_object") FRAME("f")}},
    {"WARNING in list_add_event: list_del corruption. next->prev should be ADDR, but was ADDR. (next=ADDR)", {
        CUT "list_del corruption. next->prev should be ffff888004b8c000, but was dead000000000122\n"
            OLD_WARN("__list_del_entry_valid") FRAME("list_add_event")}},
    {"kernel BUG in f", {
        "list_del corruption, ffff888004b8c000->next is NULL\n" CUT "kernel BUG at lib/list_debug.c:52!\n"
            "Oops: invalid opcode: 0000 [#1] SMP\n" RIP("__list_del_entry_valid_or_report") FRAME("f"),
        CUT "kernel BUG at a.c:1!\nInternal error: Oops - BUG: 00000000f2000800 [#1] SMP\n" PC("f")
            PANIC "Oops - BUG: Fatal exception\n",
        CUT "kernel BUG at mm/usercopy.c:1!\ninvalid opcode: 0000 [#1] SMP\n" RIP("usercopy_abort")
            FRAME("__check_object_size") FRAME("f")}},
    {"WARNING in intel_pmu_handle_irq: perfevents: irq loop stuck", {
        CUT "perfevents: irq loop stuck!\n" OLD_WARN("intel_pmu_handle_irq") PANIC "kernel: panic_on_warn set ...\n",
        CUT "perfevents: irq loop stuck!\n" NEW_WARN("intel_pmu_handle_irq")}},
    {"perfevents: irq loop stuck", {"perfevents: irq loop stuck!\n"}},
    {"NULL pointer dereference in f", {
        "BUG: kernel NULL pointer dereference, address: 0000000000000038\nOops: 0002 [#1] SMP\n"
            RIP("memcpy_orig") FRAME("f") "---[ end trace 0 ]---\n" PANIC "Attempted to kill init! exitcode=0x9\n",
        "BUG: kernel NULL pointer dereference, address: 0000000000000038\nOops: Oops: 0000 [#1] SMP\n"
            RIP("f") PANIC "Fatal exception in interrupt\n---[ end " PANIC "Fatal exception ]---\n",
        "Unable to handle kernel NULL pointer dereference at virtual address 0000000000000038\n"
            "Internal error: Oops: 96000004 [#1] SMP\n" PC("__pi_memcpy") "lr : f+0x1c/0x60\n" FRAME("g")}},
    {"stack overflow in f", {
        "BUG: stack guard page was hit at 00000000a1b2c3d4 (stack is 00000000a1b2c3d5..00000000a1b2c3d6)\n"
            "kernel stack overflow (double-fault): 0000 [#1] SMP\n" RIP("f"),
        "BUG: NMI stack guard page was hit at ffffc90000a1bff8 (stack is ffffc90000a1c000..ffffc90000a20000)\n"
            "Oops: stack guard page: 0000 [#1] SMP\n" RIP("f"),
        "Insufficient stack space to handle exception!\n" PC("f") PANIC "kernel stack overflow\n"}},
    {"double fault in f", {
        "traps: PANIC: double fault, error_code: 0x0\nOops: double fault: 0000 [#1] SMP\n" RIP("f"),
        "traps: PANIC: double fault, error_code: 0x0\ndouble fault: 0000 [#1] SMP\n" RIP("f")}},
    {"KASAN: slab-use-after-free in f", {
        "BUG: KASAN: use-after-free in f+0x1/0x2\nThe buggy address belongs to the object at ffff888004b8c000\n",
        "BUG: KASAN: slab-use-after-free in strlen+0x1/0x2\n" FRAME("do_mem_abort") FRAME("strlen") FRAME("f")}},
    {"KCSAN: data-race in __do_sys_ioctl / __perf_read", {
        "BUG: KCSAN: data-race in __perf_read.isra.0 [mod] / __x64_sys_ioctl\n",
        "BUG: KCSAN: data-race in __arm64_sys_ioctl / __perf_read.llvm.123\n"}},
    {"KFENCE: use-after-free read in f", {"BUG: KFENCE: use-after-free read in f+0x1/0x2 [mod]\n"}},
    {"memory leak in f", {
        "kmemleak: unreferenced object 0xffff888004b8c000 (size 64):\nkmemleak: " FRAME("__kmalloc_noprof")
            "kmemleak: " FRAME("f") "kmemleak: 1 new suspected memory leaks (see /sys/kernel/debug/kmemleak)\n",
        "unreferenced object 0xffff888004b8c000 (size 64):\n    [<00000000a1b2c3d4>]" FRAME("f")}},
    {"slab corruption in f", {
        "BUG kmalloc-64 (Not tainted): Redzone overwritten\n" FRAME("check_object") FRAME("kfree") FRAME("f"),
        "BUG kmalloc-64 (Tainted: G W): Object corrupt\n" CUT
            "WARNING: mm/slub.c:1233 at object_err+0x1/0x2, CPU#0: init/80\n" RIP("object_err")
            FRAME("free_to_partial_list") FRAME("f")}},
    {"uprobe leak", {"[   80.301097] uprobe: init:6085 failed to unregister, leaking uprobe\n"}},
    {"BUG: Bad rss-counter state", {
        "BUG: Bad rss-counter state mm:00000000a1b2c3d4 type:MM_FILEPAGES val:-1\n"
            "BUG: Bad rss-counter state mm:00000000a1b2c3d4 type:MM_ANONPAGES val:1\n" FRAME("f")}},
    {"RCU stall in f", {
        "[C0] rcu: INFO: rcu_sched detected stalls on CPUs/tasks:\n[C0] Sending NMI from CPU 0 to CPUs 1:\n"
            "[C1] NMI backtrace for cpu 1\n[C1] " RIP("f") "[C0] rcu: INFO: Stall ended before state dump start\n",
        "rcu: INFO: rcu_preempt self-detected stall on CPU\n" FRAME("dump_cpu_task") FRAME("tick_nohz_handler")
            FRAME("arch_timer_handler_virt") FRAME("gic_handle_irq") FRAME("el1h_64_irq") FRAME("f")}},
    {"hung task in f", {
        HUNG FRAME("f") "INFO: task init:91 is blocked on a mutex likely owned by task init:90.\n"
            FRAME("g") FRAME("do_exit") PANIC "hung_task: blocked tasks\n",
        HUNG FRAME("f") FRAME("do_exit") HUNG FRAME("g") FRAME("do_exit"),
        HUNG FRAME("g") FRAME("do_exit") HUNG FRAME("f")}},
    {"unchecked RDMSR in f", {
        "unchecked MSR access error: RDMSR from 0x38f at rIP: 0xffffffff81062a64 (f+0x4/0x20)\n" FRAME("g")}},
    {"unwinder: can't access registers in asm_exc_nmi", {"WARNING: can't access registers at asm_exc_nmi+0x1/0x2\n"}},
};

static const example several_reports[] = {
    {"soft lockup | WARNING in f", {"watchdog: BUG: soft lockup - CPU#1 stuck for 22s!\n" CUT OLD_WARN("f") RIP("f")}},
    {"soft lockup", {
        "watchdog: BUG: soft lockup - CPU#1 stuck for 22s!\nBUG: MAX_LOCKDEP_KEYS too low!\n" FRAME("f"),
        "watchdog: BUG: soft lockup - CPU#1 stuck for 22s!\nFAULT_INJECTION: forcing a failure.\n" FRAME("f"),
        "[C1] watchdog: BUG: soft lockup - CPU#1 stuck for 22s!\n[T1] " FRAME("f")}},
    {"bad kernel page fault | general protection fault in f", {
        "BUG: unable to handle page fault for address: ffff888004b8c000\n"
            "Oops: general protection fault: 0000 [#2] SMP\n" RIP("f")}},
    {"suspicious RCU usage in f | sleep in atomic context in g", {
        "[T1] WARNING: suspicious RCU usage\n[C1] BUG: sleeping function called from invalid context\n"
            "[C1] " FRAME("g") "[T1] " FRAME("f")}},
    {"WARNING in f: the first | WARNING in g: the second", {
        "[T1] " CUT "[T2] " CUT "[T2] the second\n[T1] the first\n[T1] " NEW_WARN("f") "[T2] " NEW_WARN("g")}},
    {"hung task in f | hung task in g", {HUNG FRAME("f") HUNG FRAME("g")}},
    {"WARNING in f | panic: sysrq triggered crash", {OLD_WARN("f") PANIC "sysrq triggered crash\n"}},
    {"WARNING in f | panic: Fatal exception", {OLD_WARN("f") "Linux version 7.3\n" PANIC "Fatal exception\n"}},
};

static const char *const conditions[] = {
    "1", "ret", "!list_empty(&event->child_list)", "a->b[i] >= (unsigned long)c", "(u64) a > b ? c : d",
    "size != sizeof(struct perf_event_attr)", "!(flags & PERF_EF_RELOAD)", "f(a, b) == -EINVAL", "x < (y_t)z",
    "enabled && (({ typeof(a) b; b; }))", "(ret = f()) < 0", "n++ > 3",
};
static const char *const messages[] = {
    "ring is still mapped", "DEBUG_LOCKS_WARN_ON(lock->magic != lock)", "f() failed", "state=RUNNING",
    "refcount_t: underflow; use-after-free", "Can't find any breakpoint slot", "a != b, c",
};

static const char *const prefixes[] = {
    "", "\xef\xbb\xbf", "[   12.345678] ", "[   12.345678][   T91] ", "[   12.345678] [    C1] ",
    "<4>[   12.345678] ", "kern  :warn  : [   12.345678] ", "[Fri Jan  2 03:04:05 2026] ", "[  +0.000012] ",
    "[   12.345678 <    0.000012>] ", "2026-01-02T03:04:05,678901+00:00 ", "Jan 02 03:04:05 host kernel: ",
    "2026-01-02T03:04:05+0000 host kernel: ", "[   12.345678] host kernel: ",
    "Jan  2 03:04:05 host kernel: [   12.345678] ", "4,310,5000123,-,caller=T91;",
    "\033[32m[   12.345678] \033[0m\033[1;31m", "host login: [   12.345678] ", "> [   12.345678] ",
    "[\xc2\xa0 12.345678]\xc2\xa0",
};
/* clang-format on */

static bool join_title(const report *found, void *context)
{
    pfz_buf *titles = context;
    pfz_buf_printf(titles, "%s%s", titles->size ? " | " : "", found->title);
    return true;
}

static void check_titles(const char *log, const char *expected)
{
    pfz_buf titles = {0};
    test_context("%s", log);
    report_each(pfz_span_of(log), join_title, &titles);
    CHECK_STR(pfz_buf_string(&titles), expected);
    pfz_buf_free(&titles);
}

static void check_examples(const example *examples, size_t count)
{
    for (const example *e = examples; e < examples + count; e++) {
        for (size_t i = 0; i < PFZ_COUNT(e->logs) && e->logs[i]; i++)
            check_titles(e->logs[i], e->titles);
    }
}

TEST(one_bug_has_one_title_across_releases_compilers_and_architectures)
{
    check_examples(one_bug, PFZ_COUNT(one_bug));
}

TEST(a_report_takes_nothing_from_another)
{
    check_examples(several_reports, PFZ_COUNT(several_reports));
}

TEST(a_warnings_condition_is_left_out_and_its_message_is_kept)
{
    for (size_t i = 0; i < PFZ_COUNT(conditions) + PFZ_COUNT(messages); i++) {
        bool is_message = i >= PFZ_COUNT(conditions);
        const char *line = is_message ? messages[i - PFZ_COUNT(conditions)] : conditions[i];
        pfz_buf log = {0}, title = {0};
        pfz_buf_printf(&log, CUT "%s\n" NEW_WARN("f"), line);
        pfz_buf_printf(&title, "WARNING in f%s%s", is_message ? ": " : "", is_message ? line : "");
        check_titles(log.data, title.data);
        pfz_buf_free(&log);
        pfz_buf_free(&title);
    }
}

TEST(prefixes_and_colours_change_nothing)
{
    for (size_t i = 0; i < PFZ_COUNT(prefixes); i++) {
        const char *p = prefixes[i];
        pfz_buf log = {0};
        pfz_buf_printf(&log, "%sBUG: \033[0mKASAN: double-free in kfree+0x1/0x2\r\n", p);
        pfz_buf_printf(&log, "%s ? g+0x1/0x2\r\n%s f+0x1/0x2\r\n", p, p);
        pfz_buf_printf(&log, "%s" PANIC "the kernel: BUG: x\r\n", p);
        check_titles(log.data, "KASAN: double-free in f | panic: the kernel: BUG: x");
        pfz_buf_free(&log);
    }
}

TEST(a_detector_that_runs_out_of_room_is_named_and_is_no_report)
{
    static const struct {
        const char *line, *detector;
    } lines[] = {
        {"[ 9.0][ T1] BUG: MAX_LOCKDEP_CHAIN_HLOCKS too low!\r", "lockdep"},
        {"<7>[ 9.0] BUG: MAX_STACK_TRACE_ENTRIES too low!", "lockdep"},
        {"[ 9.0] turning off the locking correctness validator.", "lockdep"},
        {"[ 9.0] kmemleak: Cannot allocate a kmemleak_object structure", "kmemleak"},
        {"[ 9.0] ODEBUG: Out of memory. ODEBUG disabled", "debug objects"},
        {"[ 9.0] Stack depot reached limit capacity", "stack depot"},
        {"[ 9.0] " NEW_WARN("depot_alloc_stack"), "none"},
        {"[ 0.1] kmemleak: Kernel memory leak detector disabled", "none"},
        {"[ 0.1] ... MAX_LOCKDEP_KEYS:        8192", "none"},
    };
    for (size_t i = 0; i < PFZ_COUNT(lines); i++) {
        const char *detector = report_detector_lost_at(pfz_span_of(lines[i].line));
        check_titles(lines[i].line, "");
        CHECK_STR(detector ? detector : "none", lines[i].detector);
    }
}
