pfz_module(profile LINUX SOURCES callgrind.c collect.c gaps.c names.c stacks.c USES resolve os)
