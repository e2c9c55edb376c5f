pfz_module(emit LINUX SOURCES attrs.c calls.c file.c heading.c includes.c kselftest.c quote.c tasks.c test.c USES check)

# In the order in which a reproducer quotes them: each uses only those before it.
set(quoted calls files events pointers signals rings tasks identity system bpf symbols holds modules sites work compat handlers probed audit census)
list(TRANSFORM quoted REPLACE "(.+)" "guest/runtime/\\1.h")
list(APPEND quoted kernel/emit/standalone.h kernel/emit/measures.h)
list(JOIN quoted "," listed)
list(TRANSFORM quoted PREPEND ${PROJECT_SOURCE_DIR}/src/)
set_source_files_properties(quote.c PROPERTIES
  COMPILE_DEFINITIONS "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}/src\";QUOTED_FILES=\"${listed}\""
  OBJECT_DEPENDS "${quoted}")
