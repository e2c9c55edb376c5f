pfz_module(campaign LINUX
  SOURCES campaign.c changed_code.c claim.c counters.c features.c focus.c gcov.c guide.c holdback.c
          import.c journal.c leaks.c merge.c minimizer.c prune.c racer.c stats.c store.c summary.c worker.c
  USES gen patch triage data)
