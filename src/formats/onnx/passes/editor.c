#include "formats/onnx/passes/editor.h"

#include "formats/onnx/file.h"
#include "formats/onnx/onnx.h"
#include "infer/element/element.h"

#include <math.h>

enum {
    FIRST_OPSET_WITH_AXES_INPUT = 13,
    FIRST_OPSET_WITH_AXES_INPUT_IN_ALL_REDUCTIONS = 18,
};

const Op *onnx_op(Rewrite *rewrite, const char *name)
{
    return model_intern_op(rewrite->model, STR(""), str_of(name), STR(""), onnx_opset(rewrite));
}

/* A model that does not import the standard operators gets them as its functions do, or else in the
 * first version in which Identity takes every type. */
static int64_t standard_version(const Model *model)
{
    const OnnxFile *file = model->format_data;
    const uint32_t *imported = strmap_find(&file->opsets, STR(""));
    for (uint32_t i = 0; !imported && i < model->ops.count; i++)
        if (!model->ops.items[i]->domain.size && model->ops.items[i]->version)
            return model->ops.items[i]->version;
    return imported ? *imported : 21;
}

static void begin(Rewrite *rewrite)
{
    Model *model = rewrite->model;
    const OnnxFile *file = model->format_data;
    if (file->has_unread_graphs)
        onnx_fail(file, ERROR_USAGE,
                  "cannot specialize a model with training information or lists of graphs");
    rewrite->copy_op =
        model_intern_op(model, STR(""), STR("Identity"), STR(""), standard_version(model));
    for (uint32_t i = 0; i < file->annotated_values.count; i++)
        rewrite_pin(rewrite, file->annotated_values.items[i]);
}

bool onnx_is_idle_dropout(const Rewrite *rewrite, const Node *node)
{
    int64_t is_training = node_input(node, 2) != NO_VALUE;
    if (!node_is(node, "Dropout") ||
        (is_training && rewrite_ints(rewrite, node->inputs[2], &is_training, 1) != 1))
        return false;
    return node->op->version >= 7 ? !is_training : node_int(node, "is_test", 0);
}

static unsigned effects(Rewrite *rewrite, const Node *node)
{
    if (rewrite_is_call(rewrite, node))
        return EFFECT_VARIES;
    const OpRule *rule = analysis_rule(rewrite->analysis, node);
    bool is_pure = rule && node->output_count &&
                   (rule->properties.purity == PURITY_PURE || onnx_is_idle_dropout(rewrite, node));
    return is_pure ? 0 : EFFECT_VARIES | EFFECT_OBSERVABLE;
}

static Block *branch_of(const Node *node, Str name)
{
    const Literal *value = attributes_find(node->attributes, node->attribute_count, name);
    Block *block = value && value->kind == LITERAL_BLOCK ? value->block : NULL;
    return block && !block->inputs.count && block->outputs.count == node->output_count ? block
                                                                                       : NULL;
}

static bool as_branches(const Node *node, Branches *branches)
{
    if (!node_is(node, "If") || node->input_count != 1)
        return false;
    *branches = (Branches){node->inputs[0], branch_of(node, STR("then_branch")),
                           branch_of(node, STR("else_branch"))};
    return branches->then && branches->otherwise;
}

static uint64_t half_bits(double value)
{
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (!(magnitude < 0x1p16))
        return sign | 0x7C00;
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    return sign | (((uint64_t)(exponent + 14) << 10) + (uint64_t)ldexp(magnitude, 10 - exponent));
}

static uint64_t float_bits(DType dtype, double value)
{
    if (dtype == DTYPE_FLOAT16)
        return half_bits(value);
    uint64_t wide;
    uint32_t narrow;
    float single = (float)value;
    memcpy(&wide, &value, sizeof wide);
    memcpy(&narrow, &single, sizeof narrow);
    return dtype == DTYPE_FLOAT64 ? wide : dtype == DTYPE_BFLOAT16 ? narrow >> 16 : narrow;
}

/* False unless reading the bytes back gives the very same element. */
static bool encode_element(const Analysis *analysis, DType dtype, Element element, char *out)
{
    size_t width = (size_t)dtype_bits(dtype) / 8;
    bool is_float = dtype_family(dtype) == FAMILY_FLOAT;
    int64_t integer = 0;
    double real = 0;
    if (is_float)
        element_as_float(&analysis->pool, element, &real);
    else
        expr_as_const(analysis->sym, element, &integer);
    uint64_t bits = is_float ? float_bits(dtype, real) : (uint64_t)integer;
    for (size_t byte = 0; byte < width; byte++)
        out[byte] = (char)(bits >> 8 * byte);

    int64_t integer_read;
    double real_read;
    return is_float ? tensor_float_at(dtype, (Str){out, width}, 0, &real_read) && real_read == real
                    : tensor_int_at(dtype, (Str){out, width}, 0, &integer_read) &&
                          integer_read == integer;
}

static ValueId make_constant(Rewrite *rewrite, const Abstract *known)
{
    size_t width = (size_t)dtype_bits(known->dtype) / 8;
    if (known->kind != ABSTRACT_TENSOR || !width || width > sizeof(uint64_t) ||
        !shape_has_rank(known->shape))
        return NO_VALUE;
    size_t count = known->contents ? known->count : 0;
    char *data = arena_alloc(rewrite->arena, count * width);
    for (size_t i = 0; i < count; i++)
        if (!encode_element(rewrite->analysis, known->dtype, known->contents[i], data + i * width))
            return NO_VALUE;
    int64_t *sizes = NEW_ARRAY(rewrite->arena, int64_t, (size_t)known->shape.rank);
    for (int axis = 0; axis < known->shape.rank; axis++)
        expr_as_const(rewrite->analysis->sym, known->shape.sizes[axis], &sizes[axis]);

    Tensor *tensor = NEW(rewrite->arena, Tensor);
    *tensor = (Tensor){known->dtype, .rank = known->shape.rank, .sizes = sizes,
                       .data = {data, count * width}};
    ValueId id = rewrite_add_tensor(rewrite, STR("constant"), tensor);
    rewrite->known.items[id] = known;
    return id;
}

ValueId onnx_add_ints(Rewrite *rewrite, const int64_t *values, size_t count, int rank)
{
    char *data = arena_alloc(rewrite->arena, count * sizeof *values);
    for (size_t byte = 0; byte < count * sizeof *values; byte++)
        data[byte] = (char)((uint64_t)values[byte / 8] >> 8 * (byte % 8));
    int64_t *length = NEW(rewrite->arena, int64_t);
    *length = (int64_t)count;
    Tensor *tensor = NEW(rewrite->arena, Tensor);
    *tensor = (Tensor){DTYPE_INT64, .rank = rank, .sizes = length,
                       .data = {data, count * sizeof *values}};
    return rewrite_add_tensor(rewrite, STR("constant"), tensor);
}

int onnx_axes(const Rewrite *rewrite, const Node *node, int64_t axes[LIMIT_RANK])
{
    const Literal *listed = node_attribute(node, "axes", LITERAL_INTS);
    if (node_input(node, 1) != NO_VALUE)
        return rewrite_ints(rewrite, node->inputs[1], axes, LIMIT_RANK);
    if (listed && listed->count > LIMIT_RANK)
        return -1;
    for (uint32_t i = 0; listed && i < listed->count; i++)
        axes[i] = listed->integers[i];
    return listed ? (int)listed->count : 0;
}

NodeDraft onnx_with_axes(Rewrite *rewrite, const char *name, ValueId data, const int64_t *axes,
                         size_t count)
{
    bool is_late = str_starts_with(str_of(name), STR("Reduce")) && strcmp(name, "ReduceSum") != 0;
    bool is_input = onnx_opset(rewrite) >= (is_late ? FIRST_OPSET_WITH_AXES_INPUT_IN_ALL_REDUCTIONS
                                                    : FIRST_OPSET_WITH_AXES_INPUT);
    ValueId inputs[] = {data, is_input ? onnx_add_ints(rewrite, axes, count, 1) : NO_VALUE};
    NodeDraft draft = {onnx_op(rewrite, name), arena_copy(rewrite->arena, inputs, sizeof inputs),
                       .input_count = is_input ? 2 : 1};
    if (!is_input) {
        Attribute attribute = ints_attribute(rewrite->arena, "axes", axes, count);
        draft.attributes = arena_copy(rewrite->arena, &attribute, sizeof attribute);
        draft.attribute_count = 1;
    }
    return draft;
}

ValueId onnx_add_with_axes(Rewrite *rewrite, const char *name, ValueId data, const int64_t *axes,
                           size_t count)
{
    return rewrite_add(rewrite, onnx_with_axes(rewrite, name, data, axes, count));
}

bool onnx_is_only_measured(const Rewrite *rewrite, ValueId id)
{
    const Node *producer = rewrite_producer(rewrite, id);
    for (const Use *use = rewrite_first_use(rewrite, id); use; use = use->next)
        if (!node_is(use->node, "Shape") || (use->node->flags & NODE_KEEPS_FORM))
            return false;
    return producer && producer->output_count == 1 && !rewrite_is_output(rewrite, id);
}

bool onnx_is_external(const Tensor *tensor)
{
    return tensor && tensor->source.size && ((const OnnxTensor *)tensor)->location.size;
}

/* The runtime's loader reads the sizes and axes that a node is given, and fails on external ones.
 */
static void embed_moved_constants(Rewrite *rewrite)
{
    for (ValueId id = 1; id < rewrite->model->values.count; id++) {
        const Tensor *tensor = rewrite_tensor(rewrite, id);
        Str data;
        if (!rewrite->states.items[id].has_new_use || rewrite_producer(rewrite, id) ||
            !onnx_is_external(tensor) || !rewrite_known(rewrite, id)->contents ||
            !tensor_data(tensor, rewrite->arena, &data))
            continue;
        Tensor embedded = {tensor->dtype, .rank = tensor->rank, .sizes = tensor->sizes,
                           .data = data};
        Literal literal = {LITERAL_TENSOR,
                           .tensor = arena_copy(rewrite->arena, &embedded, sizeof embedded)};
        model_value(rewrite->model, id)->constant =
            arena_copy(rewrite->arena, &literal, sizeof literal);
    }
}

static void finish(Rewrite *rewrite)
{
    embed_moved_constants(rewrite);
    onnx_make_names_unique(rewrite);
}

#define LIST_PASS(function, kind, ...) &(const GraphPass){__VA_ARGS__, .kind = (function)},
static const GraphPass *const passes[] = {ONNX_PASSES(LIST_PASS) NULL};

const Editor onnx_editor = {
    .passes = passes,
    .effects = effects,
    .as_branches = as_branches,
    .make_constant = make_constant,
    .begin = begin,
    .finish = finish,
    .has_plain_tensors = true,
};
