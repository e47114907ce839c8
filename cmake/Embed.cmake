# Compiles the files below FOLDER that match PATTERN into TARGET, as the EmbeddedFolder called
# SYMBOL (see src/base/embedded.h).
function(embed_folder target symbol folder pattern)
  set(folder ${PROJECT_SOURCE_DIR}/${folder})
  set(output ${PROJECT_BINARY_DIR}/generated/${symbol}.c)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/${pattern})
  list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE paths)

  # The list is a file, so that removing a name also counts as a change.
  file(CONFIGURE OUTPUT ${output}.list CONTENT "${names}")
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteEmbedded.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DFOLDER=${folder} -DOUTPUT=${output} -P ${script}
    DEPENDS ${paths} ${output}.list ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
