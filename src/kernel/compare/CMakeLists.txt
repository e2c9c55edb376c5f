pfz_module(compare LINUX SOURCES compare.c difference.c investigate.c pair.c USES campaign cover patch)
