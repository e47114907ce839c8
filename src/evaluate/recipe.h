/* What the kinds of computed tensor share. */
#ifndef SHAPEC_EVALUATE_RECIPE_H
#define SHAPEC_EVALUATE_RECIPE_H

#include "base/context.h"
#include "base/limits.h"
#include "evaluate/evaluate.h"

/* The first member of each kind's own structure. */
typedef struct {
    Tensor tensor;
    const Tensor *const *operands;
    size_t operand_count;
    uint32_t depth; /* Of the recipes that reading it follows, itself included. */
    uint64_t steps; /* How many those are. One that is used twice counts twice. */
} Recipe;

enum { USUAL_PART = 1 << 16 }; /* Elements. A few such parts fit in a processor's cache. */
#define WHOLE SIZE_MAX /* The part size of a tensor of which any part costs as much as all. */

/* Completes a recipe whose tensor has its type, sizes and computer. `recipe` is the head of a
 * structure of `size` bytes, which is copied, as are the sizes and the list of operands. Its parts
 * are at least as large as its operands'. */
const Tensor *recipe_finish(Evaluator *evaluator, Recipe *recipe, size_t size);
/* Computes a tensor now, and keeps its elements. */
const Tensor *recipe_keep(Evaluator *evaluator, const Tensor *tensor);

/* An elementwise recipe on its transposed operands. NULL for any other tensor. */
const Tensor *elementwise_transposed(Evaluator *evaluator, const Tensor *tensor, const int *order);

static inline Tensor recipe_head(DType dtype, Sizes sizes, TensorComputer compute)
{
    return (Tensor){dtype, .rank = sizes.rank, .sizes = sizes.sizes, .compute = compute};
}

static inline size_t dtype_width(DType dtype)
{
    return (size_t)dtype_bits(dtype) / 8;
}

static inline bool dtype_is_float(DType dtype)
{
    return dtype_family(dtype) == FAMILY_FLOAT;
}

/* Widens `sizes`, which has `*rank` axes, so that `other` broadcasts to it. False if it cannot. */
bool sizes_broadcast(int *rank, int64_t sizes[LIMIT_RANK], Sizes other);

/* An element while it is worked on: `real` for a float, and otherwise `integer`. */
typedef union {
    double real;
    int64_t integer;
    uint64_t bits;
} Number;

enum { NUMBERS_IN_BATCH = 512 };

void numbers_read(DType dtype, const char *data, size_t count, Number *numbers);
void numbers_write(DType dtype, const Number *numbers, size_t count, char *data);
/* Reads elements of any type into `real`. */
void numbers_read_as_reals(DType dtype, const char *data, size_t count, Number *numbers);

#endif
