#include "formats/onnx/simplify/simplifier.h"

#include "formats/onnx/file.h"
#include "infer/rule/rule.h"

const Tensor *weight_of(const Rewrite *rewrite, ValueId id)
{
    const Tensor *tensor = id != NO_VALUE ? rewrite_tensor(rewrite, id) : NULL;
    bool is_sparse = tensor && tensor->source.size && ((const OnnxTensor *)tensor)->is_sparse;
    return tensor && !is_sparse && tensor_can_be_operand(tensor) ? tensor : NULL;
}

bool weight_number(const Rewrite *rewrite, ValueId id, double *number)
{
    const Tensor *tensor = weight_of(rewrite, id);
    if (!tensor || tensor_count(tensor) != 1)
        return false;
    Survey survey = tensor_survey(evaluator_of(rewrite), tensor);
    *number = survey.least;
    return !survey.has_nan;
}

bool weight_is_untied(const Rewrite *rewrite, ValueId id)
{
    const Tensor *tensor = weight_of(rewrite, id);
    return tensor &&
           (rewrite_use_count(rewrite, id) == 1 || tensor_byte_size(tensor) <= NEGLIGIBLE_BYTES);
}

const Tensor *fill_of(const Rewrite *rewrite, const Node *node)
{
    if (!node_is(node, "ConstantOfShape"))
        return NULL;
    const Literal *value = node_attribute(node, "value", LITERAL_TENSOR);
    if (value && !tensor_can_be_operand(value->tensor))
        return NULL;
    return value ? tensor_reshape(evaluator_of(rewrite), value->tensor, (Sizes){0})
                 : tensor_scalar(evaluator_of(rewrite), DTYPE_FLOAT32, 0);
}

ValueId add_weight(Rewrite *rewrite, ValueId namesake, const Tensor *tensor)
{
    return tensor ? rewrite_add_tensor(rewrite, model_value(rewrite->model, namesake)->name, tensor)
                  : NO_VALUE;
}

ValueId add_number(Rewrite *rewrite, ValueId like, double number)
{
    return add_weight(rewrite, NO_VALUE,
                      tensor_scalar(evaluator_of(rewrite), dtype_of(rewrite, like), number));
}

int64_t fixed_size(const Rewrite *rewrite, ValueId id, int axis)
{
    Shape shape = rewrite_shape(rewrite, id);
    int64_t size;
    axis += axis < 0 ? shape.rank : 0;
    return axis >= 0 && axis < shape.rank &&
                   expr_as_const(rewrite->analysis->sym, shape.sizes[axis], &size)
               ? size
               : -1;
}

Sizes fixed_sizes(const Rewrite *rewrite, ValueId id, int64_t *storage)
{
    int rank = rewrite_shape(rewrite, id).rank;
    for (int axis = 0; axis < rank; axis++) {
        storage[axis] = fixed_size(rewrite, id, axis);
        if (storage[axis] < 0)
            rank = RANK_UNKNOWN;
    }
    return (Sizes){rank, storage};
}

bool is_usual_float(const Rewrite *rewrite, ValueId id)
{
    return dtype_of(rewrite, id) == DTYPE_FLOAT32 || dtype_of(rewrite, id) == DTYPE_FLOAT16;
}

bool is_normalized_sum(const Rewrite *rewrite, const Node *node)
{
    enum { MOST_READERS = 8 };
    const Use *use = node_is(node, "Add") && node->output_count
                         ? rewrite_first_use(rewrite, node->outputs[0])
                         : NULL;
    for (int i = 0; use && i < MOST_READERS; i++, use = use->next)
        if (node_is(use->node, "LayerNormalization|RMSNormalization|ReduceMean|Pow"))
            return true;
    return false;
}

bool may_end_runtime_fusion(const Rewrite *rewrite, ValueId id)
{
    Node *node = rewrite_producer(rewrite, id);
    if (node_is(node, "Cast"))
        node = rewrite_producer(rewrite, node_input(node, 0));
    if (node_is(node, "Add"))
        return pattern_match(rewrite, node, COMMUTED("Add", OP("Erf|Tanh", ANY(NULL)), SCALAR(1)));
    return node_is(node, "Erf|Tanh") ||
           (node_is(node, "Mul|Div") && !weight_of(rewrite, node_input(node, 0)) &&
            !weight_of(rewrite, node_input(node, 1)));
}

bool feeds_step(const Rewrite *rewrite, ValueId id)
{
    const Simplifier *simplifier = rewrite->user;
    /* A value that is newer than the search waits for the next one. */
    return id >= simplifier->is_stepped.count || simplifier->is_stepped.items[id];
}

static bool is_step(const Rewrite *rewrite, const Node *node, size_t input)
{
    if (node_is(node, "Cast|CastLike"))
        return node->output_count &&
               dtype_family(dtype_of(rewrite, node->outputs[0])) != FAMILY_FLOAT;
    /* Comparisons by order are left out: a tie in the last bit is as rare there as for ArgMax. */
    return node_is(node, "Floor|Ceil|Round|Sign|Equal|Mod|Range|NonZero|OneHot") ||
           (input && node_is(node, "Resize|Upsample"));
}

static bool passes_bits_on(const Rewrite *rewrite, const Node *node)
{
    OpProperties properties = analysis_rule(rewrite->analysis, node)->properties;
    return properties.elementwise != ELEMENTWISE_NO || properties.storage == STORAGE_RESHAPE ||
           node_is(node,
                   "Transpose|Expand|Tile|Concat|Split|Slice|Gather|CumSum|ReduceMin|ReduceMax");
}

static void find_in_block(Rewrite *rewrite, const Block *block, const Node *owner)
{
    bool *is_stepped = ((Simplifier *)rewrite->user)->is_stepped.items;
    bool is_any_stepped = false;
    for (uint32_t i = 0; owner && i < owner->output_count; i++)
        is_any_stepped |= is_stepped[owner->outputs[i]];
    for (uint32_t i = 0; i < block->outputs.count; i++)
        is_stepped[block->outputs.items[i]] |= is_any_stepped;

    for (uint32_t i = block->nodes.count; i-- > 0;) {
        const Node *node = block->nodes.items[i];
        for (uint32_t j = 0; (node->flags & NODE_HAS_BLOCKS) && j < node->attribute_count; j++)
            if (node_block_at(node, j))
                find_in_block(rewrite, node_block_at(node, j), node);
        bool is_passed_on = false;
        for (uint32_t j = 0; j < node->output_count; j++)
            is_passed_on |= is_stepped[node->outputs[j]];
        is_passed_on = is_passed_on && passes_bits_on(rewrite, node);
        for (uint32_t j = 0; j < node->input_count; j++)
            if (dtype_family(dtype_of(rewrite, node->inputs[j])) == FAMILY_FLOAT)
                is_stepped[node->inputs[j]] |= is_passed_on || is_step(rewrite, node, j);
    }
}

void find_stepped_values(Rewrite *rewrite)
{
    Simplifier *simplifier = rewrite->user;
    const Model *model = rewrite->model;
    VEC_RESERVE(rewrite->arena, &simplifier->is_stepped, model->values.count);
    simplifier->is_stepped.count = model->values.count;
    memset(simplifier->is_stepped.items, 0, model->values.count * sizeof(bool));
    find_in_block(rewrite, model->graph, NULL);
    for (uint32_t i = 0; i < model->functions.count; i++)
        find_in_block(rewrite, model->functions.items[i]->body, NULL);
}
