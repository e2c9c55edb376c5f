pfz_module(data
  SOURCES directory.c event_names.c events.c features.c header.c id_map.c input.c open.c options.c
          output.c part.c reader.c sections.c sorter.c tracepoint.c tracing.c writer.c writer_copy.c
          writer_forms.c
  USES record zstd)
