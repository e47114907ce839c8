# Finds yajl, libzip and xxHash. Where the system lacks one, and in a cross build, a pinned release
# is downloaded and compiled in. A folder with its source may be given in place of the download, as
# SHAPEC_LIBRARY_SOURCES/NAME.
#
# Sets system_libraries, and has_bundled_libraries if any is compiled in.

set(SHAPEC_LIBRARY_SOURCES "" CACHE PATH "A folder with sources of the libraries")
option(SHAPEC_BUNDLE "Compile the libraries in, even where the system has them" ${CMAKE_CROSSCOMPILING})
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

if(NOT SHAPEC_BUNDLE)
  find_package(PkgConfig QUIET)
endif()
if(PKG_CONFIG_FOUND AND NOT SHAPEC_BUNDLE)
  pkg_check_modules(SHAPEC_DEPENDENCIES QUIET IMPORTED_TARGET yajl libzip)
  pkg_check_modules(XXHASH QUIET libxxhash)
endif()

# Sets NAME_SOURCE_DIR. The library's own build is left alone.
macro(fetch_library name url checksum)
  if(SHAPEC_LIBRARY_SOURCES)
    set(${name}_SOURCE_DIR ${SHAPEC_LIBRARY_SOURCES}/${name})
  else()
    FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${checksum} SOURCE_SUBDIR no-build)
    FetchContent_MakeAvailable(${name})
  endif()
endmacro()

if(NOT XXHASH_FOUND) # Only its header is used.
  fetch_library(xxhash https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.1.tar.gz
                3bb6b7d6f30c591dd65aaaff1c8b7a5b94d81687998ca9400082c739a690436c)
  set(XXHASH_INCLUDE_DIRS ${xxhash_SOURCE_DIR})
endif()

if(SHAPEC_DEPENDENCIES_FOUND AND NOT SHAPEC_BUNDLE)
  set(system_libraries PkgConfig::SHAPEC_DEPENDENCIES m)
  return()
endif()

fetch_library(yajl https://github.com/lloyd/yajl/archive/refs/tags/2.1.0.tar.gz
              3fb73364a5a30efe615046d07e6db9d09fd2b41c763c5f7d3bfb121cd5c5ac5a)
fetch_library(zlib https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
              9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
fetch_library(libzip https://github.com/nih-at/libzip/releases/download/v1.7.3/libzip-1.7.3.tar.gz
              0e2276c550c5a310d4ebf3a2c3dfc43fb3b4602a072ff625842ad4f3238cb9cc)
add_subdirectory(cmake/bundled EXCLUDE_FROM_ALL)
set(system_libraries yajl zip m)
set(has_bundled_libraries TRUE)
