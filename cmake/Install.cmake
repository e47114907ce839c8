include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS shapec)
install(TARGETS shapec_shared shapec_static EXPORT shapec
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/shapec TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shapec)
install(EXPORT shapec NAMESPACE shapec:: FILE shapecTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(shapecConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/shapecConfig.cmake ${PROJECT_BINARY_DIR}/shapecConfigVersion.cmake
        DESTINATION ${package_folder})

# Relative to the .pc file, so that `cmake --install --prefix` needs no new configuration.
file(RELATIVE_PATH pc_to_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/shapec.pc.in shapec.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/shapec.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_CROSSCOMPILING)
  set(script ${PROJECT_SOURCE_DIR}/cmake/write-man-page)
  add_custom_command(OUTPUT shapec.1 COMMAND sh ${script} $<TARGET_FILE:shapec> shapec.1
                     DEPENDS shapec ${script} VERBATIM)
  add_custom_target(man_page ALL DEPENDS shapec.1)
  install(FILES ${PROJECT_BINARY_DIR}/shapec.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
