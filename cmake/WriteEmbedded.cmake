# Run at build time by embed_folder. Each file becomes a string literal, which compiles far
# faster than a list of numbers.
file(STRINGS ${OUTPUT}.list line)
string(REPLACE "\\;" ";" names "${line}")
list(LENGTH names count)

file(WRITE ${OUTPUT} "#include \"base/embedded.h\"\n\nstatic const EmbeddedFile files[] = {\n")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} hex HEX)
  file(SIZE ${FOLDER}/${name} size)
  string(LENGTH "${name}" name_size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(APPEND ${OUTPUT} "    {{\"${name}\", ${name_size}}, {\"${escaped}\", ${size}}},\n")
endforeach()
file(APPEND ${OUTPUT} "    {{0}, {0}},\n};\n\nconst EmbeddedFolder ${SYMBOL} = {files, ${count}};\n")
