/* What a program's standard error tells. */
#ifndef PFZ_COMMAND_MESSAGES_H
#define PFZ_COMMAND_MESSAGES_H

#include "lib/base/text.h"

/*
 * Appends a title if the text holds the report of a sanitizer, a failed assertion, a panic or a
 * damaged heap. Numbers that change with the input are left out of it.
 */
bool messages_title(pfz_span messages, pfz_buf *title);

/* A hash of the line's first words, without their numbers. */
uint64_t message_kind(pfz_span line);

#endif
