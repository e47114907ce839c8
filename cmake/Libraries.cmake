# The core is compiled once and linked into one object. That does two jobs: link-time optimization
# runs once for the program, the libraries, the Python module and the tests; and the static
# library can hide its internal symbols just as the shared one does.
#
# Sets core_library to the target that the project's own programs link.

set(whole_object ${PROJECT_BINARY_DIR}/generated/whole.o)
set(public_object ${PROJECT_BINARY_DIR}/generated/shapec.o)

if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set_target_properties(shapec_core PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  target_compile_options(shapec_core PRIVATE -fno-semantic-interposition -fno-plt)
  # An analysis loops over a few axes at a time, and mostly runs code that is not yet in the cache.
  # So small code is faster for it. Only the loops over weights gain by vectors.
  set(short_loop_sources ${core_sources})
  list(FILTER short_loop_sources EXCLUDE REGEX "/(evaluate|simplify)/[^/]*$")
  set(short_loop_flags -O2 -fno-tree-vectorize -fno-tree-loop-distribute-patterns)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    list(APPEND short_loop_flags -mstringop-strategy=libcall) # `rep stos` is slow to start.
  endif()
  set_source_files_properties(${short_loop_sources} PROPERTIES COMPILE_OPTIONS "${short_loop_flags}")
  set(whole_flags -flto=auto -flinker-output=nolto-rel)
  set(core_library shapec_whole)
else()
  set(core_library shapec_core)
endif()

add_custom_command(
  OUTPUT ${whole_object}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${whole_flags} -o ${whole_object}
          -Wl,--whole-archive $<TARGET_FILE:shapec_core> -Wl,--no-whole-archive
  DEPENDS shapec_core
  VERBATIM)
add_library(shapec_whole STATIC ${whole_object})
target_include_directories(shapec_whole INTERFACE src include)
target_link_libraries(shapec_whole INTERFACE ${system_libraries})

add_custom_command(
  OUTPUT ${public_object}
  # A name with a dot is a copy of a function that the optimizer made.
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=shapec_* --keep-global-symbol=!*.*
          ${whole_object} ${public_object}
  DEPENDS shapec_whole
  VERBATIM)
add_library(shapec_static STATIC ${public_object})
target_link_libraries(shapec_static INTERFACE ${system_libraries})
add_library(shapec_shared SHARED ${public_object})
target_link_libraries(shapec_shared PRIVATE ${system_libraries})
add_dependencies(shapec_shared shapec_static) # So that make does not write the object twice at once.

set_target_properties(shapec_whole shapec_static shapec_shared PROPERTIES LINKER_LANGUAGE C)
set_target_properties(shapec_static PROPERTIES OUTPUT_NAME shapec EXPORT_NAME static)
set_target_properties(shapec_shared PROPERTIES
  OUTPUT_NAME shapec EXPORT_NAME shapec
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
