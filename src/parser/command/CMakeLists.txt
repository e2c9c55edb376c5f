pfz_module(command LINUX
  SOURCES board.c findings.c messages.c place.c sanitizer.c session.c spawn.c subject.c runner.c
          worker.c
  USES mutator symbols)
