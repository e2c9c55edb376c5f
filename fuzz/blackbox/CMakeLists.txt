pfz_module(blackbox LINUX
  SOURCES board.c findings.c launch.c messages.c place.c session.c subject.c worker.c
  USES mutator symbols)
