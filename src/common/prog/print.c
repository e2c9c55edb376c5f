#include "common/prog/prog.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <string.h>

static void print_value(const op *step, arg_id id, pfz_buf *out)
{
    const uint64_t decimal_limit = 1 << 24;
    const arg_info *info = &prog_args[id];
    if (info->type == ARG_IS_TEXT) {
        pfz_buf_quoted(out, op_text(step, id), strlen(op_text(step, id)));
        return;
    }
    uint64_t value = step->arg[id];
    if (info->type == ARG_IS_WORD)
        pfz_buf_puts(out, info->words[value]);
    else if (info->type == ARG_IS_OPEN_FLAGS &&
             pfz_constants_print(pfz_constants(PFZ_CONSTANTS_OPEN_FLAGS), value, out))
        return;
    else if (info->type == ARG_IS_SIGNED && ~value < decimal_limit)
        pfz_buf_printf(out, "-%" PRIu64, 0 - value);
    else if (value < decimal_limit && info->type != ARG_IS_OPEN_FLAGS)
        pfz_buf_decimal(out, value);
    else
        pfz_buf_hex(out, value);
}

static bool is_shown(const op *step, arg_id id)
{
    if (!op_takes(step->kind, id))
        return false;
    if (id >= ARG_FIRST_TEXT)
        return op_text(step, id) != NULL;
    return (prog_ops[step->kind].needs >> id & 1) || step->arg[id] != prog_args[id].fallback;
}

void op_print(const op *step, pfz_buf *out)
{
    pfz_buf_printf(out, "t%u %s %s", step->task, step->async ? "async" : "sync",
                   prog_ops[step->kind].name);
    FOR_EACH_ARG (id) {
        if (is_shown(step, id)) {
            pfz_buf_printf(out, " %s=", prog_args[id].name);
            print_value(step, id, out);
        }
    }
    if (step->attr) {
        pfz_buf_puts(out, " attr ");
        pfz_attr_print(step->attr, out);
    }
}

void prog_print(const prog *program, pfz_buf *out)
{
    format_print_version(&prog_format, out);
    for (size_t i = 0; i < program->count; i++) {
        op_print(&program->ops[i], out);
        pfz_buf_putc(out, '\n');
    }
}
