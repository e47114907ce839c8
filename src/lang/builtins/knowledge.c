/* What is known, what is assumed, and sizes that depend on data. */
#include "lang/eval.h"

#include "infer/element/element.h"
#include "infer/rule/shape.h"

static Object known(const Call *call)
{
    return object_flag(sym_holds(call->sym, object_truth(call->eval, call->args[0])));
}

static bool is_fixed(Eval *eval, Object object)
{
    int64_t integer;
    double real;
    if (object.kind == OBJECT_INT || object.kind == OBJECT_BOOL)
        return expr_as_const(eval->sym, object.expr, &integer);
    if (object.kind == OBJECT_FLOAT)
        return element_as_float(eval->rule->pool, object.expr, &real);
    if (!object_is_sequence(object))
        return object.kind != OBJECT_TENSOR &&
               object_compare(eval, OPERATOR_EQ, object, object) == EXPR_TRUE;
    Items items = object.list->now;
    bool all_fixed = items.count >= 0;
    eval_descend(eval);
    for (int i = 0; i < items.count && all_fixed; i++)
        all_fixed = is_fixed(eval, items.items[i]);
    eval->depth--;
    return all_fixed;
}

static Object is_constant(const Call *call)
{
    return object_flag(is_fixed(call->eval, call->args[0]));
}

static Object assume(const Call *call)
{
    Expr condition = object_truth(call->eval, call->args[0]);
    if (condition == EXPR_UNKNOWN)
        return object_bool(condition);
    return object_flag(
        rule_assume(call->rule, condition, object_as_text(call->eval, call->args[1])));
}

static Object equal(const Call *call)
{
    Ints sizes[2];
    for (int i = 0; i < 2; i++)
        sizes[i] = object_as_ints(call->eval, object_list(call->eval, (Object *)call->args + i, 1));
    return object_int(rule_require_equal(call->rule, object_as_text(call->eval, call->args[2]),
                                         sizes[0].items, sizes[1].items));
}

static Expr bound(const Call *call, size_t index)
{
    return call->args[index].kind == OBJECT_NONE ? EXPR_UNKNOWN
                                                 : object_as_int(call->eval, call->args[index]);
}

static Object data_size(const Call *call)
{
    Expr lower = bound(call, 0);
    return object_int(
        rule_data_size(call->rule, lower == EXPR_UNKNOWN ? EXPR_ZERO : lower, bound(call, 1)));
}

static Object data_int(const Call *call)
{
    return object_int(rule_new_symbol(call->rule, SYMBOL_DATA, bound(call, 0), bound(call, 1)));
}

/* The value of the graph that a tensor is, or NO_VALUE. A list that has no name was made by the
 * reader for this one node, so nothing has replaced its items. */
static ValueId value_of(const Rule *rule, Object tensor)
{
    ValueId id = tensor.input ? rule->input_ids[tensor.input - 1] : NO_VALUE;
    if (id == NO_VALUE || !tensor.item)
        return id;
    const Value *list = model_value(rule->model, id);
    const Node *maker = list->producer;
    if (list->name.size || !maker || !str_is(maker->op->name, "ListConstruct"))
        return NO_VALUE;
    return maker->inputs[tensor.item - 1];
}

static Object nonzero_count(const Call *call)
{
    const Abstract *mask = object_as_tensor(call->eval, call->args[0]);
    ValueId source = value_of(call->rule, call->args[0]);
    return object_int(rule_mask_count(call->rule, mask, source, false));
}

static Object op_name(const Call *call)
{
    return object_string(call->eval->op_name);
}

static Object output_count(const Call *call)
{
    return object_int(expr_const(call->sym, call->rule->output_count));
}

const Builtin knowledge_builtins[] = {
    {"known(condition) -> bool", known, 0},
    {"is_constant(x) -> bool", is_constant, 0},
    {"assume(condition, reason: str) -> bool", assume, 0},
    {"equal(a: int, b: int, what: str = 'sizes') -> int", equal, 0},
    {"data_size(lower: int = 0, upper: int | None = None) -> int", data_size, 0},
    {"data_int(lower: int | None = None, upper: int | None = None) -> int", data_int, 0},
    {"nonzero_count(tensor: Tensor) -> int", nonzero_count, 0},
    {"op_name() -> str", op_name, 0},
    {"output_count() -> int", output_count, 0},
    {0},
};
