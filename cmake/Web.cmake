# The command line as a WebAssembly module, which web/assemble.js puts in the page and the package.

# Starting emcc takes longer than compiling most files, so its Clang is run with its flags directly.
execute_process(COMMAND ${CMAKE_C_COMPILER} --cflags OUTPUT_VARIABLE emcc_flags
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND em-config LLVM_ROOT OUTPUT_VARIABLE llvm_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "^[0-9]+" major ${CMAKE_C_COMPILER_VERSION})
find_program(EMCC_CLANG NAMES clang-${major} clang PATHS ${llvm_folder} NO_DEFAULT_PATH REQUIRED)
string(REPLACE "<CMAKE_C_COMPILER>" "${EMCC_CLANG} ${emcc_flags}" CMAKE_C_COMPILE_OBJECT
       "${CMAKE_C_COMPILE_OBJECT}")

add_executable(shapec_web web/exports.c)
target_link_libraries(shapec_web PRIVATE shapec_cli nodefs.js)
target_link_options(shapec_web PRIVATE
  --no-entry
  -sMODULARIZE -sEXPORT_NAME=createCore -sDYNAMIC_EXECUTION=0
  -sEXPORTED_RUNTIME_METHODS=FS,ccall -sFORCE_FILESYSTEM
  -sNODEJS_CATCH_EXIT=0 -sNODEJS_CATCH_REJECTION=0 # Or each call adds handlers to the host process.
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sINITIAL_MEMORY=32MB -sTOTAL_STACK=8MB)
set_target_properties(shapec_web PROPERTIES OUTPUT_NAME core)
