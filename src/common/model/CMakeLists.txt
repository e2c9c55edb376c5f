pfz_module(model LINUX SOURCES model.c races.c steps.c USES prog target)
