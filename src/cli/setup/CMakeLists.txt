pfz_module(setup LINUX SOURCES diagnosis.c examine_host.c examine_kernel.c shipped.c USES gen triage)

# Paths start at the command's own folder, so an installed tree works wherever it is moved.
file(RELATIVE_PATH to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/perfuzz)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(shipped.c PROPERTIES
  COMPILE_DEFINITIONS "INSTALLED_DATA=\"${to_data}\";INSTALLED_LIBRARIES=\"${to_libraries}\"")

# The command in the build folder finds the checkout's files through these.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
foreach(name corpus scripts)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${PROJECT_BINARY_DIR}/share/${name} SYMBOLIC)
endforeach()

# The list for --ignore is the table of known bugs, in the words of an ignore file.
set(table ${PROJECT_SOURCE_DIR}/src/kernel/check/known_bugs.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(READ ${table} bugs)
string(REGEX REPLACE "^.*clang-format off \\*/\n(.*)/\\* clang-format on.*$" "\\1" bugs "${bugs}")
set(text "\"([^\"]*)\",[ \n]*")
string(REGEX REPLACE "[A-Z]+\\(${text}${text}${text}${text}${text}${text}[a-z_]+\\)\n+"
  "\n# \\2\n#   titles:   \\3\n#   seen in:  \\4\n#   fixed in: \\5\n#   fix:      \\6\nknown: \\1\n" bugs "${bugs}")
string(REGEX REPLACE "#   [a-z ]+: +\n" "" bugs "${bugs}")
file(REMOVE ${PROJECT_BINARY_DIR}/share/known-bugs.txt)
file(WRITE ${PROJECT_BINARY_DIR}/share/known-bugs.txt
  "# The kernel bugs that perfuzz knows, for --ignore. A line matches only where the title, the trigger and the\n"
  "# release all fit. Copy this file to add titles of your own, one a line, in which * stands for any text.\n"
  "${bugs}")
