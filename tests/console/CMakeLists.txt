pfz_test(titles USES console)
pfz_test(logs USES console)
pfz_script_test(command core)
