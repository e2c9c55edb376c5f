pfz_test(discovery USES gen)
