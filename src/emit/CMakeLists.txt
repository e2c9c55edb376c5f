pfz_module(emit LINUX SOURCES attrs.c file.c helpers.c ops.c USES check)

file(GLOB pieces pieces/*.inc)
set_source_files_properties(helpers.c PROPERTIES
  COMPILE_DEFINITIONS "PIECES=\"${CMAKE_CURRENT_SOURCE_DIR}/pieces\""
  OBJECT_DEPENDS "${pieces}")
