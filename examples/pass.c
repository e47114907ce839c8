/* A whole ONNX pass, which docs/architecture.md explains: a + (-b) becomes a - b. */
#include "formats/onnx/passes/editor.h"

void subtract_directly(Rewrite *rewrite, Node *node)
{
    ValueId a, b;
    if (pattern_match(rewrite, node, COMMUTED("Add", ANY(&a), ONCE(OP("Neg", ANY(&b))))))
        rewrite_replace(rewrite, node->outputs[0], ONNX_ADD(rewrite, "Sub", INPUTS(a, b)));
}
