# Tests carry one label: "core" needs nothing but the build, "tools" needs an outside program such
# as perf or zstd, and "guest" boots QEMU. A test that lacks what it needs exits 77, a skip.

add_library(test_support STATIC support/test.c)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

function(pfz_register_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    LABELS ${label}
    SKIP_RETURN_CODE 77
    TIMEOUT 600
    ENVIRONMENT "PERFUZZ=${PROJECT_BINARY_DIR}/perfuzz;BUILD_DIR=${PROJECT_BINARY_DIR}")
  if(label STREQUAL guest)
    pfz_busy_tests(10 ${name})
  endif()
endfunction()

# pfz_busy_tests(COST test...): each keeps a core busy, for which scripts/test counts two slots. The
# soak tests mostly wait, so one of them runs beside these. The higher the cost, the sooner it starts.
function(pfz_busy_tests cost)
  set_tests_properties(${ARGN} PROPERTIES COST ${cost} PROCESSORS 2)
endfunction()

# pfz_test(FILE [LABEL label] [SOURCES file...] USES module...) builds FILE.c as the test FOLDER.FILE.
function(pfz_test file)
  cmake_parse_arguments(ARG "" "LABEL" "SOURCES;USES" LABEL core ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_executable(test_${folder}_${file} ${file}.c ${ARG_SOURCES})
  list(TRANSFORM ARG_USES PREPEND pfz_)
  target_link_libraries(test_${folder}_${file} PRIVATE test_support ${ARG_USES})
  pfz_register_test(${folder}.${file} ${ARG_LABEL} test_${folder}_${file})
endfunction()

# pfz_script_test(FILE LABEL) runs FILE.sh against the built command, as the test FOLDER.FILE.
function(pfz_script_test file label)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  if(PERFUZZ_TOOL)
    pfz_register_test(${folder}.${file} ${label} bash ${CMAKE_CURRENT_SOURCE_DIR}/${file}.sh)
  endif()
endfunction()

# Each module is linked whole with only what it declares, so a wrong dependency fails the build.
get_property(modules GLOBAL PROPERTY PFZ_MODULES)
foreach(module IN LISTS modules)
  add_executable(link_${module} support/empty_main.c $<TARGET_OBJECTS:pfz_${module}>)
  target_link_libraries(link_${module} PRIVATE pfz_${module})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${module}/CMakeLists.txt)
    add_subdirectory(${module})
  endif()
endforeach()
add_subdirectory(interop)
add_subdirectory(layout)
add_subdirectory(cli)
add_subdirectory(guest)
if(PERFUZZ_TOOL)
  add_subdirectory(planted)
  add_subdirectory(soak)
  add_subdirectory(manual)
endif()
