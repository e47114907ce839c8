/* The part of arithmetic.h that runs along axes: reductions, running sums and progressions. */
#include "infer/math/arithmetic.h"

#include "infer/element/typical.h"
#include "infer/math/contents.h"
#include "infer/math/extremes.h"
#include "infer/rule/shape.h"

/* Every integer up to here is a double, in which runtimes reduce integers. */
#define EXACT_IN_DOUBLE ((int64_t)1 << 53)

/* The element of a reduction that element `index` goes into. */
static int64_t reduced_index(const int64_t *sizes, int rank, AxisSet axes, int64_t index)
{
    int64_t target = 0;
    int64_t stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1)) {
            target += index % sizes[axis] * stride;
            stride *= sizes[axis];
        }
        index /= sizes[axis];
    }
    return target;
}

static void reduce_extremes(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *from)
{
    Sym *sym = rule->sym;
    if (dtype_family(from->dtype) != FAMILY_INTEGER || !shape_has_rank(from->shape) ||
        shape_small_count(sym, draft->shape) != 1)
        return;
    Expr least;
    Expr greatest;
    rule_extremes(rule, from, &least, &greatest);
    if (op == BINARY_ADD && least == greatest && from->dtype == DTYPE_INT64)
        contents_fill(rule, draft, expr_mul(sym, least, shape_count(sym, from->shape)));
    else if ((op == BINARY_MIN || op == BINARY_MAX) &&
             shape_is_empty(sym, from->shape) == EXPR_FALSE)
        contents_fill(rule, draft, op == BINARY_MIN ? least : greatest);
}

static Expr typical_reduction(Rule *rule, BinaryOp op, const Abstract *from, AxisSet axes)
{
    Sym *sym = rule->sym;
    if (!dtype_is_integral(from->dtype) || !shape_has_rank(from->shape) || op == BINARY_MUL)
        return EXPR_UNKNOWN;
    Expr count = EXPR_ONE;
    for (int axis = 0; axis < from->shape.rank; axis++)
        if (axes >> axis & 1)
            count = expr_mul(sym, count, from->shape.sizes[axis]);
    if (op == BINARY_ADD)
        return typical_sum(rule, from, count, count);
    Abstract anything = {.kind = ABSTRACT_TENSOR, .dtype = from->dtype};
    return expr_select(sym, expr_gt(sym, count, EXPR_ZERO), typical_moved(rule, from),
                       typical_of(rule, &anything));
}

static bool is_exact_in_double(const Sym *sym, Expr integer)
{
    int64_t value;
    return !expr_as_const(sym, integer, &value) ||
           (value >= -EXACT_IN_DOUBLE && value <= EXACT_IN_DOUBLE);
}

static Element reduction_step(Rule *rule, BinaryOp op, DType dtype, Element total, Element next)
{
    Element result = element_binary(rule, op, dtype, total, next);
    if (dtype_family(dtype) != FAMILY_INTEGER || (op != BINARY_ADD && op != BINARY_MUL))
        return result;
    bool is_exact = is_exact_in_double(rule->sym, next) && is_exact_in_double(rule->sym, result);
    return is_exact ? result : ELEMENT_UNKNOWN;
}

static void reduce_elements(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *from,
                            AxisSet axes)
{
    if (!from->contents) {
        reduce_extremes(rule, draft, op, from);
        return;
    }
    bool is_float = dtype_family(from->dtype) == FAMILY_FLOAT;
    bool is_arithmetic = op == BINARY_ADD || op == BINARY_MUL;
    if (!from->count) {
        if (is_arithmetic && !is_float)
            contents_fill(rule, draft, op == BINARY_ADD ? EXPR_ZERO : EXPR_ONE);
        return;
    }
    Element *contents = contents_attach(rule, draft);
    /* How more than two floats round depends on the order in which a runtime takes them. */
    if (!contents || (is_float && is_arithmetic && from->count > 2 * draft->count))
        return;
    const int64_t *sizes = contents_sizes(rule, from->shape);
    bool started[MOST_ELEMENTS] = {false};
    for (uint32_t i = 0; i < from->count; i++) {
        int64_t at = reduced_index(sizes, from->shape.rank, axes, i);
        contents[at] = started[at]
                           ? reduction_step(rule, op, from->dtype, contents[at], from->contents[i])
                           : from->contents[i];
        if (!started[at] && is_arithmetic && !is_float &&
            !is_exact_in_double(rule->sym, contents[at]))
            contents[at] = ELEMENT_UNKNOWN;
        started[at] = true;
    }
}

void contents_reduce(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *from, AxisSet axes)
{
    reduce_elements(rule, draft, op, from, axes);
    if (result_wants_typical(rule, draft))
        draft->typical = typical_reduction(rule, op, from, axes);
}

static void progression_extremes(Rule *rule, Abstract *draft, Expr start, Expr step, Expr count)
{
    Sym *sym = rule->sym;
    Expr last = expr_add(sym, start, expr_mul(sym, step, expr_sub(sym, count, EXPR_ONE)));
    Expr rises = expr_ge(sym, step, EXPR_ZERO);
    extremes_set(rule, draft, expr_select(sym, rises, start, last),
                 expr_select(sym, rises, last, start));
    draft->typical = typical_spanning(rule, draft->least, draft->greatest);
}

void contents_accumulate(Rule *rule, Abstract *draft, const Abstract *from, Accumulation how)
{
    if (dtype_family(from->dtype) != FAMILY_INTEGER)
        return;
    if (how.op == BINARY_ADD)
        draft->typical = typical_sum(
            rule, from, how.exclusive ? EXPR_ZERO : EXPR_ONE,
            expr_sub(rule->sym, from->shape.sizes[how.axis], EXPR_SMALL(how.exclusive)));
    Element *contents = from->contents ? contents_attach(rule, draft) : NULL;
    if (!contents) {
        Expr step = contents_uniform(from);
        if (how.op == BINARY_ADD && step != EXPR_UNKNOWN)
            progression_extremes(rule, draft, how.exclusive ? EXPR_ZERO : step, step,
                                 from->shape.sizes[how.axis]);
        return;
    }
    if (!draft->count)
        return;
    int64_t size = contents_sizes(rule, from->shape)[how.axis];
    int64_t stride =
        shape_small_count(rule->sym, shape_part(from->shape, how.axis + 1, from->shape.rank));
    for (int64_t line = 0; line < draft->count / size; line++) {
        Element total = how.op == BINARY_ADD ? EXPR_ZERO : EXPR_ONE;
        for (int64_t i = 0; i < size; i++) {
            int64_t position = how.reverse ? size - 1 - i : i;
            int64_t at = (line / stride * size + position) * stride + line % stride;
            Element next = element_binary(rule, how.op, from->dtype, total, from->contents[at]);
            contents[at] = how.exclusive ? total : next;
            total = next;
        }
    }
}

void contents_progression(Rule *rule, Abstract *draft, Element start, Element step)
{
    if (dtype_family(draft->dtype) != FAMILY_INTEGER || start == ELEMENT_UNKNOWN)
        return;
    Element *contents = contents_attach(rule, draft);
    if (!contents)
        progression_extremes(rule, draft, start, step, shape_count(rule->sym, draft->shape));
    for (uint32_t i = 0; contents && i < draft->count; i++)
        contents[i] = i ? expr_add(rule->sym, contents[i - 1], step) : start;
    if (contents && result_wants_typical(rule, draft)) {
        Extremes ends = extremes_of(rule, draft);
        draft->typical = typical_spanning(rule, ends.least, ends.greatest);
    }
}
