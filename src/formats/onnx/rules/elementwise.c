/* Operators that work element by element, casts and quantization among them. */
#include "formats/onnx/rules/common.h"
#include "infer/math/arithmetic.h"
#include "infer/math/broadcast.h"

static void infer_unary(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    Abstract *output = rule_set_tensor(rule, 0, input->dtype, input->shape);
    contents_unary(rule, output, (UnaryOp)rule->op->variant, input);
}

static void infer_log(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    rule_set_tensor(rule, 0, input->dtype, input->shape)->typical = typical_logarithm(rule, input);
}

/* The draft for one step of an operator that takes several. */
static Abstract combined(Rule *rule, int op, DType dtype, const Abstract *a, const Abstract *b)
{
    Abstract result = {.kind = ABSTRACT_TENSOR, .dtype = dtype};
    result.shape = shape_broadcast(rule, a->shape, b->shape);
    if (op != NOT_EVALUATED && a->dtype == b->dtype)
        contents_binary(rule, &result, (BinaryOp)op, a, b);
    return result;
}

static void set_result(Rule *rule, const Abstract *result)
{
    *rule_set_tensor(rule, 0, result->dtype, result->shape) = *result;
}

static void broadcast_inputs(Rule *rule, int op)
{
    DType dtype = onnx_common_dtype(rule, 0, rule->input_count);
    if (op >= BINARY_EQ)
        dtype = DTYPE_BOOL;
    Abstract result = *rule_tensor(rule, 0);
    for (size_t i = 1; i < rule->input_count; i++)
        result = combined(rule, op, dtype, &result, rule_tensor(rule, i));
    set_result(rule, &result);
    if (rule->input_count > 2)
        onnx_count_arithmetic(rule, result.shape, (int)rule->input_count - 1);
}

static void infer_broadcast(Rule *rule)
{
    broadcast_inputs(rule, rule->op->variant);
}

static void infer_mod(Rule *rule)
{
    bool truncates = onnx_flag(rule, "fmod", false);
    if (!truncates && dtype_family(rule_dtype(rule, 0)) == FAMILY_FLOAT)
        rule_doubt(rule, "the runtime may refuse floats without \"fmod\"");
    broadcast_inputs(rule, truncates ? BINARY_FMOD : BINARY_MOD);
}

/* The second input, in another type. */
static Abstract converted_operand(Rule *rule, DType dtype)
{
    const Abstract *input = rule_tensor(rule, 1);
    Abstract result = {.kind = ABSTRACT_TENSOR, .dtype = dtype, .shape = input->shape};
    contents_cast(rule, &result, input);
    return result;
}

/* The exponent may have another type than the base. An integer one converts exactly. */
static void infer_pow(Rule *rule)
{
    const Abstract *base = rule_tensor(rule, 0);
    Abstract exponent = *rule_tensor(rule, 1);
    if (base->contents && dtype_family(exponent.dtype) == FAMILY_INTEGER)
        exponent = converted_operand(rule, base->dtype);
    Abstract result = combined(rule, BINARY_POW, base->dtype, base, &exponent);
    set_result(rule, &result);
}

static void infer_bit_shift(Rule *rule)
{
    rule_required_attribute(rule, "direction", LITERAL_STRING);
    broadcast_inputs(rule, NOT_EVALUATED);
}

static void infer_where(Rule *rule)
{
    const Abstract *condition = rule_tensor(rule, 0);
    const Abstract *a = rule_tensor(rule, 1);
    const Abstract *b = rule_tensor(rule, 2);
    Shape shape =
        shape_broadcast(rule, shape_broadcast(rule, condition->shape, a->shape), b->shape);
    Abstract *output = rule_set_tensor(rule, 0, onnx_common_dtype(rule, 1, 3), shape);
    if (condition->dtype == DTYPE_BOOL)
        contents_select(rule, output, condition, a, b);
}

static Abstract scalar_of(DType dtype, const Element *element)
{
    return (Abstract){.kind = ABSTRACT_TENSOR, .dtype = dtype, .contents = element, .count = 1};
}

static void infer_relu(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    bool is_float = dtype_family(input->dtype) == FAMILY_FLOAT;
    Element zero = is_float ? element_of_float(rule->pool, 0) : EXPR_ZERO;
    Abstract floor = scalar_of(input->dtype, &zero);
    Abstract result = combined(rule, BINARY_MAX, input->dtype, input, &floor);
    set_result(rule, &result);
}

static void infer_clip(Rule *rule)
{
    static const char *const names[] = {"min", "max"};
    Abstract result = *rule_tensor(rule, 0);
    DType dtype = onnx_common_dtype(rule, 0, 3);
    for (size_t i = 0; i < 2; i++) {
        const Literal *attribute = rule_attribute(rule, names[i], LITERAL_FLOAT);
        Element element = ELEMENT_UNKNOWN;
        if (rule_has_input(rule, i + 1))
            element = contents_uniform(rule_tensor(rule, i + 1));
        else if (!attribute)
            continue;
        else if (dtype == DTYPE_FLOAT32)
            element = element_of_float(rule->pool, attribute->real);
        Abstract limit = scalar_of(dtype, &element);
        result = combined(rule, i ? BINARY_MIN : BINARY_MAX, dtype, &result, &limit);
    }
    set_result(rule, &result);
}

static void cast_to(Rule *rule, DType dtype)
{
    const Abstract *input = rule_tensor(rule, 0);
    if (input->dtype == DTYPE_STRING && dtype != DTYPE_STRING)
        rule_doubt(rule, "a string may not be a number");
    contents_cast(rule, rule_set_tensor(rule, 0, dtype, input->shape), input);
}

static DType target_dtype(Rule *rule)
{
    rule_required_attribute(rule, "to", LITERAL_INT);
    return onnx_dtype_attribute(rule, "to", DTYPE_UNKNOWN);
}

static void infer_cast_by_name(Rule *rule)
{
    cast_to(rule, dtype_from_name(rule_required_attribute(rule, "to", LITERAL_STRING)->string));
}

static void infer_cast(Rule *rule)
{
    cast_to(rule, target_dtype(rule));
}

static void infer_cast_like(Rule *rule)
{
    cast_to(rule, rule_dtype(rule, 1));
}

static void infer_bit_cast(Rule *rule)
{
    rule_set_tensor(rule, 0, target_dtype(rule), rule_shape(rule, 0));
}

/* The variant is the mask's type, where that is not the input's. */
static void infer_dropout(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    rule_set_tensor(rule, 0, input->dtype, input->shape);
    rule_set_tensor(rule, 1, rule->op->variant ? DTYPE_BOOL : input->dtype, input->shape);
}

/* One scale serves the whole tensor, each position along the axis, or each block of positions. */
static void doubt_scales(Rule *rule)
{
    Sym *sym = rule->sym;
    Shape input = rule_shape(rule, 0);
    Shape scales = rule_shape(rule, 1);
    if (!rule_finds_doubts(rule) || !shape_has_rank(input) || !shape_has_rank(scales))
        return;
    int64_t axis = rule_int_attribute(rule, "axis", 1);
    int64_t block = rule_int_attribute(rule, "block_size", 0);
    axis += axis < 0 ? input.rank : 0;
    bool has_axis = axis >= 0 && axis < input.rank && scales.rank == (block ? input.rank : 1);
    Expr fits = has_axis ? EXPR_TRUE : EXPR_FALSE;
    for (int i = 0; has_axis && i < scales.rank; i++) {
        Expr size = input.sizes[block ? i : axis];
        if (block && i == axis)
            size = expr_ceil_div(sym, size, expr_const(sym, block));
        fits = expr_and(sym, fits, expr_eq(sym, scales.sizes[i], size));
    }
    if (!block && scales.rank <= 1)
        fits = expr_or(sym, fits, expr_eq(sym, shape_count(sym, scales), EXPR_ONE));
    rule_doubt_unless(rule, fits, "the scales may not match the input");
}

static void infer_quantize(Rule *rule)
{
    doubt_scales(rule);
    DType dtype = rule_has_input(rule, 2) ? rule_dtype(rule, 2) : DTYPE_UINT8;
    rule_set_tensor(rule, 0, onnx_dtype_attribute(rule, "output_dtype", dtype),
                    rule_shape(rule, 0));
}

static void infer_dequantize(Rule *rule)
{
    doubt_scales(rule);
    rule_set_tensor(rule, 0, onnx_dtype_attribute(rule, "output_dtype", rule_dtype(rule, 1)),
                    rule_shape(rule, 0));
}

static void infer_dynamic_quantize(Rule *rule)
{
    rule_set_tensor(rule, 0, DTYPE_UINT8, rule_shape(rule, 0));
    rule_set_tensor(rule, 1, DTYPE_FLOAT32, SHAPE_SCALAR);
    rule_set_tensor(rule, 2, DTYPE_UINT8, SHAPE_SCALAR);
}

/* clang-format off */
#define OF_FIRST .properties = {.storage = STORAGE_ELEMENTWISE, .elementwise = ELEMENTWISE_FIRST}
#define OF_EACH .properties = {.storage = STORAGE_ELEMENTWISE, .elementwise = ELEMENTWISE_BROADCAST}
#define LIKE_INPUT(name, since) {name, since, {1, 1}, {1, 1}, onnx_infer_like_input, OF_FIRST}
#define UNARY(name, since, op) {name, since, {1, 1}, {1, 1}, infer_unary, op, OF_FIRST}
#define BINARY(name, since, op) {name, since, {2, 2}, {1, 1}, infer_broadcast, op, OF_EACH}
#define VARIADIC(name, op) {name, 1, {1, MANY}, {1, 1}, infer_broadcast, op, OF_EACH}
/* Before version 7 only the second operand stretches, and not as NumPy would do it. */
#define ONE_WAY(name, dtype) \
    {name, 1, {2, 2}, {1, 1}, onnx_infer_like_input, dtype, .properties.storage = STORAGE_ELEMENTWISE}
/* clang-format on */

static const OpRule rows[] = {
    UNARY("Abs", 1, UNARY_ABS),
    LIKE_INPUT("Acos", 7),
    LIKE_INPUT("Acosh", 9),
    ONE_WAY("Add", 0),
    BINARY("Add", 7, BINARY_ADD),
    ONE_WAY("And", DTYPE_BOOL),
    BINARY("And", 7, BINARY_AND),
    LIKE_INPUT("Asin", 7),
    LIKE_INPUT("Asinh", 9),
    LIKE_INPUT("Atan", 7),
    LIKE_INPUT("Atanh", 9),
    {"BitCast", 26, {1, 1}, {1, 1}, infer_bit_cast, EFFORT(COPY), STATES_FAILURES},
    {"BitShift", 11, {2, 2}, {1, 1}, infer_bit_shift, OF_EACH},
    BINARY("BitwiseAnd", 18, BINARY_AND),
    LIKE_INPUT("BitwiseNot", 18),
    BINARY("BitwiseOr", 18, BINARY_OR),
    BINARY("BitwiseXor", 18, BINARY_XOR),
    {"Cast", 1, {1, 1}, {1, 1}, infer_cast_by_name, OF_FIRST},
    {"Cast", 6, {1, 1}, {1, 1}, infer_cast, OF_FIRST},
    {"CastLike", 15, {2, 2}, {1, 1}, infer_cast_like, OF_FIRST},
    UNARY("Ceil", 1, UNARY_CEIL),
    LIKE_INPUT("Celu", 12),
    {"Clip", 1, {1, 1}, {1, 1}, infer_clip, OF_FIRST},
    {"Clip", 11, {1, 3}, {1, 1}, infer_clip, OF_FIRST},
    LIKE_INPUT("Cos", 7),
    LIKE_INPUT("Cosh", 9),
    {"DequantizeLinear", 10, {2, 3}, {1, 1}, infer_dequantize, EFFORT(PER_OUTPUT), STATES_FAILURES},
    ONE_WAY("Div", 0),
    BINARY("Div", 7, BINARY_DIV),
    {"Dropout",
     1,
     {1, 1},
     {1, 2},
     infer_dropout,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_OUTPUT),
     STATES_FAILURES},
    {"Dropout",
     10,
     {1, 1},
     {1, 2},
     infer_dropout,
     DTYPE_BOOL,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_OUTPUT),
     STATES_FAILURES},
    {"Dropout",
     12,
     {1, 3},
     {1, 2},
     infer_dropout,
     DTYPE_BOOL,
     .properties.purity = PURITY_RANDOM,
     EFFORT(PER_OUTPUT),
     STATES_FAILURES},
    {"DynamicQuantizeLinear",
     11,
     {1, 1},
     {3, 3},
     infer_dynamic_quantize,
     EFFORT(PER_OUTPUT),
     STATES_FAILURES},
    LIKE_INPUT("Elu", 1),
    ONE_WAY("Equal", DTYPE_BOOL),
    BINARY("Equal", 7, BINARY_EQ),
    LIKE_INPUT("Erf", 9),
    LIKE_INPUT("Exp", 1),
    UNARY("Floor", 1, UNARY_FLOOR),
    LIKE_INPUT("Gelu", 20),
    ONE_WAY("Greater", DTYPE_BOOL),
    BINARY("Greater", 7, BINARY_GT),
    BINARY("GreaterOrEqual", 12, BINARY_GE),
    LIKE_INPUT("HardSigmoid", 1),
    LIKE_INPUT("HardSwish", 14),
    {"IsInf", 10, {1, 1}, {1, 1}, onnx_infer_like_input, .variant = DTYPE_BOOL, OF_FIRST},
    {"IsNaN", 9, {1, 1}, {1, 1}, onnx_infer_like_input, .variant = DTYPE_BOOL, OF_FIRST},
    LIKE_INPUT("LeakyRelu", 1),
    ONE_WAY("Less", DTYPE_BOOL),
    BINARY("Less", 7, BINARY_LT),
    BINARY("LessOrEqual", 12, BINARY_LE),
    {"Log", 1, {1, 1}, {1, 1}, infer_log, OF_FIRST},
    VARIADIC("Max", BINARY_MAX),
    VARIADIC("Mean", NOT_EVALUATED),
    VARIADIC("Min", BINARY_MIN),
    LIKE_INPUT("Mish", 18),
    {"Mod", 10, {2, 2}, {1, 1}, infer_mod, OF_EACH},
    ONE_WAY("Mul", 0),
    BINARY("Mul", 7, BINARY_MUL),
    UNARY("Neg", 1, UNARY_NEG),
    UNARY("Not", 1, UNARY_NOT),
    ONE_WAY("Or", DTYPE_BOOL),
    BINARY("Or", 7, BINARY_OR),
    ONE_WAY("PRelu", 0),
    BINARY("PRelu", 7, NOT_EVALUATED),
    ONE_WAY("Pow", 0),
    {"Pow", 7, {2, 2}, {1, 1}, infer_pow, OF_EACH},
    {"QuantizeLinear", 10, {2, 3}, {1, 1}, infer_quantize, EFFORT(PER_OUTPUT), STATES_FAILURES},
    UNARY("Reciprocal", 1, UNARY_RECIPROCAL),
    {"Relu", 1, {1, 1}, {1, 1}, infer_relu, OF_FIRST},
    UNARY("Round", 11, UNARY_ROUND),
    LIKE_INPUT("Selu", 1),
    LIKE_INPUT("Shrink", 9),
    LIKE_INPUT("Sigmoid", 1),
    UNARY("Sign", 9, UNARY_SIGN),
    LIKE_INPUT("Sin", 7),
    LIKE_INPUT("Sinh", 9),
    LIKE_INPUT("Softplus", 1),
    LIKE_INPUT("Softsign", 1),
    UNARY("Sqrt", 1, UNARY_SQRT),
    BINARY("StringConcat", 20, NOT_EVALUATED),
    ONE_WAY("Sub", 0),
    BINARY("Sub", 7, BINARY_SUB),
    VARIADIC("Sum", BINARY_ADD),
    LIKE_INPUT("Swish", 24),
    LIKE_INPUT("Tan", 7),
    LIKE_INPUT("Tanh", 1),
    LIKE_INPUT("ThresholdedRelu", 10),
    {"Where", 9, {3, 3}, {1, 1}, infer_where, OF_EACH},
    ONE_WAY("Xor", DTYPE_BOOL),
    BINARY("Xor", 7, BINARY_XOR),
};

const RuleTable onnx_elementwise_rules = {rows, COUNT_OF(rows)};
