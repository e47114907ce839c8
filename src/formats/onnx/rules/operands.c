/* The forms in which ONNX Runtime's kernels want their lesser operands, such as axes and scales.
 *
 * A rule reads the elements of such an operand whatever its shape, and no size of a result depends
 * on that. So these are only doubts: `check` promises no run of a node that departs from them. */
#include "formats/onnx/rules/common.h"

enum { MOST_OPERANDS = 9 };

typedef enum __attribute__((packed)) {
    ANY,
    SINGLE,      /* A scalar, or a vector of one element. */
    VECTOR,      /* Of rank 1. */
    LONE,        /* A vector of one element. */
    LIKE_STARTS, /* It has the shape of the second operand. */
    SHORT_LIST,  /* A scalar or a vector. */
    PAIR,        /* A vector of two elements. */
    PER_COLUMN,  /* Single, or one for each column of the matrix that is the latest ANY operand. */
    PER_FILTER,  /* Likewise for each filter of a convolution's weight. */
    LIKE_SCALES, /* It has the shape of the operand before it. */
} Form;

static Expr is_vector_of(Sym *sym, Shape shape, Expr length)
{
    return shape.rank == 1 ? expr_eq(sym, shape.sizes[0], length) : EXPR_FALSE;
}

static Expr is_single(Sym *sym, Shape shape)
{
    return shape.rank == 0 ? EXPR_TRUE : is_vector_of(sym, shape, EXPR_ONE);
}

static Expr has_form(Rule *rule, size_t index, Form form, Shape weight)
{
    Sym *sym = rule->sym;
    Shape shape = rule_shape(rule, index);
    switch (form) {
    case ANY:
        break;
    case SINGLE:
        return is_single(sym, shape);
    case VECTOR:
        return shape.rank == 1 ? EXPR_TRUE : EXPR_FALSE;
    case SHORT_LIST:
        return shape.rank <= 1 ? EXPR_TRUE : EXPR_FALSE;
    case LONE:
    case PAIR:
        return is_vector_of(sym, shape, form == LONE ? EXPR_ONE : EXPR_SMALL(2));
    case LIKE_STARTS:
        return shapes_are_equal(sym, shape, rule_shape(rule, 1));
    case PER_COLUMN:
    case PER_FILTER: {
        bool has_axis = form == PER_FILTER ? weight.rank > 0 : weight.rank == 2;
        Expr is_list =
            has_axis ? is_vector_of(sym, shape, weight.sizes[form == PER_COLUMN]) : EXPR_FALSE;
        return expr_or(sym, is_single(sym, shape), is_list);
    }
    case LIKE_SCALES: {
        Shape scales = rule_shape(rule, index - 1);
        return expr_or(sym, shapes_are_equal(sym, shape, scales),
                       expr_and(sym, is_single(sym, shape), is_single(sym, scales)));
    }
    }
    return EXPR_TRUE;
}

static const Form *forms_of(Str name)
{
    static const struct {
        const char *name;
        Form forms[MOST_OPERANDS];
    } rows[] = {
        {"AffineGrid", {ANY, VECTOR}},
        {"BlackmanWindow", {SINGLE}},
        {"CenterCropPad", {ANY, VECTOR}},
        {"Clip", {ANY, SINGLE, SINGLE}},
        {"ConstantOfShape", {VECTOR}},
        {"ConvInteger", {ANY, ANY, SINGLE, SINGLE}},
        {"CumProd", {ANY, SINGLE}},
        {"CumSum", {ANY, SINGLE}},
        {"DFT", {ANY, SINGLE, SINGLE}},
        {"DequantizeLinear", {ANY, ANY, LIKE_SCALES}},
        {"Dropout", {ANY, SINGLE, SINGLE}},
        {"Expand", {ANY, SHORT_LIST}},
        {"HammingWindow", {SINGLE}},
        {"HannWindow", {SINGLE}},
        {"Loop", {SINGLE, SINGLE}},
        {"MatMulInteger", {ANY, ANY, SINGLE, PER_COLUMN}},
        {"NegativeLogLikelihoodLoss", {ANY, ANY, VECTOR}},
        {"OneHot", {ANY, SINGLE, PAIR}},
        {"Pad", {ANY, VECTOR, SINGLE, VECTOR}},
        {"QLinearConv", {ANY, SINGLE, SINGLE, ANY, PER_FILTER, PER_FILTER, SINGLE, SINGLE, VECTOR}},
        {"QLinearMatMul", {ANY, SINGLE, SINGLE, ANY, PER_COLUMN, LIKE_SCALES, SINGLE, SINGLE}},
        {"QuantizeLinear", {ANY, ANY, LIKE_SCALES}},
        {"Range", {SINGLE, SINGLE, SINGLE}},
        {"Reshape", {ANY, VECTOR}},
        {"STFT", {ANY, SINGLE, VECTOR, SINGLE}},
        {"Slice", {ANY, VECTOR, LIKE_STARTS, LIKE_STARTS, LIKE_STARTS}},
        {"SoftmaxCrossEntropyLoss", {ANY, ANY, VECTOR}},
        {"Split", {ANY, VECTOR}},
        {"Squeeze", {ANY, VECTOR}},
        {"Tile", {ANY, VECTOR}},
        {"TopK", {ANY, LONE}},
        {"Trilu", {ANY, SINGLE}},
        {"Unsqueeze", {ANY, SHORT_LIST}},
    };
    static const Form reduction[MOST_OPERANDS] = {ANY, VECTOR};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (str_is(name, rows[i].name))
            return rows[i].forms;
    return str_starts_with(name, STR("Reduce")) ? reduction : NULL;
}

void onnx_doubt_operands(Rule *rule)
{
    const Op *op = rule->node->op;
    for (size_t i = 0; str_is(op->domain, "ai.onnx.ml") && i < rule->input_count; i++)
        if (rule->inputs[i] && rule->inputs[i]->kind == ABSTRACT_TENSOR &&
            !rule->inputs[i]->shape.rank)
            rule_doubt(rule, "the runtime may refuse a scalar");
    const Form *forms = op->domain.size || op->function ? NULL : forms_of(op->name);
    Shape weight = SHAPE_UNKNOWN;
    for (size_t i = 0; forms && i < rule->input_count && i < MOST_OPERANDS; i++) {
        if (!rule_has_input(rule, i) || rule->inputs[i]->kind != ABSTRACT_TENSOR)
            continue;
        if (forms[i] == ANY)
            weight = rule_shape(rule, i);
        else
            rule_doubt_unless(rule, has_form(rule, i, forms[i], weight),
                              "the runtime may refuse the shape of an operand");
    }
}
