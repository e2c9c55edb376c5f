add_executable(fake_qemu fake_qemu.c)
target_compile_definitions(fake_qemu PRIVATE _GNU_SOURCE)
target_link_libraries(fake_qemu PRIVATE pfz_base -pthread)

foreach(test batches bounds compare folders full_disk hostile_guest kills minimizing readers slurm verdicts version_1)
  pfz_script_test(${test} tools)
endforeach()
