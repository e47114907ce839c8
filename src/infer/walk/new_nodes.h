/* Inference for the nodes that a pass adds after the walk. */
#ifndef SHAPEC_INFER_WALK_NEW_NODES_H
#define SHAPEC_INFER_WALK_NEW_NODES_H

#include "infer/result/result.h"

/* The rule for a node, which may be new. NULL if there is none. */
const OpRule *analysis_rule(Analysis *analysis, const Node *node);
/* Infers a new node, which has no blocks and is no call, from `values`. It leaves no condition or
 * fact behind, and a size that would be a fresh symbol is EXPR_UNKNOWN. False if the node has no
 * rule or its rule refuses it. */
bool analysis_infer_node(Analysis *analysis, const Node *node, const Abstract **outputs);

#endif
