pfz_test(differences USES compare)
