/* Operations that combine the elements along an axis. Each moves that axis to the end, and then
 * turns each row of its operand into a row of its result. */
#include "base/integer.h"
#include "evaluate/recipe.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A result is kept if it is small, and this many times smaller than its operand. */
    LARGEST_KEPT_SUMMARY = 1 << 16,
    LEAST_SHRINKING = 64,
};
#define LARGEST_EXACT_INTEGER 0x1p53
#define MOST_PRODUCTS 0x1p32 /* Of one matrix product: a few seconds. */

typedef struct RowWise RowWise;

struct RowWise {
    Recipe recipe;
    /* Fills `out`, which has the length of the result's last axis. */
    void (*apply)(const RowWise *self, const Number *row, size_t length, Number *out,
                  Arena *scratch);
    int option;
};

static size_t row_length(const Tensor *tensor)
{
    return (size_t)tensor->sizes[tensor->rank - 1];
}

static Number *new_numbers(Arena *scratch, size_t count)
{
    return arena_alloc(scratch, arena_array_size(scratch, count, sizeof(Number)));
}

/* Writes as much of row number `row` as lies among the `count` elements from `first` on. */
static void write_row(const Tensor *tensor, size_t row, const Number *numbers, size_t first,
                      size_t count, char *out)
{
    size_t start = row * row_length(tensor);
    size_t from = start > first ? start : first;
    size_t to = start + row_length(tensor);
    to = to < first + count ? to : first + count;
    numbers_write(tensor->dtype, numbers + (from - start), to - from,
                  out + (from - first) * dtype_width(tensor->dtype));
}

static void compute_rows(const Tensor *tensor, size_t first, size_t count, char *out,
                         Arena *scratch)
{
    const RowWise *self = (const RowWise *)tensor;
    const Tensor *operand = self->recipe.operands[0];
    size_t length = row_length(operand);
    size_t row = first / row_length(tensor);
    size_t end = (first + count - 1) / row_length(tensor) + 1;
    const char *data = tensor_part(operand, row * length, (end - row) * length, scratch);
    Number *numbers = new_numbers(scratch, length);
    Number *results = new_numbers(scratch, row_length(tensor));
    for (; row < end; row++, data += length * dtype_width(operand->dtype)) {
        numbers_read_as_reals(operand->dtype, data, length, numbers);
        self->apply(self, numbers, length, results, scratch);
        write_row(tensor, row, results, first, count, out);
    }
}

static const Tensor *make_rows(Evaluator *evaluator, RowWise self, const Tensor *operand,
                               DType dtype, int64_t length)
{
    if (!operand)
        return NULL;
    int64_t sizes[LIMIT_RANK];
    memcpy(sizes, operand->sizes, (size_t)operand->rank * sizeof *sizes);
    sizes[operand->rank - 1] = length;
    self.recipe = (Recipe){recipe_head(dtype, (Sizes){operand->rank, sizes}, compute_rows),
                           &operand, .operand_count = 1};
    self.recipe.tensor.part_size = row_length(operand) > USUAL_PART ? WHOLE : 0;
    const Tensor *result = recipe_finish(evaluator, &self.recipe, sizeof self);
    bool is_summary = result && tensor_count(result) <= LARGEST_KEPT_SUMMARY &&
                      tensor_count(result) <= tensor_count(operand) / LEAST_SHRINKING;
    return is_summary ? recipe_keep(evaluator, result) : result;
}

/* Whether the tensor holds floats, or integers that are smaller than the limit. */
static bool is_exact_below(Evaluator *evaluator, const Tensor *tensor, double limit)
{
    if (!tensor || dtype_is_float(tensor->dtype))
        return tensor != NULL;
    Survey survey = tensor_survey(evaluator, tensor);
    return survey.least > -limit && survey.greatest < limit;
}

static DType working_dtype(const Tensor *tensor)
{
    return dtype_is_float(tensor->dtype) ? tensor->dtype : DTYPE_FLOAT64;
}

static void reduce_row(const RowWise *self, const Number *row, size_t length, Number *out,
                       Arena *scratch)
{
    (void)scratch;
    double result = row[0].real;
    for (size_t i = 1; i < length; i++) {
        double value = row[i].real;
        if (self->option == REDUCTION_SUM || self->option == REDUCTION_MEAN)
            result += value;
        else if (self->option == REDUCTION_PRODUCT)
            result *= value;
        else if (self->option == REDUCTION_MIN ? value < result : value > result)
            result = value;
    }
    out->real = self->option == REDUCTION_MEAN ? result / (double)length : result;
}

const Tensor *tensor_reduce(Evaluator *evaluator, Reduction op, const Tensor *tensor, uint64_t axes)
{
    if (!tensor || !tensor_count(tensor))
        return NULL;
    int order[LIMIT_RANK];
    int64_t sizes[LIMIT_RANK];
    int placed = 0;
    for (unsigned is_reduced = 0; is_reduced < 2; is_reduced++)
        for (int axis = 0; axis < tensor->rank; axis++)
            if ((axes >> axis & 1) == is_reduced)
                order[placed++] = axis;
    for (int axis = 0; axis < tensor->rank; axis++)
        sizes[axis] = axes >> axis & 1 ? 1 : tensor->sizes[axis];
    Sizes result_sizes = {tensor->rank, sizes};
    int64_t row_count = sizes_product(result_sizes, 0, tensor->rank);
    int64_t length = tensor_count(tensor) / row_count;
    /* Runtimes differ in whether a NaN wins a comparison. */
    if (!is_exact_below(evaluator, tensor, LARGEST_EXACT_INTEGER / (double)length) ||
        (op >= REDUCTION_MIN && tensor_survey(evaluator, tensor).has_nan))
        return NULL;

    const Tensor *rows = tensor_reshape(evaluator, tensor_transpose(evaluator, tensor, order),
                                        (Sizes){2, (int64_t[]){row_count, length}});
    const Tensor *result = make_rows(evaluator, (RowWise){.apply = reduce_row, .option = (int)op},
                                     rows, working_dtype(tensor), 1);
    result = tensor_cast(evaluator, tensor_reshape(evaluator, result, result_sizes), tensor->dtype);
    return is_exact_below(evaluator, result, LARGEST_EXACT_INTEGER) ? result : NULL;
}

/* Each step is rounded, as in a runtime that adds from left to right. */
static void sum_along_row(const RowWise *self, const Number *row, size_t length, Number *out,
                          Arena *scratch)
{
    (void)scratch;
    bool is_wide = self->recipe.tensor.dtype == DTYPE_FLOAT64;
    double sum = 0;
    for (size_t i = 0; i < length; i++) {
        double next = is_wide ? sum + row[i].real : (float)(sum + row[i].real);
        out[i].real = self->option ? sum : next;
        sum = next;
    }
}

const Tensor *tensor_running_sum(Evaluator *evaluator, const Tensor *tensor, int axis,
                                 bool is_exclusive)
{
    if (!tensor || !tensor_count(tensor))
        return tensor;
    int last = tensor->rank - 1;
    if (!is_exact_below(evaluator, tensor, LARGEST_EXACT_INTEGER / (double)tensor->sizes[axis]))
        return NULL;
    const Tensor *sums =
        make_rows(evaluator, (RowWise){.apply = sum_along_row, .option = is_exclusive},
                  tensor_move_axis(evaluator, tensor, axis, last), working_dtype(tensor),
                  tensor->sizes[axis]);
    return tensor_move_axis(evaluator, tensor_cast(evaluator, sums, tensor->dtype), last, axis);
}

typedef struct {
    double key;
    int64_t index;
} Ranked;

static int compare_ranked(const void *a, const void *b)
{
    const Ranked *first = a;
    const Ranked *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return (first->index > second->index) - (first->index < second->index);
}

static void rank_row(const RowWise *self, const Number *row, size_t length, Number *out,
                     Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    Ranked *ranked = NEW_ARRAY(scratch, Ranked, length);
    for (size_t i = 0; i < length; i++)
        ranked[i] = (Ranked){self->option ? -row[i].real : row[i].real, (int64_t)i};
    qsort(ranked, length, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < row_length(&self->recipe.tensor); i++)
        out[i].integer = ranked[i].index;
    arena_release(scratch, mark);
}

const Tensor *tensor_rank_order(Evaluator *evaluator, const Tensor *tensor, int axis, int64_t count,
                                bool wants_greatest)
{
    if (!is_exact_below(evaluator, tensor, LARGEST_EXACT_INTEGER) || count > tensor->sizes[axis] ||
        tensor_survey(evaluator, tensor).has_nan)
        return NULL;
    int last = tensor->rank - 1;
    const Tensor *indices =
        make_rows(evaluator, (RowWise){.apply = rank_row, .option = wants_greatest},
                  tensor_move_axis(evaluator, tensor, axis, last), DTYPE_INT64, count);
    return tensor_move_axis(evaluator, indices, last, axis);
}

/* Both operands have the result's stack of matrices. */
static void compute_matmul(const Tensor *tensor, size_t first, size_t count, char *out,
                           Arena *scratch)
{
    const Tensor *a = ((const Recipe *)tensor)->operands[0];
    const Tensor *b = ((const Recipe *)tensor)->operands[1];
    size_t width = dtype_width(a->dtype);
    size_t rows = (size_t)tensor->sizes[tensor->rank - 2];
    size_t inner = row_length(a);
    size_t columns = row_length(b);
    size_t first_row = first / columns;
    size_t end = (first + count - 1) / columns + 1;
    const char *left = tensor_part(a, first_row * inner, (end - first_row) * inner, scratch);
    Number *factors = new_numbers(scratch, inner);
    Number *matrix = new_numbers(scratch, inner * columns);
    Number *sums = new_numbers(scratch, columns);
    for (size_t row = first_row; row < end; row++, left += inner * width) {
        if (row == first_row || row % rows == 0) {
            ArenaMark mark = arena_mark(scratch);
            size_t size = inner * columns;
            numbers_read_as_reals(b->dtype, tensor_part(b, row / rows * size, size, scratch), size,
                                  matrix);
            arena_release(scratch, mark);
        }
        numbers_read_as_reals(a->dtype, left, inner, factors);
        memset(sums, 0, columns * sizeof *sums);
        for (size_t k = 0; k < inner; k++) {
            double factor = factors[k].real;
            for (size_t column = 0; column < columns; column++)
                sums[column].real += factor * matrix[k * columns + column].real;
        }
        write_row(tensor, row, sums, first, count, out);
    }
}

const Tensor *tensor_matmul(Evaluator *evaluator, const Tensor *a, const Tensor *b)
{
    if (!a || !b || a->dtype != b->dtype || a->rank < 2 || b->rank < 2 ||
        a->sizes[a->rank - 1] != b->sizes[b->rank - 2])
        return NULL;
    int64_t sizes[LIMIT_RANK];
    int stack = 0;
    double inner = (double)a->sizes[a->rank - 1];
    double limit = sqrt(LARGEST_EXACT_INTEGER / (inner + 1));
    if (!sizes_broadcast(&stack, sizes, (Sizes){a->rank - 2, a->sizes}) ||
        !sizes_broadcast(&stack, sizes, (Sizes){b->rank - 2, b->sizes}) ||
        !is_exact_below(evaluator, a, limit) || !is_exact_below(evaluator, b, limit))
        return NULL;
    Sizes result = {stack + 2, sizes};
    const Tensor *operands[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        memcpy(sizes + stack, operands[i]->sizes + operands[i]->rank - 2, 2 * sizeof *sizes);
        operands[i] = tensor_expand(evaluator, operands[i], result);
    }
    sizes[stack] = a->sizes[a->rank - 2];
    if (!operands[0] || !operands[1] ||
        (double)sizes_product(result, 0, result.rank) * inner > MOST_PRODUCTS)
        return NULL;
    Recipe recipe = {recipe_head(working_dtype(a), result, compute_matmul), operands,
                     .operand_count = 2};
    /* Each part reads a whole matrix of `b`. */
    recipe.tensor.part_size = (size_t)sizes_product(sizes_of(b), b->rank - 2, b->rank);
    return tensor_cast(evaluator, recipe_finish(evaluator, &recipe, sizeof recipe), a->dtype);
}
