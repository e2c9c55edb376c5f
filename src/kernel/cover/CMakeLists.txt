pfz_module(cover LINUX SOURCES coverage.c gcov_json.c html.c lcov.c snapshots.c USES campaign)
