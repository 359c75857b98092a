include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/evidence)
write_basic_package_version_file(evidenceConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/evidence TYPE INCLUDE)
install(TARGETS evidence EXPORT evidenceTargets)
install(EXPORT evidenceTargets NAMESPACE evidence:: DESTINATION ${package_dir})
install(FILES cmake/evidenceConfig.cmake ${PROJECT_BINARY_DIR}/evidenceConfigVersion.cmake
              cmake/Compiled.cmake DESTINATION ${package_dir})
install(DIRECTORY cmake/compiled DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/evidence)

# `cpack` makes archives of the installed files. Without the command, they suit any system.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ ZIP)
  set(CPACK_PACKAGE_CHECKSUM SHA256)
  if(NOT EVIDENCE_INSTALL_COMMAND)
    set(CPACK_PACKAGE_FILE_NAME evidence-${PROJECT_VERSION})
  endif()
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" /__pycache__/ "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/evidence)
