pfz_test(violations SOURCES answers.c USES check)
pfz_test(predictions SOURCES answers.c USES check)
pfz_test(ignoring USES check)
