/* The prover's front: remembered answers and simplification first, and only then the search. */
#include "sym/question.h"

enum { EFFORT_TO_GUESS = 1, EFFORT_TO_REFUTE = 6 };

static bool search_shows(Sym *sym, Expr condition)
{
    if (expr_is_tangled(sym, condition) || memo_of(sym, condition)->unproved_in == sym->epoch ||
        is_out_of_effort(sym))
        return false;
    Question question;
    question_init(&question, sym, (Claim){condition, false});
    bool is_met = question_guess(&question);
    sym->effort_left -= !sym->is_simplifying ? 0 : is_met ? EFFORT_TO_GUESS : EFFORT_TO_REFUTE;
    if (is_met || !(question_refute_by_period(&question) || question_refute(&question))) {
        memo_of(sym, condition)->unproved_in = sym->epoch;
        return false;
    }
    knowledge_remember(sym, condition);
    return true;
}

/* A symbol that no fact relates to another can take every value in its estimate, which therefore
 * decides all that can be decided of a comparison with a number. */
static bool is_free_comparison(const Sym *sym, const Form *form)
{
    if (!kind_is_comparison(form->kind))
        return false;
    const Form *core = form_of(sym, form->operands[0]);
    return core->kind == FORM_SYMBOL && !knowledge_of(sym, core)->last_use &&
           knowledge_of(sym, core)->replacement == EXPR_UNKNOWN &&
           !symbol_has_symbolic_bounds(sym, &sym->symbols.items[core->constant]);
}

bool sym_holds(Sym *sym, Expr condition)
{
    if (expr_is_small(condition))
        return condition != EXPR_FALSE;
    if (!is_free_comparison(sym, form_of(sym, condition)))
        condition = expr_simplify(sym, expr_truth(sym, condition));
    const Form *form = form_of(sym, condition);
    if (form->kind == FORM_CONSTANT)
        return condition == EXPR_TRUE;
    if (sym_range(sym, condition).min == 1)
        return true;
    if (form->kind != FORM_AND)
        return !is_free_comparison(sym, form) && search_shows(sym, condition);
    for (size_t i = 0; i < form->count; i++)
        if (!sym_holds(sym, form->operands[i]))
            return false;
    return true;
}

bool sym_refutes(Sym *sym, Expr condition)
{
    if (kind_of(sym, condition) == FORM_CONSTANT)
        return condition == EXPR_FALSE;
    if (is_free_comparison(sym, form_of(sym, condition)))
        return sym_range(sym, condition).max == 0;
    if (memo_of(sym, condition)->unrefuted_in == sym->epoch)
        return false;
    if (sym_holds(sym, expr_not(sym, condition)))
        return true;
    if (!sym->is_simplifying)
        memo_of(sym, condition)->unrefuted_in = sym->epoch;
    return false;
}

Proof sym_prove(Sym *sym, Expr condition)
{
    if (sym_holds(sym, condition))
        return PROOF_TRUE;
    return sym_refutes(sym, condition) ? PROOF_FALSE : PROOF_UNKNOWN;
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
    if (expr_is_small(expr))
        return expr;
    expr = expr_simplify(sym, expr);
    if (!kind_is_condition(kind_of(sym, expr)))
        return expr;
    Proof proof = sym_prove(sym, expr);
    if (proof == PROOF_UNKNOWN)
        return condition_pruned(sym, expr);
    return proof == PROOF_TRUE ? EXPR_TRUE : EXPR_FALSE;
}

static bool is_at_most(Sym *sym, Expr expr, Wide limit)
{
    return sym_holds(sym, expr_compare(sym, FORM_LE, expr, limit));
}

int64_t sym_maximum(Sym *sym, Expr expr)
{
    const int64_t far = (int64_t)1 << 56; /* Leaves the prover room to scale it. */
    expr = expr_simplify(sym, expr);
    Interval range = sym_range(sym, expr);
    int64_t proved = range.max == INT64_MAX ? far : range.max - (range.max != INT64_MIN);
    if (range.min >= range.max || !is_at_most(sym, expr, proved))
        return range.max;
    /* Most limits are near the low end, so the first steps only grow away from it. */
    int64_t reach = 16;
    for (int64_t low = int_max(range.min, -far); low < proved;) {
        int64_t middle = int_min((int64_t)wide_floor_div((Wide)low + proved, 2), low + reach);
        reach = int_min(16 * reach, 2 * far);
        if (is_at_most(sym, expr, middle))
            proved = middle;
        else
            low = middle + 1;
    }
    return proved;
}

int64_t sym_minimum(Sym *sym, Expr expr)
{
    int64_t negated = sym_maximum(sym, expr_neg(sym, expr));
    return int_max(sym_range(sym, expr).min,
                   interval_scale((Interval){INT64_MIN, negated}, -1).min);
}
