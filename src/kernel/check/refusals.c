/* Which opens of a program a kernel must refuse, without running it. */
#include "common/os/alloc.h"
#include "kernel/check/model.h"

#include <stdlib.h>

void check_refusals(const target *kernel, const prog *program, refusal_visitor *visit,
                    void *context)
{
    op_result *results = xcalloc(program->count + 1, sizeof *results);
    evidence *nothing = xcalloc(1, sizeof *nothing);
    model *m = xcalloc(1, sizeof *m);
    m->setup = &(check_setup){kernel, .paranoid = 2};
    m->program = program;
    m->results = results;
    m->seen = nothing;
    m->found = &(violations){.count = 0};
    model_start(m);
    m->capabilities[0] = UINT64_MAX;
    for (; m->at < program->count; m->at++) {
        event opened = {0};
        if (program->ops[m->at].kind == OP_OPEN) {
            const pfz_attr_rule *broken[MAX_BROKEN_RULES];
            opened = model_describe_open(m);
            size_t count = check_broken_rules(m, &opened, &opened.call, broken);
            visit(context, m->at, broken, count);
            results[m->at].status = count ? broken[0]->error_number : 0;
        }
        model_step(m, &opened);
    }
    model_finish(m);
    free(m);
    free(nothing);
    free(results);
}
