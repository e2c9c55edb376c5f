# Cross-builds the executor for arm64 guests, if there is a compiler with a static libc for that.
find_program(PERFUZZ_ARM64_CC aarch64-linux-gnu-gcc DOC "Compiler for the arm64 executor; OFF for none")
if(NOT PERFUZZ_ARM64_CC OR CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  return()
endif()
execute_process(COMMAND ${PERFUZZ_ARM64_CC} -print-file-name=libc.a
  OUTPUT_VARIABLE libc OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT IS_ABSOLUTE "${libc}")
  return()
endif()

set(folder ${CMAKE_CURRENT_BINARY_DIR}/arm64)
file(MAKE_DIRECTORY ${folder})
foreach(part perfuzz-executor ${executor_parts})
  get_target_property(sources ${part} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.c$")
  foreach(source IN LISTS sources)
    get_filename_component(source ${source} ABSOLUTE)
    file(RELATIVE_PATH object ${PROJECT_SOURCE_DIR} ${source})
    string(MAKE_C_IDENTIFIER ${object} object)
    list(APPEND objects ${folder}/${object}.o)
    # The native executor is rebuilt whenever a source or a header changes.
    add_custom_command(OUTPUT ${folder}/${object}.o DEPENDS perfuzz-executor COMMAND_EXPAND_LISTS VERBATIM
      COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${PERFUZZ_ARM64_CC} -std=c11 -fno-pie
        "$<TARGET_PROPERTY:${part},COMPILE_OPTIONS>"
        "-D$<JOIN:$<TARGET_PROPERTY:${part},COMPILE_DEFINITIONS>,;-D>"
        -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
        -c ${source} -o ${folder}/${object}.o)
  endforeach()
endforeach()
add_custom_command(OUTPUT ${folder}/executor DEPENDS ${objects} VERBATIM
  COMMAND ${PERFUZZ_ARM64_CC} -static -pthread -Wl,--gc-sections,--build-id,--strip-debug ${objects} -o ${folder}/executor)
add_custom_target(perfuzz-executor-arm64 DEPENDS ${folder}/executor)
