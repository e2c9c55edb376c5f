# It stands for a program with no instrumentation, in every kind of build.
add_executable(mock_parser mock_parser.c)
target_compile_options(mock_parser PRIVATE -fno-sanitize=all -fno-optimize-sibling-calls)
target_link_options(mock_parser PRIVATE -fno-sanitize=all)

pfz_test(messages USES command)
pfz_test(board USES command)
pfz_script_test(findings core)
pfz_script_test(outcomes core)
pfz_script_test(guards core)
