pfz_module(compare LINUX SOURCES compare.c difference.c pair.c patch.c USES campaign cover)
