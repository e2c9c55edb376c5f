#include "kernel/console/kind.h"

#include "common/prog/queue.h"
#include "kernel/console/line.h"

/* clang-format off */
static const char *const page_fault_oops[] = {"Oops: 0", "error: Oops: ", NULL};
static const char *const bug_oops[] = {"invalid opcode: ", "Oops - BUG", NULL};
static const char *const brk_oops[] = {"BRK handler", "Oops - BRK", NULL};
static const char *const overflow_end[] = {"stack guard page: ", "kernel stack overflow", NULL};
static const char *const double_fault_oops[] = {"double fault: ", NULL};
static const char *const unhandled_end[] = {"syncing: Unhandled exception", "syncing: bad mode", NULL};
static const char *const slub_warning[] = {" mm/slub.c:", NULL};
static const char *const lockdep_warning[] = {"kernel/locking/lockdep.c:", NULL};
static const char *const dcache_warning[] = {" fs/dcache.c:", NULL};
static const char *const warning_or_bug[] = {"WARNING: CPU: ", ", CPU#", "kernel BUG at ", NULL};
static const char *const leak_count[] = {"new suspected memory leaks", NULL};

/* The first row that fits a line wins. */
static const report_kind kinds[] = {
    /* A detector's own tables are full, which is no bug of the code under test. */
    {"BUG: MAX_LOCK_DEPTH too low", NULL, "lockdep: too many locks held", FORM_FUNCTION},
    {"BUG: MAX_", "too low", NULL, FORM_NO_REPORT},
    {"WARNING: ", " print_bfs_bug", NULL, FORM_NO_REPORT},
    {"WARNING: ", " depot_alloc_stack", NULL, FORM_NO_REPORT},
    {"WARNING: ", " depot_init_pool", NULL, FORM_NO_REPORT},
    {"WARNING: ", "stack_depot_save", NULL, FORM_NO_REPORT},
    /* What firmware says of caches, and a count of reports that were left out. */
    {"BUG: arch topology borken", NULL, NULL, FORM_NO_REPORT},
    {"BUG: Bad page ", "messages suppressed", NULL, FORM_NO_REPORT},

    /* WARN and BUG */
    {"WARNING: CPU: ", " at ", "WARNING", FORM_WARNING},
    {"WARNING: ", ", CPU#", "WARNING", FORM_WARNING},
    {"kernel BUG at ", NULL, "kernel BUG", FORM_FUNCTION, bug_oops},
    {"perfevents: irq loop stuck", NULL, "", FORM_MESSAGE, warning_or_bug},
    {"perf: irq loop stuck", NULL, "", FORM_MESSAGE, warning_or_bug},
    {"list_add corruption", NULL, "", FORM_MESSAGE, warning_or_bug},
    {"list_add double add", NULL, "", FORM_MESSAGE, warning_or_bug},
    {"list_del corruption", NULL, "", FORM_MESSAGE, warning_or_bug},
    {"refcount_t: ", "; ", "", FORM_MESSAGE, warning_or_bug},
    {"ODEBUG: ", " object type: ", "", FORM_MESSAGE, warning_or_bug},

    /* Sanitizers */
    {"BUG: KASAN: ", NULL, "KASAN:", FORM_WORD},
    {"BUG: KCSAN: ", NULL, "KCSAN:", FORM_RACE},
    {"BUG: KFENCE: ", NULL, "KFENCE:", FORM_SUBJECT},
    {"BUG: KMSAN: ", NULL, "KMSAN:", FORM_WORD},
    {"UBSAN: ", " in ", "UBSAN:", FORM_WORD},
    {"kmemleak: unreferenced object", " (size ", "memory leak", FORM_LEAK, leak_count},
    {"unreferenced object", " (size ", "memory leak", FORM_LEAK, leak_count},
    {"kmemleak: ", " new suspected memory leaks", "memory leak", FORM_ALONE},
    {"uprobe: ", " failed to unregister, leaking uprobe", "uprobe leak", FORM_ALONE},

    /* Memory */
    {"BUG: Bad page ", NULL, "bad page", FORM_WORD},
    {"BUG: Bad rss-counter state ", NULL, "BUG: Bad rss-counter state", FORM_EACH_COUNT},
    {"BUG: non-zero pgtables_bytes", NULL, "BUG: non-zero pgtables_bytes on freeing mm", FORM_ALONE},
    {"BUG: Dentry ", "still in use", "BUG: Dentry still in use", FORM_FUNCTION, dcache_warning},
    {"BUG ", "): ", "slab corruption", FORM_FUNCTION, slub_warning},

    /* Locks and contexts */
    {"BUG: sleeping function called", NULL, "sleep in atomic context", FORM_FUNCTION},
    {"BUG: scheduling while atomic", NULL, "scheduling while atomic", FORM_FUNCTION},
    {"BUG: using ", " in preemptible", "per-CPU access while preemptible", FORM_FUNCTION},
    {"BUG: spinlock ", NULL, "spinlock", FORM_WORD},
    {"BUG: workqueue leaked ", NULL, "BUG: workqueue leaked atomic, lock or RCU", FORM_FUNCTION},
    {"BUG: key ", "not been registered", "BUG: key ADDR has not been registered", FORM_FUNCTION, lockdep_warning},
    {"WARNING: possible ", " detected", "lockdep: possible", FORM_SUBJECT},
    {"WARNING: inconsistent lock state", NULL, "lockdep: inconsistent lock state", FORM_FUNCTION},
    {"WARNING: suspicious RCU usage", NULL, "suspicious RCU usage", FORM_FUNCTION},
    {"WARNING: bad unlock balance", NULL, "lockdep: bad unlock balance", FORM_FUNCTION},
    {"WARNING: bad contention detected", NULL, "lockdep: bad contention", FORM_FUNCTION},
    {"WARNING: chain_key collision", NULL, "lockdep: chain_key collision", FORM_FUNCTION},
    {"WARNING: circular locking deadlock", NULL, "rt_mutex deadlock", FORM_FUNCTION},
    {"WARNING: held lock freed", NULL, "lockdep: held lock freed", FORM_FUNCTION},
    {"WARNING: lock held when returning", NULL, "lockdep: lock held in user space", FORM_ALONE},
    {"WARNING: Nested lock was not taken", NULL, "lockdep: nested lock not taken", FORM_FUNCTION},
    {"WARNING: ", "still has locks held", "lockdep: locks held at exit", FORM_FUNCTION},
    {"WARNING: ", "lock order detected", "lockdep: unsafe lock order", FORM_FUNCTION},
    {"[ BUG: Invalid wait context", NULL, "lockdep: invalid wait context", FORM_FUNCTION},
    {"INFO: trying to register non-static key", NULL, "lockdep: uninitialised lock", FORM_FUNCTION},

    /* No progress */
    {"watchdog: BUG: soft lockup", NULL, "soft lockup", FORM_FUNCTION},
    {"BUG: soft lockup", NULL, "soft lockup", FORM_FUNCTION},
    {"watchdog: ", "hard LOCKUP", "hard lockup", FORM_FUNCTION},
    {"NMI watchdog: ", "hard LOCKUP", "hard lockup", FORM_FUNCTION},
    {"Watchdog detected hard LOCKUP", NULL, "hard lockup", FORM_FUNCTION},
    {"CPU", ": Watchdog detected hard LOCKUP", "hard lockup", FORM_FUNCTION},
    {"BUG: workqueue lockup", NULL, "workqueue lockup", FORM_ALONE},
    {"rcu: INFO: ", "detected ", "RCU stall", FORM_FUNCTION},
    {"INFO: rcu_", "detected ", "RCU stall", FORM_FUNCTION},
    {"INFO: task ", " for more than ", "hung task", FORM_HUNG_TASK},
    {EXECUTOR_UNKILLABLE_MARK, NULL, "unkillable task", FORM_FUNCTION},

    /* x86's unwinders */
    {"WARNING: stack going in the wrong direction", NULL, "unwinder:", FORM_UNWINDER},
    {"WARNING: can't access ", "registers at ", "unwinder:", FORM_UNWINDER},
    {"WARNING: can't dereference ", "registers at ", "unwinder:", FORM_UNWINDER},
    {"WARNING: missing ", " value at ", "unwinder:", FORM_UNWINDER},
    {"WARNING: missing regs for base reg", NULL, "unwinder:", FORM_UNWINDER},
    {"WARNING: unknown ", " base reg ", "unwinder:", FORM_UNWINDER},
    {"WARNING: unknown .orc_unwind entry type", NULL, "unwinder:", FORM_UNWINDER},
    {"WARNING: bad lookup ", " ip=", "unwinder:", FORM_UNWINDER},
    {"WARNING: kernel stack regs at ", NULL, "unwinder: bad frame pointer in registers", FORM_ALONE},
    {"WARNING: kernel stack frame pointer at ", NULL, "unwinder: bad frame pointer", FORM_ALONE},
    {"WARNING: stack recursion on stack type", NULL, "unwinder: stack recursion", FORM_ALONE},

    /* Faults and traps */
    {"BUG: kernel NULL pointer", NULL, "NULL pointer dereference", FORM_FUNCTION, page_fault_oops},
    {"BUG: unable to handle kernel NULL", NULL, "NULL pointer dereference", FORM_FUNCTION, page_fault_oops},
    {"Unable to handle kernel NULL pointer", NULL, "NULL pointer dereference", FORM_FUNCTION, page_fault_oops},
    {"BUG: unable to handle", NULL, "bad kernel page fault", FORM_FUNCTION, page_fault_oops},
    {"Unable to handle kernel", NULL, "bad kernel page fault", FORM_FUNCTION, page_fault_oops},
    {"BUG: ", "stack guard page was hit", "stack overflow", FORM_FUNCTION, overflow_end},
    {"Insufficient stack space to handle exception", NULL, "stack overflow", FORM_FUNCTION, overflow_end},
    {"PANIC: double fault", NULL, "double fault", FORM_FUNCTION, double_fault_oops},
    {"traps: PANIC: double fault", NULL, "double fault", FORM_FUNCTION, double_fault_oops},
    {"PANIC: early exception", NULL, "early exception", FORM_FUNCTION},
    {"Unhandled ", " exception on CPU", "unhandled exception", FORM_FUNCTION, unhandled_end},
    {"Bad mode in ", " handler detected", "unhandled exception", FORM_FUNCTION, unhandled_end},
    {"Unexpected kernel BRK exception", NULL, "oops", FORM_FUNCTION, brk_oops},
    {"Unexpected kernel single-step exception", NULL, "unexpected kernel single-step exception", FORM_ALONE},
    {"Uhhuh. NMI received for unknown reason", NULL, "NMI received for unknown reason", FORM_ALONE},
    {"unchecked MSR access error: ", NULL, "unchecked", FORM_WORD},
    {"Oops: general protection fault", NULL, "general protection fault", FORM_FUNCTION},
    {"Oops: divide error", NULL, "divide error", FORM_FUNCTION},
    {"Oops: double fault", NULL, "double fault", FORM_FUNCTION},
    {"Oops: stack guard page", NULL, "stack overflow", FORM_FUNCTION},
    {"Oops: ", "[#", "oops", FORM_FUNCTION},
    {"Internal error: ", "[#", "oops", FORM_FUNCTION},

    /* Older x86 kernels print these without "Oops: ". */
    {"general protection fault", " [#", "general protection fault", FORM_FUNCTION},
    {"divide error: ", "[#", "divide error", FORM_FUNCTION},
    {"double fault: ", "[#", "double fault", FORM_FUNCTION},
    {"stack guard page: ", "[#", "stack overflow", FORM_FUNCTION},
    {"kernel stack overflow", "[#", "stack overflow", FORM_FUNCTION},
    {"alignment check: ", "[#", "oops", FORM_FUNCTION},
    {"Bad pagetable: ", "[#", "oops", FORM_FUNCTION},
    {"bounds: ", "[#", "oops", FORM_FUNCTION},
    {"fpu exception: ", "[#", "oops", FORM_FUNCTION},
    {"int3: ", "[#", "oops", FORM_FUNCTION},
    {"invalid opcode: ", "[#", "oops", FORM_FUNCTION},
    {"invalid TSS: ", "[#", "oops", FORM_FUNCTION},
    {"overflow: ", "[#", "oops", FORM_FUNCTION},
    {"segment not present: ", "[#", "oops", FORM_FUNCTION},
    {"simd exception: ", "[#", "oops", FORM_FUNCTION},
    {"Split lock detected", "[#", "oops", FORM_FUNCTION},
    {"stack segment: ", "[#", "oops", FORM_FUNCTION},
    {"unexpected #NM exception: ", "[#", "oops", FORM_FUNCTION},

    {"BUG: ", NULL, "BUG:", FORM_SUBJECT},
    {"Kernel panic - not syncing: ", NULL, "panic:", FORM_REST},
};

static const char *const panics_on_report[] = {
    "Fatal exception", "panic_on_warn", "panic_on_taint", "kasan.fault=", "kmsan.panic",
    "kfence.fault=", "softlockup: hung tasks", "Hard LOCKUP", "hung_task: blocked tasks", "RCU Stall",
    "scheduling while atomic", "NMI: Not continuing", "Machine halted", "stack guard hit", NULL,
};

static const char *const panics_on_exit[] = {
    "Attempted to kill init", "Attempted to kill the idle task", "Aiee, killing interrupt handler",
    "Oopsed too often", NULL,
};

static const struct {
    const char *start, *detector;
} losses[] = {
    {"BUG: MAX_LOCKDEP_", "lockdep"},
    {"BUG: MAX_STACK_TRACE_ENTRIES", "lockdep"},
    {"lockdep bfs error:", "lockdep"},
    {"turning off the locking correctness validator", "lockdep"},
    /* Not "detector disabled": kmemleak says that too where it is off by choice. */
    {"kmemleak: Cannot allocate a kmemleak_object", "kmemleak"},
    {"kmemleak: Memory pool empty", "kmemleak"},
    {"kmemleak: Cannot insert ", "kmemleak"},
    {"ODEBUG: Out of memory", "debug objects"},
    {"Stack depot reached limit capacity", "stack depot"},
    {"stackdepot: hash table allocation failed", "stack depot"},
    {"stackdepot: stack pools allocation failed", "stack depot"},
    {"kfence: kfence_init failed", "KFENCE"},
    {"kfence: failed to allocate ", "KFENCE"},
    {"DMA-API: debugging out of memory", "DMA-API debugging"},
    {"DMA-API: cacheline tracking ENOMEM", "DMA-API debugging"},
};
/* clang-format on */

const report_kind *kind_of(pfz_span text, pfz_span *rest)
{
    for (size_t i = 0; text.size && i < PFZ_COUNT(kinds); i++) {
        if (text.data[0] != kinds[i].start[0])
            continue;
        *rest = text;
        if (pfz_span_consume(rest, kinds[i].start) &&
            (!kinds[i].also || pfz_span_has(*rest, kinds[i].also)))
            return &kinds[i];
    }
    return NULL;
}

bool kind_is_panic_on_report(pfz_span text)
{
    return pfz_span_starts(text, "Kernel panic") && line_has_any(text, panics_on_report);
}

bool kind_is_panic_on_exit(pfz_span text)
{
    return pfz_span_starts(text, "Kernel panic") && line_has_any(text, panics_on_exit);
}

const char *kind_detector_lost(pfz_span text)
{
    for (size_t i = 0; text.size && i < PFZ_COUNT(losses); i++) {
        if (pfz_span_starts(text, losses[i].start))
            return losses[i].detector;
    }
    return NULL;
}
