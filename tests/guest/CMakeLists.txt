# These boot QEMU, always under software emulation.
foreach(test blind campaign events findings rules signals this_kernel guidance planted predictions regression compare test_pmu
             arm64 known_bugs newest both_ways snapshots kinds reports schedules modules debugger compat)
  pfz_script_test(${test} guest)
endforeach()

# The longest start first, so that none is left to run alone at the end.
if(PERFUZZ_TOOL)
  pfz_busy_tests(100 guest.planted guest.findings guest.guidance guest.campaign guest.compare guest.test_pmu
    guest.arm64 guest.schedules)
endif()
