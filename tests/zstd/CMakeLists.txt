add_executable(unzstd unzstd.c)
target_link_libraries(unzstd PRIVATE pfz_zstd)
add_executable(zstd_make_input make_input.c)
target_link_libraries(zstd_make_input PRIVATE pfz_base)

pfz_test(frames USES zstd)
pfz_script_test(against_zstd tools)
