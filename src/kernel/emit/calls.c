/* Quotes the calls of prog/ops.def, with values in place of their placeholders. */
#include "kernel/emit/emitter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void emit_string(const char *text, pfz_buf *out)
{
    pfz_buf_putc(out, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '\n')
            pfz_buf_puts(out, "\\n");
        else if (*at < ' ' || *at > '~')
            pfz_buf_printf(out, "\\%03o", *at);
        else /* a question mark could start a trigraph */
            pfz_buf_printf(out, "%s%c", strchr("\"\\?", *at) ? "\\" : "", *at);
    }
    pfz_buf_putc(out, '"');
}

void emit_number(uint64_t value, pfz_buf *out)
{
    (value > INT32_MAX ? pfz_buf_hex : pfz_buf_decimal)(out, value);
}

c_name emit_function_name(const emitter *e, unsigned task, size_t exec)
{
    c_name name;
    int length = e->number ? snprintf(name.text, 16, "program%zu_", e->number % 1000) : 0;
    snprintf(name.text + length, sizeof name.text - (size_t)length,
             exec == NO_OP ? "t%u" : "t%u_after_exec%zu", task, exec % PROG_MAX_OPS + 1);
    return name;
}

#define HAS_TEXT(id) op_text(step, ARG_##id)
#define PLAN(member) plan->member
#define WHEN(condition, call) (condition) ? #call:
#define CALL(call) #call

static const char *call_of(const op *step, const op_plan *plan)
{
    const char *const all[OP_LIMIT] = {
#define OP(id, name, needs, allows, attr, model_step, weight, calls) calls,
#include "common/prog/ops.def"
    };
    return all[step->kind];
}

static const char *value_of(const op *step, arg_id wanted)
{
    const char *const all[ARG_LIMIT] = {
#define VALUE(id, calls) [ARG_##id] = (calls),
#include "common/prog/ops.def"
    };
    return all[wanted];
}

static void print_number(const op *step, arg_id id, pfz_buf *out)
{
    if (id == ARG_FLAGS)
        pfz_constants_print_c(pfz_constants(PFZ_CONSTANTS_OPEN_FLAGS), step->arg[id], out);
    else
        emit_number(step->arg[id], out);
}

static void print_pointer(const emitter *e, size_t index, const char *kind, pfz_span data,
                          pfz_span size, pfz_buf *out)
{
    bool is_plain = strcmp(kind, "good") == 0;
    if (!is_plain)
        pfz_buf_printf(out, "pointer_%s(", kind);
    emit_expanded(e, index, data, out);
    pfz_buf_puts(out, is_plain ? "" : ", ");
    emit_expanded(e, index, is_plain ? (pfz_span){0} : size, out);
    pfz_buf_puts(out, is_plain ? "" : ")");
}

static void print_attr(const emitter *e, size_t index, const char *kind, pfz_buf *out)
{
    char length[24];
    snprintf(length, sizeof length, "%zu", e->program->ops[index].attr->length);
    if (e->wrong && e->wrong->op == index && test_measures(e->wrong, QUANTITY_ATTR_SIZE))
        pfz_buf_puts(out, "passed = ");
    print_pointer(e, index,
                  e->plans[index].fences_attr && strcmp(kind, "good") == 0 ? "fenced" : kind,
                  pfz_span_of(emit_attr_pointer(e, index).text), pfz_span_of(length), out);
}

/* Takes "(FIRST, LAST)" or "(LAST)" off the text. */
static void take_arguments(pfz_span *text, pfz_span *first, pfz_span *last)
{
    size_t end = 1, start = 1;
    for (int depth = 1; depth; end++) {
        depth += (text->data[end] == '(') - (text->data[end] == ')');
        start = depth == 1 && text->data[end] == ',' ? end + 2 : start;
    }
    *first = (pfz_span){text->data + 1, start > 1 ? start - 3 : 0};
    *last = (pfz_span){text->data + start, end - 1 - start};
    *text = pfz_span_skip(*text, end);
}

/* clang-format off */
#define PLACEHOLDERS(X) X(INT) X(U64) X(TEXT) X(WORD) X(NAME) X(OF) X(POINTER) /* these have arguments */ \
    X(ATTR) X(ROOM) X(KEPT) X(ITS_CGROUP) X(INDEX) X(BODY) X(REST)
#define PLACEHOLDER_ID(name) FOR_##name,
#define PLACEHOLDER_NAME(name) #name,
typedef enum placeholder { PLACEHOLDERS(PLACEHOLDER_ID) PLACEHOLDER_LIMIT } placeholder;
static const char *const placeholders[] = {PLACEHOLDERS(PLACEHOLDER_NAME)};

static void print_placeholder(const emitter *e, size_t index, placeholder which, pfz_span *rest, pfz_buf *out)
{
    const op *step = &e->program->ops[index];
    const char *pointer = prog_args[ARG_POINTER].words[step->arg[ARG_POINTER]];
    pfz_span first = {0}, last = {0};
    arg_id id = 0;
    if (which <= FOR_POINTER)
        take_arguments(rest, &first, &last);
    while (which < FOR_POINTER && !pfz_span_is(last, prog_args[id].name))
        id++;
    switch (which) {
    case FOR_INT:     pfz_buf_printf(out, "%" PRId32, (int32_t)step->arg[id]); break;
    case FOR_U64:     print_number(step, id, out); break;
    case FOR_TEXT:    emit_string(op_text(step, id), out); break;
    case FOR_WORD:    emit_string(prog_args[id].words[step->arg[id]], out); break;
    case FOR_NAME:    pfz_buf_printf(out, "%.*s%s", (int)first.size, first.data, prog_args[id].words[step->arg[id]]); break;
    case FOR_OF:      emit_expanded(e, index, pfz_span_of(value_of(step, id)), out); break;
    case FOR_POINTER: print_pointer(e, index, pointer, first, last, out); break;
    case FOR_ATTR:    print_attr(e, index, pointer, out); break;
    case FOR_ROOM:    emit_number(PFZ_MIN(step->arg[ARG_SIZE], PROG_READ_BYTES), out); break;
    case FOR_KEPT:    pfz_buf_printf(out, "%#" PRIx64 " /* %s */", kept_capabilities[step->arg[ARG_KEEP]],
                                     prog_args[ARG_KEEP].words[step->arg[ARG_KEEP]]); break;
    case FOR_ITS_CGROUP: emit_number(step->arg[ARG_PID] - PID_C0, out); break;
    case FOR_INDEX:   emit_number(index, out); break;
    case FOR_BODY:    pfz_buf_puts(out, emit_function_name(e, (unsigned)step->arg[ARG_CHILD], NO_OP).text); break;
    default:          pfz_buf_puts(out, emit_function_name(e, step->task, index).text);
    }
}
/* clang-format on */

void emit_expanded(const emitter *e, size_t index, pfz_span text, pfz_buf *out)
{
    while (text.size) {
        pfz_span word = {text.data, PFZ_MAX(c_word_length(text), 1)};
        placeholder which = 0;
        while (which < PLACEHOLDER_LIMIT && !pfz_span_equals(word, placeholders[which]))
            which++;
        text = pfz_span_skip(text, word.size);
        if (which < PLACEHOLDER_LIMIT)
            print_placeholder(e, index, which, &text, out);
        else
            pfz_buf_append(out, word.data, word.size);
    }
}

/* Where no operation looks at a ring, none needs a name. */
static bool only_maps_rings(const prog *program)
{
    for (const op *step = program->ops; step < program->ops + program->count; step++) {
        if (step->kind == OP_MMAP ? step->arg[ARG_CONTROL] != RING_NONE
                                  : op_takes(step->kind, ARG_RING) || step->kind == OP_ON_SIGNAL)
            return false;
    }
    return true;
}

void emit_call(const emitter *e, size_t index, pfz_buf *out)
{
    static const char *const plain_mmap[ACCESS_LIMIT] = {
        [ACCESS_RW] =
            "mmap(NULL, U64(PAGES) * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, OF(EVENT), 0)",
        [ACCESS_RO] = "mmap(NULL, U64(PAGES) * PAGE, PROT_READ, MAP_SHARED, OF(EVENT), 0)",
    };
    const op *step = &e->program->ops[index];
    bool is_plain = step->kind == OP_MMAP && plain_mmap[step->arg[ARG_ACCESS]] &&
                    !step->arg[ARG_OFFSET] && !e->request->shows_results &&
                    only_maps_rings(e->program);
    pfz_buf_puts(out, is_plain && e->wrong && e->wrong->op != NO_OP ? "(long)" : "");
    emit_expanded(
        e, index,
        pfz_span_of(is_plain ? plain_mmap[step->arg[ARG_ACCESS]] : call_of(step, &e->plans[index])),
        out);
}
