/* Starting the program under test: its arguments, its environment and its scratch folders. */
#ifndef PFZ_COMMAND_SPAWN_H
#define PFZ_COMMAND_SPAWN_H

#include "lib/base/text.h"

#include <sys/types.h>

/* LeakSanitizer cannot work in a traced process, and a size that malloc refuses is no bug. */
#define SPAWN_ASAN_OPTIONS "detect_leaks=0:allocator_may_return_null=1"

typedef struct spawner {
    char **argv;
    char *input_path;
    char *home;
    bool input_is_stdin;
    bool symbolizes; /* a sanitizer names its frames */
    int input_watch; /* an inotify descriptor, or -1 */
} spawner;

typedef struct spawned {
    pid_t pid;    /* leads a session of its own; traced, where the system allows it */
    int messages; /* its standard error, non-blocking */
    int verdict;  /* gives an errno if exec failed */
} spawned;

void spawner_init(spawner *self, char *const *argv, const char *scratch);
void spawner_free(spawner *self);

pfz_status spawner_start(spawner *self, pfz_span input, spawned *child, pfz_error *error);
/* Once the program has ended: closes `child`, and fails if it was never executed. */
pfz_status spawner_finish(spawner *self, spawned *child, bool *read_input, pfz_error *error);

/* Appends the word with each @@ replaced by the path. */
void expand_input_mark(const char *word, const char *path, pfz_buf *out);

#endif
