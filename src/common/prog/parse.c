#include "common/os/alloc.h"
#include "common/os/file.h"
#include "common/prog/prog.h"
#include "lib/base/error.h"
#include "lib/base/escape.h"

#include <string.h>

#define INVALID(error, ...) pfz_fail((error), PFZ_ERR_INVALID, PFZ_NO_OFFSET, __VA_ARGS__)

static pfz_status parse_word(const char *const *words, size_t count, pfz_span text, uint64_t *value,
                             pfz_error *error)
{
    for (*value = 0; *value < count; (*value)++) {
        if (pfz_span_is(text, words[*value]))
            return PFZ_OK;
    }
    pfz_buf known = {0};
    pfz_nearest nearest = {text};
    for (size_t i = 0; i < count; i++) {
        pfz_buf_printf(&known, "%s%s", i ? ", " : "", words[i]);
        pfz_nearest_offer(&nearest, words[i]);
    }
    INVALID(error, "'%.*s'%s%s%s is not one of %s", PFZ_SPAN_ARGS(text), PFZ_NEAREST_ARGS(nearest),
            pfz_buf_string(&known));
    pfz_buf_free(&known);
    return PFZ_ERR_INVALID;
}

static pfz_status parse_text(op *step, arg_id id, pfz_span quoted, pfz_error *error)
{
    pfz_buf text = {0};
    bool valid =
        pfz_unquote(&text, quoted.data, quoted.size) && strlen(pfz_buf_string(&text)) == text.size;
    if (valid)
        op_set_text(step, id, pfz_buf_string(&text));
    pfz_buf_free(&text);
    return valid ? PFZ_OK
                 : INVALID(error, "needs text in straight double quotes, where \\\", \\\\ and "
                                  "\\x01 to \\xff are the escapes");
}

static pfz_status parse_value(op *step, arg_id id, pfz_span text, pfz_error *error)
{
    const arg_info *info = &prog_args[id];
    int64_t negative;
    if (text.size == 0)
        return INVALID(error, "needs a value after =, with no space between");
    if (info->type == ARG_IS_TEXT)
        return parse_text(step, id, text, error);
    if (id == ARG_REQUEST)
        pfz_span_consume_any_case(&text, "PERF_EVENT_IOC_");
    if (info->type == ARG_IS_WORD)
        return parse_word(info->words, info->word_count, text, &step->arg[id], error);
    if (info->type == ARG_IS_SIGNED && pfz_parse_int(text, &negative)) {
        step->arg[id] = (uint64_t)negative;
        return PFZ_OK;
    }
    bool is_flags = info->type == ARG_IS_OPEN_FLAGS;
    return pfz_constants_parse(
        pfz_constants(is_flags ? PFZ_CONSTANTS_OPEN_FLAGS : PFZ_CONSTANTS_NONE), text,
        &step->arg[id], error);
}

static pfz_status parse_argument(op *step, pfz_span word, uint64_t *given, pfz_error *error)
{
    pfz_nearest nearest = {0};
    pfz_span_cut(&word, '=', &nearest.typed);
    FOR_EACH_ARG (id) {
        if (!op_takes(step->kind, id) || !pfz_span_is(nearest.typed, prog_args[id].name))
            continue;
        pfz_status status =
            *given >> id & 1 ? INVALID(error, "given twice") : parse_value(step, id, word, error);
        if (status != PFZ_OK)
            pfz_error_prefix(error, "%s", prog_args[id].name);
        *given |= PFZ_BIT(id);
        return status;
    }
    FOR_EACH_ARG (id) {
        if (op_takes(step->kind, id))
            pfz_nearest_offer(&nearest, prog_args[id].name);
    }
    return INVALID(error, "%s has no argument '%.*s'%s%s%s", prog_ops[step->kind].name,
                   PFZ_SPAN_ARGS(nearest.typed), PFZ_NEAREST_ARGS(nearest));
}

static pfz_status parse_arguments(op *step, pfz_span line, pfz_error *error)
{
    const op_info *info = &prog_ops[step->kind];
    uint64_t given = 0;
    for (pfz_span word; !step->attr && pfz_span_next_word(&line, &word);) {
        if (info->attr != ATTR_NEVER && pfz_span_is(word, "attr")) {
            step->attr = pfz_attr_parse(line.data, line.size, error);
            if (!step->attr) {
                pfz_error_prefix(error, "attr");
                return PFZ_ERR_INVALID;
            }
        } else if (parse_argument(step, word, &given, error) != PFZ_OK) {
            return PFZ_ERR_INVALID;
        }
    }
    FOR_EACH_ARG (id) {
        if ((info->needs & ~given) >> id & 1)
            return INVALID(error, "%s needs %s=", info->name, prog_args[id].name);
    }
    if (info->attr == ATTR_NEEDED && !step->attr)
        return INVALID(error, "%s needs the word attr, and the attr's fields after it", info->name);
    return PFZ_OK;
}

/* "t0 sync open ..." */
static pfz_status parse_op(op *step, pfz_span line, pfz_error *error)
{
    static const char *const timings[] = {"sync", "async"};
    pfz_span task_word, timing_word;
    pfz_nearest nearest = {0};
    uint64_t task, async;
    pfz_span_next_word(&line, &task_word);
    pfz_span_next_word(&line, &timing_word);
    pfz_span_next_word(&line, &nearest.typed);
    if (parse_word(prog_args[ARG_CHILD].words, PROG_TASKS, task_word, &task, error) != PFZ_OK ||
        parse_word(timings, PFZ_COUNT(timings), timing_word, &async, error) != PFZ_OK) {
        pfz_error_prefix(error, "a line starts with a task and then sync or async");
        return PFZ_ERR_INVALID;
    }
    for (op_kind kind = 0; kind < OP_LIMIT; kind++) {
        if (pfz_span_is(nearest.typed, prog_ops[kind].name)) {
            *step = op_make(kind, (unsigned)task);
            step->async = async != 0;
            return parse_arguments(step, line, error);
        }
    }
    for (op_kind kind = 0; kind < OP_LIMIT; kind++)
        pfz_nearest_offer(&nearest, prog_ops[kind].name);
    return INVALID(error, "unknown operation '%.*s'%s%s%s", PFZ_SPAN_ARGS(nearest.typed),
                   PFZ_NEAREST_ARGS(nearest));
}

/* A comment starts at a word that starts with #. */
static pfz_span without_comment(pfz_span line)
{
    for (pfz_span rest = line, word; pfz_span_next_word(&rest, &word);) {
        if (word.data[0] == '#') {
            line.size = (size_t)(word.data - line.data);
            break;
        }
    }
    return pfz_span_trim(line);
}

static pfz_status append_op(prog *program, prog_checker *checker, pfz_span line, pfz_error *error)
{
    op *step = prog_insert(program, program->count, op_make(OP_EXIT, 0));
    if (parse_op(step, line, error) != PFZ_OK)
        return PFZ_ERR_INVALID;
    const char *problem = prog_check_next(checker, step);
    return problem ? INVALID(error, "%s", problem) : PFZ_OK;
}

prog *prog_parse(pfz_span text, pfz_error *error)
{
    if (pfz_is_utf16(text)) {
        INVALID(error, "line 1: this is UTF-16; save it as UTF-8");
        return NULL;
    }
    prog *program = prog_new();
    prog_checker checker = {0};
    pfz_lines lines = {text};
    bool versioned = false;
    for (pfz_span line; pfz_lines_next(&lines, &line);) {
        line = without_comment(line);
        if (line.size == 0)
            continue;
        pfz_status status = memchr(line.data, '\0', line.size) ? INVALID(error, "holds a NUL byte")
                            : versioned ? append_op(program, &checker, line, error)
                                        : format_check_version(&prog_format, line, error);
        if (status != PFZ_OK) {
            pfz_error_prefix(error, "line %zu", lines.number);
            prog_free(program);
            return NULL;
        }
        versioned = true;
    }
    if (program->count)
        return program;
    INVALID(error, "line %zu: the program has no operation", lines.number + 1);
    prog_free(program);
    return NULL;
}

prog *prog_load(const char *path, pfz_error *error)
{
    pfz_buf text = {0};
    prog *program = NULL;
    if (file_read(path, PROG_MAX_FILE, &text, error) == PFZ_OK) {
        program = prog_parse(pfz_span_of_buf(&text), error);
        if (!program)
            pfz_error_prefix(error, "%s", path);
    }
    pfz_buf_free(&text);
    return program;
}
