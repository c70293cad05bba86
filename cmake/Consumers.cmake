# What other builds find compass by: a CMake package and a pkg-config file.

include(CMakePackageConfigHelpers)

set(package lib/cmake/Compass)
configure_file(cmake/CompassConfig.cmake.in ${package}/CompassConfig.cmake @ONLY)
write_basic_package_version_file("${stage}/${package}/CompassConfigVersion.cmake"
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
compass_install(${package}/CompassConfig.cmake)
compass_install(${package}/CompassConfigVersion.cmake)

configure_file(cmake/compass.pc.in lib/pkgconfig/compass.pc @ONLY)
compass_install(lib/pkgconfig/compass.pc)

if(NOT PROJECT_IS_TOP_LEVEL)
  # Fetched into another project, which uses the build folder as it would an install.
  include("${stage}/${package}/CompassConfig.cmake")
  if(Compass_NOT_FOUND_MESSAGE)
    message(FATAL_ERROR "${Compass_NOT_FOUND_MESSAGE}")
  endif()
  set_target_properties(Compass::compass Compass::lto PROPERTIES IMPORTED_GLOBAL ON)
  add_dependencies(Compass::compass compass)
endif()
