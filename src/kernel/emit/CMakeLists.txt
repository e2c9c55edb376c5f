pfz_module(emit LINUX SOURCES attrs.c file.c helpers.c ops.c USES check)

file(GLOB pieces pieces/*.inc)
list(JOIN op_functions "," functions)
set_source_files_properties(helpers.c PROPERTIES
  COMPILE_DEFINITIONS "SOURCES=\"${PROJECT_SOURCE_DIR}/src\";OP_FUNCTIONS=\"${functions}\""
  OBJECT_DEPENDS "${pieces};${op_headers}")
