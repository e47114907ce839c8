/* What the values that no free axis reaches hold. */
#ifndef SHAPEC_FORMATS_ONNX_GENERALIZE_CONSTANTS_H
#define SHAPEC_FORMATS_ONNX_GENERALIZE_CONSTANTS_H

#include "evaluate/evaluate.h"
#include "formats/onnx/generalize/operands.h"

typedef struct {
    Arena *arena;
    const Rewrite *rewrite;
    uint32_t value_count;
    struct Constant *values; /* By ValueId: what has been worked out. */
    Evaluator evaluator;
} Constants;

Constants constants_new(Arena *arena, const Rewrite *rewrite);

/* The value's elements, if they are stored or can be computed from those that are. Else NULL. */
const Tensor *constant_tensor(Constants *constants, ValueId id);
/* The same as numbers, of which there are `count`. */
const double *constant_numbers(Constants *constants, ValueId id, int64_t *count);

/* Whether the value provably repeats along a factor of one axis, whose size is
 * `outer * count * inner`. `inner` is -1 if it is not a number. */
bool repeats_along(Constants *constants, ValueId id, int axis, int64_t count, int64_t inner);

#endif
