#include "kernel/check/violation.h"

#include "common/os/errno_name.h"
#include "lib/base/error.h"
#include "perfuzz/record.h"

#include <inttypes.h>
#include <string.h>

#define CHECK_NAME(id, name) name,
#define CHECK_IN_LIST(id, name) name ", "
const char *const check_names[CHECK_LIMIT] = {CHECKS(CHECK_NAME)};

pfz_status checks_parse(const char *list, uint32_t *mask, pfz_error *error)
{
    for (pfz_span rest = pfz_span_of(list), name; rest.size;) {
        pfz_span_cut(&rest, ',', &name);
        pfz_nearest nearest = {name = pfz_span_trim(name)};
        uint32_t named = pfz_span_is(name, "all") ? (uint32_t)pfz_low_bits(CHECK_LIMIT) : 0;
        for (check_id check = 0; check < CHECK_LIMIT; check++) {
            named |= (uint32_t)pfz_span_is(name, check_names[check]) << check;
            pfz_nearest_offer(&nearest, check_names[check]);
        }
        if (!named && name.size)
            return pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET,
                            "there is no check '%.*s'%s%s%s; give %sor all", PFZ_SPAN_ARGS(name),
                            PFZ_NEAREST_ARGS(nearest), CHECKS(CHECK_IN_LIST));
        *mask |= named;
    }
    return PFZ_OK;
}

check_id check_of_title(const char *title)
{
    pfz_span rest = pfz_span_of(title), name;
    if (!pfz_span_consume(&rest, CHECK_TITLE_PREFIX) || !pfz_span_cut(&rest, ':', &name))
        return CHECK_LIMIT;
    check_id check = 0;
    while (check < CHECK_LIMIT && !pfz_span_equals(name, check_names[check]))
        check++;
    return check;
}

bool title_is_of_check(const char *title)
{
    pfz_span rest = pfz_span_of(title);
    return pfz_span_consume(&rest, CHECK_TITLE_PREFIX);
}

bool title_is_of_leak(const char *title)
{
    return (CHECK_LEAKS | 1 << CHECK_LEAK_OBJECTS) >> check_of_title(title) & 1;
}

bool condition_holds(const condition *expected)
{
    uint64_t left = expected->left.value, right = expected->right.value;
    const bool holds[RELATION_LIMIT] = {true,         left == right, left != right,
                                        left < right, left <= right, left >= right};
    return holds[expected->is];
}

#define QUANTITY_WORDS(id, words) words,
#define RELATION_WORDS(id, words, is, is_not) {words, is},
static const char *const quantity_words[QUANTITY_LIMIT] = {QUANTITIES(QUANTITY_WORDS)};
static const struct {
    const char *words, *sign;
} relations[RELATION_LIMIT] = {{0}, RELATIONS(RELATION_WORDS)};

static void print_name(const operand *named, pfz_buf *out)
{
    const char *words = quantity_words[named->what], *gap = strstr(words, "%s");
    if (gap)
        pfz_buf_printf(out, "%.*s%s", (int)(gap - words), words, named->name ? named->name : "");
    pfz_buf_puts(out, gap ? gap + 2 : words);
}

static void print_value(quantity what, uint64_t value, pfz_buf *out)
{
    if (what == QUANTITY_ERRNO && value)
        pfz_buf_puts(out, errno_name((int)value).text);
    else
        (value >> 32 ? pfz_buf_hex : pfz_buf_decimal)(out, value);
}

static void print_subject(const violation *wrong, pfz_buf *out)
{
    if (pfz_record_type_name(wrong->record_type))
        pfz_buf_printf(out, "in a %s record, ", pfz_record_type_name(wrong->record_type));
    print_name(&wrong->conditions->left, out);
}

void violation_print_seen(const violation *wrong, pfz_buf *out)
{
    const operand *seen = &wrong->conditions->left;
    print_subject(wrong, out);
    pfz_buf_puts(out, seen->is_unknown ? " is not as expected" : " is ");
    if (!seen->is_unknown)
        print_value(seen->what, seen->value, out);
}

void violation_print_expected(const violation *wrong, pfz_buf *out)
{
    const operand *seen = &wrong->conditions->left, *expected = &wrong->conditions->right;
    pfz_buf_puts(out, relations[wrong->conditions->is].words);
    bool has_name =
        expected->what != QUANTITY_NUMBER || (expected->name && seen->what != QUANTITY_ERRNO);
    if (has_name)
        print_name(expected, out);
    if (!expected->is_unknown) {
        pfz_buf_puts(out, has_name ? ", " : "");
        print_value(seen->what, expected->value, out);
    }
    if (wrong->reason)
        pfz_buf_printf(out, ": %s", wrong->reason);
}

void violation_print(const violation *wrong, pfz_buf *out)
{
    bool is_unknown = wrong->conditions->left.is_unknown;
    (is_unknown ? print_subject : violation_print_seen)(wrong, out);
    pfz_buf_puts(out, is_unknown ? " is not " : ", and should be ");
    violation_print_expected(wrong, out);
}

void violation_print_json(const violation *wrong, const char *key, pfz_json *json)
{
    const condition *failed = wrong->conditions;
    pfz_buf what = {0};
    print_name(&failed->left, &what);
    pfz_json_begin_object(json, key);
    pfz_json_string(json, "check", check_names[wrong->check]);
    if (wrong->op != NO_OP)
        pfz_json_uint(json, "operation", wrong->op + 1);
    pfz_json_string(json, "record", pfz_record_type_name(wrong->record_type));
    pfz_json_string(json, "what", pfz_buf_string(&what));
    if (!failed->left.is_unknown)
        pfz_json_uint(json, "seen", failed->left.value);
    pfz_json_string(json, "relation", relations[failed->is].sign);
    if (!failed->right.is_unknown)
        pfz_json_uint(json, "expected", failed->right.value);
    pfz_json_end_object(json);
    pfz_buf_free(&what);
}
