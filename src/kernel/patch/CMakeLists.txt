pfz_module(patch LINUX SOURCES mail.c patch.c USES os)
