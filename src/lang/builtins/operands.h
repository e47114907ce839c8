/* Reading a built-in's arguments, and the shape built-ins that those on tensors extend. */
#ifndef SHAPEC_LANG_BUILTINS_OPERANDS_H
#define SHAPEC_LANG_BUILTINS_OPERANDS_H

#include "infer/math/layout.h"
#include "lang/eval.h"

static inline Expr int_at(const Call *call, size_t index)
{
    return object_as_int(call->eval, call->args[index]);
}

static inline bool constant_at(const Call *call, size_t index, int64_t *value)
{
    return expr_as_const(call->sym, int_at(call, index), value);
}

static inline Shape shape_at(const Call *call, size_t index)
{
    return object_as_shape(call->eval, call->args[index]);
}

/* False if it is undecided. */
static inline bool flag_at(const Call *call, size_t index, bool *flag)
{
    Proof proof = sym_prove(call->sym, object_truth(call->eval, call->args[index]));
    *flag = proof == PROOF_TRUE;
    return proof != PROOF_UNKNOWN;
}

/* An axis of `shape`, counted from the front. False if it or the rank is unknown. */
static inline bool axis_at(const Call *call, size_t index, Shape shape, int *axis)
{
    int64_t given;
    if (!shape_has_rank(shape) || !constant_at(call, index, &given))
        return false;
    *axis = rule_axis(call->rule, given, shape.rank);
    return true;
}

/* shapes.c */

/* None stands for all axes. False if they or the rank are unknown. */
bool axis_set_at(const Call *call, size_t index, Shape shape, AxisSet *set);
const Shape *shapes_of(const Call *call, Items items);
/* What `reduce`, `transpose` and `concat` give for the call's first arguments. */
Shape reduced_shape(const Call *call);
Shape transposed_shape(const Call *call);
Shape joined_shape(const Call *call, bool is_stack);

/* elements.c */

/* A tensor or a number as a tensor of that type, with its elements. */
const Abstract *operand_cast(Eval *eval, Object operand, DType dtype);

#endif
