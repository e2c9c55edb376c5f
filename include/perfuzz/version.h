/* The version of these headers, and that of the library that is linked. */
#ifndef PERFUZZ_VERSION_H
#define PERFUZZ_VERSION_H

#include "perfuzz/common.h"

#define PFZ_VERSION "0.3.0"

#ifdef __cplusplus
extern "C" {
#endif

/* The library's own PFZ_VERSION, which may be later than that of the headers. */
PFZ_API const char *pfz_version(void);

#ifdef __cplusplus
}
#endif
#endif
