pfz_script_test(compiles core)
