/* The arguments of the exported `forward`, by the paths that its guards use. */
#ifndef SHAPEC_FORMATS_PT2_ARGUMENTS_H
#define SHAPEC_FORMATS_PT2_ARGUMENTS_H

#include "formats/pt2/reader.h"

typedef struct Argument Argument;

typedef struct {
    Reader *reader;
    const Argument *positional, *named; /* NULL if the archive does not describe the call. */
} Arguments;

/* `module` is the archive's graph_module, whose signature has been read. */
Arguments pt2_read_arguments(Reader *reader, const Json *module);
/* Takes a path such as ['batch'].mask off the text. NO_VALUE unless it surely names an input. */
ValueId pt2_take_input(const Arguments *arguments, Str *text);

#endif
