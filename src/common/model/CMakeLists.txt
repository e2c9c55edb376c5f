pfz_module(model LINUX SOURCES model.c outcomes.c races.c steps.c USES prog target)
