pfz_test(mutations USES mutator)
pfz_test(adapters USES mutator
  SOURCES ${PROJECT_SOURCE_DIR}/fuzz/engine/afl.c ${PROJECT_SOURCE_DIR}/fuzz/engine/libfuzzer.c)
pfz_script_test(against_perf tools)
pfz_script_test(verdicts core)
if(TARGET afl-mutator)
  pfz_script_test(engines tools)
  pfz_script_test(foreign tools)
  pfz_script_test(in_perf tools)
  pfz_busy_tests(200 mutator.engines mutator.in_perf)
endif()

# Each harness replays its seeds, and every input that ever broke the code under it.
get_property(harnesses GLOBAL PROPERTY PFZ_HARNESSES)
foreach(harness IN LISTS harnesses)
  file(GLOB inputs ${PROJECT_SOURCE_DIR}/corpus/regressions/${harness})
  pfz_register_test(corpus.${harness} core replay-${harness} ${PROJECT_SOURCE_DIR}/corpus/seeds/${harness} ${inputs})
endforeach()
