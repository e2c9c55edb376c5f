#include "common/os/errno_name.h"

#include "lib/base/util.h"

#include <errno.h>
#include <stdio.h>

/* clang-format off */
#define NAME(error) [error] = #error
static const char *const names[] = {
    NAME(EPERM), NAME(ENOENT), NAME(ESRCH), NAME(EINTR), NAME(EIO), NAME(ENXIO), NAME(E2BIG),
    NAME(ENOEXEC), NAME(EBADF), NAME(ECHILD), NAME(EAGAIN), NAME(ENOMEM), NAME(EACCES), NAME(EFAULT),
    NAME(EBUSY), NAME(EEXIST), NAME(ENODEV), NAME(ENOTDIR), NAME(EINVAL), NAME(ENFILE), NAME(EMFILE),
    NAME(ENOTTY), NAME(ENOSPC), NAME(ERANGE), NAME(ENAMETOOLONG), NAME(ENOSYS), NAME(ENODATA),
    NAME(EPROTO), NAME(EOVERFLOW), NAME(EILSEQ), NAME(EOPNOTSUPP), NAME(EADDRNOTAVAIL),
    /* The kernel's own, which some paths let out. */
    [524] = "ENOTSUPP",
};
/* clang-format on */

errno_text errno_name(int number)
{
    errno_text name;
    if (number >= 0 && (size_t)number < PFZ_COUNT(names) && names[number])
        snprintf(name.text, sizeof name.text, "%s", names[number]);
    else
        snprintf(name.text, sizeof name.text, "%d", number);
    return name;
}
