# scripts/bench-bugs compiles it for a guest, and runs it there. Here it only meets the warnings.
add_library(directed OBJECT directed.c)
target_compile_definitions(directed PRIVATE _GNU_SOURCE)
