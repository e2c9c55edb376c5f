pfz_module(profile LINUX
  SOURCES address_space.c callgrind.c collect.c file_symbols.c intern.c kernel_symbols.c names.c
          stacks.c tracker.c
  USES data symbols os)
