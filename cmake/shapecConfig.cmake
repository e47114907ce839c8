# Defines shapec::shapec, the shared library, and shapec::static, which also links yajl and libzip.
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(SHAPEC_DEPENDENCIES QUIET IMPORTED_TARGET yajl libzip)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/shapecTargets.cmake)
