/* Building an expression again under the facts, until it no longer changes. */
#include "sym/facts/learn.h"

/* Replacements can form long chains, or lead back to where they began. Rewriting stops short there,
 * which is called a cut, and it gives up after a few cuts. */
enum { MOST_DEPTH = 2 * FORM_MAX_DEPTH, MOST_CUTS = 16 };

typedef struct {
    Sym *sym;
    unsigned depth, deepest, cuts;
    Expr path[MOST_DEPTH]; /* The expressions that are being rewritten. */
} Rewriter;

static Expr rewrite(Rewriter *rewriter, Expr expr);

/* Whether the constructor may give something else, even from the same operands. */
static bool facts_matter(const Sym *sym, const Form *form)
{
    if (form->selects > FORM_MAX_SELECTS)
        return false;
    return (form->flags & (HAS_QUOTIENT | HAS_CHOICE)) || kind_is_condition(form->kind) ||
           ((form->flags & HAS_DIV) && sym->congruence_count);
}

static Expr rewrite_form(Rewriter *rewriter, Expr expr)
{
    Sym *sym = rewriter->sym;
    const Form *form = form_of(sym, expr);
    Expr settled = expr_settle(sym, expr);
    if (settled != expr)
        return settled;
    if (knowledge_of(sym, form)->replacement != EXPR_UNKNOWN)
        return rewrite(rewriter, knowledge_of(sym, form)->replacement);

    Expr operands[FORM_MAX_OPERANDS];
    operands[0] = operands[1] = operands[2] = EXPR_UNKNOWN; /* All that a fixed arity reads. */
    bool is_same = true;
    for (size_t i = 0; i < form->count; i++) {
        operands[i] = rewrite(rewriter, form->operands[i]);
        is_same &= operands[i] == form->operands[i];
    }
    if (is_same && !facts_matter(sym, form))
        return expr;
    Expr result = form_rebuild(sym, form, operands);
    return result == EXPR_UNKNOWN || result == expr ? expr : rewrite(rewriter, result);
}

static bool must_cut(const Rewriter *rewriter, Expr expr)
{
    for (unsigned i = 0; i < rewriter->depth; i++)
        if (rewriter->path[i] == expr)
            return true;
    return rewriter->depth == MOST_DEPTH || rewriter->cuts >= MOST_CUTS;
}

/* A result with a cut in it depends on where the rewriting began, so it is not remembered. For the
 * same reason a memo is used only where working it out again would not be cut. */
static Expr rewrite(Rewriter *rewriter, Expr expr)
{
    Sym *sym = rewriter->sym;
    if (expr_is_left_alone(sym, expr))
        return expr;
    if (must_cut(rewriter, expr)) {
        rewriter->cuts++;
        return expr;
    }
    Memo *memo = memo_of(sym, expr);
    unsigned deepest = rewriter->deepest;
    if (memo->rewritten_in == sym->epoch && rewriter->depth + memo->rewrite_depth <= MOST_DEPTH) {
        rewriter->deepest = (unsigned)int_max(deepest, rewriter->depth + memo->rewrite_depth);
        return memo->rewritten;
    }

    unsigned cuts = rewriter->cuts;
    rewriter->path[rewriter->depth++] = expr;
    rewriter->deepest = rewriter->depth;
    Expr result = rewrite_form(rewriter, expr);
    rewriter->depth--;
    if (rewriter->cuts == cuts) {
        memo = memo_of(sym, expr);
        memo->rewritten_in = sym->epoch;
        memo->rewritten = result;
        memo->rewrite_depth = (uint8_t)(rewriter->deepest - rewriter->depth);
    }
    rewriter->deepest = (unsigned)int_max(deepest, rewriter->deepest);
    return result;
}

Expr expr_rewrite(Sym *sym, Expr expr)
{
    const Memo *memo = &sym->memos.items[form_of(sym, expr)->memo];
    if (memo->owner == expr && memo->rewritten_in == sym->epoch)
        return memo->rewritten;
    Rewriter rewriter;
    rewriter.sym = sym;
    rewriter.depth = rewriter.deepest = rewriter.cuts = 0;
    return rewrite(&rewriter, expr);
}
