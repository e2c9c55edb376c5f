/* Which of a patch's lines a run has reached. */
#ifndef PFZ_CLI_PATCH_LINES_H
#define PFZ_CLI_PATCH_LINES_H

#include "common/os/verdict.h"
#include "kernel/cover/coverage.h"
#include "kernel/patch/patch.h"
#include "lib/base/json.h"

void patch_lines_print(const patch *changes, const coverage *lines, pfz_buf *out);
/* As the key "files". */
void patch_lines_print_json(const patch *changes, const coverage *lines, pfz_json *json);
/* Lines decide whether it was tested where gcov has any of them. Otherwise KCOV's functions do. */
void patch_lines_account(const patch *changes, const coverage *lines, uint64_t programs_in_patch,
                         run_account *account);

#endif
