pfz_module(resolve
  SOURCES address_space.c binaries.c debug_files.c files.c frames.c kernel.c resolver.c stacks.c tracker.c
  USES data unwind)
