/* The driver, for the folders that start and finish a walk. */
#ifndef SHAPEC_INFER_WALK_WALK_H
#define SHAPEC_INFER_WALK_WALK_H

#include "infer/rule/scope.h"
#include "infer/walk/control.h"

void walk_graph(Walk *walk); /* The top-level nodes, once the inputs have their values. */
void walk_constants(Walk *walk, const Block *block);

/* Takes findings into the current scope, as holding where `guard` does. */
void scope_adopt(Walk *walk, Findings findings, Expr guard);

/* Asks to trust a declaration that the runtime does not check, and notes that if it is allowed. */
bool walk_trusts_declarations(const Walk *walk);
bool walk_has_declared_shapes(const Walk *walk, const Node *node); /* For all its outputs. */

#endif
