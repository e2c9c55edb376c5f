pfz_module(attr SOURCES attr.c constants.c fields.c parse.c print.c rules.c USES base)
