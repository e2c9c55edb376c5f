pfz_module(symbols SOURCES elf.c lists.c table.c USES base)
