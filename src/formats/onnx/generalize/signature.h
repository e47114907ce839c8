/* Labels the axes of a node's operands. It is shared by the two files that build lanes. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_SIGNATURE_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_SIGNATURE_H

#include "formats/onnx/generalize/lanes.h"

typedef struct {
    Arena *arena;
    const Rewrite *rewrite;
    const Node *node;
    Lanes *lanes;
} Labeller;

int lane_new(const Labeller *labeller, LaneKind kind);

/* Labels the operands by an einsum with more signs, such as "n#:,*>n#:".
 *
 *   a letter   an axis in the lane of that letter, which is LANE_APART
 *   .          any number of such axes, shared from the back as in broadcasting
 *   ^  _  #    one axis in a lane of its own: LANE_REDUCED, LANE_MOVED or LANE_FIXED
 *   ~  :  *    any number of those
 *
 * An operand that the text leaves out is "*". One that starts with "+" or "." broadcasts.
 * False if a rank does not fit. */
bool label_by_signature(const Labeller *labeller, Str signature);

/* The signature of an operator whose lanes do not depend on a choice of axes, or NULL. */
const char *fixed_signature(const Labeller *labeller);

#endif
