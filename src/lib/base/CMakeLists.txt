pfz_module(base SOURCES arena.c buf.c error.c escape.c intern.c io.c json.c path.c rng.c text.c version.c)
