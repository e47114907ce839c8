/* torch.export archives. */
#ifndef SHAPEC_FORMATS_PT2_PT2_H
#define SHAPEC_FORMATS_PT2_PT2_H

#include "infer/analysis.h"

struct Registry;

/* Nothing is unpickled. Weights become constants, with elements only for small tensor constants.
 *
 * `torch.ops.aten.add.Tensor` has the domain "aten" and the overload "Tensor"; `_operator.add` has
 * the domain "_operator" and none. Nodes are KeywordNodes. A literal argument is a nameless
 * constant, a list of values goes through a prim::ListConstruct or prim::ListUnpack that the reader
 * makes up, an integer past int64 is the result of a prim::WideInteger, and a subgraph is an
 * attribute. Enumerations get TorchScript's numbers.
 *
 * `name` chooses among the archive's programs. Its `data` may be NULL if there is only one. */
Model *pt2_read_program(Arena *arena, Str path, Str bytes, Str name);

Dialect pt2_dialect(Arena *arena, struct Registry *registry);

#endif
