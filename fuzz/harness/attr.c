/* The attr codec: any bytes, and any text that parses, survive every conversion unchanged. */
#include "common/os/alloc.h"
#include "harness/harness.h"
#include "lib/attr/rules.h"

#include <stdlib.h>
#include <string.h>

static void check_binary_form(const pfz_attr *attr, pfz_byte_order order)
{
    size_t length = pfz_attr_length(attr);
    uint8_t *bytes = must_have(malloc(length ? length : 1));
    pfz_attr_encode(attr, order, bytes);
    pfz_attr *again = pfz_attr_decode(bytes, length, order, NULL);
    REQUIRE(again && pfz_attr_equal(attr, again));
    pfz_attr_free(again);
    free(bytes);
}

static void check_text_form(const pfz_attr *attr)
{
    char *text = must_have(pfz_attr_format(attr));
    harness_check_printable(text, strlen(text));
    pfz_attr *again = pfz_attr_parse(text, strlen(text), NULL);
    REQUIRE(again && pfz_attr_equal(attr, again));
    pfz_attr_free(again);
    free(text);

    pfz_buf out = {0};
    pfz_attr_print_json(attr, &(pfz_json){.out = &out});
    harness_check_printable(out.data, out.size);
    pfz_buf_free(&out);
}

static void check_rules(const pfz_attr *attr)
{
    const pfz_attr_rule *previous = NULL;
    for (const pfz_attr_rule *rule; (rule = pfz_attr_check(attr, previous)); previous = rule) {
        REQUIRE(!previous || previous->stage <= rule->stage);
        REQUIRE(*pfz_attr_rule_name(rule) && *pfz_attr_rule_explanation(rule));
        REQUIRE(pfz_attr_rule_errno(rule) > 0);
    }
}

/* Setting a field and setting it back disturbs nothing; nor does growing and shrinking. */
static void check_editing(const pfz_attr *attr, pfz_rng *rng)
{
    pfz_attr *copy = must_have(pfz_attr_clone(attr));
    pfz_attr_field field = (pfz_attr_field)pfz_rng_below(rng, PFZ_ATTR_FIELD_COUNT + 1);
    uint64_t before = pfz_attr_get(copy, field);
    uint64_t value = pfz_rng_boundary(rng, 64);
    bool stored = pfz_attr_set(copy, field, value);
    REQUIRE(!stored || pfz_attr_get(copy, field) == value);
    REQUIRE(pfz_attr_set(copy, field, before) == (pfz_attr_field_name(field) != NULL));
    if (pfz_attr_field_name(field)) {
        const pfz_constant *constant =
            pfz_constants_find(pfz_attr_constants_of(copy, field), before);
        REQUIRE(!constant || (before & constant->mask) == pfz_constant_value(constant));
    }

    size_t length = pfz_attr_length(copy);
    REQUIRE(!pfz_attr_resize(copy, PFZ_ATTR_MAX_LENGTH + 1));
    REQUIRE(pfz_attr_set_length(copy, PFZ_MIN(length + 9, PFZ_ATTR_MAX_LENGTH)));
    REQUIRE(pfz_attr_set_length(copy, length) && pfz_attr_equal(attr, copy));
    pfz_attr_free(copy);
}

static void check_attr(pfz_attr *attr, pfz_rng *rng)
{
    check_binary_form(attr, PFZ_LITTLE_ENDIAN);
    check_binary_form(attr, PFZ_BIG_ENDIAN);
    check_text_form(attr);
    check_rules(attr);
    check_editing(attr, rng);
    pfz_attr_free(attr);
}

static void run_as_bytes(const uint8_t *data, size_t size, pfz_byte_order order, pfz_rng *rng)
{
    pfz_error error;
    pfz_attr *attr = pfz_attr_decode(data, size, order, &error);
    REQUIRE((attr != NULL) == (size <= PFZ_ATTR_MAX_LENGTH));
    if (!attr) {
        harness_check_error(&error);
        return;
    }
    uint8_t *bytes = must_have(malloc(size ? size : 1));
    pfz_attr_encode(attr, order, bytes);
    REQUIRE(harness_same_bytes(data, size, bytes, pfz_attr_length(attr)));
    free(bytes);
    check_attr(attr, rng);
}

static void run_as_text(const char *text, size_t size, pfz_rng *rng)
{
    pfz_error error;
    pfz_attr *attr = pfz_attr_parse(text, size, &error);
    if (attr) {
        check_attr(attr, rng);
    } else {
        harness_check_error(&error);
        REQUIRE(error.offset == PFZ_NO_OFFSET || error.offset < size);
    }
}

static void run_short_of_memory(const uint8_t *data, size_t size, pfz_rng *rng)
{
    pfz_error error;
    bool as_text = pfz_rng_one_in(rng, 2);
    allocations_fail_after(pfz_rng_below(rng, 6));
    pfz_attr *attr = as_text ? pfz_attr_parse((const char *)data, size, &error)
                             : pfz_attr_decode(data, size, PFZ_LITTLE_ENDIAN, &error);
    char *text = attr ? pfz_attr_format(attr) : NULL;
    bool starved = allocations_restore();
    if (!attr)
        harness_check_error(&error);
    REQUIRE(!attr || starved == !text);
    free(text);
    pfz_attr_free(attr);
}

void harness_run(const uint8_t *data, size_t size, pfz_rng *rng)
{
    run_as_bytes(data, size, pfz_rng_one_in(rng, 2) ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN, rng);
    run_as_text((const char *)data, size, rng);
    if (pfz_rng_one_in(rng, 4))
        run_short_of_memory(data, size, rng);
}
