/* Arithmetic on stored tensors, the same for every format.
 *
 * A small result is computed at once. A large one is a recipe, which is followed each time that
 * its elements are read, so making one costs next to nothing. Whatever could go wrong is checked
 * when the recipe is made: a function gives NULL if its operands do not fit together, if a result
 * is undefined, or if it is past a limit. Any operand may be NULL, and then so is the result. */
#ifndef SHAPEC_EVALUATE_EVALUATE_H
#define SHAPEC_EVALUATE_EVALUATE_H

#include "ir/literal.h"

typedef struct {
    Arena *arena;          /* For the results. It is not the context's scratch arena. */
    int64_t most_elements; /* Of any result. */
} Evaluator;

typedef struct {
    int rank;
    const int64_t *sizes;
} Sizes;

static inline Sizes sizes_of(const Tensor *tensor)
{
    return (Sizes){tensor->rank, tensor->sizes};
}

bool sizes_equal(Sizes a, Sizes b);
/* The product of the sizes from axis `first` up to `end`. Saturates. */
int64_t sizes_product(Sizes sizes, int first, int end);

/* Making and reading. An operand is a boolean, an integer or a float of at least 8 bits. */

bool tensor_can_be_operand(const Tensor *tensor);
const Tensor *tensor_of_integers(Evaluator *evaluator, DType dtype, Sizes sizes,
                                 const int64_t *values);
const Tensor *tensor_of_reals(Evaluator *evaluator, DType dtype, Sizes sizes, const double *values);
/* A scalar of any type that holds the value. */
const Tensor *tensor_scalar(Evaluator *evaluator, DType dtype, double value);
/* 0, 1, 2 and so on along `axis`, in int64. The other axes have size 1. */
const Tensor *tensor_count_up(Evaluator *evaluator, int rank, int axis, int64_t count);

/* All the elements, in `arena`. The first gives NULL unless they are integers or booleans. */
int64_t *tensor_integers(const Tensor *tensor, Arena *arena);
double *tensor_reals(const Tensor *tensor, Arena *arena);

typedef struct {
    double least, greatest; /* Without NaNs. Infinite, and the wrong way round, if there is none. */
    double least_magnitude; /* Likewise. */
    bool has_nan;
} Survey;

Survey tensor_survey(Evaluator *evaluator, const Tensor *tensor);
/* Whether each element is a finite number. */
bool tensor_is_finite(Evaluator *evaluator, const Tensor *tensor);
/* Whether there are elements, and each is this number. */
bool tensor_is_all(Evaluator *evaluator, const Tensor *tensor, double value);

/* Moving elements. An axis is counted from the front. */

const Tensor *tensor_reshape(Evaluator *evaluator, const Tensor *tensor, Sizes sizes);
/* Axis i of the result is axis order[i]. `order` must be a permutation. */
const Tensor *tensor_transpose(Evaluator *evaluator, const Tensor *tensor, const int *order);
const Tensor *tensor_move_axis(Evaluator *evaluator, const Tensor *tensor, int from, int to);
const Tensor *tensor_slice(Evaluator *evaluator, const Tensor *tensor, int axis, int64_t first,
                           int64_t count, int64_t step);
const Tensor *tensor_expand(Evaluator *evaluator, const Tensor *tensor, Sizes sizes);
const Tensor *tensor_concat(Evaluator *evaluator, const Tensor *const *parts, size_t count,
                            int axis);
/* The axis is replaced by those of `indices`. A negative index counts from the back. */
const Tensor *tensor_take(Evaluator *evaluator, const Tensor *tensor, int axis,
                          const Tensor *indices);

/* Elementwise operations. The operands have one type, and are broadcast. Integers wrap around. */

typedef enum {
    UNARY_ABS,
    UNARY_NEGATE,
    UNARY_SIGN,
    UNARY_NOT, /* Logical for booleans, and bitwise for integers. */
    /* The rest take only floats. */
    UNARY_FLOOR,
    UNARY_CEIL,
    UNARY_ROUND, /* To even on a tie. */
    UNARY_SQRT,
    UNARY_EXP,
    UNARY_LOG,
    UNARY_SIN,
    UNARY_COS,
    UNARY_TAN,
    UNARY_ASIN,
    UNARY_ACOS,
    UNARY_ATAN,
    UNARY_SINH,
    UNARY_COSH,
    UNARY_TANH,
    UNARY_ASINH,
    UNARY_ACOSH,
    UNARY_ATANH,
    UNARY_ERF,
    UNARY_SIGMOID,
    UNARY_SOFTPLUS,
} Unary;

typedef enum {
    PAIR_ADD,
    PAIR_SUBTRACT,
    PAIR_MULTIPLY,
    PAIR_DIVIDE,    /* Integers are rounded toward zero. No divisor may be zero. */
    PAIR_REMAINDER, /* It has the sign of the dividend. */
    PAIR_MODULO,    /* It has the sign of the divisor. Not for floats. */
    PAIR_POWER,     /* Only for floats. */
    PAIR_MIN,       /* These two pass a NaN on. */
    PAIR_MAX,
    PAIR_AND, /* These five are not for floats. */
    PAIR_OR,
    PAIR_XOR,
    PAIR_SHIFT_LEFT,
    PAIR_SHIFT_RIGHT,
    PAIR_EQUAL, /* The rest give booleans. */
    PAIR_LESS,
    PAIR_LESS_OR_EQUAL,
    PAIR_GREATER,
    PAIR_GREATER_OR_EQUAL,
} Pairwise;

const Tensor *tensor_unary(Evaluator *evaluator, Unary op, const Tensor *tensor);
const Tensor *tensor_binary(Evaluator *evaluator, Pairwise op, const Tensor *a, const Tensor *b);
/* The second operand is a number of the first one's type. */
const Tensor *tensor_with_number(Evaluator *evaluator, Pairwise op, const Tensor *a, double b);
const Tensor *tensor_where(Evaluator *evaluator, const Tensor *condition, const Tensor *a,
                           const Tensor *b);
/* A float that becomes an integer is rounded toward zero, and must then fit. */
const Tensor *tensor_cast(Evaluator *evaluator, const Tensor *tensor, DType dtype);

/* Operations along axes. They work in float64, and refuse integers too large for that. */

typedef enum {
    REDUCTION_SUM,
    REDUCTION_MEAN,
    REDUCTION_PRODUCT,
    REDUCTION_MIN,
    REDUCTION_MAX,
} Reduction;

/* Bit i of `axes` stands for axis i. The reduced axes stay, with size 1. They may not be empty. */
const Tensor *tensor_reduce(Evaluator *evaluator, Reduction op, const Tensor *tensor,
                            uint64_t axes);
/* Each sum includes the element at its own place, unless `is_exclusive`. */
const Tensor *tensor_running_sum(Evaluator *evaluator, const Tensor *tensor, int axis,
                                 bool is_exclusive);
/* The indices of the `count` least or greatest elements, in order. A tie goes to the first. */
const Tensor *tensor_rank_order(Evaluator *evaluator, const Tensor *tensor, int axis, int64_t count,
                                bool wants_greatest);
/* Of matrices or stacks of them: both have rank 2 or more, and the stacks are broadcast. */
const Tensor *tensor_matmul(Evaluator *evaluator, const Tensor *a, const Tensor *b);

#endif
