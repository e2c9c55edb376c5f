pfz_test(titles USES report)
