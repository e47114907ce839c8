# The extension module. It uses the limited API, so one build serves Python 3.11 and later.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB native_sources CONFIGURE_DEPENDS python/native/*.c)
add_library(shapec_python MODULE ${native_sources})
target_compile_definitions(shapec_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(shapec_python PRIVATE shapec_cli Python::Module)
target_link_options(shapec_python PRIVATE LINKER:--exclude-libs,ALL)
set(package_folder ${PROJECT_BINARY_DIR}/python/shapec)
set_target_properties(shapec_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package_folder})

if(SKBUILD)
  install(TARGETS shapec_python DESTINATION shapec)
else()
  # With links to the sources beside the module, PYTHONPATH=build/python needs no installation.
  file(MAKE_DIRECTORY ${package_folder})
  file(GLOB package_files CONFIGURE_DEPENDS python/shapec/*.py python/shapec/*.pyi python/shapec/py.typed)
  foreach(file IN LISTS package_files)
    get_filename_component(name ${file} NAME)
    file(CREATE_LINK ${file} ${package_folder}/${name} SYMBOLIC)
  endforeach()
endif()
