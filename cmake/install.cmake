include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/plumbline)

install(TARGETS plumbline plumbline_c EXPORT plumbline
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET plumbline_cli)
  install(TARGETS plumbline_cli)
  install(TARGETS plumbline_command EXPORT plumbline)
endif()
file(GLOB header_dirs engine/*/include/plumbline frontends/*/include/plumbline)
install(DIRECTORY ${header_dirs} TYPE INCLUDE)
install(DIRECTORY frontends/go/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/gocode/src/plumbline)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/plumbline/docs)

install(EXPORT plumbline NAMESPACE plumbline:: FILE plumbline-targets.cmake
  DESTINATION ${package_dir})
write_basic_package_version_file(plumbline-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/plumbline-config.cmake ${PROJECT_BINARY_DIR}/plumbline-config-version.cmake
  DESTINATION ${package_dir})

# The pkg-config files find the rest from their own place, so any --prefix will do.
file(RELATIVE_PATH includedir_from_libdir
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(module plumbline plumbline-c)
  configure_file(cmake/${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Plumbline project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # The C++ library is static, so a program that uses it links to these as well.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libfmt-dev, libsimdjson-dev, libssl-dev, libtbb-dev, libxxhash-dev, libyaml-dev, \
libzstd-dev, pkgconf, zlib1g-dev")
  include(CPack)
endif()
