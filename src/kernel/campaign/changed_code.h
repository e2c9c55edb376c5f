/* Where the functions that a patch changes lie in the kernel, also where they are inlined. */
#ifndef PFZ_CAMPAIGN_CHANGED_CODE_H
#define PFZ_CAMPAIGN_CHANGED_CODE_H

#include "common/target/target.h"

typedef struct changed_code changed_code;

/* The names are one a line, and must outlive it. NULL if addr2line cannot be run. */
changed_code *changed_code_open(const char *vmlinux, const char *functions, const target *kernel,
                                pfz_error *error);
void changed_code_close(changed_code *code);

/* By the low half of an address that KCOV has noted. */
bool changed_code_holds(changed_code *code, uint32_t after_call);

#endif
