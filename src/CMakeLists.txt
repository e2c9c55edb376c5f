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

foreach(module base attr record zstd data symbols unwind resolve)
  add_subdirectory(lib/${module})
  list(APPEND library_objects $<TARGET_OBJECTS:pfz_${module}>)
endforeach()

# pfz_library(TARGET STATIC|SHARED NAME) makes libperfuzz, which others link as perfuzz::NAME.
function(pfz_library target kind name)
  add_library(${target} ${kind} ${library_objects})
  add_library(perfuzz::${name} ALIAS ${target})
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME perfuzz EXPORT_NAME ${name} LINKER_LANGUAGE C)
endfunction()

pfz_library(libperfuzz STATIC perfuzz)
set_target_properties(libperfuzz PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# It stays in this folder, so that -Lbuild -lperfuzz means the static one.
pfz_library(libperfuzz-shared SHARED shared)
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/package/libperfuzz.map)
set_target_properties(libperfuzz-shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${symbols})
target_link_options(libperfuzz-shared PRIVATE LINKER:--version-script=${symbols})
if(NOT PERFUZZ_SHARED)
  set_target_properties(libperfuzz-shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(PERFUZZ_TOOL)
  foreach(module
      common/os common/target common/prog common/model common/gen common/profile
      guest/executor
      kernel/console kernel/check kernel/emit kernel/vm kernel/triage kernel/campaign kernel/cover
      kernel/patch kernel/compare kernel/syzkaller
      parser/mutator parser/command
      cli/setup cli)
    add_subdirectory(${module})
  endforeach()
endif()
