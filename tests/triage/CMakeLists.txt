pfz_test(shrinking USES triage gen)
pfz_test(delays LABEL tools USES triage)
pfz_test(privileges USES gen)
