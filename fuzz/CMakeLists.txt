# Instrumentation comes from CC and CFLAGS, as it does in OSS-Fuzz. scripts/fuzz-parser sets them.
set(PERFUZZ_FUZZ_ENGINE "$ENV{LIB_FUZZING_ENGINE}" CACHE STRING
  "Link flags of a fuzzing engine, such as -fsanitize=fuzzer. Empty builds the replay drivers alone")
set(PERFUZZ_FUZZ_MUTATOR "" CACHE FILEPATH
  "libperfuzz-libfuzzer-mutator.a from a build without instrumentation, where it is much faster")

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(engine)
add_subdirectory(harness)
add_subdirectory(perf)

add_executable(fuzz-dictionary tools/dictionary.c)
target_link_libraries(fuzz-dictionary PRIVATE pfz_data pfz_prog pfz_os)
