#include "sym/search/decide.h"

enum {
    MOST_QUESTIONS = 24,         /* For all the choices in one expression. */
    MOST_OPERANDS_TO_COMPARE = 8 /* The pairs grow quadratically. */
};

typedef struct {
    Sym *sym;
    int questions_left;
} Decider;

static Expr decide(Decider *decider, Expr expr, bool enters_arms);

static bool shows(Decider *decider, Expr condition)
{
    if (kind_of(decider->sym, condition) == FORM_CONSTANT)
        return condition == EXPR_TRUE;
    return decider->questions_left-- > 0 && sym_holds(decider->sym, condition);
}

static Expr decide_extremum(Decider *decider, Expr expr)
{
    Sym *sym = decider->sym;
    const Form *form = form_of(sym, expr);
    size_t count = form->count;
    if (count > MOST_OPERANDS_TO_COMPARE)
        return expr;
    Expr (*beats)(Sym *, Expr, Expr) = form->kind == FORM_MIN ? expr_le : expr_ge;
    Expr kept[MOST_OPERANDS_TO_COMPARE];
    memcpy(kept, form->operands, count * sizeof *kept);
    for (size_t i = count; i-- > 0;) {
        for (size_t j = 0; j < count; j++) {
            if (j != i && shows(decider, beats(sym, kept[j], kept[i]))) {
                kept[i] = kept[--count];
                break;
            }
        }
    }
    return count == form->count ? expr : expr_extremum(sym, form->kind, kept, count);
}

/* `arm` as it is where the condition holds, if that is shorter. The selects inside it are not
 * treated so again, which would take exponential time. */
static Expr arm_under(Decider *decider, Expr condition, Expr arm)
{
    Sym *sym = decider->sym;
    if (!expr_has(sym, arm, HAS_CHOICE) || decider->questions_left-- <= 0)
        return arm;
    Trial trial;
    trial_begin(sym, &trial);
    Expr simpler = facts_add(sym, condition) ? decide(decider, expr_rewrite(sym, arm), false) : arm;
    trial_undo(&trial);
    return expr_weight(sym, simpler) < expr_weight(sym, arm) ? simpler : arm;
}

static Expr decide_select(Decider *decider, Expr expr, bool enters_arms)
{
    Sym *sym = decider->sym;
    Expr condition;
    Expr then;
    Expr otherwise;
    expr_as_select(sym, expr, &condition, &then, &otherwise);
    Expr opposite = expr_not(sym, condition);
    if (shows(decider, condition))
        return then;
    if (shows(decider, opposite))
        return otherwise;
    if (expr_is_tangled(sym, expr))
        return expr;

    /* One arm may serve for both, unless it can divide by zero without its condition. */
    Expr same = expr_eq(sym, then, otherwise);
    if (expr_is_total(sym, otherwise) && shows(decider, expr_or(sym, opposite, same)))
        return otherwise;
    if (expr_is_total(sym, then) && shows(decider, expr_or(sym, condition, same)))
        return then;
    if (!enters_arms)
        return expr;
    Expr arms[] = {arm_under(decider, condition, then), arm_under(decider, opposite, otherwise)};
    return arms[0] == then && arms[1] == otherwise ? expr
                                                   : expr_select(sym, condition, arms[0], arms[1]);
}

static Expr decide(Decider *decider, Expr expr, bool enters_arms)
{
    Sym *sym = decider->sym;
    if (!expr_has(sym, expr, HAS_CHOICE) || decider->questions_left <= 0)
        return expr;
    const Form *form = form_of(sym, expr);
    Expr operands[FORM_MAX_OPERANDS];
    bool is_same = true;
    for (size_t i = 0; i < form->count && !expr_is_tangled(sym, expr); i++) {
        operands[i] = decide(decider, form->operands[i], enters_arms);
        is_same &= operands[i] == form->operands[i];
    }
    Expr result = is_same ? expr : form_rebuild(sym, form, operands);
    if (kind_is_extremum(kind_of(sym, result)))
        result = decide_extremum(decider, result);
    else if (kind_of(sym, result) == FORM_SELECT)
        result = decide_select(decider, result, enters_arms);
    return result == EXPR_UNKNOWN ? expr : result;
}

Expr sym_decide_choices(Sym *sym, Expr expr)
{
    if (!expr_has(sym, expr, HAS_CHOICE) || sym->forgoes_searches)
        return expr;
    const Memo *old = memo_of(sym, expr);
    if (old->decided_in == sym->epoch)
        return old->decided;
    Expr result = decide(&(Decider){sym, MOST_QUESTIONS}, expr, true);
    Memo *memo = memo_of(sym, expr);
    memo->decided_in = sym->epoch;
    memo->decided = result;
    return result;
}

Expr expr_simplified(Sym *sym, Expr expr)
{
    /* Each of the two can leave work for the other. The weight falls, so this ends. */
    expr = expr_rewrite(sym, expr);
    Expr decided = sym_decide_choices(sym, expr);
    if (decided == expr)
        return expr;
    decided = expr_rewrite(sym, decided);
    return expr_weight(sym, decided) < expr_weight(sym, expr) ? expr_simplified(sym, decided)
                                                              : decided;
}

Expr condition_pruned(Sym *sym, Expr condition)
{
    const Form *form = form_of(sym, condition);
    if (form->kind != FORM_AND && form->kind != FORM_OR)
        return condition;
    Expr kept[FORM_MAX_OPERANDS];
    size_t count = 0;
    for (size_t i = 0; i < form->count; i++) {
        Expr operand = form->operands[i];
        if (!(form->kind == FORM_AND ? sym_holds : sym_refutes)(sym, operand))
            kept[count++] = operand;
    }
    return count == form->count ? condition : expr_junction(sym, form->kind, kept, count);
}

Expr sym_simplify(Sym *sym, Expr expr)
{
    if (expr_is_small(expr) || expr_is_left_alone(sym, expr))
        return expr;
    expr = expr_simplified(sym, expr);
    if (!kind_is_condition(kind_of(sym, expr)))
        return expr;
    Proof proof = sym_prove(sym, expr);
    if (proof == PROOF_UNKNOWN)
        return condition_pruned(sym, expr);
    return proof == PROOF_TRUE ? EXPR_TRUE : EXPR_FALSE;
}

Expr condition_minimized(Sym *sym, Expr condition)
{
    const Form *form = form_of(sym, condition);
    if ((form->kind != FORM_OR && form->kind != FORM_AND) ||
        form->count > MOST_OPERANDS_TO_COMPARE || expr_is_tangled(sym, condition))
        return condition;
    bool is_or = form->kind == FORM_OR;
    Expr operands[MOST_OPERANDS_TO_COMPARE];
    for (size_t i = 0; i < form->count; i++)
        operands[i] = condition_minimized(sym, form->operands[i]);
    for (size_t i = form->count; i-- > 0;) {
        Expr operand = operands[i];
        operands[i] = is_or ? EXPR_FALSE : EXPR_TRUE;
        Expr rest = expr_junction(sym, form->kind, operands, form->count);
        /* An operand may be what guards a division in the rest. */
        if (expr_has(sym, rest, HAS_QUOTIENT) ||
            !sym_holds(
                sym, expr_or(sym, expr_not(sym, is_or ? operand : rest), is_or ? rest : operand)) ||
            rest == EXPR_UNKNOWN)
            operands[i] = operand;
    }
    return expr_junction(sym, form->kind, operands, form->count);
}
