pfz_test(console USES vm)
