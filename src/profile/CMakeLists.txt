pfz_module(profile LINUX
  SOURCES callgrind.c collect.c file_symbols.c intern.c kernel_symbols.c machine.c names.c
          stacks.c tasks.c
  USES data symbols os)
