pfz_module(record
  SOURCES kinds.c print.c print_record.c record.c sample_decode.c sample_encode.c sample_layout.c
          schema_decode.c schema_encode.c
  USES attr)
