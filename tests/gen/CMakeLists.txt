pfz_test(attrs USES gen)
pfz_test(programs USES gen)
