/* Program text: what parses prints as text that parses to the same program. Nothing is run. */
#include "common/prog/prog.h"
#include "common/prog/wire.h"
#include "harness/harness.h"

#include <string.h>

static void require_same_op(const op *a, const op *b)
{
    REQUIRE(a->kind == b->kind && a->task == b->task && a->async == b->async);
    REQUIRE(memcmp(a->arg, b->arg, sizeof a->arg) == 0);
    for (size_t i = 0; i < PFZ_COUNT(a->texts); i++)
        REQUIRE(digest_string(0, a->texts[i]) == digest_string(0, b->texts[i]));
    REQUIRE(a->attr && b->attr ? pfz_attr_equal(a->attr, b->attr) : a->attr == b->attr);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    (void)rng;
    pfz_error error;
    prog *program = prog_parse((pfz_span){(const char *)data, size}, &error);
    if (!program) {
        harness_check_error(&error);
        REQUIRE(strncmp(error.message, "line ", 5) == 0);
        return;
    }
    pfz_buf text = {0};
    prog_print(program, &text);
    pfz_lines lines = {.rest = pfz_span_of_buf(&text)};
    for (pfz_span line; pfz_lines_next(&lines, &line);)
        harness_check_printable(line.data, line.size);
    prog *again = prog_parse(pfz_span_of_buf(&text), NULL);
    REQUIRE(again != NULL);
    prog_repair(again);
    REQUIRE(again->count == program->count);
    for (size_t i = 0; i < program->count; i++)
        require_same_op(&program->ops[i], &again->ops[i]);

    /* Whatever the parser admits must fit the executor's fixed buffers. */
    static wire_prog wire;
    wire_encode(program, &wire);
    REQUIRE(wire.count == program->count && wire.payload_size <= sizeof wire.payload);
    prog_free(again);
    prog_free(program);
    pfz_buf_free(&text);
}
