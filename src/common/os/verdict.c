#include "common/os/verdict.h"

#include <stdarg.h>
#include <stdio.h>

void account_note_gap(run_account *account, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!account->gap[0])
        vsnprintf(account->gap, sizeof account->gap, format, args);
    va_end(args);
}

verdict verdict_of(const run_account *account)
{
    if (account->found)
        return VERDICT_FINDING;
    return account->tested && !account->gap[0] ? VERDICT_PASS : VERDICT_UNTESTED;
}
