add_executable(one_sample one_sample.c)
target_link_libraries(one_sample PRIVATE libperfuzz)
# The scripts compile these with flags of their own. This is for the warnings and the linter.
add_library(profiled_programs OBJECT programs/hot.c programs/stopped.c)

pfz_test(stacks USES profile)
pfz_script_test(cases core)
pfz_script_test(export tools)
pfz_script_test(names tools)
pfz_script_test(unwind tools)
