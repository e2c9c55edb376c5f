pfz_test(violations USES check)
pfz_test(ignoring USES check)
