pfz_module(gen LINUX
  SOURCES actions.c attr_gen.c builder.c decidable.c drivers.c failures.c fields.c force.c hardware.c hints.c invalid.c kinds.c
          lifetimes.c limits.c mutate.c open.c overflows.c privileges.c probe.c program.c races.c scale.c scenarios.c sweep.c
          triggers.c unprivileged.c
  USES model)
