/* Python's own functions. */
#include "lang/eval.h"

#include "infer/element/element.h"

#include <math.h>

static Object length(const Call *call)
{
    Object value = call->args[0];
    if (value.kind == OBJECT_STRING)
        return object_int(value.text ? expr_const(call->sym, value.size) : EXPR_UNKNOWN);
    return object_int(object_items(call->eval, value).length);
}

static Object extreme_of_two(const Call *call, Object a, Object b)
{
    bool is_max = call->variant;
    if (a.kind == OBJECT_INT && b.kind == OBJECT_INT)
        return object_int((is_max ? expr_max : expr_min)(call->sym, a.expr, b.expr));
    Expr takes_b = object_compare(call->eval, is_max ? OPERATOR_GT : OPERATOR_LT, b, a);
    return object_select(call->eval, takes_b, b, a);
}

static Object extreme(const Call *call)
{
    Items items = call->count == 1 ? object_items(call->eval, call->args[0])
                                   : items_of((Object *)call->args, call->count);
    if (items.count < 0)
        return items.member;
    if (!items.count)
        rule_refuse(call->rule, "an empty list has no extreme (%s)", eval_place(call->eval));
    Object best = items.items[0];
    eval_charge(call->eval, (size_t)items.count);
    for (int i = 1; i < items.count; i++)
        best = extreme_of_two(call, best, items.items[i]);
    return best;
}

static Object absolute(const Call *call)
{
    Object x = call->args[0];
    if (x.kind == OBJECT_FLOAT)
        return object_float(element_unary(call->rule, UNARY_ABS, DTYPE_FLOAT64, x.expr));
    return x.kind == OBJECT_UNKNOWN ? x
                                    : object_int(expr_abs(call->sym, object_as_int(call->eval, x)));
}

static Object accumulate(const Call *call)
{
    Operator op = (Operator)call->variant;
    Items items = object_items(call->eval, call->args[0]);
    Object total = call->args[1];
    if (items.count < 0 && op == OPERATOR_ADD && items.member.kind == OBJECT_INT)
        return object_binary(call->eval, op, total,
                             object_int(expr_mul(call->sym, items.length, items.member.expr)));
    if (items.count < 0)
        return items.member.kind == OBJECT_INT ? object_int(EXPR_UNKNOWN) : UNKNOWN_OBJECT;
    eval_charge(call->eval, (size_t)items.count);
    for (int i = 0; i < items.count; i++)
        total = object_binary(call->eval, op, total, items.items[i]);
    return total;
}

static Object quantify(const Call *call)
{
    bool is_all = call->variant;
    Expr (*combine)(Sym *, Expr, Expr) = is_all ? expr_and : expr_or;
    Items items = object_items(call->eval, call->args[0]);
    if (items.count < 0) {
        Expr truth = object_truth(call->eval, items.member);
        return object_bool(
            is_all ? expr_or(call->sym, expr_eq(call->sym, items.length, EXPR_ZERO), truth)
                   : expr_and(call->sym, expr_ne(call->sym, items.length, EXPR_ZERO), truth));
    }
    Expr result = EXPR_SMALL(is_all);
    eval_charge(call->eval, (size_t)items.count);
    for (int i = 0; i < items.count; i++)
        result = combine(call->sym, result, object_truth(call->eval, items.items[i]));
    return object_bool(result);
}

static Object to_int(const Call *call)
{
    Object x = call->args[0];
    if (x.kind == OBJECT_FLOAT && call->variant != UNARY_TRUNC)
        x.expr = element_unary(call->rule, (UnaryOp)call->variant, DTYPE_FLOAT64, x.expr);
    return object_int(object_as_element(call->eval, x, DTYPE_INT64));
}

static Object to_float(const Call *call)
{
    return object_float(object_as_element(call->eval, call->args[0], DTYPE_FLOAT64));
}

static Object to_bool(const Call *call)
{
    return object_bool(object_truth(call->eval, call->args[0]));
}

static Object square_root(const Call *call)
{
    return object_float(element_unary(call->rule, UNARY_SQRT, DTYPE_FLOAT64, to_float(call).expr));
}

static Object infinity(const Call *call)
{
    return object_float(element_of_float(call->rule->pool, INFINITY));
}

static Object to_list(const Call *call)
{
    Items items = object_items(call->eval, call->args[0]);
    return object_of_items(call->eval, items_concat(call->eval, items, items_of(NULL, 0)));
}

static Object range(const Call *call)
{
    Eval *eval = call->eval;
    bool has_start = call->args[1].kind != OBJECT_NONE;
    Expr next = has_start ? object_as_int(eval, call->args[0]) : EXPR_ZERO;
    Expr step = object_as_int(eval, call->args[2]);
    Expr count = range_length(call->rule, next, object_as_int(eval, call->args[has_start]), step);
    Object list = object_uniform_list(eval, count, object_int(EXPR_UNKNOWN));
    for (int i = 0; i < list.list->now.count; i++, next = expr_add(call->sym, next, step))
        list.list->now.items[i].expr = next;
    return list;
}

static Object pair(Eval *eval, Object first, Object second)
{
    Object *items = objects_new(eval, 2);
    items[0] = first;
    items[1] = second;
    return object_tuple(eval, items, 2);
}

static Object item_or_member(Eval *eval, Items items, int index)
{
    return items.count < 0 || index < 0 ? items_member(eval, items) : items.items[index];
}

static Object zip(const Call *call)
{
    Eval *eval = call->eval;
    Items a = object_items(eval, call->args[0]), b = object_items(eval, call->args[1]);
    Expr count = a.count && b.count ? expr_min(call->sym, a.length, b.length) : EXPR_ZERO;
    Object list = object_uniform_list(eval, count, UNKNOWN_OBJECT);
    Items *pairs = &list.list->now;
    for (int i = pairs->count < 0 ? -1 : 0; i < (pairs->count < 0 ? 0 : pairs->count); i++) {
        Object first = item_or_member(eval, a, i);
        *(i < 0 ? &pairs->member : &pairs->items[i]) =
            pair(eval, first, item_or_member(eval, b, i));
    }
    return list;
}

static Object enumerate(const Call *call)
{
    Eval *eval = call->eval;
    Object list = to_list(call);
    Items *items = &list.list->now;
    Expr start = object_as_int(eval, call->args[1]);
    if (items->count < 0)
        items->member = pair(eval, object_int(EXPR_UNKNOWN), items->member);
    for (int i = 0; i < items->count; i++)
        items->items[i] =
            pair(eval, object_int(expr_add(call->sym, start, EXPR_SMALL(i))), items->items[i]);
    return list;
}

static Object reversed(const Call *call)
{
    Object bounds[3] = {NONE_OBJECT, NONE_OBJECT, object_int(EXPR_SMALL(-1))};
    return list_slice(call->eval, to_list(call), bounds);
}

/* Insertion by least and greatest, which also serves symbols. */
static Object sorted(const Call *call)
{
    Object list = to_list(call);
    Object *items = list.list->now.items;
    for (int i = 1; i < list.list->now.count; i++) {
        for (int j = i; j > 0; j--) {
            eval_charge(call->eval, 1);
            Call least = {call->eval, call->rule, call->sym, .variant = false}, greatest = least;
            greatest.variant = true;
            Object a = items[j - 1], b = items[j];
            items[j - 1] = extreme_of_two(&least, a, b);
            items[j] = extreme_of_two(&greatest, b, a);
        }
    }
    return list;
}

/* A list's method, and a device's property. */
static Object index_of(const Call *call)
{
    Eval *eval = call->eval;
    if (call->args[0].kind == OBJECT_DEVICE) {
        Device device = call->args[0].device;
        if (device.ordinal)
            return object_int(EXPR_SMALL(device.ordinal - 1));
        return device.type ? NONE_OBJECT : UNKNOWN_OBJECT;
    }
    Items items = object_items(eval, call->args[0]);
    if (call->args[0].kind == OBJECT_UNKNOWN)
        return UNKNOWN_OBJECT;
    rule_require(call->rule, object_compare(eval, OPERATOR_IN, call->args[1], call->args[0]),
                 "the item must be in the list");
    Object index = items.count > 0 ? (Object){0} : object_int(EXPR_UNKNOWN);
    for (int i = items.count; i-- > 0;)
        index =
            object_select(eval, object_compare(eval, OPERATOR_EQ, items.items[i], call->args[1]),
                          object_int(EXPR_SMALL(i)), index);
    return index;
}

static Object has_affix(const Call *call)
{
    Str text = object_as_string(call->eval, call->args[0]);
    Str affix = object_as_string(call->eval, call->args[1]);
    if (!text.data || !affix.data)
        return object_bool(EXPR_UNKNOWN);
    return object_flag((call->variant ? str_ends_with : str_starts_with)(text, affix));
}

static Object format(const Call *call)
{
    Str rest = object_as_string(call->eval, call->args[0]);
    Text text = {.arena = call->eval->arena};
    for (size_t i = 1; i < call->count && str_find(rest, '{') < rest.size; i++) {
        size_t open = str_find(rest, '{');
        text_str(&text, str_slice(rest, 0, open));
        object_print(call->eval, &text, call->args[i]);
        rest = str_slice(rest, open, rest.size);
        rest = str_slice(rest, str_find(rest, '}') + 1, rest.size);
    }
    object_print(call->eval, &text, object_string(rest));
    return object_string(text_view(&text));
}

const Builtin python_builtins[] = {
    {"len(items) -> int", length, 0},
    {"min(first, *rest: number) -> number", extreme, false},
    {"max(first, *rest: number) -> number", extreme, true},
    {"abs(x: number) -> number", absolute, 0},
    {"sum(items: list, start = 0)", accumulate, OPERATOR_ADD},
    {"math.prod(items: list, start: number = 1) -> number", accumulate, OPERATOR_MUL},
    {"any(items: list) -> bool", quantify, false},
    {"all(items: list) -> bool", quantify, true},
    {"int(x: number) -> int", to_int, UNARY_TRUNC},
    {"round(x: number) -> int", to_int, UNARY_ROUND},
    {"math.trunc(x: number) -> int", to_int, UNARY_TRUNC},
    {"math.floor(x: number) -> int", to_int, UNARY_FLOOR},
    {"math.ceil(x: number) -> int", to_int, UNARY_CEIL},
    {"float(x: number) -> float", to_float, 0},
    {"bool(x) -> bool", to_bool, 0},
    {"math.sqrt(x: number) -> float", square_root, 0},
    {"math.inf() -> float", infinity, 0},
    {"list(items: list = []) -> list", to_list, 0},
    {".copy(items: list) -> list", to_list, 0},
    {"range(start: int, stop: int | None = None, step: int = 1) -> list[int]", range, 0},
    {"zip(a: list, b: list) -> list", zip, 0},
    {"enumerate(items: list, start: int = 0) -> list", enumerate, 0},
    {"reversed(items: list) -> list", reversed, 0},
    {"sorted(items: list) -> list", sorted, 0},
    {".index(owner, item = None)", index_of, 0},
    {".startswith(text: str, prefix: str) -> bool", has_affix, false},
    {".endswith(text: str, suffix: str) -> bool", has_affix, true},
    {".format(text: str, *values) -> str", format, 0},
    {0},
};
