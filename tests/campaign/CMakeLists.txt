pfz_test(storing USES campaign)
pfz_test(leaking USES campaign)
pfz_test(racing USES campaign)
