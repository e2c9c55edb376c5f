pfz_module(gen LINUX
  SOURCES actions.c attr_gen.c builder.c fields.c force.c hardware.c hints.c kinds.c mutate.c open.c
          privileges.c probe.c program.c scenarios.c spoil.c sweep.c tame.c triggers.c
  USES prog target)
