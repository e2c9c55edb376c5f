pfz_test(titles USES report)
pfz_test(logs USES report)
pfz_script_test(command core)
