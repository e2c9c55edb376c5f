/* The DWARF expressions of PLTs, signal frames and realigned stacks. None of them branches. */
#include "lib/unwind/dwarf.h"

enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_BREG0 = 0x70,
    OP_BREGX = 0x92,

    DEEPEST = 16,
    LONGEST = 256,
};

static bool combine(uint8_t op, uint64_t *a, uint64_t b)
{
    /* clang-format off */
    switch (op) {
    case OP_AND:   *a &= b; return true;
    case OP_MINUS: *a -= b; return true;
    case OP_MUL:   *a *= b; return true;
    case OP_OR:    *a |= b; return true;
    case OP_PLUS:  *a += b; return true;
    case OP_SHL:   *a = b < 64 ? *a << b : 0; return true;
    case OP_SHR:   *a = b < 64 ? *a >> b : 0; return true;
    case OP_GE:    *a = (int64_t)*a >= (int64_t)b; return true;
    default:       return false;
    }
    /* clang-format on */
}

/* The stack is not empty, and has room for one more. */
static bool operate(const pfz_unwinder *u, pfz_cursor *in, uint64_t *stack, size_t *depth)
{
    uint8_t op = pfz_take8(in);
    uint64_t *top = &stack[*depth - 1], pushed;
    if (op >= OP_LIT0 && op < OP_LIT0 + 32) {
        pushed = (uint64_t)op - OP_LIT0;
    } else if ((op >= OP_BREG0 && op < OP_BREG0 + 32) || op == OP_BREGX) {
        uint64_t number = op == OP_BREGX ? pfz_take_leb128(in, false) : (uint64_t)op - OP_BREG0;
        if (!pfz_unwind_register(u, number, &pushed))
            return false;
        pushed += pfz_take_leb128(in, true);
    } else if (op >= OP_CONST1U && op <= OP_CONST8S) {
        pushed = pfz_take_number(in, 1U << (op - OP_CONST1U) / 2, op & 1);
    } else if (op == OP_CONSTU || op == OP_CONSTS) {
        pushed = pfz_take_leb128(in, op == OP_CONSTS);
    } else if (op == OP_DUP) {
        pushed = *top;
    } else if (op == OP_DEREF) {
        return pfz_unwind_load(u, *top, top);
    } else if (op == OP_PLUS_UCONST) {
        return combine(OP_PLUS, top, pfz_take_leb128(in, false));
    } else {
        return --*depth && (op == OP_DROP || combine(op, top - 1, *top));
    }
    stack[(*depth)++] = pushed;
    return true;
}

bool pfz_unwind_evaluate(const pfz_unwinder *u, pfz_bytes expression, uint64_t first,
                         uint64_t *value)
{
    /* The 0 lets an expression drop all that it was given. */
    uint64_t stack[DEEPEST] = {0, first};
    size_t depth = 2;
    pfz_cursor in = pfz_cursor_over(expression.data, expression.size, u->order);
    while (in.left) {
        if (in.left > LONGEST || depth == DEEPEST || !operate(u, &in, stack, &depth))
            return false;
    }
    *value = stack[depth - 1];
    return !in.overrun;
}
