/* What the families of ONNX rules share: the format's ways of passing arguments. */
#ifndef SHAPEC_FORMATS_ONNX_RULES_COMMON_H
#define SHAPEC_FORMATS_ONNX_RULES_COMMON_H

#include "base/limits.h"
#include "formats/onnx/rules/tables.h"
#include "infer/element/doubt.h"
#include "infer/element/typical.h"
#include "infer/math/contents.h"
#include "infer/rule/shape.h"
#include "infer/rule/work.h"

enum { NOT_EVALUATED = -1 }; /* In place of a BinaryOp: the elements are not followed. */

/* For a row: the operator's work, and that its rule states every way in which it can fail. */
#define EFFORT(kind) .properties.effort = EFFORT_##kind
#define STATES_FAILURES .properties.states_failures = true

/* An element type given by its number in an attribute. 0 means `otherwise`. */
DType onnx_dtype_attribute(Rule *rule, const char *name, DType otherwise);
/* The type of the inputs from `first` up to `end`, which must all have the same. */
DType onnx_common_dtype(Rule *rule, size_t first, size_t end);

/* 0 or 1. Runtimes read any other number now as true and now as false. */
bool onnx_flag(Rule *rule, const char *name, bool otherwise);
/* An attribute that must be at least 1. With `otherwise` 0 it must also be there. */
Expr onnx_count_attribute(Rule *rule, const char *name, int64_t otherwise);
/* The place of a string attribute in `choices`, which end with NULL. The first is the default. */
int onnx_choice_attribute(Rule *rule, const char *name, const char *const *choices);
/* Some kernels return before they look at their arguments, if a tensor of this shape is empty. A
 * rule may refuse the node only if this is true. */
bool onnx_assume_checked(Rule *rule, Shape shape);
/* Whether the axis is within the rank, which is known. If not, only such a node is let through. */
bool onnx_has_axis_unless_empty(Rule *rule, Shape shape, int64_t axis);
int onnx_axis_attribute(Rule *rule, int64_t otherwise, int rank);

/* A list that older versions take as an attribute, and newer ones as an input. Empty if absent. */
Ints onnx_list_argument(Rule *rule, const char *name, size_t input);
/* The axes that such a list names, counted from the front. If it is empty they are the first
 * `count`. NULL if they are not known. Refuses another number than `count`, and repeats. */
const int *onnx_listed_axes(Rule *rule, Ints axes, int count, int rank);
/* The items of an input that must hold `count`. */
const Expr *onnx_ints_of_length(Rule *rule, size_t input, int count, const char *what);
/* A scalar input of any numeric type, cut to an integer. */
Expr onnx_number_as_integer(Rule *rule, size_t index);

/* `size`, or if that is unknown a symbol for a size that comes from a tensor's contents. */
Expr onnx_size_or_data(Rule *rule, Expr size, Expr lower, Expr upper);
/* So many such symbols. A negative rank is unknown. */
Shape onnx_data_shape(Rule *rule, int rank);
/* The shape that an input's elements spell. */
Shape onnx_shape_argument(Rule *rule, size_t input);
Shape onnx_shape_of(Rule *rule, Ints ints);

/* Requires the input, if it is there, to have this shape. */
void onnx_require_shape(Rule *rule, size_t input, const char *what, Shape shape);
/* Promises no run unless it has. */
void onnx_doubt_shape(Rule *rule, size_t input, Shape shape, const char *reason);

/* Counts so many operations for each element of a shape. */
void onnx_count_arithmetic(Rule *rule, Shape shape, int operations);

/* A rule: the first output has the first input's shape, and the type `variant` or else its type. */
void onnx_infer_like_input(Rule *rule);

#endif
