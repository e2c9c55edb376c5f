pfz_module(target LINUX SOURCES everything.c facts.c pmu.c privilege.c release.c rules.c target.c USES attr os)
