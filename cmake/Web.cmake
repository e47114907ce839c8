# The command line as a WebAssembly module, which web/assemble.js puts in the page and the package.
add_executable(shapec_web web/exports.c)
target_link_libraries(shapec_web PRIVATE shapec_cli nodefs.js)
target_link_options(shapec_web PRIVATE
  --no-entry
  -sMODULARIZE -sEXPORT_NAME=createCore -sDYNAMIC_EXECUTION=0
  -sEXPORTED_RUNTIME_METHODS=FS,ccall -sFORCE_FILESYSTEM
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sINITIAL_MEMORY=32MB -sTOTAL_STACK=8MB)
set_target_properties(shapec_web PROPERTIES OUTPUT_NAME core)
