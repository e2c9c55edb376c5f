pfz_module(prog LINUX SOURCES args.c corpus.c parse.c places.c plan.c print.c prog.c wire.c USES attr os)
