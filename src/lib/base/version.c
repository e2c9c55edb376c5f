#include "perfuzz/version.h"

const char *pfz_version(void)
{
    return PFZ_VERSION;
}
