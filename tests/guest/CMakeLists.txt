# These boot QEMU, always under software emulation.
foreach(test blind campaign events findings rules signals this_kernel guidance)
  pfz_script_test(${test} guest)
endforeach()
