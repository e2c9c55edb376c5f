add_library(libfuzzer_adapter OBJECT libfuzzer.c)
target_link_libraries(libfuzzer_adapter PUBLIC pfz_mutator)

# The libraries for other people's parsers must bring no sanitizer and no coverage with them.
if(PERFUZZ_SANITIZE OR PERFUZZ_FUZZ_ENGINE)
  return()
endif()

add_library(afl-mutator MODULE afl.c)
target_link_libraries(afl-mutator PRIVATE pfz_mutator)
target_link_options(afl-mutator PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(afl-mutator PROPERTIES
  OUTPUT_NAME perfuzz-afl-mutator
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)

# One object whose only global symbols are the two hooks, so that it clashes with nothing.
set(archive ${PROJECT_BINARY_DIR}/fuzz/libperfuzz-libfuzzer-mutator.a)
foreach(module mutator gen model prog target data zstd record attr os base)
  list(APPEND modules pfz_${module})
  list(APPEND module_files $<TARGET_FILE:pfz_${module}>)
endforeach()
add_custom_command(OUTPUT ${archive}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o mutator.o $<TARGET_OBJECTS:libfuzzer_adapter> ${module_files}
  COMMAND ${CMAKE_OBJCOPY} -G LLVMFuzzerCustomMutator -G LLVMFuzzerCustomCrossOver mutator.o
  COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
  COMMAND ${CMAKE_AR} rcs ${archive} mutator.o
  DEPENDS libfuzzer_adapter $<TARGET_OBJECTS:libfuzzer_adapter> ${modules}
  VERBATIM)
add_custom_target(libfuzzer-mutator ALL DEPENDS ${archive})
