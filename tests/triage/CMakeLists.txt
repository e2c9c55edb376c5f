pfz_test(shrinking USES triage gen)
