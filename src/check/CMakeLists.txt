pfz_module(check LINUX
  SOURCES check.c counts.c known.c model.c names.c opens.c records.c rings.c
  USES prog record target)
