/* Operators that make a tensor from attributes, sizes or a few numbers. */
#include "base/integer.h"
#include "formats/onnx/rules/common.h"
#include "infer/math/arithmetic.h"
#include "infer/math/slice.h"

static void set_listed_constant(Rule *rule, const Literal *value, DType dtype, bool is_list)
{
    Expr length = expr_const(rule->sym, value->count);
    Abstract *output = rule_set_tensor(rule, 0, dtype, shape_filled(rule, is_list, length));
    Element *contents = contents_attach(rule, output);
    for (uint32_t i = 0; contents && i < output->count; i++)
        contents[i] = dtype == DTYPE_INT64
                          ? expr_const(rule->sym, is_list ? value->integers[i] : value->integer)
                          : element_of_float(rule->pool, is_list ? value->reals[i] : value->real);
}

static void infer_constant(Rule *rule)
{
    static const struct {
        const char *name;
        LiteralKind kind;
        DType dtype;
        bool is_list;
    } forms[] = {
        {"value", LITERAL_TENSOR, DTYPE_UNKNOWN, false},
        {"value_ints", LITERAL_INTS, DTYPE_INT64, true},
        {"value_int", LITERAL_INT, DTYPE_INT64, false},
        {"value_floats", LITERAL_FLOATS, DTYPE_FLOAT32, true},
        {"value_float", LITERAL_FLOAT, DTYPE_FLOAT32, false},
        {"value_strings", LITERAL_STRINGS, DTYPE_STRING, true},
        {"value_string", LITERAL_STRING, DTYPE_STRING, false},
        {"sparse_value", LITERAL_TENSOR, DTYPE_UNKNOWN, false},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const Literal *value = rule_attribute(rule, forms[i].name, forms[i].kind);
        if (!value)
            continue;
        if (value->kind == LITERAL_TENSOR)
            rule_set_value(rule, 0, abstract_of_tensor(rule->pool, value->tensor));
        else
            set_listed_constant(rule, value, forms[i].dtype, forms[i].is_list);
        return;
    }
    rule_required_attribute(rule, "value", LITERAL_TENSOR);
}

static void infer_constant_of_shape(Rule *rule)
{
    const Literal *value = rule_attribute(rule, "value", LITERAL_TENSOR);
    const Abstract *fill = value ? abstract_of_tensor(rule->pool, value->tensor) : NULL;
    if (value && tensor_count(value->tensor) != 1)
        rule_invalid(rule, "attribute \"value\" must have one element");
    Shape shape = onnx_shape_argument(rule, 0);
    Abstract *output = rule_set_tensor(rule, 0, fill ? fill->dtype : DTYPE_FLOAT32, shape);
    contents_fill(rule, output, fill ? contents_uniform(fill) : element_of_float(rule->pool, 0));
}

static Abstract *set_vector(Rule *rule, DType dtype, Expr length)
{
    return rule_set_tensor(rule, 0, dtype, shape_filled(rule, 1, length));
}

static int clamped_axis(Rule *rule, const char *name, int otherwise, int rank)
{
    int64_t axis = rule_int_attribute(rule, name, otherwise);
    return (int)(axis < 0 ? int_max(axis + rank, 0) : int_min(axis, rank));
}

static void infer_shape(Rule *rule)
{
    Shape shape = rule_shape(rule, 0);
    if (!shape_has_rank(shape)) {
        set_vector(rule, DTYPE_INT64, EXPR_UNKNOWN);
        return;
    }
    int start = clamped_axis(rule, "start", 0, shape.rank);
    int end = clamped_axis(rule, "end", shape.rank, shape.rank);
    Abstract *output =
        set_vector(rule, DTYPE_INT64, expr_const(rule->sym, int_max(end - start, 0)));
    Element *contents = contents_attach(rule, output);
    for (int i = start; i < end; i++)
        contents[i - start] = shape.sizes[i];
}

static void infer_size(Rule *rule)
{
    Expr count = shape_count(rule->sym, rule_shape(rule, 0));
    contents_fill(rule, rule_set_tensor(rule, 0, DTYPE_INT64, SHAPE_SCALAR), count);
}

/* ceil((limit - start) / delta), which ONNX Runtime computes in float64. */
static Expr float_range_length(Rule *rule, DType dtype, const Element *arguments)
{
    Element wide[3];
    for (size_t i = 0; i < 3; i++)
        wide[i] = element_cast(rule, arguments[i], dtype, DTYPE_FLOAT64);
    double delta;
    if (element_as_float(rule->pool, wide[2], &delta) && delta == 0)
        rule_refuse(rule, "the step is 0");
    Element span = element_binary(rule, BINARY_SUB, DTYPE_FLOAT64, wide[1], wide[0]);
    Element steps = element_binary(rule, BINARY_DIV, DTYPE_FLOAT64, span, wide[2]);
    steps = element_unary(rule, UNARY_CEIL, DTYPE_FLOAT64, steps);
    return expr_max(rule->sym, element_cast(rule, steps, DTYPE_FLOAT64, DTYPE_INT64), EXPR_ZERO);
}

static void infer_range(Rule *rule)
{
    DType dtype = onnx_common_dtype(rule, 0, 3);
    Element arguments[3];
    for (size_t i = 0; i < 3; i++)
        arguments[i] = contents_uniform(rule_tensor(rule, i));
    Expr length = dtype_family(dtype) == FAMILY_FLOAT
                      ? float_range_length(rule, dtype, arguments)
                      : range_length(rule, arguments[0], arguments[1], arguments[2]);
    Abstract *output =
        set_vector(rule, dtype, onnx_size_or_data(rule, length, EXPR_ZERO, EXPR_UNKNOWN));
    contents_progression(rule, output, arguments[0], arguments[2]);
}

static void infer_eye_like(Rule *rule)
{
    rule_set_tensor(rule, 0, onnx_dtype_attribute(rule, "dtype", rule_dtype(rule, 0)),
                    rule_shape_of_rank(rule, 0, 2));
}

static void infer_random(Rule *rule)
{
    rule_required_attribute(rule, "shape", LITERAL_INTS);
    rule_set_tensor(rule, 0, onnx_dtype_attribute(rule, "dtype", DTYPE_FLOAT32),
                    shape_of_ints(rule, rule_ints_attribute(rule, "shape")));
}

static void infer_random_like(Rule *rule)
{
    rule_set_tensor(rule, 0, onnx_dtype_attribute(rule, "dtype", rule_dtype(rule, 0)),
                    rule_shape(rule, 0));
}

static void infer_multinomial(Rule *rule)
{
    Expr samples = onnx_count_attribute(rule, "sample_size", 1);
    Shape scores = rule_shape_of_rank(rule, 0, 2);
    Abstract *output = rule_set_tensor(rule, 0, onnx_dtype_attribute(rule, "dtype", DTYPE_INT32),
                                       shape_with(rule, scores, 1, samples));
    /* Where no score is finite, the runtime gives the number of classes. */
    output->typical = typical_between(rule, EXPR_ZERO, scores.sizes[1]);
}

static const OpRule rows[] = {
    {"Bernoulli",
     15,
     {1, 1},
     {1, 1},
     infer_random_like,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_OUTPUT)},
    {"Constant", 1, {0, 0}, {1, 1}, infer_constant, .properties.storage = STORAGE_CONSTANT},
    {"ConstantOfShape", 9, {1, 1}, {1, 1}, infer_constant_of_shape, EFFORT(COPY), STATES_FAILURES},
    {"EyeLike", 9, {1, 1}, {1, 1}, infer_eye_like, EFFORT(COPY), STATES_FAILURES},
    {"Multinomial",
     7,
     {1, 1},
     {1, 1},
     infer_multinomial,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_INPUT)},
    {"RandomNormal",
     1,
     {0, 0},
     {1, 1},
     infer_random,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_OUTPUT),
     STATES_FAILURES},
    {"RandomNormalLike",
     1,
     {1, 1},
     {1, 1},
     infer_random_like,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_OUTPUT),
     STATES_FAILURES},
    {"RandomUniform",
     1,
     {0, 0},
     {1, 1},
     infer_random,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_OUTPUT),
     STATES_FAILURES},
    {"RandomUniformLike",
     1,
     {1, 1},
     {1, 1},
     infer_random_like,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_OUTPUT),
     STATES_FAILURES},
    {"Range", 11, {3, 3}, {1, 1}, infer_range, EFFORT(COPY), STATES_FAILURES},
    {"Shape", 1, {1, 1}, {1, 1}, infer_shape, EFFORT(NONE), STATES_FAILURES},
    {"Size", 1, {1, 1}, {1, 1}, infer_size, EFFORT(NONE), STATES_FAILURES},
};

const RuleTable onnx_generator_rules = {rows, COUNT_OF(rows)};
