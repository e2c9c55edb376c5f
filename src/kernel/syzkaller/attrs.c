/* syzkaller's perf_event_attr has no names in the text, and has gained flags over the years. */
#include "common/os/alloc.h"
#include "kernel/syzkaller/importer.h"

enum {
    PRECISE_IP = 15, /* the one flag of two bits */
    BEFORE_FLAGS = 10,
    AFTER_FLAGS = 3, /* the reserved bits, wakeup_events and bp_type */
    LATEST_SIZE = 128
};

/* The data area, which the text puts at the first address, is mapped at the second. */
#define AREA_IN_TEXT UINT64_C(0x7f0000000000)
#define AREA UINT64_C(0x20000000)

static uint64_t number_of(const syz_value *value)
{
    return value->kind == SYZ_POINTER  ? value->number % AREA_IN_TEXT + AREA
           : value->kind == SYZ_NUMBER ? value->number
                                       : 0;
}

static void put(pfz_buf *bytes, uint64_t value, size_t size)
{
    for (; size; size--, value >>= 8)
        pfz_buf_putc(bytes, (char)value);
}

static void put_fields(const syz_value *fields, size_t first, const char *sizes, pfz_buf *bytes)
{
    for (size_t i = 0; sizes[i]; i++)
        put(bytes, number_of(syz_item(fields, first + i)), (size_t)(sizes[i] - '0'));
}

/* Its union tells. If that is among the defaults that are left out, its size does. */
static size_t count_flags(const syz_value *fields, uint64_t size)
{
    for (size_t i = BEFORE_FLAGS + AFTER_FLAGS; i < fields->count; i++) {
        if (fields->items[i].kind == SYZ_UNION)
            return i - BEFORE_FLAGS - AFTER_FLAGS;
    }
    return size >= LATEST_SIZE ? 37 : size > 112 ? 31 : 28;
}

static void put_struct(const syz_value *fields, pfz_buf *bytes)
{
    uint64_t size = syz_item(fields, 1)->is_auto ? LATEST_SIZE : syz_item(fields, 1)->number,
             flags = 0;
    size_t count = count_flags(fields, size), past = BEFORE_FLAGS + count + AFTER_FLAGS;
    put_fields(fields, 0, "4", bytes);
    put(bytes, size, 4);
    put_fields(fields, 2, "11114888", bytes);
    for (size_t i = 0, bit = 0; i <= count && bit < 64; bit += i++ == PRECISE_IP ? 2 : 1) {
        uint64_t mask = i == count ? UINT64_MAX : i == PRECISE_IP ? 3 : 1;
        flags |= (syz_item(fields, BEFORE_FLAGS + i)->number & mask) << bit;
    }
    put(bytes, flags, 8);
    put_fields(fields, past - 2, "44", bytes);
    put_fields(syz_item(syz_item(fields, past), 0), 0, "88", bytes);
    put_fields(fields, past + 1, "884484224488", bytes);
}

/* What a resource's number would be is not known. */
static void put_squashed(const syz_value *parts, pfz_buf *bytes)
{
    static const struct {
        const char *name;
        size_t size;
    } sizes[] = {{"ANYRES8", 1},    {"ANYRES16", 2},   {"ANYRES32", 4},
                 {"ANYRES64", 8},   {"ANYRESDEC", 20}, {"ANYRESHEX", 18},
                 {"ANYRESOCT", 23}, {"ANYPTR", 8},     {"ANYPTR64", 8}};
    for (const syz_value *part = parts->items; part && part < parts->items + parts->count; part++) {
        const syz_value *value = syz_item(part, 0);
        pfz_buf_append(bytes, value->bytes.data, value->bytes.size);
        for (size_t i = 0; i < PFZ_COUNT(sizes); i++)
            put(bytes, number_of(value),
                pfz_span_is(part->name, sizes[i].name) ? sizes[i].size : 0);
    }
}

/* A breakpoint in the data area is one on the memory that the program uses. */
static void move_breakpoint(op *step)
{
    uint64_t address = pfz_attr_get(step->attr, PFZ_ATTR_BP_ADDR);
    bool is_on_code = pfz_attr_get(step->attr, PFZ_ATTR_BP_TYPE) == PFZ_BREAKPOINT_X;
    if (pfz_attr_get(step->attr, PFZ_ATTR_TYPE) != PFZ_TYPE_BREAKPOINT || address / AREA != 1)
        return;
    step->arg[ARG_SITE] = is_on_code ? SITE_CALL : SITE_DATA;
    pfz_attr_set(step->attr, PFZ_ATTR_BP_ADDR, is_on_code ? 0 : address % 16);
}

void import_attr(const syz_value *pointer, op *step)
{
    pfz_buf bytes = {0};
    (pointer->is_squashed ? put_squashed : put_struct)(syz_item(pointer, 0), &bytes);
    pfz_buf_zeros(&bytes, SYZ_PAGE);
    step->attr =
        must_have(pfz_attr_decode(must_have(bytes.data), SYZ_PAGE, PFZ_LITTLE_ENDIAN, NULL));
    /* The kernel reads no further, and nothing at all of one whose size it refuses. */
    uint64_t size = pfz_attr_stated_size(step->attr);
    pfz_attr_set_length(step->attr,
                        size < PFZ_ATTR_FIRST_SIZE || size > SYZ_PAGE ? LATEST_SIZE : (size_t)size);
    step->arg[ARG_POINTER] = pointer->kind == SYZ_POINTER ? POINTER_GOOD : POINTER_NULL;
    move_breakpoint(step);
    pfz_buf_free(&bytes);
}
