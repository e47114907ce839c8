#include "formats/onnx/rules/common.h"

#include "infer/element/element.h"

#include <inttypes.h>

DType onnx_dtype_attribute(Rule *rule, const char *name, DType otherwise)
{
    int64_t number = rule_int_attribute(rule, name, 0);
    if (number < 0)
        rule_invalid(rule, "attribute \"%s\" is %" PRId64 ", which is no element type", name,
                     number);
    if (number > DTYPE_LAST_ONNX)
        return DTYPE_UNKNOWN;
    return number ? (DType)number : otherwise;
}

DType onnx_common_dtype(Rule *rule, size_t first, size_t end)
{
    DType common = DTYPE_UNKNOWN;
    for (size_t i = first; i < end; i++) {
        DType dtype = rule_has_input(rule, i) ? rule_dtype(rule, i) : DTYPE_UNKNOWN;
        if (dtype == DTYPE_UNKNOWN)
            continue;
        if (common != DTYPE_UNKNOWN && dtype != common)
            rule_refuse(rule, "element types differ: %s and %s", dtype_name(common),
                        dtype_name(dtype));
        common = dtype;
    }
    return common;
}

bool onnx_flag(Rule *rule, const char *name, bool otherwise)
{
    int64_t flag = rule_int_attribute(rule, name, otherwise);
    if (flag != 0 && flag != 1)
        rule_invalid(rule, "attribute \"%s\" is %" PRId64 ", but must be 0 or 1", name, flag);
    return flag;
}

Expr onnx_count_attribute(Rule *rule, const char *name, int64_t otherwise)
{
    int64_t count = otherwise ? rule_int_attribute(rule, name, otherwise)
                              : rule_required_attribute(rule, name, LITERAL_INT)->integer;
    if (count < 1)
        rule_invalid(rule, "attribute \"%s\" is %" PRId64 ", but must be positive", name, count);
    return expr_const(rule->sym, count);
}

int onnx_choice_attribute(Rule *rule, const char *name, const char *const *choices)
{
    Str given = rule_string_attribute(rule, name, choices[0]);
    for (int i = 0; choices[i]; i++)
        if (!given.size || str_is(given, choices[i]))
            return i;
    Text known = {.arena = rule->scratch};
    for (int i = 0; choices[i]; i++)
        text_format(&known, "%s%s", i ? ", " : "", choices[i]);
    rule_invalid(rule, "attribute \"%s\" is \"%.*s\", but must be one of %s", name, STR_ARG(given),
                 text_view(&known).data);
}

bool onnx_assume_checked(Rule *rule, Shape shape)
{
    return rule_assume(rule, expr_not(rule->sym, shape_is_empty(rule->sym, shape)),
                       "the runtime does not check the arguments of an empty input");
}

bool onnx_has_axis_unless_empty(Rule *rule, Shape shape, int64_t axis)
{
    if (axis >= -shape.rank && axis < shape.rank)
        return true;
    rule_doubt(rule, "its axis is out of range");
    if (onnx_assume_checked(rule, shape))
        rule_axis(rule, axis, shape.rank);
    return false;
}

int onnx_axis_attribute(Rule *rule, int64_t otherwise, int rank)
{
    return rule_axis(rule, rule_int_attribute(rule, "axis", otherwise), rank);
}

Ints onnx_list_argument(Rule *rule, const char *name, size_t input)
{
    if (rule_has_input(rule, input))
        return rule_ints(rule, input);
    Ints list = rule_ints_attribute(rule, name);
    return list.count < 0 ? (Ints){0, NULL} : list;
}

const int *onnx_listed_axes(Rule *rule, Ints axes, int count, int rank)
{
    if (axes.count > 0 && axes.count != count)
        rule_refuse(rule, "%d axes are listed for %d values", axes.count, count);
    const int64_t *given = axes.count > 0 ? rule_constants(rule, axes) : NULL;
    if (axes.count && !given)
        return NULL;
    int *result = NEW_ARRAY(rule->scratch, int, (size_t)count + 1);
    uint64_t seen = 0;
    for (int i = 0; i < count; i++) {
        result[i] = rule_axis(rule, given ? given[i] : i, rank);
        if (seen >> result[i] & 1)
            rule_refuse(rule, "axis %d is listed twice", result[i]);
        seen |= UINT64_C(1) << result[i];
    }
    return result;
}

const Expr *onnx_ints_of_length(Rule *rule, size_t input, int count, const char *what)
{
    Ints ints = rule_ints(rule, input);
    if (ints.count < 0) {
        Expr length = shape_count(rule->sym, rule_shape(rule, input));
        rule_doubt_unless(rule, expr_eq(rule->sym, length, expr_const(rule->sym, count)),
                          "a list may have the wrong length");
        return rule_exprs(rule, (size_t)count);
    }
    if (ints.count != count)
        rule_refuse(rule, "it needs %d %s, but has %d", count, what, ints.count);
    return ints.items;
}

Expr onnx_number_as_integer(Rule *rule, size_t index)
{
    const Abstract *input = rule_tensor(rule, index);
    return element_cast(rule, contents_uniform(input), input->dtype, DTYPE_INT64);
}

Expr onnx_size_or_data(Rule *rule, Expr size, Expr lower, Expr upper)
{
    if (size != EXPR_UNKNOWN)
        return size;
    rule_doubt(rule, "a size comes from elements that are not known");
    return rule_data_size(rule, lower, upper);
}

Shape onnx_data_shape(Rule *rule, int rank)
{
    rule_doubt(rule, "its axes come from elements that are not known");
    if (rank < 0)
        return SHAPE_UNKNOWN;
    Expr *sizes = shape_sizes(rule, rank);
    for (int i = 0; i < rank; i++)
        sizes[i] = rule_data_size(rule, EXPR_ZERO, EXPR_UNKNOWN);
    return (Shape){rank, sizes};
}

Shape onnx_shape_of(Rule *rule, Ints ints)
{
    if (ints.count < 0)
        return SHAPE_UNKNOWN;
    Expr *sizes = shape_sizes(rule, ints.count);
    for (int i = 0; i < ints.count; i++)
        sizes[i] = onnx_size_or_data(rule, ints.items[i], EXPR_ZERO, EXPR_UNKNOWN);
    return shape_of_ints(rule, (Ints){ints.count, sizes});
}

Shape onnx_shape_argument(Rule *rule, size_t input)
{
    return onnx_shape_of(rule, rule_ints(rule, input));
}

void onnx_require_shape(Rule *rule, size_t input, const char *what, Shape shape)
{
    if (!rule_has_input(rule, input) || !shape_has_rank(shape))
        return;
    Shape actual = rule_shape_of_rank(rule, input, shape.rank);
    for (int i = 0; i < shape.rank; i++)
        rule_require_equal(rule, what, &actual.sizes[i], &shape.sizes[i]);
}

void onnx_doubt_shape(Rule *rule, size_t input, Shape shape, const char *reason)
{
    if (rule_finds_doubts(rule) && rule_has_input(rule, input))
        rule_doubt_unless(rule, shapes_are_equal(rule->sym, rule_shape(rule, input), shape),
                          reason);
}

void onnx_count_arithmetic(Rule *rule, Shape shape, int operations)
{
    if (rule_counts_work(rule))
        rule_count_work(rule, EXPR_ZERO,
                        expr_mul(rule->sym, shape_count(rule->sym, shape), EXPR_SMALL(operations)));
}

void onnx_infer_like_input(Rule *rule)
{
    const Abstract *input = rule_tensor(rule, 0);
    DType dtype = rule->op->variant ? (DType)rule->op->variant : input->dtype;
    rule_set_tensor(rule, 0, dtype, input->shape);
}
