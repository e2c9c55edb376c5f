pfz_module(console LINUX SOURCES frame.c kind.c line.c message.c report.c scan.c title.c USES os)
