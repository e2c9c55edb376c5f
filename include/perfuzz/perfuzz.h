/* All of libperfuzz. */
#ifndef PERFUZZ_PERFUZZ_H
#define PERFUZZ_PERFUZZ_H

#include "perfuzz/attr.h"
#include "perfuzz/data.h"
#include "perfuzz/resolver.h"
#include "perfuzz/version.h"
#include "perfuzz/writer.h"

#endif
