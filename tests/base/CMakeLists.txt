pfz_test(text USES base)
