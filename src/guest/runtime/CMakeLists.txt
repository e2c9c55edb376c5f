# Each NAME.h here holds the function NAME, which a CALL row of prog/ops.def calls. The executor
# compiles it and C reproducers quote it, so the two cannot differ.
file(GLOB headers CONFIGURE_DEPENDS *.h)
set(includes "")
foreach(header IN LISTS headers)
  get_filename_component(name ${header} NAME_WE)
  list(APPEND names ${name})
  string(APPEND includes "#include \"guest/runtime/${name}.h\"\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/guest/runtime/all.h CONTENT "${includes}")
set(op_headers ${headers} PARENT_SCOPE)
set(op_functions ${names} PARENT_SCOPE)
