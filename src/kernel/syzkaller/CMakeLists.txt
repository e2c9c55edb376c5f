pfz_module(syzkaller LINUX SOURCES attrs.c calls.c memory.c syntax.c syzkaller.c USES prog)
