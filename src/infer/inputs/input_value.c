#include "infer/inputs/input_value.h"

#include "base/number.h"
#include "infer/element/element.h"
#include "infer/rule/shape.h"
#include "infer/rule/state.h"
#include "sym/parse.h"

#include <math.h>

typedef struct {
    Rule *rule;
    ValueId input;
    const InputSpec *spec;
} Given;

static _Noreturn void refuse(const Given *given, Str place, const char *problem)
{
    input_spec_fail(given->rule->walk->context, given->spec, place, problem);
}

static bool read_float(Str text, double *value)
{
    bool is_negative = str_starts_with(text, STR("-"));
    Str word = str_slice(text, is_negative || str_starts_with(text, STR("+")), text.size);
    bool is_nan = str_equal_ignoring_case(word, STR("nan"));
    if (!is_nan && !str_equal_ignoring_case(word, STR("inf")) &&
        !str_equal_ignoring_case(word, STR("infinity")))
        return number_parse_float(text, value);
    *value = is_nan ? NAN : is_negative ? -INFINITY : INFINITY;
    return true;
}

/* What a value is, where nothing declares it. */
static DType dtype_of_text(const Given *given, Str text)
{
    double value;
    if (str_equal_ignoring_case(text, STR("true")) || str_equal_ignoring_case(text, STR("false")))
        return DTYPE_BOOL;
    bool is_integer = expr_is_parsable(given->rule->sym, text);
    return !is_integer && read_float(text, &value) ? DTYPE_FLOAT64 : DTYPE_INT64;
}

static Expr integer_symbol(void *user, Str name)
{
    const Given *given = user;
    return walk_input_symbol(given->rule->walk, name, INTERVAL_ANY, given->input);
}

static Element element_of(Given *given, Str text, DType dtype)
{
    Rule *rule = given->rule;
    double real;
    if (dtype == DTYPE_BOOL) {
        if (str_equal_ignoring_case(text, STR("true")) || str_is(text, "1"))
            return EXPR_TRUE;
        if (!str_equal_ignoring_case(text, STR("false")) && !str_is(text, "0"))
            refuse(given, text, "expected true or false");
        return EXPR_FALSE;
    }
    if (dtype_family(dtype) == FAMILY_FLOAT) {
        if (!read_float(text, &real))
            refuse(given, text, "expected a number");
        return element_cast(rule, element_of_float(rule->pool, real), DTYPE_FLOAT64, dtype);
    }
    if (dtype_family(dtype) != FAMILY_INTEGER)
        refuse(given, text, "an input of this type cannot be given a value");
    if (dtype_of_text(given, text) != DTYPE_INT64 || !expr_is_parsable(rule->sym, text))
        refuse(given, text, "expected an integer");
    Element element =
        element_cast(rule, expr_parse(rule->sym, text, integer_symbol, given), DTYPE_INT64, dtype);
    if (element == ELEMENT_UNKNOWN)
        refuse(given, text, "the value does not fit the input's type");
    return element;
}

static const Abstract *scalar_of(Given *given, const Type *type, Str text)
{
    Pool *pool = given->rule->pool;
    bool is_quoted =
        text.size > 1 && strchr("\"'", text.data[0]) && text.data[text.size - 1] == text.data[0];
    if (is_quoted && type->kind != TYPE_SCALAR)
        text = str_slice(text, 1, text.size - 1);
    if (type->kind == TYPE_STRING)
        return abstract_of_literal(pool, &(Literal){.kind = LITERAL_STRING, .string = text});
    if (type->kind == TYPE_DEVICE) {
        Literal device = {.kind = LITERAL_DEVICE, .device = device_from_name(text)};
        if (!device.device.type)
            refuse(given, text, "expected a device such as cpu or cuda:0");
        return abstract_of_literal(pool, &device);
    }
    if (type->kind != TYPE_SCALAR && type->kind != TYPE_ANY)
        refuse(given, text, "an input of this type cannot be given such a value");
    DType dtype = type->dtype ? type->dtype : dtype_of_text(given, text);
    return abstract_scalar(pool, dtype, element_of(given, text, dtype));
}

/* The declared shape, in which the first open size takes up the elements. */
static Shape shape_for(Given *given, const Type *type)
{
    Rule *rule = given->rule;
    int64_t count = given->spec->values.count;
    if (type->rank == RANK_UNKNOWN)
        return shape_filled(rule, given->spec->kind == SPEC_VALUES, expr_const(rule->sym, count));
    Expr *sizes = shape_sizes(rule, type->rank);
    Expr *open = NULL;
    for (int axis = type->rank; axis-- > 0;) {
        int64_t size = type->sizes[axis].size;
        sizes[axis] = size < 0 ? EXPR_ONE : expr_const(rule->sym, size);
        open = size < 0 ? &sizes[axis] : open;
    }
    Shape shape = {type->rank, sizes};
    if (open)
        *open =
            expr_floor_div(rule->sym, expr_const(rule->sym, count), shape_count(rule->sym, shape));
    if (shape_count(rule->sym, shape) != expr_const(rule->sym, count))
        refuse(given, given->spec->source.text,
               "the number of values does not fit the input's shape");
    return shape;
}

static const Abstract *tensor_of(Given *given, const Type *type)
{
    Rule *rule = given->rule;
    const InputSpec *spec = given->spec;
    Abstract tensor = {.kind = ABSTRACT_TENSOR, .dtype = type->dtype, .device = type->device};
    tensor.shape = shape_for(given, type);
    Element *contents = rule_exprs(rule, spec->values.count);
    for (uint32_t i = 0; i < spec->values.count; i++) {
        if (!tensor.dtype)
            tensor.dtype = dtype_of_text(given, spec->values.items[i]);
        contents[i] = element_of(given, spec->values.items[i], tensor.dtype);
    }
    tensor.contents = contents;
    tensor.count = spec->values.count;
    return abstract_intern(rule->pool, &tensor);
}

const Abstract *input_value(Rule *rule, ValueId input, const Type *type, const InputSpec *spec)
{
    Given given = {rule, input, spec};
    if (type->kind == TYPE_TENSOR)
        return tensor_of(&given, type);
    if (spec->kind == SPEC_VALUE)
        return scalar_of(&given, type, spec->values.items[0]);
    if (type->kind != TYPE_LIST && type->kind != TYPE_ANY)
        refuse(&given, spec->source.text, "the input is not a list");
    const Abstract **items = NEW_ARRAY(rule->scratch, const Abstract *, spec->values.count);
    for (uint32_t i = 0; i < spec->values.count; i++)
        items[i] = scalar_of(&given, type->member_count ? type->members : &(Type){0},
                             spec->values.items[i]);
    return abstract_list(rule->pool, items, spec->values.count);
}
