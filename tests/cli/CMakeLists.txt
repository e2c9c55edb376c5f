pfz_script_test(errors core)
pfz_script_test(corpus core)
