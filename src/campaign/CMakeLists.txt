pfz_module(campaign LINUX
  SOURCES campaign.c corpus.c counters.c features.c findings.c focus.c guide.c import.c journal.c
          prune.c replay.c stats.c summary.c worker.c
  USES gen runner data)
target_link_libraries(pfz_campaign PUBLIC -pthread)
