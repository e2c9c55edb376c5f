/* Walks a record's schema, or the table of sample fields, to print it. */
#include "lib/record/print.h"

static void print_read_values(pfz_printer *printer, const char *key, const pfz_read_values *values)
{
    pfz_print_open(printer, key, '{');
    if (values->format & PFZ_FORMAT_TOTAL_TIME_ENABLED)
        pfz_print_unsigned(printer, "time_enabled", values->time_enabled);
    if (values->format & PFZ_FORMAT_TOTAL_TIME_RUNNING)
        pfz_print_unsigned(printer, "time_running", values->time_running);
    pfz_print_open(printer, "counters", '[');
    for (size_t i = 0; i < values->count; i++) {
        pfz_print_open(printer, NULL, '{');
        pfz_print_unsigned(printer, "value", values->counters[i].value);
        if (values->format & PFZ_FORMAT_ID)
            pfz_print_unsigned(printer, "id", values->counters[i].id);
        if (values->format & PFZ_FORMAT_LOST)
            pfz_print_unsigned(printer, "lost", values->counters[i].lost);
        pfz_print_close(printer, '}');
    }
    pfz_print_close(printer, ']');
    pfz_print_close(printer, '}');
}

static void print_member(pfz_printer *printer, const pfz_member *member, const void *body);

static void print_element(pfz_printer *printer, const char *key, const pfz_schema *schema,
                          const void *value)
{
    if (schema->member_count == 1 && !schema->members[0].name) {
        print_member(printer, &schema->members[0], value);
        return;
    }
    pfz_print_open(printer, key, '{');
    pfz_print_schema(printer, schema, value, 0);
    pfz_print_close(printer, '}');
}

static void print_member(pfz_printer *printer, const pfz_member *member, const void *body)
{
    const char *key = member->name;
    const void *from = (const uint8_t *)body + member->at;
    switch (member->kind) {
    case PFZ_MEMBER_UNSIGNED:
        pfz_print_unsigned(printer, key, pfz_member_load(member, body));
        break;
    case PFZ_MEMBER_SIGNED:
        pfz_print_signed(printer, key, (int64_t)pfz_member_load(member, body));
        break;
    case PFZ_MEMBER_HEX:
        pfz_print_hex(printer, key, pfz_member_load(member, body));
        break;
    case PFZ_MEMBER_REAL:
        pfz_print_real(printer, key, *(const double *)from);
        break;
    case PFZ_MEMBER_STRING:
    case PFZ_MEMBER_FIXED_STRING:
    case PFZ_MEMBER_COUNTED_STRING:
        pfz_print_string(printer, key, pfz_member_pointer(member, body));
        break;
    case PFZ_MEMBER_BYTES:
        pfz_print_bytes(printer, key, *(const pfz_bytes *)from);
        break;
    case PFZ_MEMBER_ARRAY: {
        const uint8_t *values = pfz_member_pointer(member, body);
        pfz_print_open(printer, key, '[');
        for (size_t i = 0; i < pfz_member_count(member, body); i++)
            print_element(printer, NULL, member->element,
                          values + i * member->element->struct_size);
        pfz_print_close(printer, ']');
        break;
    }
    case PFZ_MEMBER_STRUCT:
        print_element(printer, key, member->element, pfz_member_pointer(member, body));
        break;
    case PFZ_MEMBER_MISC_FLAG:
        pfz_print_bool(printer, key, *(const bool *)from);
        break;
    case PFZ_MEMBER_ATTR:
        pfz_print_attr(printer, key, pfz_member_pointer(member, body));
        break;
    case PFZ_MEMBER_READ_VALUES:
        print_read_values(printer, key, from);
        break;
    case PFZ_MEMBER_COUNT:
    case PFZ_MEMBER_PADDING:
    case PFZ_MEMBER_ALIGN:
    case PFZ_MEMBER_MORE:
        break;
    }
}

void pfz_print_schema(pfz_printer *printer, const pfz_schema *schema, const void *body,
                      uint16_t misc)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        const pfz_member *member = &schema->members[i];
        if (member->when && !member->when(body, misc))
            continue;
        if (pfz_member_ends(member, body))
            break;
        print_member(printer, member, body);
    }
}

/* Most flags of most entries are 0, and those are left out. */
static void print_branches(pfz_printer *printer, const char *key, const pfz_branch_stack *stack)
{
    if (stack->hw_index)
        pfz_print_signed(printer, "hw_index", (int64_t)stack->hw_index);
    pfz_print_open(printer, key, '[');
    for (size_t i = 0; i < stack->count; i++) {
        const pfz_branch *entry = &stack->entries[i];
        pfz_print_open(printer, NULL, '{');
        pfz_print_hex(printer, "from", entry->from);
        pfz_print_hex(printer, "to", entry->to);
        for (size_t flag = 0; flag < PFZ_COUNT(pfz_branch_flags); flag++) {
            if (pfz_member_load(&pfz_branch_flags[flag].member, entry))
                print_member(printer, &pfz_branch_flags[flag].member, entry);
        }
        if (entry->counters)
            pfz_print_hex(printer, "counters", entry->counters);
        pfz_print_close(printer, '}');
    }
    pfz_print_close(printer, ']');
}

static void print_regs(pfz_printer *printer, const char *key, const pfz_regs *regs)
{
    pfz_print_open(printer, key, '{');
    pfz_print_unsigned(printer, "abi", regs->abi);
    pfz_print_hex(printer, "mask", regs->mask);
    pfz_print_words(printer, "values", regs->values, regs->count);
    if (regs->abi & PFZ_SAMPLE_REGS_ABI_SIMD) {
        pfz_print_unsigned(printer, "vector_count", regs->vector_count);
        pfz_print_unsigned(printer, "vector_qwords", regs->vector_qwords);
        pfz_print_unsigned(printer, "predicate_count", regs->predicate_count);
        pfz_print_unsigned(printer, "predicate_qwords", regs->predicate_qwords);
        pfz_print_words(printer, "simd", regs->simd, regs->simd_count);
    }
    pfz_print_close(printer, '}');
}

static void print_field(pfz_printer *printer, const pfz_sample_field *field,
                        const pfz_sample *sample)
{
    const char *key = field->name;
    const void *from = (const uint8_t *)sample + field->at;
    switch (field->shape) {
    case PFZ_SHAPE_DECIMAL_WORD:
        pfz_print_unsigned(printer, key, *(const uint64_t *)from);
        break;
    case PFZ_SHAPE_HEX_WORD:
        pfz_print_hex(printer, key, *(const uint64_t *)from);
        break;
    case PFZ_SHAPE_TID:
        pfz_print_signed(printer, "pid", sample->pid);
        pfz_print_signed(printer, key, sample->tid);
        break;
    case PFZ_SHAPE_CPU:
        pfz_print_signed(printer, key, (int32_t)sample->cpu);
        break;
    case PFZ_SHAPE_READ:
        print_read_values(printer, key, from);
        break;
    case PFZ_SHAPE_CALLCHAIN:
        pfz_print_words(printer, key, sample->callchain, sample->callchain_count);
        break;
    case PFZ_SHAPE_RAW:
    case PFZ_SHAPE_AUX:
        pfz_print_bytes(printer, key, *(const pfz_bytes *)from);
        break;
    case PFZ_SHAPE_BRANCHES:
        print_branches(printer, key, from);
        break;
    case PFZ_SHAPE_REGS:
        print_regs(printer, key, from);
        break;
    case PFZ_SHAPE_STACK:
        pfz_print_unsigned(printer, "stack_user_size", sample->stack_user.size);
        pfz_print_bytes(printer, key,
                        (pfz_bytes){sample->stack_user.data, (size_t)sample->stack_user_used});
        break;
    case PFZ_SHAPE_WEIGHT:
        pfz_print_unsigned(printer, key, sample->weight);
        if (sample->fields & PFZ_SAMPLE_WEIGHT_STRUCT) {
            pfz_print_unsigned(printer, "weight2", sample->weight2);
            pfz_print_unsigned(printer, "weight3", sample->weight3);
        }
        break;
    }
}

void pfz_print_sample(pfz_printer *printer, const pfz_sample *sample, uint64_t wanted)
{
    uint64_t left = sample->fields & wanted;
    for (size_t i = 0; left && i < PFZ_SAMPLE_FIELD_COUNT; i++) {
        if (left & pfz_sample_fields[i].bits)
            print_field(printer, &pfz_sample_fields[i], sample);
        left &= ~(uint64_t)pfz_sample_fields[i].bits;
    }
}

void pfz_print_record(pfz_printer *printer, const pfz_record *record)
{
    const pfz_record_kind *kind = pfz_record_kind_of(record->type);
    pfz_print_hex(printer, "misc", record->misc);
    if (kind && kind->schema)
        pfz_print_schema(printer, kind->schema, record->body, record->misc);
    if (record->type == PFZ_RECORD_SAMPLE) {
        pfz_print_sample(printer, record->sample, UINT64_MAX);
    } else if (record->sample->fields) {
        pfz_print_open(printer, "sample_id", '{');
        pfz_print_sample(printer, record->sample, UINT64_MAX);
        pfz_print_close(printer, '}');
    }
    if (!kind || kind->raw ? record->extra.size != 0 : !pfz_is_padding(record->extra))
        pfz_print_bytes(printer, "extra", record->extra);
}
