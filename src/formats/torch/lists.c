/* The operators that read a list. */
#include "formats/torch/numbers.h"
#include "formats/torch/sequences.h"
#include "infer/math/slice.h"
#include "infer/value/merge.h"

static const Abstract *list_operand(Rule *rule, size_t index)
{
    return pylist_of(rule, rule_input(rule, index));
}

static void infer_len(Rule *rule)
{
    torch_set_int(rule, list_operand(rule, 0)->length);
}

static void infer_getitem(Rule *rule)
{
    rule_set_value(rule, 0,
                   pylist_item(rule, list_operand(rule, 0), torch_int(rule, 1, EXPR_UNKNOWN)));
}

static void infer_slice(Rule *rule)
{
    Sym *sym = rule->sym;
    const Abstract *list = list_operand(rule, 0);
    Expr step = torch_int(rule, 3, EXPR_ONE), forward = expr_gt(sym, step, EXPR_ZERO);
    Expr low = expr_const(sym, INT64_MIN), high = expr_const(sym, INT64_MAX);
    Expr start = torch_int(rule, 1, expr_select(sym, forward, EXPR_ZERO, high));
    Expr end = torch_int(rule, 2, expr_select(sym, forward, high, low));
    /* TorchScript takes the greatest int for an end that is left out. */
    start = start == high ? expr_select(sym, forward, EXPR_ZERO, high) : start;
    end = end == high ? expr_select(sym, forward, high, low) : end;
    SliceRange range = slice_range(rule, list->length, start, end, step, SLICE_PYTHON);
    rule_set_value(rule, 0, pylist_part(rule, list, range.first, range.count, step));
}

static void infer_add(Rule *rule)
{
    rule_set_value(rule, 0, pylist_concat(rule, list_operand(rule, 0), list_operand(rule, 1)));
}

static void infer_mul(Rule *rule)
{
    size_t list = rule_input(rule, 0)->kind == ABSTRACT_SCALAR;
    rule_set_value(
        rule, 0,
        pylist_repeat(rule, list_operand(rule, list), torch_int(rule, !list, EXPR_UNKNOWN)));
}

static void infer_copy(Rule *rule)
{
    rule_set_value(rule, 0, list_operand(rule, 0));
}

static void infer_sorted(Rule *rule)
{
    rule_set_value(rule, 0, pylist_sorted(rule, list_operand(rule, 0), EXPR_FALSE));
}

typedef enum { SEARCH_CONTAINS, SEARCH_COUNT, SEARCH_INDEX } Search;

static void infer_search(Rule *rule)
{
    Sym *sym = rule->sym;
    const Abstract *list = list_operand(rule, 0);
    Expr found = pylist_is_itemized(list) ? EXPR_FALSE : EXPR_UNKNOWN, count = found, index = found;
    for (uint32_t i = list->count; i-- > 0;) {
        Expr matches = torch_equal(rule, list->items[i], rule_input(rule, 1));
        found = expr_or(sym, matches, found);
        count = expr_add(sym, matches, count);
        index = expr_select(sym, matches, EXPR_SMALL(i), index);
    }
    Search search = (Search)rule->op->variant;
    if (search == SEARCH_INDEX)
        rule_require(rule, found, "the item must be in the list");
    if (search == SEARCH_CONTAINS)
        torch_set_bool(rule, found);
    else
        torch_set_int(rule, search == SEARCH_COUNT ? count : index);
}

static void infer_reduce(Rule *rule)
{
    BinaryOp op = (BinaryOp)rule->op->variant;
    const Abstract *list = list_operand(rule, 0);
    if (!pylist_is_itemized(list) || rule->input_count > 1)
        return;
    bool is_logical = op == BINARY_AND || op == BINARY_OR;
    Number zero = {DTYPE_INT64, EXPR_ZERO};
    Number result = is_logical ? (Number){DTYPE_BOOL, EXPR_SMALL(op == BINARY_AND)} : zero;
    if (op == BINARY_MIN || op == BINARY_MAX)
        result = number_of(pylist_item(rule, list, EXPR_ZERO));
    for (uint32_t i = 0; i < list->count; i++) {
        Number item = number_of(list->items[i]);
        item = is_logical ? number_binary(rule, BINARY_NE, item, zero) : item;
        result = number_binary(rule, op, result, item);
    }
    torch_set_number(rule, 0, result);
}

const OpRule torch_list_rules[] = {
    {"len", 0, {1, 1}, {1, 1}, infer_len, 0, 0, NULL},
    {"__getitem__", 0, {2, 2}, {1, 1}, infer_getitem, 0, 0, NULL},
    {"select", 0, {2, 2}, {1, 1}, infer_getitem, 0, 0, NULL},
    {"slice", 0, {1, 4}, {1, 1}, infer_slice, 0, 0, NULL},
    {"add", 0, {2, 2}, {1, 1}, infer_add, 0, 0, NULL},
    {"mul", 0, {2, 2}, {1, 1}, infer_mul, 0, 0, NULL},
    {"list", 0, {1, 1}, {1, 1}, infer_copy, 0, 0, NULL},
    {"copy", 0, {1, 1}, {1, 1}, infer_copy, 0, 0, NULL},
    {"sorted", 0, {1, 1}, {1, 1}, infer_sorted, 0, 0, NULL},
    {"eq", 0, {2, 2}, {1, 1}, torch_infer_equality, true, 0, NULL},
    {"ne", 0, {2, 2}, {1, 1}, torch_infer_equality, false, 0, NULL},
    {"__contains__", 0, {2, 2}, {1, 1}, infer_search, SEARCH_CONTAINS, 0, NULL},
    {"count", 0, {2, 2}, {1, 1}, infer_search, SEARCH_COUNT, 0, NULL},
    {"index", 0, {2, 2}, {1, 1}, infer_search, SEARCH_INDEX, 0, NULL},
    {"min", 0, {1, 2}, {1, 1}, infer_reduce, BINARY_MIN, RULE_UNCACHED, NULL},
    {"max", 0, {1, 2}, {1, 1}, infer_reduce, BINARY_MAX, RULE_UNCACHED, NULL},
    {"sum", 0, {1, 1}, {1, 1}, infer_reduce, BINARY_ADD, RULE_UNCACHED, NULL},
    {"any", 0, {1, 1}, {1, 1}, infer_reduce, BINARY_OR, RULE_UNCACHED, NULL},
    {"all", 0, {1, 1}, {1, 1}, infer_reduce, BINARY_AND, RULE_UNCACHED, NULL},
    {0},
};
