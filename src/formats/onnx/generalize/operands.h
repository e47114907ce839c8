/* Reads the parameters of ONNX nodes, whichever operator set they are in. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_OPERANDS_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_OPERANDS_H

#include "formats/onnx/passes/editor.h"

/* The node's first output that is not left out. */
ValueId first_output(const Node *node);
bool node_only_reshapes(const Node *node); /* Reshape, Flatten, Squeeze or Unsqueeze. */

typedef struct {
    int count; /* 0 if the list is absent, and -1 if it is not constant. */
    int64_t items[2 * LIMIT_RANK];
} IntList;

/* A list that older operator sets have as an attribute, and newer ones as an input. */
IntList node_list(const Rewrite *rewrite, const Node *node, const char *attribute, size_t input);

/* Counted from the front, or -1 if there is no such axis. */
static inline int axis_from_front(int64_t axis, int rank)
{
    return axis < -rank || axis >= rank ? -1 : (int)(axis < 0 ? axis + rank : axis);
}

/* The input that holds the output's sizes or repeats, as in Reshape, Expand and Tile. Else -1. */
int target_input(const Node *node);
/* Which element of that input stands for an axis of the output. -1 if none does. */
int target_element(const Rewrite *rewrite, const Node *node, int axis);

/* What a Slice does along one axis of its input. */
typedef struct {
    int element; /* Of its lists. -1 if it leaves the axis alone. */
    Expr start, end, step;
} SliceAxis;

/* False if it is not known which axes the node cuts. */
bool slice_axis(const Rewrite *rewrite, const Node *node, int axis, SliceAxis *slice);

/* The number that an expression is, or -1. For sizes, which are never negative. */
static inline int64_t size_number(const Sym *sym, Expr size)
{
    int64_t number;
    return expr_as_const(sym, size, &number) ? number : -1;
}

#endif
