pfz_test(ordinary_files SOURCES reading.c USES data)
pfz_test(reader SOURCES craft.c reading.c USES data)
pfz_test(writer SOURCES reading.c USES data)
pfz_test(first_abi USES data)

add_executable(make_data_corpus make_corpus.c craft.c)
target_link_libraries(make_data_corpus PRIVATE pfz_attr)

# The example is built as the manual has it, against the public headers alone.
set(manual ${PROJECT_SOURCE_DIR}/docs/library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "```c\n([^`]*)```" example "${text}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/example.c CONTENT "${CMAKE_MATCH_1}")
add_executable(library_example ${CMAKE_CURRENT_BINARY_DIR}/example.c)
set_property(TARGET library_example PROPERTY INCLUDE_DIRECTORIES "")
target_link_libraries(library_example PRIVATE libperfuzz)

pfz_script_test(commands core)
pfz_script_test(shared_files tools)
pfz_script_test(with_perf tools)
