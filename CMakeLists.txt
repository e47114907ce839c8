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
if(EMSCRIPTEN)
  include(cmake/Web.cmake)
endif()
include(cmake/Dependencies.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla)
add_compile_options(-Wno-missing-field-initializers) # Rows of tables leave their defaults out.
# A fused multiplication and addition rounds once, so ARM would fold constants to other bits.
add_compile_options(-ffp-contract=off)
add_compile_definitions(SHAPEC_VERSION="${PROJECT_VERSION}")
if(WIN32)
  set(other_system posix)
  add_compile_definitions(__USE_MINGW_ANSI_STDIO=1 _WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
  add_compile_options(-Wno-float-conversion) # MinGW's own isnan and its like set it off.
  add_link_options(LINKER:--stack,8388608) # As on Linux, where the limits on nesting were set.
else()
  set(other_system windows)
endif()
if(SHAPEC_SANITIZE)
  add_compile_options(-fsanitize=${SHAPEC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SHAPEC_SANITIZE})
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli|system/process)/[^/]*$|/${other_system}\\.c$")
add_library(shapec_core STATIC ${core_sources})
target_include_directories(shapec_core PUBLIC src include)
target_include_directories(shapec_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(shapec_core PUBLIC ${system_libraries})

include(cmake/Embed.cmake)
embed_folder(shapec_core embedded_rules rules *.shape)
embed_folder(shapec_core embedded_assets src/report/assets *)

# Installing the libraries needs GNU's linker tools, and the system's yajl and libzip.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT has_bundled_libraries)
  include(cmake/Libraries.cmake)
else()
  set(core_library shapec_core)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c src/system/process/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/(main|${other_system})\\.c$")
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
  if(WIN32) # It is about links, pipes and limits that Windows lacks.
    list(FILTER test_sources EXCLUDE REGEX test_base_file)
  endif()
  foreach(source IN LISTS test_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE tests/c)
    target_link_libraries(${name} PRIVATE ${core_library} cmocka Threads::Threads)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()

  # This gives clang-tidy their flags. A real pass is declared by its row in the table.
  add_library(example OBJECT examples/shapes.c examples/pass.c web/exports.c)
  set_source_files_properties(examples/pass.c PROPERTIES COMPILE_OPTIONS -Wno-missing-prototypes)
  target_link_libraries(example PRIVATE shapec_core)
endif()

if(SHAPEC_TESTS AND NOT CMAKE_CROSSCOMPILING)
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

if(TARGET shapec_shared AND NOT SKBUILD)
  include(cmake/Install.cmake)
elseif(NOT SKBUILD)
  install(TARGETS shapec)
endif()
