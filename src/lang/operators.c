/* Python's operators on objects. */
#include "lang/eval.h"

#include "infer/element/element.h"
#include "sym/print.h"

static const BinaryOp element_ops[] = {
    [OPERATOR_ADD] = BINARY_ADD,
    [OPERATOR_SUB] = BINARY_SUB,
    [OPERATOR_MUL] = BINARY_MUL,
    [OPERATOR_DIV] = BINARY_DIV,
    [OPERATOR_FLOOR_DIV] = BINARY_FLOOR_DIV,
    [OPERATOR_MOD] = BINARY_MOD,
    [OPERATOR_POW] = BINARY_POW,
    [OPERATOR_BIT_AND] = BINARY_AND,
    [OPERATOR_BIT_OR] = BINARY_OR,
    [OPERATOR_BIT_XOR] = BINARY_XOR,
    [OPERATOR_EQ] = BINARY_EQ,
    [OPERATOR_LT] = BINARY_LT,
    [OPERATOR_LE] = BINARY_LE,
    [OPERATOR_GT] = BINARY_GT,
    [OPERATOR_GE] = BINARY_GE,
};

static _Noreturn void fail_operands(Eval *eval, Operator op, Object a, Object b)
{
    eval_fail(eval, "`%s` does not apply to %s and %s", operator_text(op), object_kind_name(a.kind),
              object_kind_name(b.kind));
}

static Element apply_to_floats(Eval *eval, Operator op, Object a, Object b)
{
    Element left = object_as_element(eval, a, DTYPE_FLOAT64);
    return element_binary(eval->rule, element_ops[op], DTYPE_FLOAT64, left,
                          object_as_element(eval, b, DTYPE_FLOAT64));
}

/* Unlike a tensor's elements, Python's integers do not wrap around. */
static Expr power(Eval *eval, Expr base, Expr exponent)
{
    int64_t times;
    if (!expr_as_const(eval->sym, exponent, &times) || times < 0 || times > 64)
        return base == EXPR_ONE ? base : EXPR_UNKNOWN;
    Expr product = EXPR_ONE;
    while (times--)
        product = expr_mul(eval->sym, product, base);
    return product;
}

static Expr apply_to_ints(Eval *eval, Operator op, Expr a, Expr b)
{
    static Expr (*const functions[OPERATOR_GE + 1])(Sym *, Expr, Expr) = {
        [OPERATOR_ADD] = expr_add, [OPERATOR_SUB] = expr_sub,
        [OPERATOR_MUL] = expr_mul, [OPERATOR_FLOOR_DIV] = expr_floor_div,
        [OPERATOR_MOD] = expr_mod, [OPERATOR_EQ] = expr_eq,
        [OPERATOR_LT] = expr_lt,   [OPERATOR_LE] = expr_le,
        [OPERATOR_GT] = expr_gt,   [OPERATOR_GE] = expr_ge,
    };
    if (functions[op])
        return functions[op](eval->sym, a, b);
    if (op == OPERATOR_POW)
        return power(eval, a, b);
    if (op == OPERATOR_SHIFT_LEFT || op == OPERATOR_SHIFT_RIGHT)
        return (op == OPERATOR_SHIFT_LEFT ? expr_mul : expr_floor_div)(
            eval->sym, a, power(eval, EXPR_SMALL(2), b));
    return element_binary(eval->rule, element_ops[op], DTYPE_INT64, a, b);
}

static Object apply_to_numbers(Eval *eval, Operator op, Object a, Object b)
{
    if (op >= OPERATOR_DIV && op <= OPERATOR_MOD)
        rule_require(eval->rule, object_truth(eval, b), "the divisor must not be zero");
    bool has_float = a.kind == OBJECT_FLOAT || b.kind == OBJECT_FLOAT;
    if (op >= OPERATOR_BIT_AND && has_float)
        fail_operands(eval, op, a, b);
    if (op == OPERATOR_POW && !has_float) {
        Proof is_negative = sym_prove(eval->sym, expr_lt(eval->sym, b.expr, EXPR_ZERO));
        if (is_negative == PROOF_UNKNOWN)
            return UNKNOWN_OBJECT;
        has_float = is_negative == PROOF_TRUE;
    }
    if (has_float || op == OPERATOR_DIV)
        return object_float(apply_to_floats(eval, op, a, b));
    if (op >= OPERATOR_BIT_AND && op <= OPERATOR_BIT_XOR && a.kind == OBJECT_BOOL &&
        b.kind == OBJECT_BOOL)
        return object_bool(element_binary(eval->rule, element_ops[op], DTYPE_BOOL, a.expr, b.expr));
    return object_int(apply_to_ints(eval, op, a.expr, b.expr));
}

static Object repeat(Eval *eval, Items items, Expr times)
{
    Expr length = expr_mul(eval->sym, items.length, expr_max(eval->sym, times, EXPR_ZERO));
    int64_t count;
    if (items.count < 0 || !expr_as_const(eval->sym, length, &count) || count > MOST_ITEMS)
        return object_uniform_list(eval, length,
                                   items.count ? items_member(eval, items) : UNKNOWN_OBJECT);
    Object *repeated = objects_new(eval, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        repeated[i] = items.items[i % items.count];
    return object_list(eval, repeated, (size_t)count);
}

static Object join_strings(Eval *eval, Object a, Object b)
{
    if (!a.text || !b.text)
        return object_string((Str){0});
    Text text = {.arena = eval->arena};
    object_print(eval, &text, a);
    object_print(eval, &text, b);
    return object_string(text_view(&text));
}

Object object_binary(Eval *eval, Operator op, Object a, Object b)
{
    if (object_is_number(a) && object_is_number(b))
        return apply_to_numbers(eval, op, a, b);
    if (op == OPERATOR_MUL && (object_is_sequence(a) || object_is_sequence(b))) {
        bool list_is_first = object_is_sequence(a);
        return repeat(eval, (list_is_first ? a : b).list->now,
                      object_as_int(eval, list_is_first ? b : a));
    }
    if (op == OPERATOR_ADD && (object_is_sequence(a) || object_is_sequence(b))) {
        Items front = object_items(eval, a);
        Object joined = object_of_items(eval, items_concat(eval, front, object_items(eval, b)));
        joined.kind = a.kind == OBJECT_TUPLE ? OBJECT_TUPLE : OBJECT_LIST;
        return joined;
    }
    if (a.kind == OBJECT_UNKNOWN || b.kind == OBJECT_UNKNOWN)
        return UNKNOWN_OBJECT;
    if (op != OPERATOR_ADD || a.kind != OBJECT_STRING || b.kind != OBJECT_STRING)
        fail_operands(eval, op, a, b);
    return join_strings(eval, a, b);
}

static Expr compare_numbers(Eval *eval, Operator op, Object a, Object b)
{
    if (a.kind == OBJECT_FLOAT || b.kind == OBJECT_FLOAT)
        return apply_to_floats(eval, op, a, b);
    return apply_to_ints(eval, op, a.expr, b.expr);
}

static Expr objects_equal(Eval *eval, Object a, Object b);

static Expr items_equal(Eval *eval, Items a, Items b)
{
    Expr equal = expr_eq(eval->sym, a.length, b.length);
    if (a.count < 0 || b.count < 0)
        return !a.count || !b.count ? equal : expr_and(eval->sym, equal, EXPR_UNKNOWN);
    eval_descend(eval);
    for (int i = 0; i < a.count && equal != EXPR_FALSE; i++)
        equal = expr_and(eval->sym, equal, objects_equal(eval, a.items[i], b.items[i]));
    eval->depth--;
    return equal;
}

static Expr objects_equal(Eval *eval, Object a, Object b)
{
    eval_charge(eval, 1);
    if (a.kind == OBJECT_UNKNOWN || b.kind == OBJECT_UNKNOWN)
        return EXPR_UNKNOWN;
    if (object_is_number(a) && object_is_number(b))
        return compare_numbers(eval, OPERATOR_EQ, a, b);
    if (object_is_sequence(a) && object_is_sequence(b))
        return items_equal(eval, a.list->now, b.list->now);
    if (a.kind != b.kind)
        return EXPR_FALSE;
    if (a.kind == OBJECT_STRING && a.text && b.text)
        return EXPR_SMALL(str_equal((Str){a.text, a.size}, (Str){b.text, b.size}));
    if (a.kind == OBJECT_DTYPE && a.dtype && b.dtype)
        return EXPR_SMALL(a.dtype == b.dtype);
    if (a.kind == OBJECT_DEVICE && a.device.type && b.device.type)
        return EXPR_SMALL(device_equal(a.device, b.device));
    if (a.kind == OBJECT_TENSOR)
        eval_fail(eval, "tensors cannot be compared; compare their `.shape` or `.dtype`");
    return a.kind == OBJECT_NONE ? EXPR_TRUE : EXPR_UNKNOWN;
}

static Expr has_substring(Eval *eval, Str text, Str part)
{
    if (!text.data || !part.data)
        return EXPR_UNKNOWN;
    for (size_t at = 0; at + part.size <= text.size; at++) {
        eval_charge(eval, 1 + part.size / 64);
        if (str_starts_with(str_slice(text, at, text.size), part))
            return EXPR_TRUE;
    }
    return EXPR_FALSE;
}

static Expr contains(Eval *eval, Object container, Object item)
{
    if (container.kind == OBJECT_STRING)
        return has_substring(eval, object_as_string(eval, container), object_as_string(eval, item));
    Items items = object_items(eval, container);
    if (items.count < 0)
        return expr_and(eval->sym, object_truth(eval, container),
                        objects_equal(eval, item, items.member));
    Expr found = EXPR_FALSE;
    for (int i = 0; i < items.count && found != EXPR_TRUE; i++)
        found = expr_or(eval->sym, found, objects_equal(eval, item, items.items[i]));
    return found;
}

Expr object_compare(Eval *eval, Operator op, Object a, Object b)
{
    if (op >= OPERATOR_IS && (object_is_sequence(a) || a.kind == OBJECT_TENSOR) && a.kind == b.kind)
        eval_fail(eval, "`is` compares with None, not two of %s", object_kind_name(a.kind));
    if (op == OPERATOR_EQ || op == OPERATOR_IS)
        return objects_equal(eval, a, b);
    if (op == OPERATOR_NE || op == OPERATOR_IS_NOT)
        return expr_not(eval->sym, objects_equal(eval, a, b));
    if (op == OPERATOR_IN || op == OPERATOR_NOT_IN)
        return op == OPERATOR_IN ? contains(eval, b, a) : expr_not(eval->sym, contains(eval, b, a));
    if (a.kind == OBJECT_UNKNOWN || b.kind == OBJECT_UNKNOWN)
        return EXPR_UNKNOWN;
    if (!object_is_number(a) || !object_is_number(b))
        fail_operands(eval, op, a, b);
    return compare_numbers(eval, op, a, b);
}

Expr object_is_instance(Object object, const Hint *type)
{
    static const unsigned kinds[] = {
        [HINT_NONE] = 1 << OBJECT_NONE,
        [HINT_BOOL] = 1 << OBJECT_BOOL,
        [HINT_INT] = 1 << OBJECT_BOOL | 1 << OBJECT_INT,
        [HINT_FLOAT] = 1 << OBJECT_FLOAT,
        [HINT_NUMBER] = 1 << OBJECT_BOOL | 1 << OBJECT_INT | 1 << OBJECT_FLOAT,
        [HINT_STRING] = 1 << OBJECT_STRING,
        [HINT_DTYPE] = 1 << OBJECT_DTYPE,
        [HINT_DEVICE] = 1 << OBJECT_DEVICE,
        [HINT_TENSOR] = 1 << OBJECT_TENSOR,
        [HINT_SHAPE] = 1 << OBJECT_LIST,
        [HINT_LIST] = 1 << OBJECT_LIST | 1 << OBJECT_TUPLE,
        [HINT_OPTIONAL] = 1 << OBJECT_NONE,
        [HINT_TUPLE] = 1 << OBJECT_TUPLE,
    };
    if (type->kind == HINT_ANY || (kinds[type->kind] >> object.kind & 1))
        return EXPR_TRUE;
    if (type->kind == HINT_OPTIONAL)
        return object_is_instance(object, type->member);
    return object.kind == OBJECT_UNKNOWN ? EXPR_UNKNOWN : EXPR_FALSE;
}

static void print_items(Eval *eval, Text *text, Object sequence)
{
    Items items = sequence.list->now;
    eval_descend(eval);
    text_char(text, sequence.kind == OBJECT_LIST ? '[' : '(');
    text_add(text, items.count < 0 ? "..." : "");
    for (int i = 0; i < items.count; i++) {
        text_add(text, i ? ", " : "");
        object_print(eval, text, items.items[i]);
    }
    text_char(text, sequence.kind == OBJECT_LIST ? ']' : ')');
    eval->depth--;
}

void object_print(Eval *eval, Text *text, Object object)
{
    double real;
    eval_charge(eval, 1 + (object.kind == OBJECT_STRING ? object.size / 16 : 0));
    if (object.kind == OBJECT_INT || object.kind == OBJECT_BOOL)
        text_str(text,
                 (object.kind == OBJECT_INT ? expr_text : condition_text)(eval->sym, object.expr));
    else if (object.kind == OBJECT_FLOAT && element_as_float(eval->rule->pool, object.expr, &real))
        text_format(text, "%g", real);
    else if (object.kind == OBJECT_STRING && object.text)
        text_str(text, (Str){object.text, object.size});
    else if (object.kind == OBJECT_DTYPE)
        text_add(text, dtype_name(object.dtype));
    else if (object.kind == OBJECT_DEVICE)
        device_print(text, object.device);
    else if (object.kind == OBJECT_TENSOR)
        abstract_print(text, eval->rule->pool, object.tensor);
    else if (object_is_sequence(object))
        print_items(eval, text, object);
    else
        text_add(text, object.kind == OBJECT_NONE ? "None" : "?");
}
