#include "lib/data/options.h"

#include "lib/base/error.h"
#include "lib/record/record.h"

bool pfz_copy_options(void *to, size_t size, const void *from, pfz_error *error)
{
    size_t given = from ? *(const size_t *)from : 0;
    if (from && given < sizeof given) {
        pfz_fail(error, PFZ_ERR_USAGE, PFZ_NO_OFFSET, "the options lack their struct_size");
        return false;
    }
    if (given > size && !pfz_is_padding((pfz_bytes){(const uint8_t *)from + size, given - size})) {
        pfz_fail(error, PFZ_ERR_UNSUPPORTED, PFZ_NO_OFFSET,
                 "the options ask for something that this version of libperfuzz lacks");
        return false;
    }
    if (from)
        memcpy(to, from, PFZ_MIN(given, size));
    return true;
}
