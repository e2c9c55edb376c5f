pfz_module(triage LINUX
  SOURCES capture.c compile.c confirm.c finding_file.c findings.c foreign.c interleaving.c likeness.c privilege.c replay.c
          scheduling.c shrink.c steady.c suite.c trace.c trial.c triage.c writeup.c
  USES data emit gen symbols vm)
target_link_libraries(pfz_triage PUBLIC -pthread)
