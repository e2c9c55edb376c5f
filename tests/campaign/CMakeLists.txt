pfz_test(storing USES campaign)
pfz_test(leaking USES campaign)
