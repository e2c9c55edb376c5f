pfz_module(blackbox LINUX
  SOURCES board.c findings.c messages.c place.c session.c spawn.c subject.c worker.c
  USES mutator report symbols)
