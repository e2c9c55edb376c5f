pfz_module(report LINUX SOURCES frame.c kind.c line.c message.c report.c scan.c title.c verdict.c USES os)
