/* For Caffe2, whose nets declare no types: what lets a rule tell the shapes of its own inputs. */
#include "lang/eval.h"

#include "infer/walk/control.h"

static void require_caffe2(const Call *call, const char *name)
{
    if (!str_is(call->rule->node->op->domain, "caffe2"))
        eval_fail(call->eval, "`%s` is only for @caffe2 rules", name);
}

static ValueId input_at(const Call *call)
{
    int64_t index;
    Expr given = object_as_int(call->eval, call->args[0]);
    if (!expr_as_const(call->sym, given, &index) || index < 0 || index >= call->rule->input_count)
        eval_fail(call->eval, "the node has no such input");
    return call->rule->node->inputs[index];
}

static Object net_size(const Call *call)
{
    require_caffe2(call, "net_size");
    Str name = object_as_string(call->eval, call->args[0]);
    if (!str_is(name, "batch") && !str_is(name, "seq"))
        eval_fail(call->eval, "a net's sizes are \"batch\" and \"seq\"");
    return object_int(sym_simplify(call->sym, sym_find_symbol(call->sym, name)));
}

static Object deduce(const Call *call)
{
    require_caffe2(call, "deduce");
    Walk *walk = call->rule->walk;
    ValueId id = input_at(call);
    const Abstract *known = walk_value(walk, id);
    const Abstract *offered = object_as_tensor(call->eval, call->args[1]);
    if (!known || offered->kind != ABSTRACT_TENSOR)
        return call->args[1];
    if (known->kind != ABSTRACT_TENSOR && known->kind != ABSTRACT_UNKNOWN)
        return object_of_abstract(call->eval, known);
    Abstract blob = known->kind == ABSTRACT_TENSOR
                        ? *known
                        : (Abstract){ABSTRACT_TENSOR, .shape = SHAPE_UNKNOWN};
    if (!shape_has_rank(blob.shape))
        blob.shape = offered->shape;
    if (blob.dtype == DTYPE_UNKNOWN)
        blob.dtype = offered->dtype;
    walk_set_value(walk, id, abstract_intern(call->rule->pool, &blob));
    return object_of_abstract(call->eval, walk_value(walk, id));
}

static Object input_name(const Call *call)
{
    Str name = model_value(call->rule->model, input_at(call))->name;
    return object_string(arena_str(call->eval->arena, name));
}

const Builtin caffe2_builtins[] = {
    {"net_size(name: str) -> int", net_size, 0},
    {"deduce(index: int, tensor: Tensor) -> Tensor", deduce, 0},
    {"input_name(index: int) -> str", input_name, 0},
    {0},
};
