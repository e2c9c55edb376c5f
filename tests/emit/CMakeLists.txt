pfz_script_test(compiles core)
pfz_test(violations LABEL tools USES emit)
