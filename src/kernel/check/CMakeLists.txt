pfz_module(check LINUX
  SOURCES callchains.c check.c counts.c deferred.c due.c exclusion.c findings.c ignore.c known.c
          opens.c pattern.c records.c results.c rings.c times.c triggers.c violation.c
  USES model record)
