pfz_test(console USES runner)
