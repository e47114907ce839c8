/* Tensors that are put together from pieces of others. */
#include "base/integer.h"
#include "evaluate/recipe.h"

typedef struct {
    Recipe recipe;
    int axis;
} AlongAxis;

/* The elements from an axis on make a row, in which each operand has one stretch. */
typedef struct {
    int64_t row, start, length;
} Stretch;

/* How many of the operand's elements come before this place in the result. */
static int64_t count_before(Stretch stretch, int64_t place)
{
    int64_t column = place % stretch.row - stretch.start;
    return place / stretch.row * stretch.length + int_min(int_max(column, 0), stretch.length);
}

static void compute_concat(const Tensor *tensor, size_t first, size_t count, char *out,
                           Arena *scratch)
{
    const AlongAxis *concat = (const AlongAxis *)tensor;
    size_t width = dtype_width(tensor->dtype);
    Stretch stretch = {.row = sizes_product(sizes_of(tensor), concat->axis, tensor->rank)};
    for (size_t i = 0; i < concat->recipe.operand_count; i++, stretch.start += stretch.length) {
        const Tensor *operand = concat->recipe.operands[i];
        stretch.length = sizes_product(sizes_of(operand), concat->axis, tensor->rank);
        int64_t next = count_before(stretch, (int64_t)first);
        int64_t end = count_before(stretch, (int64_t)(first + count));
        ArenaMark mark = arena_mark(scratch);
        const char *data = tensor_part(operand, (size_t)next, (size_t)(end - next), scratch);
        while (next < end) {
            int64_t column = next % stretch.length;
            size_t taken = (size_t)int_min(stretch.length - column, end - next);
            int64_t place = next / stretch.length * stretch.row + stretch.start + column;
            memcpy(out + ((size_t)place - first) * width, data, taken * width);
            data += taken * width;
            next += (int64_t)taken;
        }
        arena_release(scratch, mark);
    }
}

const Tensor *tensor_concat(Evaluator *evaluator, const Tensor *const *parts, size_t count,
                            int axis)
{
    if (!count || !parts[0] || axis < 0 || axis >= parts[0]->rank)
        return NULL;
    int64_t sizes[LIMIT_RANK];
    Sizes result = {parts[0]->rank, sizes};
    memcpy(sizes, parts[0]->sizes, (size_t)result.rank * sizeof *sizes);
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!parts[i] || parts[i]->rank != result.rank || parts[i]->dtype != parts[0]->dtype)
            return NULL;
        sizes[axis] = parts[i]->sizes[axis];
        if (!sizes_equal(result, sizes_of(parts[i])) || !int_add(total, sizes[axis], &total))
            return NULL;
    }
    sizes[axis] = total;
    AlongAxis concat = {
        {recipe_head(parts[0]->dtype, result, compute_concat), parts, .operand_count = count},
        axis};
    return recipe_finish(evaluator, &concat.recipe, sizeof concat);
}

static void compute_take(const Tensor *tensor, size_t first, size_t count, char *out,
                         Arena *scratch)
{
    const AlongAxis *take = (const AlongAxis *)tensor;
    const Tensor *source = take->recipe.operands[0];
    size_t width = dtype_width(tensor->dtype);
    int64_t size = source->sizes[take->axis];
    size_t inner = (size_t)sizes_product(sizes_of(source), take->axis + 1, source->rank);
    size_t index_count = (size_t)tensor_count(take->recipe.operands[1]);
    const int64_t *indices = tensor_integers(take->recipe.operands[1], scratch);
    const char *data = tensor_part(source, 0, (size_t)tensor_count(source), scratch);
    for (size_t done = 0, taken; done < count; done += taken) {
        size_t row = (first + done) / inner;
        size_t column = (first + done) % inner;
        int64_t index = indices[row % index_count];
        size_t from = row / index_count * (size_t)size + (size_t)(index < 0 ? index + size : index);
        taken = inner - column < count - done ? inner - column : count - done;
        memcpy(out + done * width, data + (from * inner + column) * width, taken * width);
    }
}

const Tensor *tensor_take(Evaluator *evaluator, const Tensor *tensor, int axis,
                          const Tensor *indices)
{
    if (!tensor || !indices || axis < 0 || axis >= tensor->rank ||
        dtype_family(indices->dtype) != FAMILY_INTEGER ||
        tensor->rank - 1 + indices->rank > LIMIT_RANK)
        return NULL;
    int64_t size = tensor->sizes[axis];
    Survey survey = tensor_survey(evaluator, indices);
    if (survey.least < (double)-size || survey.greatest >= (double)size)
        return NULL;
    int64_t sizes[LIMIT_RANK];
    Sizes result = {0, sizes};
    for (int i = 0; i < tensor->rank; i++) {
        for (int j = 0; i == axis && j < indices->rank; j++)
            sizes[result.rank++] = indices->sizes[j];
        if (i != axis)
            sizes[result.rank++] = tensor->sizes[i];
    }
    if (tensor_count(indices) == 1) {
        int64_t index = int_floor_mod((int64_t)survey.least, size);
        return tensor_reshape(evaluator, tensor_slice(evaluator, tensor, axis, index, 1, 1),
                              result);
    }
    AlongAxis take = {{recipe_head(tensor->dtype, result, compute_take),
                       (const Tensor *[]){tensor, indices}, .operand_count = 2},
                      axis};
    if (tensor->compute || tensor_count(indices) > USUAL_PART)
        take.recipe.tensor.part_size = WHOLE;
    return recipe_finish(evaluator, &take.recipe, sizeof take);
}
