/* The tables of a sample's fields, and what an attr chooses from them. */
#include "lib/record/record.h"

/* clang-format off */
#define FIELD(bit, member, shape) {PFZ_SAMPLE_##bit, #member, PFZ_SHAPE_##shape, offsetof(pfz_sample, member)}

const pfz_sample_field pfz_sample_fields[PFZ_SAMPLE_FIELD_COUNT] = {
    FIELD(IDENTIFIER, identifier, DECIMAL_WORD),
    FIELD(IP, ip, HEX_WORD),
    FIELD(TID, tid, TID),
    FIELD(TIME, time, DECIMAL_WORD),
    FIELD(ADDR, addr, HEX_WORD),
    FIELD(ID, id, DECIMAL_WORD),
    FIELD(STREAM_ID, stream_id, DECIMAL_WORD),
    FIELD(CPU, cpu, CPU),
    FIELD(PERIOD, period, DECIMAL_WORD),
    FIELD(READ, read, READ),
    FIELD(CALLCHAIN, callchain, CALLCHAIN),
    FIELD(RAW, raw, RAW),
    FIELD(BRANCH_STACK, branches, BRANCHES),
    FIELD(REGS_USER, regs_user, REGS),
    FIELD(STACK_USER, stack_user, STACK),
    FIELD(WEIGHT | PFZ_SAMPLE_WEIGHT_STRUCT, weight, WEIGHT),
    FIELD(DATA_SRC, data_src, HEX_WORD),
    FIELD(TRANSACTION, transaction, HEX_WORD),
    FIELD(REGS_INTR, regs_intr, REGS),
    FIELD(PHYS_ADDR, phys_addr, HEX_WORD),
    FIELD(CGROUP, cgroup, DECIMAL_WORD),
    FIELD(DATA_PAGE_SIZE, data_page_size, DECIMAL_WORD),
    FIELD(CODE_PAGE_SIZE, code_page_size, DECIMAL_WORD),
    FIELD(AUX, aux, AUX),
};

#define FLAG(member, width) {{PFZ_NUMBER(UNSIGNED, pfz_branch, member)}, width}

const pfz_branch_flag pfz_branch_flags[10] = {
    FLAG(mispredicted, 1), FLAG(predicted, 1), FLAG(in_transaction, 1), FLAG(aborted, 1),
    FLAG(cycles, 16), FLAG(type, 4), FLAG(speculation, 2), FLAG(new_type, 4), FLAG(privilege, 3),
    FLAG(reserved, 31),
};
/* clang-format on */

/* As indexes into pfz_sample_fields: TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER. */
static const uint8_t trailer_order[] = {2, 3, 5, 6, 7, 0};

static bool holds_id(uint8_t step)
{
    return pfz_sample_fields[step].bits & (PFZ_SAMPLE_ID | PFZ_SAMPLE_IDENTIFIER);
}

static void find_plain_steps(pfz_layout *layout)
{
    for (size_t i = 0; i < layout->sample_step_count; i++) {
        const pfz_sample_field *field = &pfz_sample_fields[layout->sample_steps[i]];
        if (field->shape > PFZ_SHAPE_CPU)
            break;
        layout->plain_places[layout->plain_step_count++] =
            (uint16_t)(field->shape == PFZ_SHAPE_TID ? offsetof(pfz_sample, pid) : field->at);
    }
}

pfz_layout pfz_layout_of(const pfz_attr *attr)
{
    if (!attr)
        return (pfz_layout){0};
    pfz_layout layout = {
        .attr = attr,
        .read_format = pfz_attr_get(attr, PFZ_ATTR_READ_FORMAT),
        .branch_sample_type = pfz_attr_get(attr, PFZ_ATTR_BRANCH_SAMPLE_TYPE),
        .regs_user = pfz_attr_get(attr, PFZ_ATTR_SAMPLE_REGS_USER),
        .regs_intr = pfz_attr_get(attr, PFZ_ATTR_SAMPLE_REGS_INTR),
    };
    uint64_t type = pfz_attr_get(attr, PFZ_ATTR_SAMPLE_TYPE);
    for (unsigned step = 0; step < PFZ_SAMPLE_FIELD_COUNT; step++) {
        if (!(type & pfz_sample_fields[step].bits))
            continue;
        layout.sample_fields |= type & pfz_sample_fields[step].bits;
        layout.sample_steps[layout.sample_step_count++] = (uint8_t)step;
        if (holds_id((uint8_t)step) && !layout.sample_id_word)
            layout.sample_id_word = layout.sample_step_count;
    }
    find_plain_steps(&layout);
    if (!pfz_attr_get(attr, PFZ_ATTR_SAMPLE_ID_ALL))
        return layout;
    for (size_t i = 0; i < PFZ_COUNT(trailer_order); i++) {
        uint8_t step = trailer_order[i];
        if (!(type & pfz_sample_fields[step].bits))
            continue;
        layout.trailer_fields |= pfz_sample_fields[step].bits;
        layout.trailer_steps[layout.trailer_step_count++] = step;
        if (holds_id(step))
            layout.trailer_id_word = 1;
        else if (layout.trailer_id_word)
            layout.trailer_id_word++;
    }
    return layout;
}
