pfz_test(storing USES campaign)
