/* Tensors whose elements are those of others, moved. */
#include "lang/builtins/operands.h"

#include "infer/math/contents.h"
#include "infer/math/pad.h"
#include "infer/rule/shape.h"

static const Abstract *tensor_at(const Call *call, size_t index)
{
    return object_as_tensor(call->eval, call->args[index]);
}

/* A tensor of the same type and rank, for when the axis that changes is unknown. */
static Abstract draft_like(const Call *call, const Abstract *x)
{
    Shape shape = shape_has_rank(x->shape) ? shape_filled(call->rule, x->shape.rank, EXPR_UNKNOWN)
                                           : SHAPE_UNKNOWN;
    return (Abstract){ABSTRACT_TENSOR, x->dtype, .shape = shape};
}

static Object sliced(const Call *call)
{
    Rule *rule = call->rule;
    const Abstract *x = tensor_at(call, 0);
    Abstract draft = draft_like(call, x);
    Cut cut = {.first = int_at(call, 2), .step = int_at(call, 4)};
    Expr count = int_at(call, 3);
    if (!axis_at(call, 1, x->shape, &cut.axis))
        return object_tensor(call->eval, &draft, 0);
    draft.shape =
        shape_with(rule, x->shape, cut.axis, *shape_of_ints(rule, (Ints){1, &count}).sizes);
    if (cut.step == EXPR_ONE &&
        sym_holds(call->sym, expr_eq(call->sym, count, x->shape.sizes[cut.axis])))
        contents_keep(rule, &draft, x);
    else
        contents_slice(rule, &draft, x, &cut, 1);
    return object_tensor(call->eval, &draft, 0);
}

static Object gathered(const Call *call)
{
    Rule *rule = call->rule;
    const Abstract *x = tensor_at(call, 0), *indices = tensor_at(call, 2);
    Abstract draft = {ABSTRACT_TENSOR, x->dtype, .shape = SHAPE_UNKNOWN};
    int axis;
    if (axis_at(call, 1, x->shape, &axis) && shape_has_rank(indices->shape)) {
        draft.shape =
            shape_join(rule, shape_join(rule, shape_part(x->shape, 0, axis), indices->shape),
                       shape_part(x->shape, axis + 1, x->shape.rank));
        bool is_listed = indices->contents && dtype_family(indices->dtype) == FAMILY_INTEGER;
        contents_gather(rule, &draft, x, axis,
                        (Ints){is_listed ? (int)indices->count : -1, indices->contents});
    }
    return object_tensor(call->eval, &draft, 0);
}

static Object permuted(const Call *call)
{
    const Abstract *x = tensor_at(call, 0);
    Abstract draft = {ABSTRACT_TENSOR, x->dtype, .shape = transposed_shape(call)};
    int rank = x->shape.rank;
    bool reverses = call->args[1].kind == OBJECT_NONE;
    const int64_t *given =
        reverses || rank < 2
            ? NULL
            : rule_constants(call->rule, object_as_ints(call->eval, call->args[1]));
    if (rank >= 2 && (reverses || given)) {
        int64_t *order = NEW_ARRAY(call->eval->arena, int64_t, (size_t)rank);
        for (int i = 0; i < rank; i++)
            order[i] = reverses ? rank - 1 - i : rule_axis(call->rule, given[i], rank);
        contents_transpose(call->rule, &draft, x, order);
    } else {
        (rank == 0 || rank == 1 ? contents_keep : extremes_keep)(call->rule, &draft, x);
    }
    return object_tensor(call->eval, &draft, 0);
}

static Object rearranged(const Call *call)
{
    const Abstract *x = tensor_at(call, 0);
    Shape shape = shape_at(call, 1);
    Abstract draft = {ABSTRACT_TENSOR, x->dtype,
                      .shape = shape_of_ints(call->rule, (Ints){shape.rank, shape.sizes})};
    contents_fill(call->rule, &draft, contents_uniform(x));
    extremes_keep(call->rule, &draft, x);
    return object_tensor(call->eval, &draft, 0);
}

static Object joined(const Call *call)
{
    Eval *eval = call->eval;
    Items items = object_items(eval, call->args[0]);
    Abstract draft = {ABSTRACT_TENSOR, object_as_dtype(eval, call->args[2]),
                      .shape = joined_shape(call, false)};
    int axis;
    if (items.count > 0 && axis_at(call, 1, draft.shape, &axis)) {
        const Abstract **parts = NEW_ARRAY(eval->arena, const Abstract *, (size_t)items.count);
        for (int i = 0; i < items.count; i++)
            parts[i] = operand_cast(eval, items.items[i], draft.dtype);
        contents_concat(call->rule, &draft, parts, (size_t)items.count, axis);
    }
    return object_tensor(eval, &draft, 0);
}

static Object padded(const Call *call)
{
    Rule *rule = call->rule;
    const Abstract *x = tensor_at(call, 0);
    Abstract draft = draft_like(call, x);
    Ints before = object_as_ints(call->eval, call->args[1]);
    Ints after = object_as_ints(call->eval, call->args[2]);
    if (!shape_has_rank(x->shape) || before.count < 0 || after.count < 0)
        return object_tensor(call->eval, &draft, 0);
    if (before.count != after.count || before.count > x->shape.rank)
        rule_refuse(rule, "there is more padding than axes");
    Expr *sizes = shape_copy_sizes(rule, x->shape);
    int *axes = NEW_ARRAY(call->eval->arena, int, (size_t)before.count + 1);
    for (int i = 0; i < before.count; i++) {
        axes[i] = x->shape.rank - before.count + i;
        sizes[axes[i]] = pad_size(rule, sizes[axes[i]], before.items[i], after.items[i]);
    }
    draft.shape.sizes = sizes;
    if (call->args[3].kind != OBJECT_NONE)
        contents_pad(rule, &draft, x, axes, before,
                     object_as_element(call->eval, call->args[3], x->dtype));
    return object_tensor(call->eval, &draft, 0);
}

const Builtin move_builtins[] = {
    {"sliced(tensor: Tensor, axis: int, first: int, count: int, step: int = 1) -> Tensor", sliced,
     0},
    {"gathered(tensor: Tensor, axis: int, indices: Tensor) -> Tensor", gathered, 0},
    {"permuted(tensor: Tensor, order: list[int] | None = None) -> Tensor", permuted, 0},
    {"rearranged(tensor: Tensor, shape: Shape) -> Tensor", rearranged, 0},
    {"joined(tensors: list[Tensor], axis: int, dtype: DType) -> Tensor", joined, 0},
    {"padded(tensor: Tensor, before: list[int], after: list[int], value: number | None = None) -> "
     "Tensor",
     padded, 0},
    {0},
};
