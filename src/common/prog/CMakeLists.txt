pfz_module(prog LINUX SOURCES args.c bind.c corpus.c parse.c print.c prog.c wire.c USES attr os)
