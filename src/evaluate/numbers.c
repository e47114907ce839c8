/* Between a tensor's bytes and numbers in C. */
#include "base/integer.h"
#include "evaluate/recipe.h"

#include <math.h>

/* With a constant width, each of these two is one move. */
static inline uint64_t load(const char *data, size_t index, size_t width)
{
    uint64_t bits = 0;
    memcpy(&bits, data + index * width, width);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(bits) : bits;
}

static inline void store(char *data, size_t index, size_t width, uint64_t bits)
{
    bits = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(bits) : bits;
    memcpy(data + index * width, &bits, width);
}

typedef union {
    uint32_t bits;
    float real;
} Single;

static void read_bits(size_t width, const char *data, size_t count, Number *numbers)
{
    for (size_t i = 0; i < count; i++)
        numbers[i].bits = width == 1   ? load(data, i, 1)
                          : width == 2 ? load(data, i, 2)
                          : width == 4 ? load(data, i, 4)
                                       : load(data, i, 8);
}

void numbers_read(DType dtype, const char *data, size_t count, Number *numbers)
{
    if (dtype == DTYPE_FLOAT32) {
        for (size_t i = 0; i < count; i++)
            numbers[i].real = (Single){(uint32_t)load(data, i, 4)}.real;
        return;
    }
    read_bits(dtype_width(dtype), data, count, numbers);
    if (dtype == DTYPE_BOOL) {
        for (size_t i = 0; i < count; i++)
            numbers[i].bits = numbers[i].bits != 0;
    } else if (dtype_is_float(dtype)) {
        for (size_t i = 0; dtype != DTYPE_FLOAT64 && i < count; i++)
            numbers[i].real = float_from_bits(dtype, numbers[i].bits);
    } else if (!dtype_is_unsigned(dtype)) {
        uint64_t sign = (uint64_t)1 << (dtype_bits(dtype) - 1);
        for (size_t i = 0; i < count; i++)
            numbers[i].bits = (numbers[i].bits ^ sign) - sign;
    }
}

void numbers_write(DType dtype, const Number *numbers, size_t count, char *data)
{
    if (dtype == DTYPE_FLOAT32) {
        for (size_t i = 0; i < count; i++)
            store(data, i, 4, (Single){.real = (float)numbers[i].real}.bits);
        return;
    }
    size_t width = dtype_width(dtype);
    /* Runtimes compute narrow floats in float32, and so round twice. */
    bool is_narrow_float = dtype_is_float(dtype) && dtype != DTYPE_FLOAT64;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits =
            is_narrow_float ? float_to_bits(dtype, (float)numbers[i].real) : numbers[i].bits;
        if (width == 1)
            store(data, i, 1, bits);
        else if (width == 2)
            store(data, i, 2, bits);
        else if (width == 4)
            store(data, i, 4, bits);
        else
            store(data, i, 8, bits);
    }
}

void numbers_read_as_reals(DType dtype, const char *data, size_t count, Number *numbers)
{
    numbers_read(dtype, data, count, numbers);
    if (dtype_is_float(dtype))
        return;
    for (size_t i = 0; i < count; i++)
        numbers[i].real =
            dtype == DTYPE_UINT64 ? (double)numbers[i].bits : (double)numbers[i].integer;
}

bool tensor_can_be_operand(const Tensor *tensor)
{
    DTypeFamily family = dtype_family(tensor->dtype);
    return dtype_has_float_codec(tensor->dtype) ||
           ((family == FAMILY_BOOL || family == FAMILY_INTEGER) && dtype_width(tensor->dtype));
}

/* `values` are eight bytes each, and of the type's own family. */
static const Tensor *tensor_of_numbers(Evaluator *evaluator, DType dtype, Sizes sizes,
                                       const void *values)
{
    Arena *arena = evaluator->arena;
    Tensor tensor = {dtype, .rank = sizes.rank};
    tensor.sizes = arena_copy(arena, sizes.sizes, (size_t)sizes.rank * sizeof *sizes.sizes);
    size_t count = (size_t)tensor_count(&tensor);
    size_t width = dtype_width(dtype);
    char *data = arena_alloc(arena, arena_array_size(arena, count, width));
    for (size_t i = 0; i < count; i++) {
        Number number;
        memcpy(&number, (const char *)values + i * sizeof number, sizeof number);
        numbers_write(dtype, &number, 1, data + i * width);
    }
    tensor.data = (Str){data, count * width};
    return arena_copy(arena, &tensor, sizeof tensor);
}

const Tensor *tensor_of_integers(Evaluator *evaluator, DType dtype, Sizes sizes,
                                 const int64_t *values)
{
    return tensor_of_numbers(evaluator, dtype, sizes, values);
}

const Tensor *tensor_of_reals(Evaluator *evaluator, DType dtype, Sizes sizes, const double *values)
{
    return tensor_of_numbers(evaluator, dtype, sizes, values);
}

const Tensor *tensor_scalar(Evaluator *evaluator, DType dtype, double value)
{
    return dtype_is_float(dtype)
               ? tensor_of_reals(evaluator, dtype, (Sizes){0}, &value)
               : tensor_cast(evaluator, tensor_scalar(evaluator, DTYPE_FLOAT64, value), dtype);
}

static void count_up(const Tensor *tensor, size_t first, size_t count, char *out, Arena *scratch)
{
    (void)tensor, (void)scratch;
    for (size_t i = 0; i < count; i++)
        store(out, i, sizeof(int64_t), first + i);
}

const Tensor *tensor_count_up(Evaluator *evaluator, int rank, int axis, int64_t count)
{
    int64_t sizes[LIMIT_RANK];
    for (int i = 0; i < rank; i++)
        sizes[i] = i == axis ? count : 1;
    Recipe recipe = {.tensor = recipe_head(DTYPE_INT64, (Sizes){rank, sizes}, count_up)};
    return recipe_finish(evaluator, &recipe, sizeof recipe);
}

typedef void (*NumberReader)(DType dtype, const char *data, size_t count, Number *numbers);

static void *read_all(const Tensor *tensor, Arena *arena, NumberReader read)
{
    size_t count = (size_t)tensor_count(tensor);
    char *values = arena_alloc(arena, arena_array_size(arena, count, sizeof(Number)));
    ArenaMark mark = arena_mark(arena);
    const char *data = tensor_part(tensor, 0, count, arena);
    for (size_t done = 0; done < count; done += NUMBERS_IN_BATCH) {
        Number numbers[NUMBERS_IN_BATCH];
        size_t length = count - done < NUMBERS_IN_BATCH ? count - done : NUMBERS_IN_BATCH;
        read(tensor->dtype, data + done * dtype_width(tensor->dtype), length, numbers);
        memcpy(values + done * sizeof *numbers, numbers, length * sizeof *numbers);
    }
    arena_release(arena, mark);
    return values;
}

int64_t *tensor_integers(const Tensor *tensor, Arena *arena)
{
    return tensor && !dtype_is_float(tensor->dtype) ? read_all(tensor, arena, numbers_read) : NULL;
}

double *tensor_reals(const Tensor *tensor, Arena *arena)
{
    return tensor ? read_all(tensor, arena, numbers_read_as_reals) : NULL;
}

typedef struct {
    DType dtype;
    Survey survey;
} Surveyor;

static void survey_piece(void *user, Str piece)
{
    Surveyor *surveyor = user;
    Survey survey = surveyor->survey;
    size_t width = dtype_width(surveyor->dtype);
    for (size_t done = 0, count = piece.size / width; done < count; done += NUMBERS_IN_BATCH) {
        Number numbers[NUMBERS_IN_BATCH];
        size_t length = count - done < NUMBERS_IN_BATCH ? count - done : NUMBERS_IN_BATCH;
        numbers_read_as_reals(surveyor->dtype, piece.data + done * width, length, numbers);
        for (size_t i = 0; i < length; i++) {
            double value = numbers[i].real;
            double magnitude = fabs(value);
            survey.least = value < survey.least ? value : survey.least;
            survey.greatest = value > survey.greatest ? value : survey.greatest;
            survey.least_magnitude =
                magnitude < survey.least_magnitude ? magnitude : survey.least_magnitude;
            survey.has_nan |= isnan(value) != 0;
        }
    }
    surveyor->survey = survey;
}

Survey tensor_survey(Evaluator *evaluator, const Tensor *tensor)
{
    Surveyor surveyor = {tensor->dtype, {INFINITY, -INFINITY, INFINITY, false}};
    tensor_stream(tensor, &evaluator->arena->context->scratch, survey_piece, &surveyor);
    return surveyor.survey;
}

bool tensor_is_finite(Evaluator *evaluator, const Tensor *tensor)
{
    if (!tensor)
        return false;
    Survey survey = tensor_survey(evaluator, tensor);
    return !survey.has_nan && survey.least > -INFINITY && survey.greatest < INFINITY;
}

bool tensor_is_all(Evaluator *evaluator, const Tensor *tensor, double value)
{
    if (!tensor || !tensor_count(tensor))
        return false;
    Arena *scratch = &evaluator->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Number first;
    numbers_read_as_reals(tensor->dtype, tensor_part(tensor, 0, 1, scratch), 1, &first);
    arena_release(scratch, mark);
    if (first.real != value)
        return false;
    Survey survey = tensor_survey(evaluator, tensor);
    return !survey.has_nan && survey.least == survey.greatest;
}
