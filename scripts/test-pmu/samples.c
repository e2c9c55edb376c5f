// SPDX-License-Identifier: GPL-2.0
/* Makes up what hardware adds to a sample: branches, and the facts of a precise memory access. */
#include "test_pmu.h"

#define BRANCH(name) PERF_SAMPLE_BRANCH_##name
#define MEMORY(field, value) PERF_MEM_S(field, value)

/* The code before any ip is taken to have these branches, newest first. */
static const struct {
    u64 filters;
    u8 type;
    bool in_transaction, aborts;
} test_pmu_history[TEST_PMU_BRANCHES] = {
    {BRANCH(COND), PERF_BR_COND},
    {BRANCH(ANY_CALL) | BRANCH(CALL) | BRANCH(CALL_STACK), PERF_BR_CALL},
    {BRANCH(ANY_RETURN), PERF_BR_RET},
    {BRANCH(ANY_CALL) | BRANCH(IND_CALL) | BRANCH(CALL_STACK), PERF_BR_IND_CALL},
    {BRANCH(IND_JUMP), PERF_BR_IND},
    {0, PERF_BR_UNCOND},
    {BRANCH(ABORT_TX), PERF_BR_UNCOND, true, true},
    {BRANCH(COND), PERF_BR_COND, true},
};

static void test_pmu_fill_branches(u64 wanted, struct pt_regs *regs,
                                   struct perf_branch_stack *stack, u64 *counters)
{
    bool in_user = user_mode(regs);

    stack->nr = 0;
    stack->hw_idx = instruction_pointer(regs) % TEST_PMU_BRANCHES;
    if (!(wanted & (in_user ? BRANCH(USER) : BRANCH(KERNEL))))
        return;
    for (int i = 0; i < TEST_PMU_BRANCHES; i++) {
        bool in_transaction = test_pmu_history[i].in_transaction;
        bool has_flags = !(wanted & BRANCH(NO_FLAGS));
        u64 to = instruction_pointer(regs) - 16 * i;

        if (!(wanted & (test_pmu_history[i].filters | BRANCH(ANY) |
                        (in_transaction ? BRANCH(IN_TX) : BRANCH(NO_TX)))))
            continue;
        counters[stack->nr] = i + 1;
        stack->entries[stack->nr++] = (struct perf_branch_entry){
            .from = to - 8,
            .to = to,
            .mispred = has_flags && i % 3 == 0,
            .predicted = has_flags && i % 3 != 0,
            .in_tx = has_flags && in_transaction,
            .abort = has_flags && test_pmu_history[i].aborts,
            .cycles = wanted & BRANCH(NO_CYCLES) ? 0 : 10 + i,
            .type = wanted & BRANCH(TYPE_SAVE) ? test_pmu_history[i].type : PERF_BR_UNKNOWN,
            .priv = !(wanted & BRANCH(PRIV_SAVE)) ? PERF_BR_PRIV_UNKNOWN
                    : in_user                     ? PERF_BR_PRIV_USER
                                                  : PERF_BR_PRIV_KERNEL,
        };
    }
}

/* The instruction is taken to have loaded the top of its stack. */
static void test_pmu_fill_access(struct perf_sample_data *data, struct pt_regs *regs)
{
    data->addr = regs->sp;
    data->weight.full = 0;
    data->weight.var1_dw = 4 + instruction_pointer(regs) % 64;
    data->data_src.val =
        MEMORY(OP, LOAD) | MEMORY(LVL, HIT) | MEMORY(LVL, L1) | MEMORY(SNOOP, NONE);
    data->txn = PERF_TXN_TRANSACTION | PERF_TXN_SYNC;
    data->sample_flags |=
        PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION;
}

int test_pmu_sample(struct perf_event *event, struct pt_regs *interrupted)
{
    DEFINE_RAW_FLEX(struct perf_branch_stack, stack, entries, TEST_PMU_BRANCHES);
    u64 counters[TEST_PMU_BRANCHES];
    struct perf_sample_data data;
    struct pt_regs regs = *interrupted;

    if (event->attr.aux_output) {
        test_pmu_trace_sample(event->aux_event, instruction_pointer(&regs), event->hw.idx);
        return perf_event_account_interrupt(event);
    }
    perf_sample_data_init(&data, 0, event->hw.last_period);
    if (event->attr.precise_ip)
        test_pmu_fill_access(&data, &regs);
    if (event->attr.precise_ip > 1)
        regs.flags |= PERF_EFLAGS_EXACT;
    if (has_branch_stack(event)) {
        test_pmu_fill_branches(event->attr.branch_sample_type, &regs, stack, counters);
        perf_sample_save_brstack(&data, event, stack,
                                 branch_sample_counters(event) ? counters : NULL);
    }
    return perf_event_overflow(event, &data, event->attr.precise_ip > 1 ? &regs : interrupted);
}
