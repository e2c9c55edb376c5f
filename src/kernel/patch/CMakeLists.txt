pfz_module(patch LINUX SOURCES patch.c USES os)
