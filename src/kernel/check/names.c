/* The names of the checks, in options and in titles. */
#include "kernel/check/check.h"
#include "lib/base/error.h"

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
    return CHECK_LEAKS >> check_of_title(title) & 1;
}
