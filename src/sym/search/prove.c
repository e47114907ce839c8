/* The prover's front: remembered answers and rewriting first, and only then the search. */
#include "sym/search/prove.h"
#include "sym/search/decide.h"
#include "sym/search/question.h"

void sym_forgo_searches(Sym *sym, bool forgoes)
{
    sym->forgoes_searches = forgoes;
    sym->epoch = ++sym->last_epoch; /* Remembered answers may have been the other kind. */
}

static bool search_shows(Sym *sym, Expr condition)
{
    if (sym->forgoes_searches || expr_is_tangled(sym, condition))
        return false;
    const Memo *old = memo_of(sym, condition);
    if (old->proved_in == sym->epoch)
        return old->holds;
    Question question;
    question_init(&question, sym, (Claim){condition, false});
    bool holds = !question_guess(&question) &&
                 (question_refute_by_period(&question) || question_refute(&question));
    Memo *memo = memo_of(sym, condition);
    memo->proved_in = sym->epoch;
    memo->holds = holds;
    return holds;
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
        condition = expr_rewrite(sym, expr_truth(sym, condition));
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
    const Memo *old = memo_of(sym, condition);
    if (old->refuted_in == sym->epoch)
        return old->is_refuted;
    bool is_refuted = sym_holds(sym, expr_not(sym, condition));
    Memo *memo = memo_of(sym, condition);
    memo->refuted_in = sym->epoch;
    memo->is_refuted = is_refuted;
    return is_refuted;
}

Proof sym_prove(Sym *sym, Expr condition)
{
    if (sym_holds(sym, condition))
        return PROOF_TRUE;
    return sym_refutes(sym, condition) ? PROOF_FALSE : PROOF_UNKNOWN;
}

bool sym_assume(Sym *sym, Expr condition)
{
    if (expr_is_small(condition))
        return condition != EXPR_FALSE;
    condition = expr_truth(sym, condition);
    Expr simple = condition_pruned(sym, expr_simplified(sym, condition));
    if (kind_of(sym, simple) == FORM_CONSTANT)
        return simple != EXPR_FALSE;
    if (sym_refutes(sym, simple))
        return false;
    Trial trial;
    trial_begin(sym, &trial);
    if (!facts_add(sym, simple)) {
        trial_undo(&trial);
        return false;
    }
    if (sym_range(sym, condition).min != 1)
        knowledge_edit(sym, condition)->estimate.range = interval_at(1);
    trial_keep(&trial);
    return true;
}

bool sym_assume_as_written(Sym *sym, Expr condition)
{
    return sym_assume(sym, expr_is_defined(sym, condition)) && sym_assume(sym, condition);
}

static bool is_at_most(Sym *sym, Expr expr, Wide limit)
{
    return sym_holds(sym, expr_compare(sym, FORM_LE, expr, limit));
}

int64_t sym_maximum(Sym *sym, Expr expr)
{
    const int64_t far = (int64_t)1 << 56; /* Leaves the prover room to scale it. */
    expr = expr_simplified(sym, expr);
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
