# The prefix is a conda environment that holds the libraries.
set_target_properties(dgprobe PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
set_target_properties(dgprobe-worker dgprobe-fetch PROPERTIES INSTALL_RPATH "$ORIGIN/../../lib")
# Otherwise CMake leaves room for those paths with empty ones, which the loader takes for the
# working folder.
set_target_properties(dgprobe dgprobe-worker dgprobe-fetch PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS dgprobe DESTINATION bin)
install(TARGETS dgprobe-worker dgprobe-fetch DESTINATION libexec/dgprobe)
install(FILES ${PROJECT_BINARY_DIR}/libexec/dgprobe/stages.json ${PROJECT_BINARY_DIR}/libexec/dgprobe/DejaVuSans.ttf DESTINATION libexec/dgprobe)
install(DIRECTORY experiments data docs DESTINATION share/dgprobe)
install(FILES README.md CHANGELOG.md CITATION.cff LICENSE DESTINATION share/dgprobe)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(dgprobeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
set_target_properties(geometry PROPERTIES OUTPUT_NAME dgprobe_geometry)
install(TARGETS geometry DESTINATION lib)
install(DIRECTORY stages/lib DESTINATION include/dgprobe/stages FILES_MATCHING PATTERN *.hpp)
install(FILES packaging/dgprobeConfig.cmake ${PROJECT_BINARY_DIR}/dgprobeConfigVersion.cmake DESTINATION lib/cmake/dgprobe)
