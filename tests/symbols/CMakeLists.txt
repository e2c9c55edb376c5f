add_executable(symbol_lookup lookup.c)
target_link_libraries(symbol_lookup PRIVATE pfz_symbols)

pfz_test(tables USES symbols)
pfz_script_test(against_binutils tools)
