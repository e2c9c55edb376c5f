pfz_module(report LINUX SOURCES report.c title.c verdict.c USES os)
