/* Judges what a kernel did with a program against the perf ABI. docs/checks.md has each check. */
#ifndef PFZ_CHECK_CHECK_H
#define PFZ_CHECK_CHECK_H

#include "common/prog/evidence.h"
#include "common/target/rules.h"
#include "kernel/check/known.h"

/* The results and the evidence may be nonsense. */
void check_program(const check_setup *setup, const prog *program, const op_result *results,
                   const evidence *seen, violations *found);

/* Gets each open with the rules that it breaks for root, the one that gives the errno first. */
typedef void refusal_visitor(void *context, size_t open_op, const pfz_attr_rule **broken,
                             size_t count);
void check_refusals(const target *kernel, const prog *program, refusal_visitor *visit,
                    void *context);

#endif
