pfz_test(ignoring USES campaign)
pfz_test(storing USES campaign)
