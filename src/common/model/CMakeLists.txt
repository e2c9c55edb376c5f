pfz_module(model LINUX
  SOURCES ioctls.c ledger.c mappings.c model.c opens.c outcomes.c races.c rings.c side_band.c sources.c steps.c
  USES prog target)
