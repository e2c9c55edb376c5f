pfz_module(gen LINUX
  SOURCES actions.c attr_gen.c builder.c fields.c force.c hardware.c hints.c invalid.c kinds.c limits.c mutate.c open.c
          privileges.c probe.c program.c scenarios.c sweep.c triggers.c
  USES model)
