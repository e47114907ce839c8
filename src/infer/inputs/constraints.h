/* The conditions that a file puts on its inputs: an export's fixed sizes, ranges and guards. */
#ifndef SHAPEC_INFER_INPUTS_CONSTRAINTS_H
#define SHAPEC_INFER_INPUTS_CONSTRAINTS_H

#include "infer/inputs/inputs.h"

/* Whether some of them are among the walk's requirements. */
bool walk_has_guards(const Walk *walk);
/* Such a condition is a fact before any node is met, so no node requires it again. `unguarded` is a
 * walk of the same model without them, whose scope is still open. Each that its operators need
 * moves to the operator, and those that are left came from tracing alone. */
void walk_blame_guards(Walk *walk, const Walk *unguarded);

#endif
