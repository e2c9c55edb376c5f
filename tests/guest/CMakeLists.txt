# These boot QEMU, always under software emulation.
foreach(test blind campaign events findings rules signals this_kernel guidance planted regression)
  pfz_script_test(${test} guest)
endforeach()
