#include "infer/math/broadcast.h"

#include "infer/rule/shape.h"

#define PROBLEM "sizes do not broadcast"

/* Whether `a` is the result: it is 1 only if `b` is. */
static bool prevails(Sym *sym, Expr a, Expr b)
{
    return sym_holds(sym, expr_or(sym, expr_ne(sym, a, EXPR_ONE), expr_eq(sym, b, EXPR_ONE)));
}

Expr broadcast_size(Rule *rule, const Expr *a, const Expr *b)
{
    Sym *sym = rule->sym;
    if (*a == *b || *b == EXPR_ONE)
        return *a;
    if (*a == EXPR_ONE)
        return *b;
    if (*a == EXPR_UNKNOWN || *b == EXPR_UNKNOWN) {
        Expr known = *a ? *a : *b;
        return sym_holds(sym, expr_ne(sym, known, EXPR_ONE)) ? known : EXPR_UNKNOWN;
    }
    if (abstract_needs_symbol(rule->pool, *a) || abstract_needs_symbol(rule->pool, *b))
        return EXPR_UNKNOWN; /* Within one node of many inputs, it would grow without end. */
    Expr of_namesakes = rule_broadcast_namesakes(rule, *a, *b);
    if (of_namesakes)
        return of_namesakes;
    Expr simpler = rule_simpler_size(rule, *a, *b);
    Expr other = simpler == *a ? *b : *a;
    Expr equal = expr_eq(sym, *a, *b);
    if (sym_holds(sym, equal))
        return simpler;
    Expr stretches = expr_or(sym, expr_eq(sym, *a, EXPR_ONE), expr_eq(sym, *b, EXPR_ONE));
    rule_require_of_sizes(rule, expr_or(sym, equal, stretches), PROBLEM, a, b);
    if (prevails(sym, simpler, other))
        return simpler;
    if (prevails(sym, other, simpler))
        return other;
    if (sym_range(sym, *a).min >= 1 && sym_range(sym, *b).min >= 1)
        return expr_max(sym, *a, *b);
    /* In one order, so that the same two sizes always give the same text. */
    Expr first = *a < *b ? *a : *b;
    Expr second = *a < *b ? *b : *a;
    return expr_select(sym, expr_eq(sym, first, EXPR_ONE), second, first);
}

Shape shape_broadcast(Rule *rule, Shape a, Shape b)
{
    if (!shape_has_rank(a) || !shape_has_rank(b))
        return SHAPE_UNKNOWN;
    Shape longer = a.rank >= b.rank ? a : b;
    Expr *sizes = shape_copy_sizes(rule, longer);
    for (int back = 1; back <= a.rank && back <= b.rank; back++)
        sizes[longer.rank - back] =
            broadcast_size(rule, &a.sizes[a.rank - back], &b.sizes[b.rank - back]);
    return (Shape){longer.rank, sizes};
}

void shape_require_broadcasts_to(Rule *rule, Shape from, Shape to)
{
    Sym *sym = rule->sym;
    if (!shape_has_rank(from) || !shape_has_rank(to))
        return;
    if (from.rank > to.rank)
        rule_refuse(rule, "rank %d does not broadcast to rank %d", from.rank, to.rank);
    for (int back = 1; back <= from.rank; back++) {
        const Expr *a = &from.sizes[from.rank - back];
        const Expr *b = &to.sizes[to.rank - back];
        if (*a != *b && *a != EXPR_ONE)
            rule_require_of_sizes(rule,
                                  expr_or(sym, expr_eq(sym, *a, *b), expr_eq(sym, *a, EXPR_ONE)),
                                  PROBLEM, a, b);
    }
}

const Element *contents_broadcast(Rule *rule, const Abstract *tensor, Shape to)
{
    int count = shape_small_count(rule->sym, to);
    if (count < 0)
        return NULL;
    Shape from = tensor->shape;
    if (tensor->contents && tensor->count == (uint32_t)count)
        return tensor->contents;
    Element *elements = rule_exprs(rule, (size_t)count);
    if (!tensor->contents || !tensor->count || from.rank > to.rank)
        return elements;
    for (int i = 0; i < count; i++) {
        int64_t rest = i;
        int64_t source = 0;
        int64_t stride = 1;
        for (int back = 1; back <= from.rank; back++) {
            int64_t to_size = 1;
            int64_t from_size = 1;
            expr_as_const(rule->sym, to.sizes[to.rank - back], &to_size);
            expr_as_const(rule->sym, from.sizes[from.rank - back], &from_size);
            source += rest % to_size % from_size * stride;
            rest /= to_size;
            stride *= from_size;
        }
        elements[i] = tensor->contents[source];
    }
    return elements;
}
