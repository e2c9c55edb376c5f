pfz_module(os LINUX SOURCES alloc.c clock.c file.c signals.c USES base)
