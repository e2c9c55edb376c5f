pfz_module(check LINUX
  SOURCES callchains.c check.c counts.c deferred.c exclusion.c ignore.c known.c model.c names.c opens.c
          pattern.c records.c refusals.c rings.c triggers.c
  USES prog record target)
