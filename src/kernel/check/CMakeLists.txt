pfz_module(check LINUX
  SOURCES callchains.c check.c counts.c deferred.c drivers.c due.c exclusion.c findings.c ignore.c known.c
          notifications.c opens.c origins.c page.c pattern.c records.c results.c rings.c samples.c
          times.c triggers.c violation.c
  USES model record)
