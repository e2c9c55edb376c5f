pfz_test(diffs USES patch)
