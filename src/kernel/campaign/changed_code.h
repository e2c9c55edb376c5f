/* Where the functions that a patch changes lie in the kernel, also where they are inlined. */
#ifndef PFZ_CAMPAIGN_CHANGED_CODE_H
#define PFZ_CAMPAIGN_CHANGED_CODE_H

#include "common/target/target.h"
#include "kernel/patch/patch.h"

typedef struct changed_code changed_code;

typedef enum nearness {
    FAR_FROM_CHANGE,
    NEAR_CHANGE, /* in the source, which is where a static function's callers mostly are */
    IN_CHANGED_FUNCTION,
    AT_CHANGED_LINE
} nearness;

/* The patch must outlive it. NULL if addr2line cannot be run. */
changed_code *changed_code_open(const char *vmlinux, const patch *changes, const target *kernel,
                                pfz_error *error);
void changed_code_close(changed_code *code);

/* By the low half of an address that KCOV has noted. */
nearness changed_code_nearness(changed_code *code, uint32_t after_call);

#endif
