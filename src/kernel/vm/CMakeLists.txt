pfz_module(vm LINUX
  SOURCES arch.c boot.c console.c debugger.c debugging.c module.c monitor.c executor_image.c guest_time.c initramfs.c kernel_image.c launcher.c machine.c
          outcome.c process.c snapshot.c trace.c
  USES check prog console symbols)

# The executors are embedded in the command, which so needs no other file wherever it is installed.
set(executor ${PROJECT_BINARY_DIR}/src/guest/executor/perfuzz-executor)
add_dependencies(pfz_vm perfuzz-executor)
set(arm64_executor "")
if(TARGET perfuzz-executor-arm64)
  set(arm64_executor ${PROJECT_BINARY_DIR}/src/guest/executor/arm64/executor)
  add_dependencies(pfz_vm perfuzz-executor-arm64)
endif()
set_source_files_properties(executor_image.c PROPERTIES
  COMPILE_DEFINITIONS "EXECUTOR_PATH=\"${executor}\";ARM64_EXECUTOR_PATH=\"${arm64_executor}\""
  OBJECT_DEPENDS "${executor};${arm64_executor}")
