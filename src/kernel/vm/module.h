/* A kernel module for a guest to load. */
#ifndef PFZ_VM_MODULE_H
#define PFZ_VM_MODULE_H

#include "lib/base/text.h"

enum {
    MOST_MODULES = 64
};

typedef struct module_file {
    char *name; /* the kernel's for it */
    char *parameters;
    pfz_buf image; /* not compressed */
} module_file;

/* Start from {0}. */
typedef struct module_list {
    module_file *items;
    size_t count;
} module_list;

/* The argument is a path, and perhaps a space and parameters. A message names the file. */
pfz_status modules_add(module_list *list, const char *argument, pfz_error *error);
/* Their names, with a space between. NULL for none. Free it. */
char *modules_names(const module_list *list);
/* Such as "name: a=1; other: b=2". NULL for none. Free it. */
char *modules_parameters(const module_list *list);
/* NULL if it has none of that name. */
const module_file *modules_find(const module_list *list, pfz_span name);
/* Whether it has all of such names. */
bool modules_include(const module_list *list, const char *names);

#endif
