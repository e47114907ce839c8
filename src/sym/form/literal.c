#include "sym/form/literal.h"

Proof literal_decide(Literal literal, Estimate core)
{
    Wide bound = literal.bound;
    bool has_min = core.range.min != INT64_MIN;
    bool has_max = core.range.max != INT64_MAX;
    if (literal.kind == FORM_GE || literal.kind == FORM_LE) {
        Wide threshold = literal.kind == FORM_GE ? bound : bound + 1;
        bool is_above = has_min && core.range.min >= threshold;
        if (!is_above && !(has_max && core.range.max < threshold))
            return PROOF_UNKNOWN;
        return is_above == (literal.kind == FORM_GE) ? PROOF_TRUE : PROOF_FALSE;
    }
    Congruence known = core.congruence;
    bool differs = (has_min && bound < core.range.min) || (has_max && bound > core.range.max) ||
                   (known.modulus > 1 && wide_mod(bound, known.modulus) != known.residue);
    if (!differs && !interval_is_point(core.range))
        return PROOF_UNKNOWN;
    return differs == (literal.kind == FORM_NE) ? PROOF_TRUE : PROOF_FALSE;
}

Literal literal_as_order(Literal literal, Interval range)
{
    bool at_min = literal.bound == range.min && range.min != INT64_MIN;
    bool at_max = literal.bound == range.max && range.max != INT64_MAX;
    if (literal_is_order(literal) || !(at_min || at_max))
        return literal;
    Literal equal = {at_min ? FORM_LE : FORM_GE, literal.bound};
    return literal.kind == FORM_EQ ? equal : literal_not(equal);
}
