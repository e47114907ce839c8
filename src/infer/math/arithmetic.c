#include "infer/math/arithmetic.h"

#include "infer/element/doubt.h"
#include "infer/element/typical.h"
#include "infer/math/broadcast.h"
#include "infer/math/contents.h"
#include "infer/rule/shape.h"

/* Every integer up to here is a double, in which runtimes reduce integers. */
#define EXACT_IN_DOUBLE ((int64_t)1 << 53)

typedef struct {
    Expr least, greatest;
} Extremes;

static bool is_integral(DType dtype)
{
    return dtype == DTYPE_BOOL || dtype_family(dtype) == FAMILY_INTEGER;
}

static Extremes extremes_of(Rule *rule, const Abstract *tensor)
{
    Extremes extremes = {EXPR_UNKNOWN, EXPR_UNKNOWN};
    if (is_integral(tensor->dtype))
        rule_extremes(rule, tensor, &extremes.least, &extremes.greatest);
    return extremes;
}

/* Records the extremes, unless the type may have wrapped around. */
static void set_extremes(Rule *rule, Abstract *draft, Expr least, Expr greatest)
{
    bool fits = draft->dtype == DTYPE_INT64 || draft->dtype == DTYPE_BOOL ||
                (draft->dtype == DTYPE_INT32 && least != EXPR_UNKNOWN && greatest != EXPR_UNKNOWN &&
                 rule_assume_magnitude(rule, least, INT32_MAX) &&
                 rule_assume_magnitude(rule, greatest, INT32_MAX));
    if (fits) {
        draft->least = least;
        draft->greatest = greatest;
    }
}

static void set_extremes_among(Rule *rule, Abstract *draft, Expr a, Expr b)
{
    set_extremes(rule, draft, expr_min(rule->sym, a, b), expr_max(rule->sym, a, b));
}

/* A shape or a scalar whose elements are all known says more than a typical element could. */
static bool wants_typical(const Rule *rule, const Abstract *draft)
{
    enum { LONGEST_SHAPE = 8 };
    if (!rule_finds_doubts(rule))
        return false;
    if (!draft->contents || draft->count > LONGEST_SHAPE ||
        (draft->shape.rank > 1 && draft->count > 1))
        return true;
    for (uint32_t i = 0; i < draft->count; i++) {
        Element element = draft->contents[i];
        if (!element ||
            (is_integral(draft->dtype) && expr_has_kind(rule->sym, element, SYMBOL_DATA)))
            return true;
    }
    return !is_integral(draft->dtype) && draft->count > 1;
}

static void unary_extremes(Rule *rule, Abstract *draft, UnaryOp op, const Abstract *a)
{
    Extremes ends = extremes_of(rule, a);
    if (!ends.least && !ends.greatest)
        return;
    DType exact = a->dtype == DTYPE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    Expr low = element_unary(rule, op, exact, ends.least);
    Expr high = element_unary(rule, op, exact, ends.greatest);
    if (op == UNARY_NEG || op == UNARY_NOT)
        set_extremes(rule, draft, high, low);
    else if (op != UNARY_ABS || (low == ends.least && high == ends.greatest))
        set_extremes(rule, draft, low, high);
    else /* The element nearest to 0 is not known. */
        set_extremes(rule, draft, EXPR_UNKNOWN, expr_max(rule->sym, low, high));
}

void contents_unary(Rule *rule, Abstract *draft, UnaryOp op, const Abstract *a)
{
    Element *contents = a->contents ? contents_attach(rule, draft) : NULL;
    for (uint32_t i = 0; contents && i < draft->count; i++)
        contents[i] = element_unary(rule, op, a->dtype, a->contents[i]);
    if (!contents)
        unary_extremes(rule, draft, op, a);
    if (wants_typical(rule, draft))
        draft->typical = typical_unary(rule, op, a);
}

/* Whether each element of one tensor meets each element of the other. */
static bool meet_in_all_pairs(const Abstract *a, const Abstract *b)
{
    if (contents_uniform(a) || contents_uniform(b))
        return true;
    if (!shape_has_rank(a->shape) || !shape_has_rank(b->shape))
        return false;
    for (int back = 1; back <= a->shape.rank && back <= b->shape.rank; back++)
        if (a->shape.sizes[a->shape.rank - back] != EXPR_ONE &&
            b->shape.sizes[b->shape.rank - back] != EXPR_ONE)
            return false;
    return true;
}

static int sign_of(Sym *sym, Extremes ends, bool excludes_zero)
{
    if (ends.least && sym_range(sym, ends.least).min >= excludes_zero)
        return 1;
    return -(ends.greatest && sym_range(sym, ends.greatest).max <= -excludes_zero);
}

/* 1 if the result never falls as one operand rises, -1 if it never rises, else 0. */
static int direction_of(Sym *sym, BinaryOp op, bool of_left, Extremes left, Extremes right)
{
    switch (op) {
    case BINARY_ADD:
    case BINARY_MIN:
    case BINARY_MAX:
        return 1;
    case BINARY_SUB:
    case BINARY_GT:
    case BINARY_GE:
        return of_left ? 1 : -1;
    case BINARY_LT:
    case BINARY_LE:
        return of_left ? -1 : 1;
    case BINARY_MUL:
        return sign_of(sym, of_left ? right : left, false);
    case BINARY_DIV:
    case BINARY_FLOOR_DIV: /* An empty tensor may be divided by 0. */
        return of_left && right.least == right.greatest ? sign_of(sym, right, true) : 0;
    default:
        return 0;
    }
}

static void binary_extremes(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *a,
                            const Abstract *b)
{
    if (!is_integral(a->dtype) || !meet_in_all_pairs(a, b))
        return;
    Extremes ends[] = {extremes_of(rule, a), extremes_of(rule, b)};
    Expr low[2];
    Expr high[2];
    bool is_uniform = true;
    for (int i = 0; i < 2; i++) {
        bool is_fixed = ends[i].least && ends[i].least == ends[i].greatest;
        int direction = is_fixed ? 1 : direction_of(rule->sym, op, i == 0, ends[0], ends[1]);
        if (!direction || (!ends[i].least && !ends[i].greatest))
            return;
        low[i] = direction > 0 ? ends[i].least : ends[i].greatest;
        high[i] = direction > 0 ? ends[i].greatest : ends[i].least;
        is_uniform &= is_fixed;
    }
    bool divides = op >= BINARY_DIV && op <= BINARY_FMOD;
    if (divides && is_uniform && !sign_of(rule->sym, ends[1], true))
        return;
    DType exact = a->dtype == DTYPE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    set_extremes(rule, draft, element_binary(rule, op, exact, low[0], low[1]),
                 element_binary(rule, op, exact, high[0], high[1]));
}

static void doubt_divisor(Rule *rule, const Abstract *draft, const Abstract *divisor)
{
    Sym *sym = rule->sym;
    Expr is_empty = shape_is_empty(sym, draft->shape);
    Expr uniform = contents_uniform(divisor);
    if (uniform && is_empty)
        rule_require(rule, expr_or(sym, is_empty, expr_ne(sym, uniform, EXPR_ZERO)),
                     "an integer divisor must not be 0");
    /* The runtime may look at the divisor even if it has nothing to divide. */
    if (rule_finds_doubts(rule))
        rule_doubt_unless(rule, expr_ne(sym, typical_of(rule, divisor), EXPR_ZERO),
                          "an integer divisor may be 0");
}

static bool has_all_elements(const Abstract *tensor)
{
    for (uint32_t i = 0; tensor->contents && i < tensor->count; i++)
        if (tensor->contents[i] == ELEMENT_UNKNOWN)
            return false;
    return tensor->contents && tensor->count;
}

void contents_binary(Rule *rule, Abstract *draft, BinaryOp op, const Abstract *a, const Abstract *b)
{
    Element *contents = a->contents && b->contents ? contents_attach(rule, draft) : NULL;
    if (contents) {
        const Element *left = contents_broadcast(rule, a, draft->shape);
        const Element *right = contents_broadcast(rule, b, draft->shape);
        for (uint32_t i = 0; i < draft->count; i++)
            contents[i] = element_binary(rule, op, a->dtype, left[i], right[i]);
    } else {
        binary_extremes(rule, draft, op, a, b);
    }
    if (op >= BINARY_DIV && op <= BINARY_FMOD && is_integral(b->dtype) && !has_all_elements(draft))
        doubt_divisor(rule, draft, b);
    if (!wants_typical(rule, draft))
        return;
    /* One symbol for a table of differences lets its corners be found again. */
    if (op <= BINARY_SUB && !contents_uniform(a) && !contents_uniform(b) && !contents)
        draft->typical = typical_spanning(rule, draft->least, draft->greatest);
    if (!draft->typical)
        draft->typical = typical_binary(rule, op, a, b);
}

static void select_extremes(Rule *rule, Abstract *draft, const Abstract *condition,
                            const Abstract *a, const Abstract *b)
{
    Sym *sym = rule->sym;
    Extremes flags = extremes_of(rule, condition);
    if (!flags.least || !flags.greatest)
        return;
    Extremes arms[] = {extremes_of(rule, a), extremes_of(rule, b)};
    /* A condition on a tensor's ends need hold only where there are any. */
    Expr is_empty = shape_is_empty(sym, draft->shape);
    for (int i = 0; i < 2; i++) {
        if (sym_holds(sym,
                      expr_or(sym, is_empty, i ? expr_not(sym, flags.greatest) : flags.least))) {
            set_extremes(rule, draft, arms[i].least, arms[i].greatest);
            return;
        }
    }
    if (flags.least == flags.greatest)
        set_extremes(rule, draft, expr_select(sym, flags.least, arms[0].least, arms[1].least),
                     expr_select(sym, flags.least, arms[0].greatest, arms[1].greatest));
    else if (contents_uniform(a) && contents_uniform(b))
        set_extremes_among(rule, draft, expr_select(sym, flags.least, arms[0].least, arms[1].least),
                           expr_select(sym, flags.greatest, arms[0].least, arms[1].least));
}

void contents_select(Rule *rule, Abstract *draft, const Abstract *condition, const Abstract *a,
                     const Abstract *b)
{
    bool is_known = condition->contents && (a->contents || b->contents);
    Element *contents = is_known ? contents_attach(rule, draft) : NULL;
    if (contents) {
        const Element *conditions = contents_broadcast(rule, condition, draft->shape);
        const Element *left = contents_broadcast(rule, a, draft->shape);
        const Element *right = contents_broadcast(rule, b, draft->shape);
        for (uint32_t i = 0; i < draft->count; i++)
            contents[i] = element_select(rule, draft->dtype, conditions[i], left[i], right[i]);
    }
    if (!is_integral(draft->dtype))
        return;
    if (!contents)
        select_extremes(rule, draft, condition, a, b);
    if (wants_typical(rule, draft))
        draft->typical = typical_select(rule, typical_of(rule, condition), typical_of(rule, a),
                                        typical_of(rule, b));
}

static void cast_extremes(Rule *rule, Abstract *draft, const Abstract *from)
{
    Extremes ends = extremes_of(rule, from);
    if (draft->dtype != DTYPE_BOOL)
        set_extremes(rule, draft, ends.least, ends.greatest);
    else if (sign_of(rule->sym, ends, false) > 0)
        set_extremes(rule, draft, expr_ne(rule->sym, ends.least, EXPR_ZERO),
                     expr_ne(rule->sym, ends.greatest, EXPR_ZERO));
}

void contents_cast(Rule *rule, Abstract *draft, const Abstract *from)
{
    if (draft->dtype == from->dtype) {
        contents_keep(rule, draft, from);
        draft->typical = from->typical;
        return;
    }
    Element *contents = from->contents ? contents_attach(rule, draft) : NULL;
    for (uint32_t i = 0; contents && i < draft->count; i++)
        contents[i] = element_cast(rule, from->contents[i], from->dtype, draft->dtype);
    if (!contents && is_integral(from->dtype) && is_integral(draft->dtype))
        cast_extremes(rule, draft, from);
    if (wants_typical(rule, draft))
        draft->typical = typical_cast(rule, from, draft->dtype);
}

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
    if (!is_integral(from->dtype) || !shape_has_rank(from->shape) || op == BINARY_MUL)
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
    if (wants_typical(rule, draft))
        draft->typical = typical_reduction(rule, op, from, axes);
}

static void progression_extremes(Rule *rule, Abstract *draft, Expr start, Expr step, Expr count)
{
    Sym *sym = rule->sym;
    Expr last = expr_add(sym, start, expr_mul(sym, step, expr_sub(sym, count, EXPR_ONE)));
    Expr rises = expr_ge(sym, step, EXPR_ZERO);
    set_extremes(rule, draft, expr_select(sym, rises, start, last),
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
    if (contents && wants_typical(rule, draft)) {
        Extremes ends = extremes_of(rule, draft);
        draft->typical = typical_spanning(rule, ends.least, ends.greatest);
    }
}
