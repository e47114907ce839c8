#include "infer/math/pad.h"

#include "infer/math/contents.h"

Expr pad_size(Rule *rule, Expr size, Expr before, Expr after)
{
    Sym *sym = rule->sym;
    Expr padded = expr_add(sym, size, expr_add(sym, before, after));
    rule_require(rule, expr_ge(sym, padded, EXPR_ZERO), "it cannot remove more than the axis has");
    return padded;
}

void contents_pad(Rule *rule, Abstract *draft, const Abstract *from, const int *axes, Ints before,
                  Element value)
{
    Pick *picks = contents_picks(rule, from);
    const int64_t *sizes = picks ? contents_sizes(rule, draft->shape) : NULL;
    const int64_t *amounts = sizes ? rule_constants(rule, before) : NULL;
    if (!amounts)
        return;
    for (int i = 0; i < before.count; i++) {
        if (amounts[i] < -INT32_MAX) /* A position would overflow. */
            return;
        picks[axes[i]] = (Pick){.count = sizes[axes[i]], .first = -amounts[i], .step = 1};
    }
    contents_pick(rule, draft, from, picks, value);
}
