/* The names of error numbers. */
#ifndef PFZ_OS_ERRNO_NAME_H
#define PFZ_OS_ERRNO_NAME_H

typedef struct errno_text {
    char text[16];
} errno_text;

/* "EINVAL", or the number for one that perf never gives. */
errno_text errno_name(int number);

#endif
