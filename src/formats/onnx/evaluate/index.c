/* Operators that move elements to or from the places that another tensor gives. */
#include "formats/onnx/evaluate/common.h"

static const Tensor *flattened(Evaluator *evaluator, const Tensor *tensor)
{
    return tensor ? tensor_reshape(evaluator, tensor, (Sizes){1, &(int64_t){tensor_count(tensor)}})
                  : NULL;
}

static const Tensor *evaluate_gather(Evaluation *evaluation)
{
    const Tensor *data = evaluation->inputs[0];
    return tensor_take(evaluation->evaluator, data, evaluation_axis(evaluation, 0, data->rank),
                       evaluation_input(evaluation, 1));
}

/* Takes `places` one axis further: place * size + index. NULL if an index is out of range. */
static const Tensor *add_axis(Evaluator *evaluator, const Tensor *places, int64_t size,
                              const Tensor *indices)
{
    if (!indices || dtype_family(indices->dtype) != FAMILY_INTEGER)
        return NULL;
    Survey survey = tensor_survey(evaluator, indices);
    if (survey.least < (double)-size || survey.greatest >= (double)size)
        return NULL;
    indices = tensor_cast(evaluator, indices, DTYPE_INT64);
    if (survey.least < 0)
        indices = tensor_with_number(evaluator, PAIR_MODULO, indices, (double)size);
    return tensor_binary(evaluator, PAIR_ADD, indices,
                         tensor_with_number(evaluator, PAIR_MULTIPLY, places, (double)size));
}

/* For each index along `axis`, the place in the flattened data that it stands for. */
static const Tensor *element_places(Evaluator *evaluator, const Tensor *data, const Tensor *indices,
                                    int axis)
{
    if (!indices || axis < 0 || indices->rank != data->rank)
        return NULL;
    const Tensor *places = tensor_scalar(evaluator, DTYPE_INT64, 0);
    for (int i = 0; i < data->rank; i++)
        places = add_axis(evaluator, places, data->sizes[i],
                          i == axis ? indices
                                    : tensor_count_up(evaluator, data->rank, i, indices->sizes[i]));
    return places;
}

const Tensor *gather_elements(Evaluation *evaluation, const Tensor *data, const Tensor *indices,
                              int axis)
{
    Evaluator *evaluator = evaluation->evaluator;
    return tensor_take(evaluator, flattened(evaluator, data), 0,
                       element_places(evaluator, data, indices, axis));
}

static const Tensor *evaluate_gather_elements(Evaluation *evaluation)
{
    const Tensor *data = evaluation->inputs[0];
    return gather_elements(evaluation, data, evaluation_input(evaluation, 1),
                           evaluation_axis(evaluation, 0, data->rank));
}

/* The last axis of `indices` holds coordinates. Makes `data` a matrix with a row for each place
 * that they can name, and gives the row for each. */
static const Tensor *row_places(Evaluator *evaluator, const Tensor **data, const Tensor *indices,
                                int64_t batch_rank)
{
    Sizes sizes = sizes_of(*data);
    int last = indices ? indices->rank - 1 : -1;
    if (batch_rank < 0 || batch_rank > last || indices->sizes[last] < 1 ||
        indices->sizes[last] > sizes.rank - batch_rank)
        return NULL;
    int end = (int)(batch_rank + indices->sizes[last]);
    const Tensor *places = tensor_scalar(evaluator, DTYPE_INT64, 0);
    for (int axis = 0; axis < end; axis++)
        places = add_axis(evaluator, places, sizes.sizes[axis],
                          axis < batch_rank
                              ? tensor_count_up(evaluator, last + 1, axis, indices->sizes[axis])
                              : tensor_slice(evaluator, indices, last, axis - batch_rank, 1, 1));
    int64_t matrix[] = {sizes_product(sizes, 0, end), sizes_product(sizes, end, sizes.rank)};
    *data = tensor_reshape(evaluator, *data, (Sizes){2, matrix});
    return flattened(evaluator, places);
}

static const Tensor *evaluate_gather_nd(Evaluation *evaluation)
{
    const Tensor *data = evaluation->inputs[0];
    const Tensor *places = row_places(evaluation->evaluator, &data, evaluation_input(evaluation, 1),
                                      node_int(evaluation->node, "batch_dims", 0));
    return evaluation_reshape(evaluation, tensor_take(evaluation->evaluator, data, 0, places));
}

/* Puts the rows of `updates` at these places among the rows of `data`. Nodes that write one place
 * twice stay: without a reduction, the result is not defined. */
static const Tensor *scatter_rows(Evaluation *evaluation, const Tensor *data, const Tensor *places)
{
    static const struct {
        const char *name;
        Pairwise op;
    } reductions[] = {
        {"add", PAIR_ADD}, {"mul", PAIR_MULTIPLY}, {"min", PAIR_MIN}, {"max", PAIR_MAX}};
    Evaluator *evaluator = evaluation->evaluator;
    if (!data || !places)
        return NULL;
    int64_t row_count = data->sizes[0];
    int64_t sizes[] = {tensor_count(places), sizes_product(sizes_of(data), 1, data->rank)};
    const Tensor *updates =
        tensor_reshape(evaluator, evaluation_input(evaluation, 2), (Sizes){data->rank, sizes});
    Str reduction = node_string(evaluation->node, "reduction", "none");
    for (size_t i = 0; i < COUNT_OF(reductions); i++)
        if (str_is(reduction, reductions[i].name))
            updates = tensor_binary(evaluator, reductions[i].op,
                                    tensor_take(evaluator, data, 0, places), updates);

    Arena *scratch = evaluation_scratch(evaluation);
    const int64_t *written = tensor_integers(places, scratch);
    int64_t *sources = tensor_integers(tensor_count_up(evaluator, 1, 0, row_count), scratch);
    for (int64_t i = 0; i < sizes[0]; i++) {
        if (!sources || sources[written[i]] >= row_count)
            return NULL;
        sources[written[i]] = row_count + i;
    }
    const Tensor *both = tensor_concat(evaluator, (const Tensor *[]){data, updates}, 2, 0);
    const Tensor *rows = both && sources ? tensor_of_integers(evaluator, DTYPE_INT64,
                                                              (Sizes){1, &row_count}, sources)
                                         : NULL;
    return evaluation_reshape(evaluation, tensor_take(evaluator, both, 0, rows));
}

static const Tensor *evaluate_scatter_elements(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *data = evaluation->inputs[0];
    const Tensor *places = element_places(evaluator, data, evaluation_input(evaluation, 1),
                                          evaluation_axis(evaluation, 0, data->rank));
    return scatter_rows(evaluation, flattened(evaluator, data), flattened(evaluator, places));
}

static const Tensor *evaluate_scatter_nd(Evaluation *evaluation)
{
    const Tensor *data = evaluation->inputs[0];
    const Tensor *places =
        row_places(evaluation->evaluator, &data, evaluation_input(evaluation, 1), 0);
    return scatter_rows(evaluation, data, places);
}

/* The places, in the flattened tensor, of the elements that are not zero. */
static const Tensor *nonzero_places(Evaluation *evaluation, const Tensor *tensor)
{
    int64_t *places = tensor_integers(tensor_cast(evaluation->evaluator, tensor, DTYPE_BOOL),
                                      evaluation_scratch(evaluation));
    if (!places)
        return NULL;
    int64_t found = 0;
    for (int64_t i = 0, count = tensor_count(tensor); i < count; i++)
        if (places[i])
            places[found++] = i;
    return tensor_of_integers(evaluation->evaluator, DTYPE_INT64, (Sizes){1, &found}, places);
}

static const Tensor *evaluate_nonzero(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    const Tensor *tensor = evaluation->inputs[0];
    const Tensor *places = tensor->rank ? nonzero_places(evaluation, tensor) : NULL;
    if (!places)
        return NULL;
    places = tensor_reshape(evaluator, places, (Sizes){2, (int64_t[]){1, places->sizes[0]}});
    const Tensor *coordinates[LIMIT_RANK];
    for (int axis = tensor->rank; axis-- > 0;) {
        double size = tensor->sizes[axis] ? (double)tensor->sizes[axis] : 1;
        coordinates[axis] = tensor_with_number(evaluator, PAIR_MODULO, places, size);
        places = tensor_with_number(evaluator, PAIR_DIVIDE, places, size);
    }
    return tensor_concat(evaluator, coordinates, (size_t)tensor->rank, 0);
}

static const Tensor *evaluate_compress(Evaluation *evaluation)
{
    const Tensor *data = evaluation->inputs[0];
    const Tensor *places = nonzero_places(evaluation, evaluation_input(evaluation, 1));
    if (!node_attribute(evaluation->node, "axis", LITERAL_INT))
        return tensor_take(evaluation->evaluator, flattened(evaluation->evaluator, data), 0,
                           places);
    return tensor_take(evaluation->evaluator, data, evaluation_axis(evaluation, 0, data->rank),
                       places);
}

static const Tensor *evaluate_one_hot(Evaluation *evaluation)
{
    Evaluator *evaluator = evaluation->evaluator;
    Sizes result = evaluation->expected[0].sizes;
    int axis = evaluation_axis(evaluation, -1, result.rank);
    const Tensor *indices = evaluation->inputs[0];
    if (axis < 0 || dtype_family(indices->dtype) != FAMILY_INTEGER)
        return NULL;
    int64_t depth = result.sizes[axis];
    int64_t sizes[LIMIT_RANK];
    memcpy(sizes, result.sizes, (size_t)result.rank * sizeof *sizes);
    sizes[axis] = 1;
    indices = tensor_reshape(evaluator, tensor_cast(evaluator, indices, DTYPE_INT64),
                             (Sizes){result.rank, sizes});
    indices =
        tensor_where(evaluator, tensor_with_number(evaluator, PAIR_LESS, indices, 0),
                     tensor_with_number(evaluator, PAIR_ADD, indices, (double)depth), indices);
    const Tensor *is_hot = tensor_binary(evaluator, PAIR_EQUAL, indices,
                                         tensor_count_up(evaluator, result.rank, axis, depth));
    const Tensor *values = evaluation_input(evaluation, 2);
    return tensor_where(evaluator, is_hot, tensor_slice(evaluator, values, 0, 1, 1, 1),
                        tensor_slice(evaluator, values, 0, 0, 1, 1));
}

const OpEvaluator index_evaluators[] = {
    EXACT("Gather", evaluate_gather, 0),
    EXACT("GatherElements", evaluate_gather_elements, 0),
    EXACT("GatherND", evaluate_gather_nd, 0),
    EXACT("Scatter", evaluate_scatter_elements, 0),
    EXACT("ScatterElements", evaluate_scatter_elements, 0),
    EXACT("ScatterND", evaluate_scatter_nd, 0),
    EXACT("NonZero", evaluate_nonzero, 0),
    EXACT("Compress", evaluate_compress, 0),
    EXACT("OneHot", evaluate_one_hot, 0),
    {0},
};
