pfz_test(shrinking USES repro gen)
