pfz_test(ignoring USES campaign)
