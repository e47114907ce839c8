#include "formats/onnx/passes/editor.h"

#include "formats/onnx/file.h"
#include "formats/onnx/onnx.h"
#include "infer/element.h"
#include "passes/contents.h"

#include <math.h>

enum {
    FIRST_OPSET_WITH_AXES_INPUT = 13,
    OPSET_IF_NONE_IS_IMPORTED = 16, /* The first in which Identity takes every type. */
};

bool onnx_node_is(const Node *node, const char *name)
{
    return str_is(node->op->name, name) && !node->op->domain.size && !node->op->function &&
           !(node->flags & NODE_HAS_REFERENCES);
}

int64_t onnx_opset(const Rewrite *rewrite)
{
    return *(const int64_t *)rewrite->editor_state;
}

const Op *onnx_op(Rewrite *rewrite, const char *name)
{
    return model_intern_op(rewrite->model, STR(""), str_of(name), STR(""), onnx_opset(rewrite));
}

static void begin(Rewrite *rewrite)
{
    const Model *model = rewrite->model;
    const OnnxFile *file = model->format_data;
    if (file->has_unread_graphs)
        onnx_fail(file, ERROR_USAGE,
                  "cannot specialize a model with training information or lists of graphs");
    int64_t *opset = rewrite->editor_state = NEW(rewrite->arena, int64_t);
    const uint32_t *imported = strmap_find(&file->opsets, STR(""));
    *opset = imported ? *imported : OPSET_IF_NONE_IS_IMPORTED;
    for (uint32_t i = 0; !imported && i < model->ops.count; i++)
        if (!model->ops.items[i]->domain.size && model->ops.items[i]->version)
            *opset = model->ops.items[i]->version;
}

static unsigned effects(Rewrite *rewrite, const Node *node)
{
    (void)rewrite;
    const Op *op = node->op;
    if (op->function || (op->domain.size && !str_is(op->domain, "ai.onnx.ml")))
        return node->output_count ? EFFECT_VARIES : EFFECT_OBSERVABLE;
    bool is_random = str_starts_with(op->name, STR("Random")) || str_is(op->name, "Bernoulli") ||
                     str_is(op->name, "Multinomial") || str_is(op->name, "Dropout");
    return is_random ? EFFECT_VARIES : 0;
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
    if (!onnx_node_is(node, "If") || node->input_count != 1)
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
    return rewrite_add_constant(rewrite, STR("constant"),
                                (Literal){LITERAL_TENSOR, .tensor = tensor}, known);
}

ValueId onnx_add_ints(Rewrite *rewrite, const int64_t *values, size_t count, int rank)
{
    Sym *sym = rewrite->analysis->sym;
    Expr elements[MOST_ELEMENTS];
    for (size_t i = 0; i < count; i++)
        elements[i] = expr_const(sym, values[i]);
    Expr length = expr_const(sym, (int64_t)count);
    Abstract draft = {ABSTRACT_TENSOR, DTYPE_INT64, .count = (uint32_t)count,
                      .shape = {rank, rank ? &length : NULL}, .contents = elements};
    return make_constant(rewrite, abstract_intern(&rewrite->analysis->pool, &draft));
}

void onnx_convert(Rewrite *rewrite, Node *node, const char *name, ValueId data, ValueId second)
{
    node->op = onnx_op(rewrite, name);
    node->inputs = arena_copy(rewrite->arena, (ValueId[]){data, second}, 2 * sizeof(ValueId));
    node->input_count = second != NO_VALUE ? 2 : 1;
    node->attribute_count = 0;
    node->flags |= NODE_CHANGED;
    rewrite->changed = true;
}

void onnx_convert_with_axes(Rewrite *rewrite, Node *node, const char *name, ValueId data,
                            const int64_t *axes, size_t count)
{
    bool is_input = onnx_opset(rewrite) >= FIRST_OPSET_WITH_AXES_INPUT;
    onnx_convert(rewrite, node, name, data,
                 is_input ? onnx_add_ints(rewrite, axes, count, 1) : NO_VALUE);
    if (is_input)
        return;
    node->attributes = NEW(rewrite->arena, Attribute);
    node->attributes[node->attribute_count++] =
        (Attribute){STR("axes"),
                    {LITERAL_INTS, (uint32_t)count,
                     .integers = arena_copy(rewrite->arena, axes, count * sizeof *axes)}};
}

/* An output has to come from a node. */
static bool is_constant(Rewrite *rewrite, const Node *node)
{
    return rewrite->states.items[node->outputs[0]].output_count &&
           (onnx_node_is(node, "Constant") ||
            (onnx_node_is(node, "Identity") && node->input_count == 1 &&
             model_value(rewrite->model, node->inputs[0])->constant &&
             contents_of(rewrite, rewrite_known(rewrite, node->inputs[0])) == CONTENTS_CONSTANT));
}

static const Op *copy_op(Rewrite *rewrite)
{
    return onnx_op(rewrite, "Identity");
}

/* The graph builds the optional itself, from nothing or from a plain input. What unwraps or tests
 * it then folds like any other node. */
static ValueId resolve_optional(Rewrite *rewrite, ValueId input)
{
    const Value old = *model_value(rewrite->model, input);
    const Abstract *known = rewrite_known(rewrite, input);
    ValueId plain = NO_VALUE;
    if (known->kind != ABSTRACT_NONE) {
        Abstract draft = *known;
        draft.is_optional = false;
        const Abstract *present = abstract_intern(&rewrite->analysis->pool, &draft);
        plain = rewrite_add_value(rewrite, old.name, present);
        model_value(rewrite->model, plain)->declared = old.declared->members;
    }
    ValueId wrapped = rewrite_emit_new(rewrite, onnx_op(rewrite, "Optional"), &plain,
                                       plain != NO_VALUE, old.name, known);
    Node *node = model_value(rewrite->model, wrapped)->producer;
    if (plain == NO_VALUE) {
        node->attributes = NEW(rewrite->arena, Attribute);
        node->attributes[node->attribute_count++] =
            (Attribute){STR("type"), {LITERAL_TYPE, .type = old.declared->members}};
    }
    rewrite_replace(rewrite, input, wrapped);
    return plain;
}

static ValueId resolve_input(Rewrite *rewrite, ValueId input)
{
    const Type *declared = model_value(rewrite->model, input)->declared;
    const Abstract *known = rewrite_known(rewrite, input);
    if (rewrite->states.items[input].output_count)
        return input;
    if (declared && declared->kind == TYPE_OPTIONAL)
        return known->kind == ABSTRACT_NONE || known->kind == ABSTRACT_TENSOR
                   ? resolve_optional(rewrite, input)
                   : input;
    bool has_value =
        known->contents && known->count && contents_of(rewrite, known) == CONTENTS_CONSTANT;
    ValueId constant = has_value ? make_constant(rewrite, known) : NO_VALUE;
    rewrite_replace(rewrite, input, constant);
    return constant != NO_VALUE ? NO_VALUE : input;
}

const Editor onnx_editor = {
    .effects = effects,
    .as_branches = as_branches,
    .make_constant = make_constant,
    .same_as = onnx_same_as,
    .is_constant = is_constant,
    .copy_op = copy_op,
    .resolve_input = resolve_input,
    .simplify_reshapes = onnx_simplify_reshapes,
    .rebuild_sizes = onnx_rebuild_sizes,
    .begin = begin,
    .finish = onnx_make_names_unique,
    .has_plain_tensors = true,
};
