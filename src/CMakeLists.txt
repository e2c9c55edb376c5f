# pfz_module(NAME [LINUX] SOURCES file... [USES module...]) makes the static library pfz_NAME.
# Only a LINUX module sees more than C11 and POSIX.
function(pfz_module name)
  cmake_parse_arguments(ARG "LINUX" "" "SOURCES;USES" ${ARGN})
  add_library(pfz_${name} STATIC ${ARG_SOURCES})
  list(TRANSFORM ARG_USES PREPEND pfz_)
  target_link_libraries(pfz_${name} PUBLIC ${ARG_USES})
  if(ARG_LINUX)
    target_compile_definitions(pfz_${name} PUBLIC _GNU_SOURCE)
  endif()
  set_property(GLOBAL APPEND PROPERTY PFZ_MODULES ${name})
endfunction()

set(library_modules
  base
  attr
  record
  zstd
  data
  symbols
)
set(tool_modules
  os
  target
  prog
  ops
  gen
  report
  check
  emit
  exec
  runner
  repro
  campaign
  cover
  patch
  compare
  profile
  cli
)

foreach(module IN LISTS library_modules)
  add_subdirectory(${module})
  list(APPEND library_objects $<TARGET_OBJECTS:pfz_${module}>)
endforeach()

add_library(libperfuzz STATIC ${library_objects})
add_library(perfuzz::perfuzz ALIAS libperfuzz)
target_include_directories(libperfuzz PUBLIC ${PROJECT_SOURCE_DIR}/include)
set_target_properties(libperfuzz PROPERTIES
  OUTPUT_NAME perfuzz
  LINKER_LANGUAGE C
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(PERFUZZ_TOOL)
  foreach(module IN LISTS tool_modules)
    add_subdirectory(${module})
  endforeach()
endif()
