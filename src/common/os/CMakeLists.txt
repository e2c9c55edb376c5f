pfz_module(os LINUX
  SOURCES alloc.c claim.c clock.c errno_name.c file.c folder.c inputs.c keyed.c owned.c process.c
          signals.c verdict.c
  USES base)
