pfz_module(os LINUX
  SOURCES addr2line.c alloc.c claim.c clock.c errno_name.c file.c filter.c folder.c inputs.c keyed.c
          owned.c process.c signals.c verdict.c xz.c
  USES base)
