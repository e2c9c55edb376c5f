pfz_script_test(includes core)
