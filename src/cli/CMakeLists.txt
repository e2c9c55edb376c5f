add_executable(perfuzz
  attr_check.c
  attr_decode.c
  attr_encode.c
  attr_gen.c
  attr_lines.c
  data_check.c
  data_convert.c
  data_dump.c
  data_export.c
  data_fuzz.c
  data_gen.c
  data_input.c
  data_stats.c
  fuzz.c
  machine_args.c
  main.c
  options.c
  output.c
  prog_gen.c
  prog_print.c
  repro.c
  status.c
)
target_compile_definitions(perfuzz PRIVATE PERFUZZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(perfuzz PRIVATE
  pfz_attr
  pfz_blackbox
  pfz_data
  pfz_campaign
  pfz_gen
  pfz_os
  pfz_profile
)
set_target_properties(perfuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
