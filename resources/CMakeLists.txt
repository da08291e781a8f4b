# What is installed, and the Debian package made of it.
include(GNUInstallDirs)

# Debian keeps libMLIR outside the loader's default path, and conda keeps every library there.
set_target_properties(irscope irscope-opt PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS irscope irscope-opt DESTINATION bin)
install(DIRECTORY ./ DESTINATION share/irscope PATTERN desktop EXCLUDE PATTERN CMakeLists.txt EXCLUDE)
install(FILES desktop/irscope.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES desktop/irscope.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
install(FILES desktop/irscope.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME irscope)
install(FILES desktop/irscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES icons/irscope.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME irscope)
set(CPACK_PACKAGE_CONTACT "IRScope maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Explore MLIR, debug passes and check NPU schedules")
set(CPACK_STRIP_FILES OFF) # Stack traces of a crashed pass need the symbols.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "graphviz, qt6-qpa-plugins, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS fonts-noto-cjk)
include(CPack)
