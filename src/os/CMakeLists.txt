pfz_module(os LINUX SOURCES alloc.c clock.c errno_name.c file.c folder.c keyed.c process.c signals.c USES base)
