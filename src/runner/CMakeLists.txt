pfz_module(runner LINUX
  SOURCES console.c executor_image.c initramfs.c kernel_image.c launcher.c machine.c
  USES check prog report)

# The executor is embedded in the command, which so needs no other file wherever it is installed.
set(executor ${PROJECT_BINARY_DIR}/src/exec/perfuzz-executor)
add_dependencies(pfz_runner perfuzz-executor)
set_source_files_properties(executor_image.c PROPERTIES
  COMPILE_DEFINITIONS "EXECUTOR_PATH=\"${executor}\""
  OBJECT_DEPENDS ${executor})
