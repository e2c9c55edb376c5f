#include "kernel/syzkaller/syzkaller.h"

#include "common/os/alloc.h"
#include "kernel/syzkaller/importer.h"
#include "lib/base/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_RERUNS = 16,
    ROOM_FOR_RERUNS = PROG_MAX_OPS / 2, /* the rest is for the calls that follow */
    MOST_COPIES = 1000
};

static void append(importer *im, op step)
{
    const char *fault = prog_check_next(&im->tasks, &step);
    im->overflow = fault ? fault : im->overflow;
    if (fault)
        op_clear(&step);
    else
        prog_insert(im->program, im->program->count, step);
}

void import_op(importer *im, op step)
{
    step.task = (uint8_t)im->task;
    step.async = im->task != 0;
    if (im->call && im->call->failing_nth) {
        op fail = op_make(OP_FAIL, im->task);
        fail.arg[ARG_COUNT] = im->call->failing_nth;
        append(im, fail);
    }
    append(im, step);
}

/* Each async call goes to the next of the threads, of which it starts up to two. 0 is none. */
static unsigned choose_thread(importer *im, unsigned *latest)
{
    const syz_call *call = im->call;
    unsigned threads = 0;
    for (unsigned task = 1; task < PROG_TASKS; task++)
        threads |= (unsigned)(prog_task_is_alive(&im->tasks, task) && im->tasks.process[task] == 0)
                   << task;
    im->call = NULL;
    unsigned next = pfz_popcount(threads) < 2 ? import_fork(im, AS_THREAD) : 0;
    im->call = call;
    for (unsigned i = 1; !next && i <= PROG_TASKS; i++)
        next = threads >> (*latest + i) % PROG_TASKS & 1 ? (*latest + i) % PROG_TASKS : 0;
    return *latest = next;
}

/* Of the last operation. Gives how many of them it has made. */
static uint64_t rerun(importer *im, uint64_t wanted)
{
    op *last = &im->program->ops[im->program->count - 1];
    uint64_t made = 0;
    if (last->kind == OP_OPEN)
        return last->arg[ARG_COPIES] = PFZ_MIN(wanted, MOST_COPIES);
    for (; made < PFZ_MIN(wanted, MOST_RERUNS) && im->program->count < ROOM_FOR_RERUNS &&
           !op_starts_task(&im->program->ops[im->program->count - 1]);
         made++)
        append(im, op_clone(&im->program->ops[im->program->count - 1]));
    return made;
}

/* As those of a pipe. They take numbers, and are no events. */
static void note_results(importer *im, const syz_value *value)
{
    if (value->is_result)
        im->resources[value->result] = import_descriptor(im, (descriptor){FD_IS_FILE});
    for (size_t i = 0; i < value->count; i++)
        note_results(im, &value->items[i]);
}

static void import_call(importer *im, size_t line, unsigned *thread, pfz_buf *notes)
{
    const syz_call *call = im->call;
    pfz_span name = call->arguments.name;
    translation *translate = translation_of(name);
    im->task = 0;
    im->overflow = NULL;
    im->task = call->is_async && translate ? choose_thread(im, thread) : 0;
    size_t before = im->program->count;
    im->result = translate || call->result == SYZ_NO_RESULT
                     ? (resource){IS_UNSET}
                     : import_descriptor(im, (descriptor){FD_IS_FILE});
    const char *reason = translate ? translate(im) : "perfuzz has no such operation";
    reason = reason ? reason : im->overflow;
    if (!translate)
        note_results(im, &call->arguments);
    if (call->result != SYZ_NO_RESULT)
        im->resources[call->result] = im->result;
    bool is_kept = !reason && im->program->count > before;
    uint64_t reruns = is_kept ? rerun(im, call->reruns) : call->reruns;
    if (reason)
        pfz_buf_printf(notes, "line %zu: left out %.*s: %s\n", line, PFZ_SPAN_ARGS(name), reason);
    if (reruns < call->reruns)
        pfz_buf_printf(notes, "line %zu: %.*s is repeated %" PRIu64 " times, not %" PRIu64 "\n",
                       line, PFZ_SPAN_ARGS(name), reruns, call->reruns);
    if (is_kept && call->is_async && !im->task)
        pfz_buf_printf(notes, "line %zu: %.*s is not async, as no thread can take it\n", line,
                       PFZ_SPAN_ARGS(name));
}

static void note_options(pfz_span comment, size_t line, pfz_buf *notes)
{
    if (pfz_span_has(comment, "\"repeat\":true") || pfz_span_has(comment, "Repeat:true"))
        pfz_buf_printf(
            notes, "line %zu: syzkaller repeats the whole program; give 'perfuzz repro' --runs\n",
            line);
}

static pfz_status import_lines(importer *im, pfz_span text, pfz_buf *notes, pfz_error *error)
{
    pfz_lines lines = {text};
    pfz_status status = PFZ_OK;
    unsigned thread = 0;
    for (pfz_span line; status == PFZ_OK && pfz_lines_next(&lines, &line);) {
        pfz_span content = pfz_span_trim(line);
        syz_call call;
        pfz_error fault;
        if (!content.size || *content.data == '#') {
            note_options(content, lines.number, notes);
            continue;
        }
        if (pfz_span_has(content, "executing program "))
            return pfz_fail(
                error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                "line %zu: this is a log of many programs; save one of them, without this line",
                lines.number);
        im->call = &call;
        if (syz_parse_call(line, &call, &fault) == PFZ_OK)
            import_call(im, lines.number, &thread, notes);
        else
            status =
                pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET, "line %zu, column %" PRIu64 ": %s",
                         lines.number, fault.offset + 1, fault.message);
        im->call = NULL;
        syz_value_clear(&call.arguments);
    }
    return status;
}

prog *syzkaller_import(pfz_span text, pfz_buf *notes, pfz_error *error)
{
    importer *im = xcalloc(1, sizeof *im);
    prog *program = im->program = prog_new();
    pfz_status status = pfz_is_utf16(text) ? pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                                                      "this is UTF-16; save it as UTF-8")
                                           : import_lines(im, text, notes, error);
    if (status == PFZ_OK && !program->count)
        status = pfz_fail(error, PFZ_ERR_INVALID, PFZ_NO_OFFSET,
                          "it has no call that perfuzz has an operation for");
    free(im);
    if (status == PFZ_OK)
        return program;
    prog_free(program);
    return NULL;
}
