/* Learning from a condition: ranges, congruences, replacements, and the fact itself. */
#include "sym/facts/learn.h"
#include "sym/form/literal.h"

#include <stdlib.h>

/* These keep the work for one fact constant. What they cut off is left to the prover. */
enum {
    MOST_LEARNING_STEPS = 600,
    MOST_REVISITS_PER_SYMBOL = 12,
    MOST_CHANGED_SYMBOLS = 32,
};

typedef struct {
    Sym *sym;
    int steps_left;
    size_t changed_count;
    Expr changed[MOST_CHANGED_SYMBOLS]; /* Symbols whose other facts may now say more. */
} Learner;

/* Each function here that returns a bool gives false for a contradiction. */
static bool learn(Learner *learner, Expr condition);
static bool learn_range(Learner *learner, Expr expr, Interval range);

/* Any fact that mentions `expr` is listed under each of its symbols, so noting one symbol is
 * enough. The newest tends to have the fewest facts. */
static void note_change(Learner *learner, Expr expr)
{
    Expr symbol = sym_symbol(learner->sym, newest_symbol(learner->sym, expr))->expr;
    for (size_t i = 0; i < learner->changed_count; i++)
        if (learner->changed[i] == symbol)
            return;
    if (learner->changed_count < MOST_CHANGED_SYMBOLS)
        learner->changed[learner->changed_count++] = symbol;
}

static Knowledge *edit(Learner *learner, Expr expr)
{
    note_change(learner, expr);
    return knowledge_edit(learner->sym, expr);
}

static bool learn_congruence(Learner *learner, Expr expr, Congruence congruence)
{
    Sym *sym = learner->sym;
    if (expr == EXPR_UNKNOWN || congruence.modulus <= 1)
        return true;
    Affine affine = affine_of(sym, expr);
    congruence.residue = wide_mod((Wide)congruence.residue - affine.offset, congruence.modulus);
    Estimate old = expr_estimate(sym, affine.core);
    if (!congruence_unscale(congruence, affine.scale, &congruence) ||
        !congruence_meet(old.congruence, congruence, &congruence))
        return false;
    Interval range = interval_align(old.range, congruence);
    if (range.min > range.max)
        return false;
    if (congruence.modulus != old.congruence.modulus) {
        edit(learner, affine.core)->estimate.congruence = congruence;
        sym->congruence_count++;
    }

    const Form *form = form_of(sym, affine.core);
    if (form->kind != FORM_DIV)
        return true;
    Congruence inner = expr_estimate(sym, form->operands[0]).congruence;
    int64_t modulus;
    if (!congruence_fixes(inner, form->constant) || congruence.modulus <= 1 ||
        !int_mul(congruence.modulus, form->constant, &modulus))
        return true;
    int64_t residue =
        congruence.residue * form->constant + int_floor_mod(inner.residue, form->constant);
    return learn_congruence(learner, form->operands[0], (Congruence){modulus, residue});
}

static bool learn_term_ranges(Learner *learner, const Form *sum, Interval range)
{
    /* What the terms after each one add up to. */
    Interval later[FORM_MAX_OPERANDS + 1];
    later[sum->count] = interval_at(0);
    for (size_t i = sum->count; i-- > 0;) {
        Interval term = sym_range(learner->sym, sum->operands[i]);
        later[i] = interval_add(later[i + 1], interval_scale(term, -coefficients_of(sum)[i]));
    }
    for (size_t i = 0; i < sum->count; i++) {
        Interval own = interval_unscale(interval_add(range, later[i + 1]), coefficients_of(sum)[i]);
        if (!learn_range(learner, sum->operands[i], own))
            return false;
        Interval term = sym_range(learner->sym, sum->operands[i]);
        range = interval_add(range, interval_scale(term, -coefficients_of(sum)[i]));
    }
    return true;
}

static bool learn_factor_ranges(Learner *learner, const Form *product, Interval range)
{
    for (size_t i = 0; i < product->count; i++)
        if (sym_range(learner->sym, product->operands[i]).min < 0)
            return true;
    for (size_t i = 0; i < product->count; i++) {
        Interval others = interval_at(1);
        for (size_t j = 0; j < product->count; j++)
            if (j != i)
                others = interval_mul(others, sym_range(learner->sym, product->operands[j]));
        Interval own = {range.min > 0, INT64_MAX};
        if (others.min > 0)
            own.max = interval_unscale(range, others.min).max;
        if (others.max > 0 && others.max != INT64_MAX)
            own.min = interval_unscale(range, others.max).min;
        if (!learn_range(learner, product->operands[i], own))
            return false;
    }
    return true;
}

static bool learn_operand_ranges(Learner *learner, Expr core, Interval range)
{
    const Form *form = form_of(learner->sym, core);
    if (form->kind == FORM_SUM)
        return learn_term_ranges(learner, form, range);
    if (form->kind == FORM_PRODUCT)
        return learn_factor_ranges(learner, form, range);
    if (form->kind == FORM_DIV) {
        Interval multiples = interval_scale(range, form->constant);
        return learn_range(learner, form->operands[0],
                           interval_add(multiples, (Interval){0, form->constant - 1}));
    }
    if (form->kind == FORM_ROOT)
        return learn_range(learner, form->operands[0], interval_unroot(range));
    if (!kind_is_extremum(form->kind))
        return true;
    range = form->kind == FORM_MIN ? (Interval){range.min, INT64_MAX}
                                   : (Interval){INT64_MIN, range.max};
    for (size_t i = 0; i < form->count; i++)
        if (!learn_range(learner, form->operands[i], range))
            return false;
    return true;
}

static bool narrow_core(Learner *learner, Expr core, Interval range, bool always_descend)
{
    Sym *sym = learner->sym;
    Estimate old = expr_estimate(sym, core);
    range = interval_align(interval_meet(range, old.range), old.congruence);
    if (range.min > range.max)
        return false;
    bool is_news = range.min != old.range.min || range.max != old.range.max;
    if (is_news && kind_is_condition(kind_of(sym, core)))
        return learn(learner, range.min ? core : expr_not(sym, core));
    if (is_news)
        edit(learner, core)->estimate.range = range;
    if (!(is_news || always_descend) || learner->steps_left-- <= 0)
        return true;
    return learn_operand_ranges(learner, core, range);
}

static bool learn_range(Learner *learner, Expr expr, Interval range)
{
    if (expr == EXPR_UNKNOWN)
        return true;
    Affine affine = affine_of(learner->sym, expr);
    range = interval_shift(range, -(Wide)affine.offset);
    if (affine.scale == 0)
        return range.min <= 0 && range.max >= 0;
    return narrow_core(learner, affine.core, interval_unscale(range, affine.scale), false);
}

/* `rest + c*term == value` tells the remainder of `rest` by c. */
static bool learn_divisibility(Learner *learner, Expr core, int64_t value)
{
    Sym *sym = learner->sym;
    Terms terms = terms_of(sym, &core);
    for (size_t i = 0; i < terms.count; i++) {
        int64_t modulus = llabs(terms.coefficients[i]);
        if (modulus == 1 || (terms.count > 2 && kind_of(sym, terms.monomials[i]) != FORM_DIV))
            continue;
        Poly rest;
        poly_init(&rest, sym, core);
        poly_add(&rest, terms.monomials[i], -terms.coefficients[i]);
        Congruence congruence = {modulus, int_floor_mod(value, modulus)};
        if (!learn_congruence(learner, poly_finish(&rest), congruence))
            return false;
    }
    return true;
}

static bool has_only_positive_terms(const Sym *sym, Expr expr)
{
    Affine affine = affine_of(sym, expr);
    Terms terms = terms_of(sym, &affine.core);
    for (size_t i = 0; i < terms.count; i++)
        if ((terms.coefficients[i] < 0) != (affine.scale < 0))
            return false;
    return true;
}

/* How much sizes gain from `monomial` being replaced by its equal; 0 if they should keep it. */
static int replacement_merit(const Sym *sym, Expr monomial, Expr equal)
{
    const Form *old = form_of(sym, monomial);
    const Form *other = form_of(sym, equal);
    /* A condition has to stay one, and what always has a value must keep it. */
    if (equal == EXPR_UNKNOWN || kind_is_condition(old->kind) ||
        (other->flags & ~old->flags & HAS_QUOTIENT) || expr_contains(sym, equal, monomial))
        return 0;
    bool is_derived = old->flags & HAS_DERIVED;
    if ((other->flags & HAS_DERIVED) && (!is_derived || other->symbol_end > old->symbol_end))
        return 0;
    if (old->kind != FORM_SYMBOL)
        return other->weight <= old->weight && has_only_positive_terms(sym, equal) ? 3 : 0;
    if (is_derived)
        return 4;
    if ((other->flags & (HAS_DIV | HAS_CHOICE)) || !has_only_positive_terms(sym, equal))
        return 0;
    return affine_of(sym, equal).offset >= 0 ? 2 : 1;
}

static bool learn_replacement(Learner *learner, Expr core, int64_t value)
{
    Sym *sym = learner->sym;
    Terms terms = terms_of(sym, &core);
    Expr best = EXPR_UNKNOWN;
    Expr best_equal = EXPR_UNKNOWN;
    int best_merit = 0;
    for (size_t i = terms.count; i-- > 0;) {
        Expr monomial = terms.monomials[i];
        int64_t sign = terms.coefficients[i];
        if (knowledge_of(sym, form_of(sym, monomial))->replacement != EXPR_UNKNOWN)
            return true;
        if (llabs(sign) != 1)
            continue;
        Expr equal = expr_add(sym, monomial, expr_affine(sym, core, -sign, (Wide)sign * value));
        int merit = replacement_merit(sym, monomial, equal);
        if (merit > best_merit) {
            best = monomial;
            best_equal = equal;
            best_merit = merit;
        }
    }
    if (best == EXPR_UNKNOWN)
        return true;
    Estimate estimate = expr_estimate(sym, best);
    edit(learner, best)->replacement = best_equal;
    return learn_range(learner, best_equal, estimate.range) &&
           learn_congruence(learner, best_equal, estimate.congruence);
}

static bool learn_comparison(Learner *learner, const Form *form)
{
    Sym *sym = learner->sym;
    Expr core = form->operands[0];
    Literal literal = literal_as_order(literal_of(form), sym_range(sym, core));
    if (literal.kind == FORM_NE)
        return true;
    const Form *sum = form_of(sym, core);
    if (form->kind == FORM_EQ && sum_is_remainder(sym, sum) &&
        kind_of(sym, sum->operands[0]) == FORM_SYMBOL) {
        Congruence congruence = {-coefficients_of(sum)[1], form->constant};
        return learn_congruence(learner, sum->operands[0], congruence);
    }
    if (!narrow_core(learner, core, literal_range(literal), true))
        return false;
    Interval range = sym_range(sym, core);
    if (!interval_is_point(range))
        return true;
    sym->congruence_count += kind_of(sym, core) == FORM_REMAINDER;
    return kind_of(sym, core) != FORM_SUM || (learn_divisibility(learner, core, range.min) &&
                                              learn_replacement(learner, core, range.min));
}

/* `n == 1 or n == 512` puts n between the two. */
static bool learn_hull(Learner *learner, const Form *alternatives)
{
    Expr core = form_of(learner->sym, alternatives->operands[0])->operands[0];
    Interval hull = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < alternatives->count; i++) {
        const Form *form = form_of(learner->sym, alternatives->operands[i]);
        if (!kind_is_comparison(form->kind) || form->kind == FORM_NE || form->operands[0] != core)
            return true;
        hull = interval_join(hull, literal_range(literal_of(form)));
    }
    return learn_range(learner, core, hull);
}

static void link_to_symbols(Sym *sym, Expr fact, Expr part)
{
    const Form *form = form_of(sym, part);
    for (size_t i = 0; i < form->count; i++)
        link_to_symbols(sym, fact, form->operands[i]);
    uint32_t last = knowledge_of(sym, form)->last_use;
    if (form->kind != FORM_SYMBOL || (last && sym->uses.items[last - 1].fact == fact))
        return;
    VEC_PUSH(sym->arena, &sym->uses, (FactUse){fact, last});
    knowledge_edit(sym, part)->last_use = sym->uses.count;
}

static bool learn(Learner *learner, Expr condition)
{
    Sym *sym = learner->sym;
    const Form *form = form_of(sym, condition);
    Interval truth = sym_range(sym, condition);
    if (truth.min == 1 || truth.max == 0 || condition == EXPR_UNKNOWN)
        return truth.max != 0;
    if (form->kind == FORM_AND) {
        for (size_t i = 0; i < form->count; i++)
            if (!learn(learner, expr_rewrite(sym, form->operands[i])))
                return false;
        return true;
    }
    if (!(form->kind == FORM_OR ? learn_hull : learn_comparison)(learner, form))
        return false;
    if (symbol_congruences_imply(sym, condition) || symbol_ranges_imply(sym, condition))
        return true;
    if (form->kind == FORM_NE)
        note_change(learner, condition);
    if (!expr_is_tangled(sym, condition))
        link_to_symbols(sym, condition, condition);
    knowledge_edit(sym, condition)->estimate.range = interval_at(1);
    return true;
}

/* A fact over rewritten operands. expr_rewrite itself would only find that the fact is true. */
static Expr restated(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    if (form->kind == FORM_SYMBOL)
        return expr_rewrite(sym, expr);
    Expr operands[FORM_MAX_OPERANDS];
    bool is_same = true;
    for (size_t i = 0; i < form->count; i++) {
        operands[i] = kind_is_comparison(form->kind) ? restated(sym, form->operands[i])
                                                     : expr_rewrite(sym, form->operands[i]);
        is_same &= operands[i] == form->operands[i];
    }
    return is_same ? expr : form_rebuild(sym, form, operands);
}

static bool revisit(Learner *learner, Expr fact)
{
    Sym *sym = learner->sym;
    const Form *form = form_of(sym, fact);
    Expr fresh = restated(sym, fact);
    if (fresh != fact)
        return learn(learner, fresh);
    if (form->kind == FORM_OR)
        return true;
    Estimate core = expr_estimate(sym, form->operands[0]);
    return literal_decide(literal_of(form), core) != PROOF_FALSE && learn_comparison(learner, form);
}

bool facts_add(Sym *sym, Expr condition)
{
    Learner learner;
    learner.sym = sym;
    learner.steps_left = MOST_LEARNING_STEPS;
    learner.changed_count = 0;
    if (!learn(&learner, condition))
        return false;
    /* Two inequalities can push each other's bounds for ever, hence the count. */
    for (int round = 0; learner.changed_count && round < MOST_CHANGED_SYMBOLS; round++) {
        Expr symbol = learner.changed[--learner.changed_count];
        uint32_t use = knowledge_of(sym, form_of(sym, symbol))->last_use;
        for (int i = 0; use && i < MOST_REVISITS_PER_SYMBOL && learner.steps_left > 0; i++) {
            FactUse entry = sym->uses.items[use - 1];
            learner.steps_left -= (int)expr_weight(sym, entry.fact);
            if (entry.fact != condition && !revisit(&learner, entry.fact))
                return false;
            use = entry.previous;
        }
    }
    return true;
}
