pfz_module(mutator LINUX
  SOURCES breakages.c changes.c emit.c events.c features.c fields.c generate.c members.c model.c
          mutate_header.c mutate_records.c mutator.c packing.c parse.c records.c samples.c shrink.c
          shrink_fields.c tracepoints.c traces.c tracing.c values.c
  USES data gen)
