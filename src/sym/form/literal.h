/* What a comparison says of its core. Private to src/sym. */
#ifndef SHAPEC_SYM_FORM_LITERAL_H
#define SHAPEC_SYM_FORM_LITERAL_H

#include "sym/form/form.h"

typedef struct {
    FormKind kind;
    Wide bound;
} Literal;

static inline Literal literal_of(const Form *comparison)
{
    return (Literal){comparison->kind, comparison->constant};
}

static inline Literal literal_not(Literal literal)
{
    if (literal.kind == FORM_GE)
        return (Literal){FORM_LE, literal.bound - 1};
    if (literal.kind == FORM_LE)
        return (Literal){FORM_GE, literal.bound + 1};
    return (Literal){literal.kind == FORM_EQ ? FORM_NE : FORM_EQ, literal.bound};
}

static inline bool literal_is_order(Literal literal)
{
    return literal.kind == FORM_GE || literal.kind == FORM_LE;
}

static inline bool literal_accepts(Literal literal, Wide value)
{
    if (literal_is_order(literal))
        return literal.kind == FORM_GE ? value >= literal.bound : value <= literal.bound;
    return (value == literal.bound) == (literal.kind == FORM_EQ);
}

/* The values that any literal but `!=` accepts. */
static inline Interval literal_range(Literal literal)
{
    int64_t bound = wide_clamp(literal.bound);
    return (Interval){literal.kind == FORM_LE ? INT64_MIN : bound,
                      literal.kind == FORM_GE ? INT64_MAX : bound};
}

Proof literal_decide(Literal literal, Estimate core);
/* `== k` or `!= k` as an inequality, where k is an end of the core's range. */
Literal literal_as_order(Literal literal, Interval range);

#endif
