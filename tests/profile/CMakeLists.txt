pfz_test(stacks USES profile)
pfz_script_test(export tools)
