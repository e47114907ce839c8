/* Operations on each element. Floats are computed in float64 and then rounded to their type. For
 * the four basic operations and the square root, that gives the very result of IEEE 754. */
#include "base/integer.h"
#include "evaluate/recipe.h"

#include <math.h>

enum { MOST_OPERANDS = 3 };

typedef struct Elementwise Elementwise;
typedef Number Batch[NUMBERS_IN_BATCH];

struct Elementwise {
    Recipe recipe;
    /* Takes a batch for each operand, and leaves the results in the first. */
    void (*apply)(const Elementwise *self, Batch *batches, size_t count);
    int op;
};

static void apply_to_parts(const Elementwise *self, const char *const *data, size_t count,
                           char *out, Arena *scratch)
{
    DType dtype = self->recipe.tensor.dtype;
    Batch *batches = arena_alloc(scratch, MOST_OPERANDS * sizeof(Batch));
    for (size_t done = 0; done < count; done += NUMBERS_IN_BATCH) {
        size_t length = count - done < NUMBERS_IN_BATCH ? count - done : NUMBERS_IN_BATCH;
        for (size_t i = 0; i < self->recipe.operand_count; i++) {
            DType from = self->recipe.operands[i]->dtype;
            numbers_read(from, data[i] + done * dtype_width(from), length, batches[i]);
        }
        self->apply(self, batches, length);
        numbers_write(dtype, batches[0], length, out + done * dtype_width(dtype));
    }
}

/* An operand that comes in small parts is read in those, even if another must be read at once. */
static void compute_elementwise(const Tensor *tensor, size_t first, size_t count, char *out,
                                Arena *scratch)
{
    const Elementwise *self = (const Elementwise *)tensor;
    const Tensor *const *operands = self->recipe.operands;
    const char *whole[MOST_OPERANDS] = {0};
    for (size_t i = 0; i < self->recipe.operand_count; i++) {
        if (!i && operands[0]->compute && operands[0]->dtype == tensor->dtype &&
            operands[0]->part_size > USUAL_PART) {
            operands[0]->compute(operands[0], first, count, out, scratch);
            whole[0] = out;
        } else if (operands[i]->part_size != USUAL_PART) {
            whole[i] = tensor_part(operands[i], first, count, scratch);
        }
    }
    for (size_t done = 0; done < count; done += USUAL_PART) {
        size_t length = count - done < USUAL_PART ? count - done : USUAL_PART;
        ArenaMark mark = arena_mark(scratch);
        const char *data[MOST_OPERANDS] = {0};
        for (size_t i = 0; i < self->recipe.operand_count; i++)
            data[i] = whole[i] ? whole[i] + done * dtype_width(operands[i]->dtype)
                               : tensor_part(operands[i], first + done, length, scratch);
        apply_to_parts(self, data, length, out + done * dtype_width(tensor->dtype), scratch);
        arena_release(scratch, mark);
    }
}

static const Tensor *make_elementwise(Evaluator *evaluator, Elementwise self, DType dtype,
                                      const Tensor *const *operands, size_t count)
{
    int64_t sizes[LIMIT_RANK];
    Sizes result = {0, sizes};
    for (size_t i = 0; i < count; i++)
        if (!sizes_broadcast(&result.rank, sizes, sizes_of(operands[i])))
            return NULL;
    const Tensor *expanded[MOST_OPERANDS];
    for (size_t i = 0; i < count; i++) {
        expanded[i] = tensor_expand(evaluator, operands[i], result);
        if (!expanded[i])
            return NULL;
    }
    self.recipe =
        (Recipe){recipe_head(dtype, result, compute_elementwise), expanded, .operand_count = count};
    return recipe_finish(evaluator, &self.recipe, sizeof self);
}

const Tensor *elementwise_transposed(Evaluator *evaluator, const Tensor *tensor, const int *order)
{
    if (tensor->compute != compute_elementwise)
        return NULL;
    const Elementwise *self = (const Elementwise *)tensor;
    const Tensor *operands[MOST_OPERANDS];
    for (size_t i = 0; i < self->recipe.operand_count; i++) {
        operands[i] = tensor_transpose(evaluator, self->recipe.operands[i], order);
        if (!operands[i])
            return NULL;
    }
    return make_elementwise(evaluator, *self, tensor->dtype, operands, self->recipe.operand_count);
}

static DType operand_dtype(const Elementwise *self)
{
    return self->recipe.operands[0]->dtype;
}

static double negate(double x)
{
    return -x;
}

static double sign(double x)
{
    return (x > 0) - (x < 0);
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double softplus(double x)
{
    return x > 0 ? x + log1p(exp(-x)) : log1p(exp(x));
}

static void apply_unary_to_reals(const Elementwise *self, Batch *batches, size_t count)
{
    static double (*const functions[])(double) = {
        [UNARY_ABS] = fabs,    [UNARY_NEGATE] = negate,   [UNARY_SIGN] = sign,
        [UNARY_FLOOR] = floor, [UNARY_CEIL] = ceil,       [UNARY_ROUND] = nearbyint,
        [UNARY_SQRT] = sqrt,   [UNARY_EXP] = exp,         [UNARY_LOG] = log,
        [UNARY_SIN] = sin,     [UNARY_COS] = cos,         [UNARY_TAN] = tan,
        [UNARY_ASIN] = asin,   [UNARY_ACOS] = acos,       [UNARY_ATAN] = atan,
        [UNARY_SINH] = sinh,   [UNARY_COSH] = cosh,       [UNARY_TANH] = tanh,
        [UNARY_ASINH] = asinh, [UNARY_ACOSH] = acosh,     [UNARY_ATANH] = atanh,
        [UNARY_ERF] = erf,     [UNARY_SIGMOID] = sigmoid, [UNARY_SOFTPLUS] = softplus,
    };
    for (size_t i = 0; i < count; i++)
        batches[0][i].real = functions[self->op](batches[0][i].real);
}

static void apply_unary_to_integers(const Elementwise *self, Batch *batches, size_t count)
{
    DType dtype = operand_dtype(self);
    for (Number *x = batches[0]; x < batches[0] + count; x++) {
        bool is_negative = dtype != DTYPE_UINT64 && x->integer < 0;
        if (self->op == UNARY_NOT)
            x->bits = dtype == DTYPE_BOOL ? !x->bits : ~x->bits;
        else if (self->op == UNARY_SIGN)
            x->integer = is_negative ? -1 : x->bits != 0;
        else if (self->op == UNARY_NEGATE || is_negative)
            x->bits = 0 - x->bits;
    }
}

const Tensor *tensor_unary(Evaluator *evaluator, Unary op, const Tensor *tensor)
{
    if (!tensor)
        return NULL;
    bool is_float = dtype_is_float(tensor->dtype);
    if ((is_float ? op == UNARY_NOT : op > UNARY_NOT) ||
        (tensor->dtype == DTYPE_BOOL && op != UNARY_NOT) ||
        (op == UNARY_SIGN && tensor_survey(evaluator, tensor).has_nan))
        return NULL;
    Elementwise self = {.apply = is_float ? apply_unary_to_reals : apply_unary_to_integers,
                        .op = (int)op};
    return make_elementwise(evaluator, self, tensor->dtype, &tensor, 1);
}

/* `order` is negative, zero or positive, as the first operand is less, equal or greater. */
static bool order_satisfies(Pairwise op, int order)
{
    if (!order)
        return op != PAIR_LESS && op != PAIR_GREATER;
    return op != PAIR_EQUAL && (order < 0) == (op == PAIR_LESS || op == PAIR_LESS_OR_EQUAL);
}

static Number combine_reals(Pairwise op, double a, double b)
{
    if (op >= PAIR_EQUAL)
        return (Number){.integer = !isunordered(a, b) && order_satisfies(op, (a > b) - (a < b))};
    if (op == PAIR_MIN || op == PAIR_MAX)
        return (Number){isnan(b) || (op == PAIR_MIN ? b < a : b > a) ? b : a};
    return (Number){op == PAIR_POWER ? pow(a, b) : fmod(a, b)};
}

/* Weights take the first four, so those have loops that the compiler can vectorize. */
static void apply_binary_to_reals(const Elementwise *self, Batch *batches, size_t count)
{
    Number *a = batches[0];
    const Number *b = batches[1];
    switch (self->op) {
    case PAIR_ADD:
        for (size_t i = 0; i < count; i++)
            a[i].real += b[i].real;
        break;
    case PAIR_SUBTRACT:
        for (size_t i = 0; i < count; i++)
            a[i].real -= b[i].real;
        break;
    case PAIR_MULTIPLY:
        for (size_t i = 0; i < count; i++)
            a[i].real *= b[i].real;
        break;
    case PAIR_DIVIDE:
        for (size_t i = 0; i < count; i++)
            a[i].real /= b[i].real;
        break;
    default:
        for (size_t i = 0; i < count; i++)
            a[i] = combine_reals((Pairwise)self->op, a[i].real, b[i].real);
    }
}

static uint64_t combine_integers(Pairwise op, Number a, Number b, bool is_unsigned)
{
    bool is_less = is_unsigned ? a.bits < b.bits : a.integer < b.integer;
    switch (op) {
    case PAIR_ADD:
        return a.bits + b.bits;
    case PAIR_SUBTRACT:
        return a.bits - b.bits;
    case PAIR_MULTIPLY:
        return a.bits * b.bits;
    case PAIR_DIVIDE:
        return is_unsigned ? a.bits / b.bits : (uint64_t)(a.integer / b.integer);
    case PAIR_REMAINDER:
        return is_unsigned ? a.bits % b.bits : (uint64_t)(a.integer % b.integer);
    case PAIR_MODULO:
        return is_unsigned ? a.bits % b.bits : (uint64_t)int_floor_mod(a.integer, b.integer);
    case PAIR_MIN:
    case PAIR_MAX:
        return is_less == (op == PAIR_MIN) ? a.bits : b.bits;
    case PAIR_AND:
        return a.bits & b.bits;
    case PAIR_OR:
        return a.bits | b.bits;
    case PAIR_XOR:
        return a.bits ^ b.bits;
    case PAIR_SHIFT_LEFT:
        return a.bits << b.bits;
    case PAIR_SHIFT_RIGHT:
        return a.bits >> b.bits;
    default:
        return order_satisfies(op, is_less ? -1 : a.bits != b.bits);
    }
}

static void apply_binary_to_integers(const Elementwise *self, Batch *batches, size_t count)
{
    bool is_unsigned = dtype_is_unsigned(operand_dtype(self));
    for (size_t i = 0; i < count; i++)
        batches[0][i].bits =
            combine_integers((Pairwise)self->op, batches[0][i], batches[1][i], is_unsigned);
}

static double least_integer(DType dtype)
{
    return dtype_is_unsigned(dtype) ? 0 : -ldexp(1, dtype_bits(dtype) - 1);
}

/* The least integer has no negative, and dividing it by -1 stops the processor. */
static bool can_divide(Evaluator *evaluator, const Tensor *a, const Tensor *b)
{
    Survey divisors = tensor_survey(evaluator, b);
    return divisors.least_magnitude != 0 &&
           (dtype_is_float(a->dtype) || divisors.least > -1 ||
            tensor_survey(evaluator, a).least > least_integer(a->dtype));
}

static bool is_defined(Evaluator *evaluator, Pairwise op, const Tensor *a, const Tensor *b)
{
    bool is_float = dtype_is_float(a->dtype);
    if (op >= PAIR_AND && op <= PAIR_XOR)
        return !is_float;
    if (op == PAIR_SHIFT_LEFT || op == PAIR_SHIFT_RIGHT)
        return dtype_is_unsigned(a->dtype) &&
               tensor_survey(evaluator, b).greatest < dtype_bits(a->dtype);
    if (a->dtype == DTYPE_BOOL)
        return op == PAIR_EQUAL;
    if (op == (is_float ? PAIR_MODULO : PAIR_POWER))
        return false;
    return op < PAIR_DIVIDE || op > PAIR_MODULO || can_divide(evaluator, a, b);
}

const Tensor *tensor_binary(Evaluator *evaluator, Pairwise op, const Tensor *a, const Tensor *b)
{
    if (!a || !b || a->dtype != b->dtype || !is_defined(evaluator, op, a, b))
        return NULL;
    Elementwise self = {
        .apply = dtype_is_float(a->dtype) ? apply_binary_to_reals : apply_binary_to_integers,
        .op = (int)op,
    };
    return make_elementwise(evaluator, self, op >= PAIR_EQUAL ? DTYPE_BOOL : a->dtype,
                            (const Tensor *[]){a, b}, 2);
}

const Tensor *tensor_with_number(Evaluator *evaluator, Pairwise op, const Tensor *a, double b)
{
    return a ? tensor_binary(evaluator, op, a, tensor_scalar(evaluator, a->dtype, b)) : NULL;
}

static void apply_where(const Elementwise *self, Batch *batches, size_t count)
{
    (void)self;
    for (size_t i = 0; i < count; i++)
        batches[0][i] = batches[batches[0][i].bits ? 1 : 2][i];
}

const Tensor *tensor_where(Evaluator *evaluator, const Tensor *condition, const Tensor *a,
                           const Tensor *b)
{
    if (!condition || !a || !b || condition->dtype != DTYPE_BOOL || a->dtype != b->dtype)
        return NULL;
    return make_elementwise(evaluator, (Elementwise){.apply = apply_where}, a->dtype,
                            (const Tensor *[]){condition, a, b}, 3);
}

/* Going through float64 would round a large integer twice. */
static double integer_as_real(Number x, DType from, DType to)
{
    if (to == DTYPE_FLOAT64)
        return from == DTYPE_UINT64 ? (double)x.bits : (double)x.integer;
    return from == DTYPE_UINT64 ? (float)x.bits : (float)x.integer;
}

static void apply_cast(const Elementwise *self, Batch *batches, size_t count)
{
    DType from = operand_dtype(self);
    DType to = self->recipe.tensor.dtype;
    bool is_from_float = dtype_is_float(from);
    if (is_from_float == dtype_is_float(to) && to != DTYPE_BOOL)
        return; /* Writing the numbers rounds or wraps them. */
    for (Number *x = batches[0]; x < batches[0] + count; x++) {
        if (to == DTYPE_BOOL)
            x->bits = is_from_float ? x->real != 0 : x->bits != 0;
        else if (!is_from_float)
            x->real = integer_as_real(*x, from, to);
        else
            x->bits = x->real < 0 ? (uint64_t)(int64_t)x->real : (uint64_t)x->real;
    }
}

const Tensor *tensor_cast(Evaluator *evaluator, const Tensor *tensor, DType dtype)
{
    if (!tensor || tensor->dtype == dtype)
        return tensor;
    if (!tensor_can_be_operand(&(Tensor){.dtype = dtype}))
        return NULL;
    if (dtype_is_float(tensor->dtype) && dtype_family(dtype) == FAMILY_INTEGER) {
        Survey survey = tensor_survey(evaluator, tensor);
        double least = least_integer(dtype);
        if (survey.has_nan || trunc(survey.least) < least ||
            survey.greatest >= least + ldexp(1, dtype_bits(dtype)))
            return NULL;
    }
    return make_elementwise(evaluator, (Elementwise){.apply = apply_cast}, dtype, &tensor, 1);
}
