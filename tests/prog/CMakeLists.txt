pfz_script_test(text core)
