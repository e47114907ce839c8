/* What a rule tells `shapec cost` and `shapec check`, besides shapes and conditions. */
#include "lang/builtins/operands.h"

#include "infer/element/doubt.h"
#include "infer/element/typical.h"
#include "infer/math/matmul.h"
#include "infer/rule/work.h"

static Object cost(const Call *call)
{
    rule_count_work(call->rule, int_at(call, 0), int_at(call, 1));
    return NONE_OBJECT;
}

static Object einsum_cost(const Call *call)
{
    Str equation = object_as_string(call->eval, call->args[0]);
    Items items = object_items(call->eval, call->args[1]);
    if (equation.data && items.count > 0)
        einsum_count_work(call->rule, equation, shapes_of(call, items), (size_t)items.count);
    return NONE_OBJECT;
}

static Object may_fail(const Call *call)
{
    rule_doubt_unless(call->rule, object_truth(call->eval, call->args[1]),
                      object_as_text(call->eval, call->args[0]));
    return NONE_OBJECT;
}

static Object between(const Call *call)
{
    Abstract draft = *object_as_tensor(call->eval, call->args[0]);
    if (dtype_family(draft.dtype) == FAMILY_INTEGER && !draft.contents)
        draft.typical = typical_between(call->rule, int_at(call, 1), int_at(call, 2));
    return object_tensor(call->eval, &draft, call->args[0].flags);
}

static Object logarithm(const Call *call)
{
    const Abstract *x = object_as_tensor(call->eval, call->args[0]);
    Abstract draft = {ABSTRACT_TENSOR, x->dtype, .shape = x->shape};
    draft.typical = typical_logarithm(call->rule, x);
    return object_tensor(call->eval, &draft, 0);
}

const Builtin ledger_builtins[] = {
    {"cost(macs: int = 0, arithmetic: int = 0) -> None", cost, .is_wanted = rule_counts_work},
    {"einsum_cost(equation: str, shapes: list[Shape]) -> None", einsum_cost,
     .is_wanted = rule_counts_work},
    {"may_fail(reason: str, unless: bool = False) -> None", may_fail,
     .is_wanted = rule_finds_doubts},
    {"between(tensor: Tensor, least: int, greatest: int) -> Tensor", between, 0},
    {"logarithm(tensor: Tensor) -> Tensor", logarithm, 0},
    {0},
};
