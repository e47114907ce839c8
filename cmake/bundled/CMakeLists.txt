# Builds the libraries that Dependencies.cmake has fetched, as static ones.
set(BUILD_SHARED_LIBS OFF)
add_compile_options(-w)

# The builds of yajl and zlib also make programs and shared libraries, which not every target can.
file(COPY ${yajl_SOURCE_DIR}/src/api/ DESTINATION include/yajl)
file(GLOB yajl_sources ${yajl_SOURCE_DIR}/src/*.c)
list(FILTER yajl_sources EXCLUDE REGEX "yajl_(tree|version)")
add_library(yajl STATIC ${yajl_sources})
target_include_directories(yajl SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)

file(GLOB zlib_sources ${zlib_SOURCE_DIR}/*.c)
list(FILTER zlib_sources EXCLUDE REGEX "/gz[a-z]*\\.c$")
add_library(zlib STATIC ${zlib_sources})
target_include_directories(zlib SYSTEM PUBLIC ${zlib_SOURCE_DIR})
add_library(ZLIB::ZLIB INTERFACE IMPORTED GLOBAL)
target_link_libraries(ZLIB::ZLIB INTERFACE zlib)
set(ZLIB_INCLUDE_DIR ${zlib_SOURCE_DIR})
set(ZLIB_LIBRARY zlib)

set(CMAKE_POLICY_DEFAULT_CMP0063 NEW) # Its symbols are hidden too.
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # Its options take the values below.
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
foreach(name ENABLE_COMMONCRYPTO ENABLE_GNUTLS ENABLE_MBEDTLS ENABLE_OPENSSL ENABLE_WINDOWS_CRYPTO
             ENABLE_BZIP2 ENABLE_LZMA BUILD_TOOLS BUILD_REGRESS BUILD_EXAMPLES BUILD_DOC
             LIBZIP_DO_INSTALL)
  set(${name} OFF)
endforeach()
add_subdirectory(${libzip_SOURCE_DIR} libzip)

if(SHAPEC_TESTS AND CMAKE_CROSSCOMPILING)
  set(WITH_EXAMPLES OFF CACHE BOOL "")
  add_subdirectory(${SHAPEC_LIBRARY_SOURCES}/cmocka cmocka)
  target_include_directories(cmocka SYSTEM INTERFACE ${SHAPEC_LIBRARY_SOURCES}/cmocka/include)
endif()
