pfz_module(base SOURCES buf.c error.c escape.c io.c json.c path.c rng.c text.c version.c)
