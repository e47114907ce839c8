cmake_minimum_required(VERSION 3.22)
project(shapec VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A shape compiler for neural-network graphs")

option(SHAPEC_TESTS "Build the C tests" OFF)
option(SHAPEC_PYTHON "Build the Python package, in python/ of the build folder" ${SHAPEC_TESTS})
option(SHAPEC_BENCH "Build the programs that the benchmarks run" ${SHAPEC_TESTS})
set(SHAPEC_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla)
add_compile_options(-Wno-missing-field-initializers) # Rows of tables leave their defaults out.
add_compile_definitions(SHAPEC_VERSION="${PROJECT_VERSION}")
if(SHAPEC_SANITIZE)
  add_compile_options(-fsanitize=${SHAPEC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SHAPEC_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SHAPEC_DEPENDENCIES REQUIRED IMPORTED_TARGET yajl libzip)
pkg_check_modules(XXHASH REQUIRED libxxhash) # Only its header is used.
set(system_libraries PkgConfig::SHAPEC_DEPENDENCIES m)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli|system/process)/[^/]*$")
add_library(shapec_core STATIC ${core_sources})
target_include_directories(shapec_core PUBLIC src include PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(shapec_core PUBLIC ${system_libraries})

include(cmake/Embed.cmake)
embed_folder(shapec_core embedded_rules rules *.shape)
embed_folder(shapec_core embedded_assets src/report/assets *)

include(cmake/Libraries.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c src/system/process/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main.c$")
add_library(shapec_cli STATIC ${cli_sources})
target_link_libraries(shapec_cli PUBLIC ${core_library})
add_executable(shapec src/cli/main.c)
target_link_libraries(shapec PRIVATE shapec_cli)

if(SHAPEC_PYTHON)
  include(cmake/Python.cmake)
endif()

if(SHAPEC_TESTS)
  enable_testing()
  find_package(Threads REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/c/test_*.c)
  foreach(source IN LISTS test_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE tests/c)
    target_link_libraries(${name} PRIVATE ${core_library} cmocka Threads::Threads)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()

  add_library(example OBJECT examples/shapes.c) # Gives clang-tidy its flags.
  target_link_libraries(example PRIVATE shapec_core)

  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
  add_library(shapec_fuzz_objects OBJECT ${fuzz_sources}) # Always compiled, so that it cannot rot.
  target_link_libraries(shapec_fuzz_objects PUBLIC shapec_core)
  if(SHAPEC_SANITIZE MATCHES fuzzer-no-link)
    add_executable(shapec_fuzz)
    target_link_libraries(shapec_fuzz PRIVATE shapec_fuzz_objects -fsanitize=fuzzer)
  endif()
endif()

if(SHAPEC_BENCH)
  file(GLOB bench_sources CONFIGURE_DEPENDS bench/c/bench_*.c)
  foreach(source IN LISTS bench_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${core_library})
  endforeach()
endif()

if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()
