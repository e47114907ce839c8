/* A rule's checked view of its inputs, attributes and outputs. */
#include "infer/rule/rule.h"

#include "base/integer.h"
#include "infer/rule/shape.h"

#include <inttypes.h>

/* Longer lists of unknown or stored integers are not spelt out. */
enum { MOST_UNKNOWN_INTS = 4096, MOST_STORED_INTS = 1 << 16 };

bool rule_has_input(const Rule *rule, size_t index)
{
    return index < rule->input_count && rule->inputs[index] &&
           rule->inputs[index]->kind != ABSTRACT_NONE;
}

const Abstract *rule_input(Rule *rule, size_t index)
{
    if (index >= rule->input_count || !rule->inputs[index])
        rule_invalid(rule, "input %zu is required, but left out", index);
    return rule->inputs[index];
}

const Abstract *rule_tensor(Rule *rule, size_t index)
{
    const Abstract *input = rule_input(rule, index);
    if (input->kind == ABSTRACT_TENSOR || input->kind == ABSTRACT_SCALAR)
        return input;
    if (input->kind != ABSTRACT_UNKNOWN && input->kind != ABSTRACT_NEVER &&
        input->kind != ABSTRACT_CHOICE)
        rule_refuse(rule, "input %zu must be a tensor", index);
    return abstract_tensor(rule->pool, DTYPE_UNKNOWN, SHAPE_UNKNOWN);
}

Shape rule_shape(Rule *rule, size_t index)
{
    return rule_tensor(rule, index)->shape;
}

DType rule_dtype(Rule *rule, size_t index)
{
    return rule_tensor(rule, index)->dtype;
}

Shape rule_shape_of_rank(Rule *rule, size_t index, int rank)
{
    Shape shape = rule_shape(rule, index);
    if (!shape_has_rank(shape))
        return shape_filled(rule, rank, EXPR_UNKNOWN);
    if (shape.rank != rank)
        rule_refuse(rule, "input %zu must have rank %d, not %d", index, rank, shape.rank);
    return shape;
}

Ints rule_ints(Rule *rule, size_t index)
{
    const Abstract *tensor = rule_tensor(rule, index);
    if (tensor->contents && dtype_family(tensor->dtype) != FAMILY_FLOAT)
        return (Ints){(int)tensor->count, tensor->contents};
    int64_t count;
    if (!expr_as_const(rule->sym, shape_count(rule->sym, tensor->shape), &count) || count < 0 ||
        count > (tensor->stored ? MOST_STORED_INTS : MOST_UNKNOWN_INTS))
        return (Ints){-1, NULL};

    Expr *items = rule_exprs(rule, (size_t)count);
    Str data;
    if (tensor->stored && tensor_count(tensor->stored) == count &&
        tensor_data(tensor->stored, rule->scratch, &data)) {
        int64_t value;
        for (size_t i = 0; i < (size_t)count; i++)
            if (tensor_int_at(tensor->stored->dtype, data, i, &value))
                items[i] = expr_const(rule->sym, value);
    }
    return (Ints){(int)count, items};
}

Expr rule_int(Rule *rule, size_t index)
{
    Ints ints = rule_ints(rule, index);
    return ints.count > 0 ? ints.items[0] : EXPR_UNKNOWN;
}

const int64_t *rule_constants(Rule *rule, Ints ints)
{
    if (ints.count < 0)
        return NULL;
    int64_t *values = NEW_ARRAY(rule->scratch, int64_t, (size_t)ints.count);
    for (int i = 0; i < ints.count; i++)
        if (!expr_as_const(rule->sym, ints.items[i], &values[i]))
            return NULL;
    return values;
}

static void stored_extremes(Rule *rule, const Tensor *tensor, Expr *least, Expr *greatest)
{
    Str data;
    size_t count = (size_t)tensor_count(tensor);
    if (!count || !tensor_data(tensor, rule->scratch, &data))
        return;
    Interval range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        if (!tensor_int_at(tensor->dtype, data, i, &value))
            return;
        range = (Interval){int_min(range.min, value), int_max(range.max, value)};
    }
    *least = expr_const(rule->sym, range.min);
    *greatest = expr_const(rule->sym, range.max);
}

void rule_extremes(Rule *rule, const Abstract *tensor, Expr *least, Expr *greatest)
{
    *least = tensor->least;
    *greatest = tensor->greatest;
    if (*least || *greatest || dtype_family(tensor->dtype) == FAMILY_FLOAT)
        return;
    if (tensor->stored)
        stored_extremes(rule, tensor->stored, least, greatest);
    for (uint32_t i = 0; tensor->contents && i < tensor->count; i++) {
        Expr element = tensor->contents[i];
        *least = i ? expr_min(rule->sym, *least, element) : element;
        *greatest = i ? expr_max(rule->sym, *greatest, element) : element;
    }
}

const Literal *rule_attribute(Rule *rule, const char *name, LiteralKind kind)
{
    const Literal *value = attributes_find(rule->attributes, rule->attribute_count, str_of(name));
    if (value && value->kind != kind)
        rule_invalid(rule, "attribute \"%s\" must be %s, but is %s", name, literal_kind_name(kind),
                     literal_kind_name(value->kind));
    return value;
}

const Literal *rule_required_attribute(Rule *rule, const char *name, LiteralKind kind)
{
    const Literal *value = rule_attribute(rule, name, kind);
    if (!value)
        rule_invalid(rule, "attribute \"%s\" is required, but missing", name);
    return value;
}

int64_t rule_int_attribute(Rule *rule, const char *name, int64_t otherwise)
{
    const Literal *value = rule_attribute(rule, name, LITERAL_INT);
    return value ? value->integer : otherwise;
}

double rule_float_attribute(Rule *rule, const char *name, double otherwise)
{
    const Literal *value = rule_attribute(rule, name, LITERAL_FLOAT);
    return value ? value->real : otherwise;
}

Str rule_string_attribute(Rule *rule, const char *name, const char *otherwise)
{
    const Literal *value = rule_attribute(rule, name, LITERAL_STRING);
    return value ? value->string : str_of(otherwise);
}

Ints rule_ints_attribute(Rule *rule, const char *name)
{
    const Literal *value = rule_attribute(rule, name, LITERAL_INTS);
    if (!value)
        return (Ints){-1, NULL};
    Expr *items = rule_exprs(rule, value->count);
    for (uint32_t i = 0; i < value->count; i++)
        items[i] = expr_const(rule->sym, value->integers[i]);
    return (Ints){(int)value->count, items};
}

int rule_axis(Rule *rule, int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        rule_refuse(rule, "axis %" PRId64 " is out of range for rank %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

Abstract *rule_set_tensor(Rule *rule, size_t index, DType dtype, Shape shape)
{
    /* A copy, since the rule's own array may end before the draft is read. */
    if (shape_has_rank(shape))
        shape.sizes = shape_copy_sizes(rule, shape);
    Abstract *draft = &rule->drafts[index < rule->output_count ? index : rule->output_count];
    *draft = (Abstract){.kind = ABSTRACT_TENSOR, .dtype = dtype, .shape = shape};
    if (index < rule->output_count)
        rule->outputs[index] = draft;
    return draft;
}

void rule_set_value(Rule *rule, size_t index, const Abstract *value)
{
    if (index >= rule->output_count)
        return;
    const Pool *pool = rule->pool;
    bool is_interned =
        value->id < pool->abstracts.count && pool->abstracts.items[value->id] == value;
    rule->outputs[index] = is_interned ? value : abstract_intern(rule->pool, value);
}
