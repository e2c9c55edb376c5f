pfz_module(command LINUX
  SOURCES board.c findings.c messages.c place.c session.c spawn.c subject.c worker.c
  USES mutator symbols)
