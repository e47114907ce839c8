# Builds the libraries that Dependencies.cmake has fetched, as static ones.
set(BUILD_SHARED_LIBS OFF)
add_compile_options(-w)

# Their own builds also make programs and shared libraries, which not every target can.
file(COPY ${yajl_SOURCE_DIR}/src/api/ DESTINATION include/yajl)
file(GLOB yajl_sources ${yajl_SOURCE_DIR}/src/*.c)
list(FILTER yajl_sources EXCLUDE REGEX "yajl_(tree|version)")
add_library(yajl STATIC ${yajl_sources})
target_include_directories(yajl SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)

file(GLOB zlib_sources ${zlib_SOURCE_DIR}/*.c)
list(FILTER zlib_sources EXCLUDE REGEX "/gz[a-z]*\\.c$")
add_library(zlib STATIC ${zlib_sources})
target_include_directories(zlib SYSTEM PUBLIC ${zlib_SOURCE_DIR})
target_compile_definitions(zlib PRIVATE fdopen=fdopen) # Or it takes macOS for classic Mac OS.

# libzip's own build tests some sixty features, which takes minutes with a cross compiler. Every
# target here has the few that reading an archive in memory needs.
foreach(feature FILENO FSEEKO FTELLO SNPRINTF STRCASECMP STRDUP STRTOLL STRTOULL STDBOOL_H STRINGS_H
                UNISTD_H)
  set(HAVE_${feature} ON)
endforeach()
set(SIZEOF_SIZE_T ${CMAKE_SIZEOF_VOID_P})
set(SIZEOF_OFF_T 8)
set(ZIP_STATIC ON)
set(ZIP_NULLABLE_DEFINES "#define _Nullable\n#define _Nonnull")
set(LIBZIP_TYPES_INCLUDE "#include <inttypes.h>")
foreach(bits 8 16 32 64)
  set(ZIP_INT${bits}_T int${bits}_t)
  set(ZIP_UINT${bits}_T uint${bits}_t)
endforeach()
configure_file(${libzip_SOURCE_DIR}/cmake-config.h.in libzip/config.h)
configure_file(${libzip_SOURCE_DIR}/cmake-zipconf.h.in include/zipconf.h)
file(COPY ${libzip_SOURCE_DIR}/lib/zip.h DESTINATION include)

# Its messages are the comments on the error codes in its header.
file(STRINGS ${libzip_SOURCE_DIR}/lib/zip.h codes REGEX "^#define ZIP_ER_")
list(TRANSFORM codes REPLACE ".*/\\* (.) (.*) \\*/" "\"\\2\"" OUTPUT_VARIABLE messages)
list(TRANSFORM codes REPLACE ".*/\\* (.) (.*) \\*/" "\\1" OUTPUT_VARIABLE kinds)
list(LENGTH codes code_count)
list(JOIN messages ",\n" messages)
list(JOIN kinds ", " kinds)
file(CONFIGURE OUTPUT libzip/messages.c CONTENT "#include \"zipint.h\"
enum { N = ZIP_ET_NONE, S = ZIP_ET_SYS, Z = ZIP_ET_ZLIB };
const char *const _zip_err_str[] = {${messages}};
const int _zip_nerr_str = ${code_count};
const int _zip_err_type[] = {${kinds}};\n")

file(GLOB zip_sources ${libzip_SOURCE_DIR}/lib/*.c)
list(FILTER zip_sources EXCLUDE REGEX "/zip_[a-z_]*(crypto|aes|bzip2|xz|uwp|err_str)[a-z_]*\\.c$")
if(WIN32)
  list(FILTER zip_sources EXCLUDE REGEX "/zip_[a-z_]*(mkstempm|stdio_named|unix)\\.c$")
else()
  list(FILTER zip_sources EXCLUDE REGEX "/zip_[a-z_]*win32[a-z0-9_]*\\.c$")
endif()
add_library(zip STATIC ${zip_sources} ${CMAKE_CURRENT_BINARY_DIR}/libzip/messages.c)
target_compile_definitions(zip PRIVATE _FILE_OFFSET_BITS=64)
target_include_directories(zip SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include
                           PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/libzip ${libzip_SOURCE_DIR}/lib)
target_link_libraries(zip PRIVATE zlib)

if(SHAPEC_TESTS AND CMAKE_CROSSCOMPILING)
  add_library(cmocka STATIC ${SHAPEC_LIBRARY_SOURCES}/cmocka/src/cmocka.c)
  target_compile_definitions(cmocka PRIVATE HAVE_SIGNAL_H HAVE_INTTYPES_H HAVE_STRINGS_H)
  target_include_directories(cmocka SYSTEM PUBLIC ${SHAPEC_LIBRARY_SOURCES}/cmocka/include)
endif()
