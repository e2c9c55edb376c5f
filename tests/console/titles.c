/* Console text and the titles that it gets. */
#include "kernel/console/report.h"
#include "support/test.h"

/* clang-format off */
static const struct {
    const char *console, *title;
} reports[] = {
    {"[   12.100000] BUG: KASAN: slab-use-after-free in __lock_acquire+0x3d/0x1b80\r\n"
     "[   12.100001] Read of size 8 at addr ffff888003a1c018 by task init/77\r\n"
     "[   12.100002] Call Trace:\r\n"
     "[   12.100003]  dump_stack_lvl+0x4b/0x70\r\n"
     "[   12.100004]  kasan_report+0xb6/0xf0\r\n"
     "[   12.100005]  ? perf_poll+0x11/0x90\r\n"
     "[   12.100006]  __lock_acquire+0x3d/0x1b80\r\n"
     "[   12.100007]  _raw_spin_lock_irqsave+0x3a/0x60\r\n"
     "[   12.100008]  ring_buffer_attach.isra.0+0x9c/0x330\r\n",
     "KASAN: slab-use-after-free in ring_buffer_attach"},
    {"[    3.1][   T80] ------------[ cut here ]------------\n"
     "[    3.1][   T80] unexpected event refcount: 2; ptr=ffff888004b8c000\n"
     "[    3.1][   T80] WARNING: CPU: 1 PID: 80 at kernel/events/core.c:5412 free_event+0x33/0x40\n"
     "[    3.1][   T80] RIP: 0010:free_event+0x33/0x40\n",
     "WARNING in free_event: unexpected event refcount: N; ptr=ADDR"},
    {"------------[ cut here ]------------\n"
     "WARNING: kernel/events/core.c:2210 at perf_group_detach+0x40/0x300, CPU#0: init/91\n"
     "pc : perf_group_detach+0x40/0x300\n",
     "WARNING in perf_group_detach"},
    {"BUG: kernel NULL pointer dereference, address: 0000000000000038\n"
     "Oops: Oops: 0000 [#1] PREEMPT SMP\n"
     "RIP: 0010:perf_mmap_close+0x52/0x3a0\n",
     "NULL pointer dereference in perf_mmap_close"},
    {"UBSAN: shift-out-of-bounds in kernel/events/ring_buffer.c:812:9\n"
     " __ubsan_handle_shift_out_of_bounds.cold+0x61/0xf2\n"
     " rb_alloc+0x1d0/0x300\n",
     "UBSAN: shift-out-of-bounds in rb_alloc"},
    {"WARNING: possible circular locking dependency detected\n"
     "       lock_acquire+0xc0/0x2c0\n"
     "       __mutex_lock+0x8a/0xa00\n"
     "       perf_event_ctx_lock_nested+0x5e/0x110\n",
     "lockdep: possible circular locking dependency detected in perf_event_ctx_lock_nested"},
    {"INFO: task init:91 blocked for more than 25 seconds.\n"
     " __schedule+0x3a0/0x9f0\n"
     " schedule+0x27/0xa0\n"
     " perf_event_free_task+0x1b0/0x240\n",
     "hung task in perf_event_free_task"},
    {"INFO: task init:90 blocked for more than 25 seconds.\n"
     " perf_event_exit_event+0x3d/0xe0\n"
     " do_exit+0x1b1/0x960\n"
     "INFO: task init:91 blocked for more than 25 seconds.\n"
     " mutex_lock+0x1b/0x20\n"
     " perf_event_for_each_child+0x1b0/0x240\n",
     "hung task in perf_event_for_each_child"},
    {"------------[ cut here ]------------\n"
     "ring is still mapped\n"
     "WARNING: CPU: 1 PID: 80 at kernel/events/core.c:5420 free_event+0x53/0x60\n"
     "RIP: 0010:free_event+0x53/0x60\n",
     "WARNING in free_event: ring is still mapped"},
    {"BUG: KCSAN: data-race in perf_event_update_userpage / perf_mmap\n",
     "KCSAN: data-race in perf_event_update_userpage / perf_mmap"},
    {"unchecked MSR access error: WRMSR to 0x38f (tried to write 0x0000000f00000003) at rIP: 0xffffffff81062a64 (native_write_msr+0x4/0x20)\n"
     " intel_pmu_enable_all+0x2c/0x90\n",
     "unchecked WRMSR in intel_pmu_enable_all"},
    {"rcu: INFO: rcu_preempt self-detected stall on CPU\n"
     "RIP: 0010:perf_swevent_hrtimer+0x10/0x90\n",
     "RCU stall in perf_swevent_hrtimer"},
    {"Unable to handle kernel NULL pointer dereference at virtual address 0000000000000038\n"
     "Internal error: Oops: 0000000096000004 [#1] SMP\n"
     "pc : armpmu_stop+0x1c/0x60\n",
     "NULL pointer dereference in armpmu_stop"},
    {"watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [init:91]\n"
     "RIP: 0010:perf_swevent_overflow+0x10/0x90\n",
     "soft lockup in perf_swevent_overflow"},
    {"Kernel panic - not syncing: \033[2J at 0xffffffff81000000\n",
     "panic: \\x1b[N at ADDR"},
};

static const char *const harmless[] = {
    "[    9.0] perf: interrupt took too long (2512 > 2500), lowering kernel.perf_event_max_sample_rate to 79500\n",
    "[    9.0] hrtimer: interrupt took 4511020 ns\n",
    "[    9.0] smpboot: CPU 1 is now offline\n",
    "[    9.0] init[91]: segfault at 0 ip 0000000000401000 sp 00007ffc error 4\n",
    "[    0.1] Spectre V2 : WARNING: Unprivileged eBPF is enabled\n",
    "[    0.1] Kernel command line: oops=panic BUG: x\n",
    "[    9.0] BUG: MAX_LOCKDEP_KEYS too low!\n",
    "[    0.1] WARNING: CPU does not support IBPB.\n",
    "[    0.1] WARNING: BIOS bug: CPU MTRRs don't cover all of memory, losing 1MB of RAM.\n",
    "[    0.1] WARNING: x1-x3 nonzero in violation of boot protocol:\n",
    "[    0.1] [Firmware Bug]: TSC doesn't count with P0 frequency!\n",
    "[    0.1] BUG: arch topology borken\n",
    "[    0.1] NMI watchdog: Enabled. Permanently consumes one hw-PMU counter.\n",
    "[    9.0] INFO: NMI handler (perf_event_nmi_handler) took too long to run: 1.2 msecs\n",
    "[    9.0] rcu: INFO: Expedited stall ended before state dump start\n",
    "[    9.0] traps: init[91] general protection fault ip:401000 sp:7ffc error:0\n",
    "Jan 02 03:04:05 host app[91]: BUG: not the kernel: BUG: x\n",
};
/* clang-format on */

TEST(a_title_has_the_kind_and_the_guilty_function_and_no_number)
{
    for (size_t i = 0; i < PFZ_COUNT(reports); i++) {
        report found;
        test_context("%s", reports[i].title);
        CHECK(report_find(pfz_span_of(reports[i].console), &found));
        CHECK_STR(found.title, reports[i].title);
    }
}

TEST(what_a_correct_kernel_prints_is_no_report)
{
    for (size_t i = 0; i < PFZ_COUNT(harmless); i++) {
        report found;
        test_context("%s", harmless[i]);
        CHECK(!report_find(pfz_span_of(harmless[i]), &found));
    }
}

TEST(the_next_mark_names_the_program)
{
    report found;
    CHECK(report_find(pfz_span_of("[1.0] " EXECUTOR_PROGRAM_MARK "6\n"
                                  "[1.1] kernel BUG at mm/slub.c:1!\n"
                                  "[1.2] " EXECUTOR_PROGRAM_MARK "7\n"
                                  "[1.3] " EXECUTOR_PROGRAM_MARK "8\n"),
                      &found));
    CHECK_EQ(found.program, 7);
}
