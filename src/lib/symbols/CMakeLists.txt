pfz_module(symbols SOURCES elf.c elf_symbols.c lists.c plt.c table.c USES base)
