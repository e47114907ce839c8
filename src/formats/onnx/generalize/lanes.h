/* Which axes of a node's inputs and outputs belong together, and what the node does along them.
 *
 * A lane is a set of such axes, like a letter in an einsum. In `Add([n, c], [c])` the two `c` axes
 * and the output's last axis are one lane. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_LANES_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_LANES_H

#include "formats/onnx/passes/editor.h"

typedef enum __attribute__((packed)) {
    /* Each position is computed from the same position of the inputs. If the outputs lack the lane,
     * it is contracted, as in a matrix product. */
    LANE_APART,
    LANE_JOINED,  /* Runs of positions are cut out, joined or repeated, and stay in order. */
    LANE_REDUCED, /* All positions meet, as in a sum, a softmax or a normalization. */
    LANE_MOVED,   /* Positions are picked, shifted, or combined with their neighbours. */
    LANE_FIXED,   /* Weights or attributes decide its size. */
} LaneKind;

typedef struct {
    ValueId id; /* NO_VALUE if it is left out, or only its type matters. */
    Shape shape;
    int *lanes;      /* For each axis. */
    bool broadcasts; /* A size of 1 stretches, and so does an axis that it lacks at the front. */
} Operand;

typedef struct {
    Operand *inputs, *outputs; /* As many as the node has. */
    VEC(LaneKind) kinds;
    /* With its axes counted from the back, the node would also serve tensors that have one more
     * axis at the front. */
    bool takes_leading_axis;
} Lanes;

/* False for an operator that is not known here, for one that only reshapes or has subgraphs, and
 * where a rank or an axis is unknown. The result is in `arena`. */
bool lanes_of(Arena *arena, const Rewrite *rewrite, const Node *node, Lanes *lanes);

/* The axis of an operand in a lane, or -1. */
int operand_axis(const Operand *operand, int lane);

#endif
