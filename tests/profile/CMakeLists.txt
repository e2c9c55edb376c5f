add_executable(one_sample one_sample.c)
target_link_libraries(one_sample PRIVATE libperfuzz)

pfz_test(stacks USES profile)
pfz_script_test(cases core)
pfz_script_test(export tools)
pfz_script_test(names tools)
pfz_script_test(unwind tools)
