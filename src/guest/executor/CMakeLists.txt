# The executor runs with nothing beside it in a guest, so it is static. It compiles the modules that
# it uses anew, free of whatever instrumentation the rest of the build has.
add_executable(perfuzz-executor audit.c binary.c census.c discover.c extent.c gcov.c guest.c idle.c kcov.c main.c modules.c schedule.c server.c
  tasks.c unkillable.c)
# Each file takes what it needs of the runtime.
target_compile_options(perfuzz-executor PRIVATE -Wno-unused-function -Wno-unused-variable -Wno-unused-const-variable)
foreach(module base attr os target prog)
  get_target_property(sources pfz_${module} SOURCES)
  # These would bring libc's regular expressions along.
  list(REMOVE_ITEM sources claim.c owned.c)
  get_target_property(folder pfz_${module} SOURCE_DIR)
  list(TRANSFORM sources PREPEND ${folder}/)
  add_library(executor_${module} OBJECT ${sources})
  target_sources(perfuzz-executor PRIVATE $<TARGET_OBJECTS:executor_${module}>)
  list(APPEND executor_parts executor_${module})
endforeach()

string(REGEX REPLACE "(-f(no-)?sanitize|--coverage|-fprofile|-fcoverage)[^ ]*" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
foreach(part perfuzz-executor ${executor_parts})
  foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_target_property(options ${part} ${property})
    list(FILTER options EXCLUDE REGEX "sanitize|coverage|profile|NOTFOUND")
    set_target_properties(${part} PROPERTIES ${property} "${options}")
  endforeach()
  # Frame pointers give the kernel user callchains to walk.
  target_compile_options(${part} PRIVATE -O2 -fno-lto -fno-omit-frame-pointer -ffunction-sections)
  target_compile_definitions(${part} PRIVATE $<$<NOT:$<STREQUAL:${part},executor_base>>:_GNU_SOURCE>)
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE OFF EXPORT_COMPILE_COMMANDS OFF)
endforeach()
set_target_properties(perfuzz-executor PROPERTIES EXPORT_COMPILE_COMMANDS ON)
target_link_options(perfuzz-executor PRIVATE -static -pthread LINKER:--gc-sections,--build-id,--strip-debug)

include(arm64.cmake)
