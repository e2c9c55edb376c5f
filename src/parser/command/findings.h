/* What a session leaves in its folder: summary.json, and a folder for each group of findings. */
#ifndef PFZ_COMMAND_FINDINGS_H
#define PFZ_COMMAND_FINDINGS_H

#include "parser/command/board.h"

/* Appends "findings/<words of the title>-<hash>", which is relative to the session's folder. */
void group_folder(const finding_group *group, pfz_buf *out);

/* Writes the input as first seen, the input as it now is, and a report with the messages. */
pfz_status group_save(const blackbox_options *options, const finding_group *group,
                      pfz_span original, pfz_span input, pfz_span messages, pfz_error *error);

/* Creates and locks the folder, or gives -1. It refuses one with another command's summary. */
int findings_claim_folder(const char *out, pfz_error *error);
/* Moves the findings of an earlier session, with its summary, to "earlier/<number>". */
pfz_status findings_set_aside(const char *out, pfz_error *error);

/* Appends one line of JSON. */
void board_print(const blackbox_options *options, const board *shared, pfz_buf *out);
pfz_status board_save(const blackbox_options *options, const board *shared, pfz_error *error);

#endif
