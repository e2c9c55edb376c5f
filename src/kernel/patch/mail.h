/* The mails of an mbox, as `git am` would take them. */
#ifndef PFZ_PATCH_MAIL_H
#define PFZ_PATCH_MAIL_H

#include "lib/base/text.h"

typedef struct mail {
    pfz_buf text;      /* decoded, and without colours */
    size_t first_line; /* how many of the file come before it */
    uint64_t version, number, total;
    bool is_reply;
} mail;

/* The latest version of each patch of a series, in order, without replies. Other text is one mail.
 */
size_t mails_of_series(pfz_span text, mail **mails);
void mails_free(mail *mails, size_t count);

#endif
