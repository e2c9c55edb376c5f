pfz_module(zstd SOURCES frame.c fse.c huffman.c literals.c sequences.c window.c xxh64.c USES base)
