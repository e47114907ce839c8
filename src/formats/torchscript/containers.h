/* Constant tuples, lists and dictionaries, as the nodes that build them. PyTorch's parser reads no
 * such constant, and the walk then needs no second way to make a container. */
#ifndef SHAPEC_FORMATS_TORCHSCRIPT_CONTAINERS_H
#define SHAPEC_FORMATS_TORCHSCRIPT_CONTAINERS_H

#include "formats/torchscript/scanner.h"
#include "ir/graph.h"

/* The operator in "prim" that builds a constant of this type, or NULL if it stays one literal. */
const char *script_builder_of(const Type *type);

/* For a type that has a builder: adds nodes for the members, and pushes the builder's operands. */
void script_read_members(Scanner *scanner, Model *model, Block *block, const Type *type,
                         ValueIdVec *operands);

/* At the end of the block. */
Node *script_add_node(Model *model, Block *block, const Op *op, ValueIdVec outputs,
                      ValueIdVec inputs);

#endif
