/* TorchScript graphs, in the text that `str(graph)` gives. */
#ifndef SHAPEC_FORMATS_TORCHSCRIPT_TORCHSCRIPT_H
#define SHAPEC_FORMATS_TORCHSCRIPT_TORCHSCRIPT_H

#include "base/output.h"
#include "infer/analysis.h"

struct Registry;

bool torchscript_detect(Str bytes);

/* Borrows `bytes`. Every value has its declared type, and a node's blocks are its last attributes.
 * The text names no overloads, so only an operator on numbers, lists, dictionaries, strings or
 * devices gets one, from its operands' types. A constant container becomes the nodes that build
 * it. A node's `source` is only its comment. `format_data` is set if subgraphs follow the graph. */
Model *torchscript_read(Arena *arena, Str path, Str bytes);

/* The analysis's model with refined types, as torch._C.parse_ir reads it. */
Rope torchscript_write(Arena *arena, const Analysis *analysis);

Dialect torchscript_dialect(Arena *arena, struct Registry *registry);

extern const struct Editor torchscript_editor;

#endif
