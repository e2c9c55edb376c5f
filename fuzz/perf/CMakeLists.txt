# scripts/fuzz-perf compiles these itself, to link them with perf. Here they get the warnings.
add_library(perf_harness OBJECT afl.c bounds.c failures.c libfuzzer.c worker.c)
target_compile_definitions(perf_harness PRIVATE _GNU_SOURCE)

add_executable(confirm-perf confirm.c)
target_link_libraries(confirm-perf PRIVATE pfz_command)
set_target_properties(confirm-perf PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)

# perf installs this header, and a kernel tree has it in tools/perf/include.
find_path(PERFUZZ_DLFILTER_INCLUDE perf/perf_dlfilter.h)
if(PERFUZZ_DLFILTER_INCLUDE AND NOT PERFUZZ_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_library(second-reader MODULE second_reader.c)
  target_include_directories(second-reader SYSTEM PRIVATE ${PERFUZZ_DLFILTER_INCLUDE})
  target_link_libraries(second-reader PRIVATE pfz_resolve)
  set_target_properties(second-reader PROPERTIES PREFIX "" C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
endif()
