add_executable(checksum checksum.c)
target_link_libraries(checksum PRIVATE libperfuzz)
# The scripts compile it with flags of their own. This is for the warnings and the linter.
add_library(workload OBJECT workload.c)

pfz_script_test(shared_files tools)
pfz_script_test(fresh_recordings tools)
