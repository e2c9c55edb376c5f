#include "common/prog/wire.h"

#include <string.h>

static uint32_t add_payload(wire_prog *wire, uint32_t *used, const void *data, size_t size)
{
    uint32_t offset = *used;
    memcpy(wire->payload + offset, data, size);
    *used += ((uint32_t)size + 7) & ~7u;
    return offset;
}

void wire_encode(const prog *program, wire_prog *wire)
{
    /* Kept here, since a guest can write to `wire`. Offset 0 means "none". */
    uint32_t used = 8;
    op_plan plans[PROG_MAX_OPS];
    prog_plan(program, plans);
    for (size_t i = 0; i < program->count; i++) {
        const op *step = &program->ops[i];
        wire_op encoded = {.kind = (uint8_t)step->kind, .task = step->task, .plan = plans[i]};
        memcpy(encoded.arg, step->arg, sizeof step->arg);
        for (arg_id id = ARG_FIRST_TEXT; id < ARG_LIMIT; id++) {
            const char *text = op_text(step, id);
            encoded.arg[id] = text ? add_payload(wire, &used, text, strlen(text) + 1) : 0;
        }
        if (step->attr) {
            encoded.attr_length = (uint32_t)step->attr->length;
            encoded.attr = add_payload(wire, &used, step->attr->bytes, step->attr->length);
        }
        wire->ops[i] = encoded;
    }
    wire->count = (uint32_t)program->count;
    wire->payload_size = used;
}

void wire_copy(wire_prog *to, const wire_prog *from)
{
    to->count = PFZ_MIN(from->count, PROG_MAX_OPS);
    to->payload_size = PFZ_MIN(from->payload_size, (uint32_t)sizeof to->payload);
    memcpy(to->ops, from->ops, to->count * sizeof *to->ops);
    memcpy(to->payload, from->payload, to->payload_size);
}
