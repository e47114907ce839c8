/* The value of an expression at given sizes. Like Python, it reads only the operands it needs. */
#include "sym/form/literal.h"

static bool divide(FormKind kind, int64_t a, int64_t b, int64_t *result)
{
    if (b == 0 || (kind != FORM_REMAINDER && b == -1 && a == INT64_MIN))
        return false;
    *result = kind == FORM_REMAINDER ? int_floor_mod(a, b) : int_floor_div(a, b);
    return true;
}

/* Takes operand `i`, whose value is `next`, into the value so far. */
static bool combine(const Form *form, size_t i, int64_t next, int64_t *value)
{
    switch (form->kind) {
    case FORM_AFFINE:
    case FORM_SUM:
        return int_mul(next, coefficients_of(form)[i], &next) && int_add(*value, next, value);
    case FORM_DIV:
        return divide(FORM_DIV, next, form->constant, value);
    case FORM_EQ:
    case FORM_NE:
    case FORM_GE:
    case FORM_LE:
        next = literal_accepts(literal_of(form), next);
        break;
    case FORM_PRODUCT:
        return int_mul(i ? *value : 1, next, value);
    case FORM_QUOTIENT:
    case FORM_REMAINDER:
        if (i)
            return divide(form->kind, *value, next, value);
        break;
    case FORM_ROOT:
        next = int_root(next);
        break;
    case FORM_MIN:
        next = i ? int_min(*value, next) : next;
        break;
    case FORM_MAX:
        next = i ? int_max(*value, next) : next;
        break;
    case FORM_CONSTANT:
    case FORM_SYMBOL:
    case FORM_SELECT:
    case FORM_AND:
    case FORM_OR:
        break;
    }
    *value = next;
    return true;
}

bool expr_evaluate(const Sym *sym, Expr expr, const int64_t *values, int64_t *result)
{
    const Form *form = form_of(sym, expr);
    if (form->kind == FORM_CONSTANT)
        return expr_as_const(sym, expr, result);
    int64_t value = form->kind == FORM_SYMBOL ? values[form->constant] : form->constant;
    for (size_t i = 0; i < form->count; i++) {
        int64_t next;
        if (!expr_evaluate(sym, form->operands[i], values, &next))
            return false;
        if (form->kind == FORM_SELECT)
            return expr_evaluate(sym, form->operands[next ? 1 : 2], values, result);
        if (!combine(form, i, next, &value))
            return false;
        if (form->kind == (value ? FORM_OR : FORM_AND))
            break;
    }
    *result = value;
    return true;
}
