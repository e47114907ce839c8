# The extension module. It uses the limited API, so one build serves Python 3.11 and later.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})

file(GLOB native_sources CONFIGURE_DEPENDS python/native/*.c)
add_library(shapec_python MODULE ${native_sources})
target_compile_definitions(shapec_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(shapec_python PRIVATE shapec_cli)
if(WIN32)
  set(module_suffix .pyd)
  target_link_libraries(shapec_python PRIVATE Python::SABIModule -static)
else()
  set(module_suffix .abi3.so)
  target_link_libraries(shapec_python PRIVATE Python::Module)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(shapec_python PRIVATE LINKER:--exclude-libs,ALL)
endif()
set(package_folder ${PROJECT_BINARY_DIR}/python/shapec)
set_target_properties(shapec_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX ${module_suffix} LIBRARY_OUTPUT_DIRECTORY ${package_folder})

if(SKBUILD)
  install(TARGETS shapec_python DESTINATION shapec)
else()
  # With links to the sources beside the module, PYTHONPATH=build/python needs no installation.
  set(source_folder ${PROJECT_SOURCE_DIR}/python/shapec)
  file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${source_folder}
       ${source_folder}/*.py ${source_folder}/*.pyi ${source_folder}/py.typed)
  foreach(file IN LISTS package_files)
    get_filename_component(folder ${package_folder}/${file} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${source_folder}/${file} ${package_folder}/${file} SYMBOLIC)
  endforeach()
endif()
