#include "infer/math/extremes.h"

#include "infer/element/doubt.h"
#include "infer/element/element.h"

Extremes extremes_of(Rule *rule, const Abstract *tensor)
{
    Extremes extremes = {EXPR_UNKNOWN, EXPR_UNKNOWN};
    if (dtype_is_integral(tensor->dtype))
        rule_extremes(rule, tensor, &extremes.least, &extremes.greatest);
    return extremes;
}

void extremes_set(Rule *rule, Abstract *draft, Expr least, Expr greatest)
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

bool result_wants_typical(const Rule *rule, const Abstract *draft)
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
            (dtype_is_integral(draft->dtype) && expr_has_kind(rule->sym, element, SYMBOL_DATA)))
            return true;
    }
    return !dtype_is_integral(draft->dtype) && draft->count > 1;
}
