pfz_module(data
  SOURCES event_names.c events.c features.c header.c id_map.c input.c open.c output.c part.c
          reader.c sections.c sorter.c tracing.c writer.c writer_copy.c writer_forms.c
  USES record zstd)
