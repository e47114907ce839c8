/* Matching a node's inputs and attributes with a schema's arguments. */
#include "lang/bind.h"

DType dtype_of_number(RuleStyle style, int64_t number)
{
    static const DType caffe2[] = {
        DTYPE_UNKNOWN, DTYPE_FLOAT32, DTYPE_INT32,   DTYPE_UINT8,   DTYPE_STRING,
        DTYPE_BOOL,    DTYPE_UINT8,   DTYPE_INT8,    DTYPE_UINT16,  DTYPE_INT16,
        DTYPE_INT64,   DTYPE_UNKNOWN, DTYPE_FLOAT16, DTYPE_FLOAT64,
    };
    if (style == STYLE_TORCH)
        return dtype_from_torch(number);
    if (style == STYLE_CAFFE2)
        return number >= 0 && number < (int64_t)COUNT_OF(caffe2) ? caffe2[number] : DTYPE_UNKNOWN;
    return number >= 0 && number <= DTYPE_LAST_ONNX ? (DType)number : DTYPE_UNKNOWN;
}

int64_t dtype_number(RuleStyle style, DType dtype)
{
    enum { MOST_NUMBERS = 64 };
    for (int64_t number = 0; dtype && number < MOST_NUMBERS; number++)
        if (dtype_of_number(style, number) == dtype)
            return number;
    return -1;
}

int schema_argument_of(const Schema *schema, const Node *node, size_t input)
{
    Str keyword =
        node->flags & NODE_HAS_KEYWORDS ? ((const KeywordNode *)node)->keywords[input] : (Str){0};
    for (uint32_t i = 0; keyword.size && i < schema->arguments.count; i++)
        if (str_equal(schema->arguments.items[i].name, keyword))
            return (int)i;
    /* A twin calls its first argument `self`, even where `dropout` says `input`. */
    bool is_placed = !keyword.size || (input == 0 && str_is(keyword, "self"));
    return is_placed && input < schema->arguments.count ? (int)input : -1;
}

static Fit worse(Fit a, Fit b)
{
    return a > b ? a : b;
}

static Fit number_fit(DType dtype, const Hint *type)
{
    DTypeFamily family = dtype_family(dtype);
    if (type->kind == HINT_LIST)
        return type->count ? worse(FIT_CONVERTED, number_fit(dtype, type->member)) : FIT_NO;
    if (type->kind != HINT_DTYPE && !hint_is_number(type))
        return FIT_NO;
    if (type->kind == HINT_NUMBER)
        return FIT_EXACT;
    if (family == FAMILY_OTHER)
        return FIT_MAYBE;
    if (type->kind == HINT_FLOAT)
        return family == FAMILY_FLOAT ? FIT_EXACT : FIT_CONVERTED;
    if (family != FAMILY_BOOL && family != FAMILY_INTEGER)
        return FIT_NO;
    return (type->kind == HINT_BOOL) == (family == FAMILY_BOOL) ? FIT_EXACT : FIT_CONVERTED;
}

static Fit value_fit(Pool *pool, const Abstract *value, const Hint *type);

static Fit list_fit(Pool *pool, const Abstract *list, const Hint *type)
{
    if (type->kind != HINT_LIST)
        return FIT_NO;
    Fit fit = list->member ? value_fit(pool, list->member, type->member) : FIT_EXACT;
    for (uint32_t i = 0; list->items && i < list->count; i++)
        fit = worse(fit, value_fit(pool, list->items[i], type->member));
    return fit;
}

static Fit value_fit(Pool *pool, const Abstract *value, const Hint *type)
{
    const Hint *inner = hint_unwrapped(type);
    if (inner->kind == HINT_ANY || value->kind == ABSTRACT_NEVER)
        return FIT_EXACT;
    switch (value->kind) {
    case ABSTRACT_CHOICE:
        return worse(value_fit(pool, value->items[0], type),
                     value_fit(pool, value->items[1], type));
    case ABSTRACT_NONE:
        return inner != type || type->kind == HINT_NONE ? FIT_EXACT : FIT_NO;
    case ABSTRACT_TENSOR:
        return inner->kind == HINT_TENSOR ? FIT_EXACT : FIT_NO;
    case ABSTRACT_SCALAR:
        return number_fit(value->dtype, inner);
    case ABSTRACT_STRING:
        if (inner->kind == HINT_DEVICE)
            return FIT_CONVERTED;
        return inner->kind == HINT_STRING ? FIT_EXACT : FIT_NO;
    case ABSTRACT_DEVICE:
        return inner->kind == HINT_DEVICE ? FIT_EXACT : FIT_NO;
    case ABSTRACT_LIST:
        return list_fit(pool, value, inner);
    case ABSTRACT_TUPLE:
        return worse(FIT_CONVERTED, list_fit(pool, value, inner));
    case ABSTRACT_MAP:
        return FIT_NO;
    case ABSTRACT_UNKNOWN:
    case ABSTRACT_NEVER:
        break;
    }
    return FIT_MAYBE;
}

Fit schema_fit(Rule *rule, const Schema *schema)
{
    Fit fit = rule->output_count == schema->results.count ? FIT_EXACT : FIT_CONVERTED;
    bool is_given[UINT8_MAX] = {false};
    for (uint32_t i = 0; i < rule->input_count && fit != FIT_NO; i++) {
        int argument = schema_argument_of(schema, rule->node, i);
        if (argument < 0) {
            fit = schema->is_open ? fit : FIT_NO;
        } else if (rule->inputs[i]) {
            is_given[argument] = true;
            fit = worse(fit, value_fit(rule->pool, rule->inputs[i],
                                       schema->arguments.items[argument].type));
        }
    }
    for (uint32_t i = 0; i < schema->arguments.count; i++)
        if (!is_given[i])
            fit = worse(fit, schema->arguments.items[i].fallback ? FIT_CONVERTED : FIT_NO);
    return fit;
}

static void bind_keywords(Rule *rule, const Schema *schema, Actual *actuals)
{
    for (uint32_t i = 0; i < rule->input_count; i++) {
        int argument = schema_argument_of(schema, rule->node, i);
        if (argument >= 0)
            actuals[argument] = (Actual){rule->inputs[i], (int)i};
    }
}

static const Abstract *rest_of_inputs(Rule *rule, uint32_t first)
{
    uint32_t count = rule->input_count > first ? rule->input_count - first : 0;
    const Abstract **items = NEW_ARRAY(rule->scratch, const Abstract *, count);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = rule->inputs[first + i];
        if (!items[i])
            items[i] = abstract_plain(rule->pool, ABSTRACT_NONE);
    }
    return abstract_list(rule->pool, items, count);
}

static const Abstract *attribute_value(Rule *rule, const Formal *formal)
{
    const Literal *literal = attributes_find(rule->attributes, rule->attribute_count, formal->name);
    if (!literal)
        return NULL;
    const Abstract *value = abstract_of_literal(rule->pool, literal);
    if (value_fit(rule->pool, value, formal->type) == FIT_NO)
        rule_invalid(rule, "attribute \"%.*s\" is %s, but its rule takes %s", STR_ARG(formal->name),
                     literal_kind_name(literal->kind), hint_text(rule->scratch, formal->type));
    return value;
}

static void bind_positions(Rule *rule, const Schema *schema, Actual *actuals)
{
    bool takes_more = schema->is_open;
    for (uint32_t i = 0; i < schema->arguments.count; i++) {
        const Formal *formal = &schema->arguments.items[i];
        takes_more |= formal->is_variadic;
        if (formal->is_named)
            actuals[i].value = attribute_value(rule, formal);
        else if (formal->is_variadic)
            actuals[i].value = rest_of_inputs(rule, i);
        else if (i < rule->input_count)
            actuals[i] = (Actual){rule->inputs[i], (int)i};
        if (!formal->is_named && actuals[i].value &&
            value_fit(rule->pool, actuals[i].value, formal->type) == FIT_NO)
            rule_invalid(rule, "input \"%.*s\" must be of type %s", STR_ARG(formal->name),
                         hint_text(rule->scratch, formal->type));
    }
    for (uint32_t i = schema->input_count; i < rule->input_count && !takes_more; i++)
        if (rule->inputs[i])
            rule_invalid(rule, "it has %u inputs, but its rule takes %u", rule->input_count,
                         schema->input_count);
}

const Actual *bind_arguments(Rule *rule, const Declaration *declaration)
{
    const Schema *schema = declaration->schema;
    bool is_torch = declaration->reader.style == STYLE_TORCH;
    Actual *actuals = NEW_ARRAY(rule->scratch, Actual, schema->arguments.count);
    for (uint32_t i = 0; i < schema->arguments.count; i++)
        actuals[i].input = -1;
    (is_torch ? bind_keywords : bind_positions)(rule, schema, actuals);

    for (uint32_t i = 0; i < schema->arguments.count; i++) {
        const Formal *formal = &schema->arguments.items[i];
        if (actuals[i].value)
            continue;
        if (formal->fallback)
            actuals[i].value = abstract_of_literal(rule->pool, formal->fallback);
        else if (formal->type->kind == HINT_OPTIONAL)
            actuals[i].value = abstract_plain(rule->pool, ABSTRACT_NONE);
        else
            rule_invalid(rule, "%s \"%.*s\" is missing",
                         formal->is_named && !is_torch ? "attribute" : "input",
                         STR_ARG(formal->name));
    }
    return actuals;
}

static Object unknown_of_type(Eval *eval, const Hint *type)
{
    static const ObjectKind kinds[HINT_TUPLE + 1] = {
        [HINT_BOOL] = OBJECT_BOOL,     [HINT_INT] = OBJECT_INT,     [HINT_FLOAT] = OBJECT_FLOAT,
        [HINT_STRING] = OBJECT_STRING, [HINT_DTYPE] = OBJECT_DTYPE, [HINT_DEVICE] = OBJECT_DEVICE,
    };
    if (type->kind == HINT_TENSOR)
        return object_of_abstract(eval,
                                  abstract_tensor(eval->rule->pool, DTYPE_UNKNOWN, SHAPE_UNKNOWN));
    if (type->kind == HINT_LIST)
        return object_uniform_list(eval, EXPR_UNKNOWN, unknown_of_type(eval, type->member));
    return kinds[type->kind] ? (Object){.kind = kinds[type->kind]} : UNKNOWN_OBJECT;
}

static Object convert_number(Eval *eval, RuleStyle style, Object number, const Hint *type)
{
    int64_t constant;
    if (type->kind == HINT_TENSOR)
        return number_as_tensor(eval, number);
    if (type->kind == HINT_FLOAT)
        return object_float(object_as_element(eval, number, DTYPE_FLOAT64));
    if (type->kind == HINT_BOOL)
        return object_bool(object_truth(eval, number));
    if (type->kind == HINT_NUMBER)
        return number;
    if (number.kind != OBJECT_FLOAT && type->kind == HINT_INT)
        return object_int(number.expr);
    if (number.kind == OBJECT_INT && type->kind == HINT_DTYPE &&
        expr_as_const(eval->sym, number.expr, &constant))
        return object_dtype(dtype_of_number(style, constant));
    return unknown_of_type(eval, type);
}

/* What does not fit the type is taken as an unknown that does. */
Object object_convert(Eval *eval, RuleStyle style, Object object, const Hint *type)
{
    if (type->kind == HINT_OPTIONAL) {
        bool is_present = object.kind != OBJECT_UNKNOWN || style != STYLE_TORCH;
        return object.kind == OBJECT_NONE || !is_present
                   ? object
                   : object_convert(eval, style, object, type->member);
    }
    if (type->kind == HINT_ANY)
        return object;
    if (type->kind == HINT_LIST && object_is_sequence(object)) {
        Items items = object.list->now;
        if (items.count < 0)
            items.member = object_convert(eval, style, items.member, type->member);
        for (int i = 0; i < items.count; i++)
            items.items[i] = object_convert(eval, style, items.items[i], type->member);
        return object_of_items(eval, items);
    }
    if (object_is_number(object) && type->kind == HINT_LIST && type->count)
        return object_uniform_list(eval, EXPR_SMALL(type->count),
                                   object_convert(eval, style, object, type->member));
    if (object_is_number(object))
        return convert_number(eval, style, object, type);
    if (object.kind == OBJECT_STRING && object.text && type->kind == HINT_DEVICE)
        return object_device(device_from_name(object_as_string(eval, object)));
    return object_is_instance(object, type) == EXPR_TRUE ? object : unknown_of_type(eval, type);
}

Object actual_object(Eval *eval, RuleStyle style, const Formal *formal, Actual actual)
{
    Object object = object_of_abstract(eval, actual.value);
    if (actual.value->kind == ABSTRACT_SCALAR && object.kind == OBJECT_UNKNOWN &&
        hint_unwrapped(formal->type)->kind == HINT_TENSOR)
        return object; /* A number of unknown type, which must not pass for a true tensor. */
    object = object_convert(eval, style, object, formal->type);
    if (actual.value->kind == ABSTRACT_TENSOR && actual.input < UINT16_MAX)
        object.input = (uint16_t)(actual.input + 1);
    Items items = object.kind == OBJECT_LIST ? object.list->now : (Items){0};
    for (int i = 0; i < items.count && i < UINT8_MAX && actual.input < UINT16_MAX; i++) {
        if (items.items[i].kind == OBJECT_TENSOR) {
            items.items[i].input = (uint16_t)(actual.input + 1);
            items.items[i].item = (uint8_t)(i + 1);
        }
    }
    return object;
}
