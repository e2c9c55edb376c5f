# The command, and the files that src/cli/setup/shipped.c finds beside it.
set(data ${CMAKE_INSTALL_DATADIR}/perfuzz)
set(scripts ${PROJECT_SOURCE_DIR}/scripts)

install(TARGETS perfuzz)
if(TARGET afl-mutator)
  install(TARGETS afl-mutator LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(FILES ${PROJECT_BINARY_DIR}/fuzz/libperfuzz-libfuzzer-mutator.a TYPE LIB)
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpus/kernel DESTINATION ${data}/corpus)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/corpus/seeds/reader DESTINATION ${data}/corpus/seeds)
install(FILES ${PROJECT_BINARY_DIR}/share/known-bugs.txt DESTINATION ${data})
install(PROGRAMS ${scripts}/build-kernel ${scripts}/fetch-kernel ${scripts}/slurm-campaign
  DESTINATION ${data}/scripts)
install(FILES ${scripts}/lib/common.sh ${scripts}/lib/debian.sh DESTINATION ${data}/scripts/lib)
install(DIRECTORY ${scripts}/kernel-configs ${scripts}/test-pmu ${scripts}/example-pmu
  DESTINATION ${data}/scripts USE_SOURCE_PERMISSIONS)
install(FILES completion.bash RENAME perfuzz DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# These two pages are made from --help and from the manual, so that each fact stands once.
set(pages ${PROJECT_BINARY_DIR}/man)
set(maker ${CMAKE_CURRENT_SOURCE_DIR}/make-man)
set(docs ${PROJECT_SOURCE_DIR}/docs)
file(MAKE_DIRECTORY ${pages})
add_custom_command(OUTPUT ${pages}/perfuzz-program.5 VERBATIM
  COMMAND bash ${maker} ${pages}/perfuzz-program.5
  DEPENDS ${maker} ${docs}/man/perfuzz-program.5.in ${docs}/programs.md ${docs}/attrs.md)
add_custom_target(man-program ALL DEPENDS ${pages}/perfuzz-program.5)
install(FILES ${pages}/perfuzz-program.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT ${pages}/perfuzz.1 VERBATIM
    COMMAND bash ${maker} ${pages}/perfuzz.1 ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:perfuzz>
    DEPENDS ${maker} ${docs}/man/perfuzz.1.in perfuzz)
  add_custom_target(man-command ALL DEPENDS ${pages}/perfuzz.1)
  install(FILES ${pages}/perfuzz.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
