# A .deb and a tarball, through CPack.

set(llvm ${COMPASS_LLVM_MAJOR})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME compass)
set(CPACK_PACKAGE_CONTACT "The compass project")
set(CPACK_PACKAGE_DESCRIPTION
    "compass is a plugin for clang and flang ${llvm}. Rebuild serial C, C++ or
Fortran with compass-cc, compass-c++ or compass-fc, and loops over index
arrays run on threads and give the same bits.")
set(CPACK_PACKAGE_FILE_NAME compass-${PROJECT_VERSION}-llvm${llvm}-x86_64-linux)
set(CPACK_PACKAGE_DIRECTORY "${stage}/packages")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${llvm}, lld-${llvm}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libomp-${llvm}-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "flang-${llvm}")

include(CPack)
