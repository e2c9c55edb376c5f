pfz_module(setup LINUX SOURCES diagnosis.c examine_host.c examine_kernel.c shipped.c USES gen repro)

# Paths start at the command's own folder, so an installed tree works wherever it is moved.
file(RELATIVE_PATH to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/perfuzz)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(shipped.c PROPERTIES
  COMPILE_DEFINITIONS "INSTALLED_DATA=\"${to_data}\";INSTALLED_LIBRARIES=\"${to_libraries}\"")

# The command in the build folder finds the checkout's files through these.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
foreach(path corpus scripts tests/guest/known-bugs.txt)
  get_filename_component(name ${path} NAME)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${path} ${PROJECT_BINARY_DIR}/share/${name} SYMBOLIC)
endforeach()
