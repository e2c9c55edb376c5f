pfz_test(violations USES check)
