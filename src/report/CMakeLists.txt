pfz_module(report LINUX SOURCES report.c title.c USES os)
