pfz_module(compare LINUX SOURCES compare.c difference.c pair.c USES campaign cover patch)
