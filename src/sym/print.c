#include "sym/print.h"
#include "sym/form/poly.h"
#include "sym/range/estimate.h"

#include "base/hash.h"
#include "base/text.h"

#include <stdlib.h>

enum { MOST_KEPT_TEXTS = 1024 };

/* How tightly a text binds, as in Python. */
typedef enum {
    LEVEL_SELECT,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_COMPARISON,
    LEVEL_SUM,
    LEVEL_DIVISION,
    LEVEL_PRODUCT,
    LEVEL_ATOM,
} Level;

typedef struct {
    Str text;
    Level level;
} Phrase;

typedef struct {
    Phrase phrase; /* Without the coefficient. */
    int64_t coefficient;
    size_t degree;
} Summand;

typedef struct {
    VEC(Summand) terms;
    Wide constant;
} Summands;

static Phrase size_phrase(Sym *sym, Expr expr);
static Phrase product_phrase(Sym *sym, const Expr *factors, size_t count);
static Phrase condition_phrase(Sym *sym, Expr expr);

static Text new_text(const Sym *sym)
{
    return (Text){.arena = &sym_context(sym)->scratch};
}

static void add_phrase(Text *text, Phrase phrase, Level least)
{
    if (phrase.level < least)
        text_char(text, '(');
    text_str(text, phrase.text);
    if (phrase.level < least)
        text_char(text, ')');
}

static void add_number(Text *text, Wide number)
{
    if (wide_fits(number)) {
        text_int(text, (int64_t)number);
        return;
    }
    add_number(text, number / 10);
    text_int(text, (int64_t)wide_abs(number % 10));
}

static Phrase number_phrase(Sym *sym, Wide number)
{
    Text text = new_text(sym);
    add_number(&text, number);
    return (Phrase){text_view(&text), number < 0 ? LEVEL_SUM : LEVEL_ATOM};
}

static Phrase joined(Sym *sym, const Phrase *parts, size_t count, const char *separator,
                     Level least, Level level)
{
    Text text = new_text(sym);
    for (size_t i = 0; i < count; i++) {
        text_add(&text, i ? separator : "");
        add_phrase(&text, parts[i], least);
    }
    return (Phrase){text_view(&text), level};
}

static Phrase division_phrase(Sym *sym, Phrase a, const char *sign, Phrase b)
{
    return joined(sym, (Phrase[]){a, b}, 2, sign, LEVEL_ATOM, LEVEL_DIVISION);
}

/* Plain names first, then by the alphabet, so that the text does not depend on handles. */
static int compare_phrases(const void *left, const void *right)
{
    const Phrase *a = left;
    const Phrase *b = right;
    if ((a->level == LEVEL_ATOM) != (b->level == LEVEL_ATOM))
        return a->level == LEVEL_ATOM ? -1 : 1;
    return str_compare(a->text, b->text);
}

/* Of `and` and `or`: the short ones first, and a lower bound before an upper one. */
static int compare_operands(const void *left, const void *right)
{
    Str a = ((const Phrase *)left)->text;
    Str b = ((const Phrase *)right)->text;
    if (a.size != b.size)
        return a.size < b.size ? -1 : 1;
    size_t at = 0;
    while (at + 1 < a.size && a.data[at] == b.data[at])
        at++;
    int by_lower_bound = (b.data[at] == '>') - (a.data[at] == '>');
    return by_lower_bound ? by_lower_bound : str_compare(a, b);
}

static int compare_summands(const void *left, const void *right)
{
    const Summand *a = left;
    const Summand *b = right;
    if ((a->coefficient > 0) != (b->coefficient > 0))
        return a->coefficient > 0 ? -1 : 1;
    if (a->degree != b->degree)
        return a->degree > b->degree ? -1 : 1;
    return compare_phrases(&a->phrase, &b->phrase);
}

static void add_summand(Text *text, Summand term)
{
    bool is_first = text->size == 0;
    if (term.coefficient < 0)
        text_add(text, is_first ? "-" : " - ");
    else if (!is_first)
        text_add(text, " + ");
    if (llabs(term.coefficient) != 1) {
        text_int(text, llabs(term.coefficient));
        text_char(text, '*');
    }
    bool stands_free = term.coefficient == 1 || (term.coefficient == -1 && !is_first);
    add_phrase(text, term.phrase, stands_free ? LEVEL_DIVISION : LEVEL_PRODUCT);
}

static Phrase sum_phrase(Sym *sym, Summands sum)
{
    if (sum.terms.count == 0)
        return number_phrase(sym, sum.constant);
    Summand *terms = sum.terms.items;
    bool is_single = sum.terms.count == 1 && sum.constant == 0 && terms[0].coefficient > 0;
    if (is_single && terms[0].coefficient == 1)
        return terms[0].phrase;
    qsort(terms, sum.terms.count, sizeof *terms, compare_summands);

    Text text = new_text(sym);
    bool constant_leads = terms[0].coefficient < 0 && sum.constant > 0;
    if (constant_leads)
        add_number(&text, sum.constant);
    for (size_t i = 0; i < sum.terms.count; i++)
        add_summand(&text, terms[i]);
    if (sum.constant != 0 && !constant_leads) {
        text_add(&text, sum.constant < 0 ? " - " : " + ");
        add_number(&text, wide_abs(sum.constant));
    }
    return (Phrase){text_view(&text), is_single ? LEVEL_PRODUCT : LEVEL_SUM};
}

static Summands summands_of(Sym *sym, Expr expr, int64_t sign);

/* `(sign*numerator + shift) // divisor`, or the same with `%`. */
static Phrase shifted_division(Sym *sym, Expr numerator, int64_t sign, Wide shift,
                               const char *operation, int64_t divisor)
{
    Summands sum = summands_of(sym, numerator, sign);
    sum.constant += shift;
    return division_phrase(sym, sum_phrase(sym, sum), operation, number_phrase(sym, divisor));
}

static Summand remainder_summand(Sym *sym, Remainder found, Wide *constant)
{
    Wide mirrored = *constant + (Wide)found.factor * (found.divisor - 1);
    if (found.factor > 0 || mirrored != 0)
        return (Summand){shifted_division(sym, found.numerator, 1, 0, " % ", found.divisor),
                         found.factor, 1};
    *constant = 0; /* 6 - (h + 6) % 7 is (7 - h) % 7. */
    Wide shift = found.divisor - 1;
    if (affine_of(sym, found.numerator).offset == shift)
        shift += found.divisor;
    return (Summand){shifted_division(sym, found.numerator, -1, shift, " % ", found.divisor),
                     -found.factor, 1};
}

static Summands summands_of(Sym *sym, Expr expr, int64_t sign)
{
    Arena *scratch = &sym_context(sym)->scratch;
    Poly poly;
    poly_init(&poly, sym, EXPR_ZERO);
    poly_add(&poly, expr, sign);
    Summands sum = {0};
    for (Remainder found; poly_take_remainder(&poly, &found);)
        VEC_PUSH(scratch, &sum.terms, remainder_summand(sym, found, &poly.constant));
    Factored factored;
    if (poly.count > 1 && poly_factor(&poly, &factored)) {
        Phrase product = product_phrase(sym, factored.factors, factored.count);
        VEC_PUSH(scratch, &sum.terms, (Summand){product, factored.coefficient, factored.count});
        sum.constant = factored.leftover;
        return sum;
    }
    for (size_t i = 0; i < poly.count; i++)
        VEC_PUSH(scratch, &sum.terms,
                 (Summand){size_phrase(sym, poly.monomials[i]), poly.coefficients[i],
                           factors_of(sym, &poly.monomials[i]).count});
    sum.constant = poly.constant;
    return sum;
}

/* `(n + 240) // 320 - 1` reads better as `(n - 80) // 320`. */
static Phrase affine_phrase(Sym *sym, Expr expr)
{
    Affine affine = affine_of(sym, expr);
    const Form *core = form_of(sym, affine.core);
    if (core->kind == FORM_DIV && llabs(affine.scale) == 1) {
        Affine numerator = affine_of(sym, core->operands[0]);
        Wide shift = (Wide)affine.offset * core->constant;
        if (affine.scale == 1 && numerator.offset != 0)
            return shifted_division(sym, core->operands[0], 1, shift, " // ", core->constant);
        if (affine.scale == -1 && kind_of(sym, numerator.core) == FORM_SUM)
            return shifted_division(sym, core->operands[0], -1, shift + core->constant - 1, " // ",
                                    core->constant);
    }
    return sum_phrase(sym, summands_of(sym, expr, 1));
}

static Phrase *operand_phrases(Sym *sym, const Form *form, Phrase (*phrase_of)(Sym *, Expr))
{
    Phrase *phrases = NEW_ARRAY(&sym_context(sym)->scratch, Phrase, form->count);
    for (size_t i = 0; i < form->count; i++)
        phrases[i] = phrase_of(sym, form->operands[i]);
    return phrases;
}

static Phrase product_phrase(Sym *sym, const Expr *factors, size_t count)
{
    Phrase *phrases = NEW_ARRAY(&sym_context(sym)->scratch, Phrase, count);
    for (size_t i = 0; i < count; i++)
        phrases[i] = size_phrase(sym, factors[i]);
    qsort(phrases, count, sizeof *phrases, compare_phrases);
    return joined(sym, phrases, count, "*", LEVEL_PRODUCT, LEVEL_PRODUCT);
}

static Phrase extremum_phrase(Sym *sym, const Form *form)
{
    Phrase *operands = operand_phrases(sym, form, size_phrase);
    size_t count = form->count;
    const char *function = form->kind == FORM_MIN ? "min(" : "max(";
    Affine first = affine_of(sym, form->operands[0]);
    Affine last = affine_of(sym, form->operands[count - 1]);
    if (form->kind == FORM_MAX && count == 2 && first.core == last.core &&
        first.scale == -last.scale && (Wide)first.offset + last.offset == 0) {
        function = "abs(";
        operands += first.scale < 0;
        count = 1;
    }
    qsort(operands, count - (last.scale == 0), sizeof *operands, compare_phrases);
    Text text = new_text(sym);
    text_add(&text, function);
    text_str(&text, joined(sym, operands, count, ", ", LEVEL_SELECT, LEVEL_SELECT).text);
    text_char(&text, ')');
    return (Phrase){text_view(&text), LEVEL_ATOM};
}

/* Python's isqrt refuses a negative number, where a root here is 0. */
static Phrase root_phrase(Sym *sym, Expr radicand)
{
    bool may_be_negative = range_without_facts(sym, radicand).min < 0;
    Text text = new_text(sym);
    text_add(&text, may_be_negative ? "isqrt(max(" : "isqrt(");
    text_str(&text, size_phrase(sym, radicand).text);
    text_add(&text, may_be_negative ? ", 0))" : ")");
    return (Phrase){text_view(&text), LEVEL_ATOM};
}

static Phrase select_phrase(Sym *sym, Expr condition, Expr then, Expr otherwise)
{
    Text text = new_text(sym);
    add_phrase(&text, size_phrase(sym, then), LEVEL_OR);
    text_add(&text, " if ");
    add_phrase(&text, condition_phrase(sym, condition), LEVEL_OR);
    text_add(&text, " else ");
    add_phrase(&text, size_phrase(sym, otherwise), LEVEL_SELECT);
    return (Phrase){text_view(&text), LEVEL_SELECT};
}

static Phrase size_phrase(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    switch (form->kind) {
    case FORM_CONSTANT:
        return number_phrase(sym, affine_of(sym, expr).offset);
    case FORM_AFFINE:
    case FORM_SUM:
        return affine_phrase(sym, expr);
    case FORM_PRODUCT:
        return product_phrase(sym, form->operands, form->count);
    case FORM_SYMBOL:
        return (Phrase){sym->symbols.items[form->constant].identifier, LEVEL_ATOM};
    case FORM_DIV:
        if (form->constant == 1)
            return size_phrase(sym, form->operands[0]);
        return shifted_division(sym, form->operands[0], 1, 0, " // ", form->constant);
    case FORM_QUOTIENT:
    case FORM_REMAINDER:
        return division_phrase(sym, size_phrase(sym, form->operands[0]),
                               form->kind == FORM_QUOTIENT ? " // " : " % ",
                               size_phrase(sym, form->operands[1]));
    case FORM_ROOT:
        return root_phrase(sym, form->operands[0]);
    case FORM_MIN:
    case FORM_MAX:
        return extremum_phrase(sym, form);
    case FORM_SELECT:
        return select_phrase(sym, form->operands[0], form->operands[1], form->operands[2]);
    case FORM_EQ:
    case FORM_NE:
    case FORM_GE:
    case FORM_LE:
    case FORM_AND:
    case FORM_OR:
        break;
    }
    return select_phrase(sym, expr, EXPR_ONE, EXPR_ZERO);
}

/* The sign that puts the subject on the left: a data symbol, or a term alone on its side. */
static int64_t subject_sign(const Sym *sym, Expr core)
{
    Terms terms = terms_of(sym, &core);
    size_t negatives = 0;
    for (size_t i = terms.count; i-- > 0;) {
        if (expr_has(sym, terms.monomials[i], HAS_DERIVED) &&
            kind_of(sym, terms.monomials[i]) == FORM_SYMBOL)
            return terms.coefficients[i] < 0 ? -1 : 1;
        negatives += terms.coefficients[i] < 0;
    }
    return negatives == 1 && terms.count > 2 && !expr_has(sym, core, HAS_DIV) ? -1 : 1;
}

static bool is_remainder(Sym *sym, Expr core)
{
    Poly poly;
    Remainder found;
    poly_init(&poly, sym, core);
    return poly_take_remainder(&poly, &found) && found.factor == 1 && poly.count == 0 &&
           poly.constant == 0;
}

static Phrase comparison_phrase(Sym *sym, const Form *form)
{
    Expr core = form->operands[0];
    int64_t sign = subject_sign(sym, core);
    Summands all = summands_of(sym, core, sign);
    Summands sides[2] = {0};
    bool has_positive = false;
    for (size_t i = 0; i < all.terms.count; i++)
        has_positive |= all.terms.items[i].coefficient > 0;
    int64_t turn = has_positive ? 1 : -1;
    for (size_t i = 0; i < all.terms.count; i++) {
        Summand term = all.terms.items[i];
        Summands *side = &sides[term.coefficient * turn < 0];
        term.coefficient = llabs(term.coefficient);
        VEC_PUSH(&sym_context(sym)->scratch, &side->terms, term);
    }
    Wide *bound = &sides[1].constant;
    *bound = ((Wide)form->constant * sign - all.constant) * turn;

    const char *relation = form->kind == FORM_EQ ? " == " : " != ";
    if (form->kind == FORM_GE && form->constant == 1 && is_remainder(sym, core)) {
        *bound = 0;
    } else if (form->kind == FORM_GE || form->kind == FORM_LE) {
        bool is_greater = (form->kind == FORM_GE) == (sign * turn > 0);
        relation = is_greater ? " >= " : " <= ";
        if (sides[1].terms.count && *bound == (is_greater ? 1 : -1)) {
            relation = is_greater ? " > " : " < ";
            *bound = 0;
        }
    }
    Phrase phrases[] = {sum_phrase(sym, sides[0]), sum_phrase(sym, sides[1])};
    return joined(sym, phrases, 2, relation, LEVEL_SUM, LEVEL_COMPARISON);
}

static Phrase condition_phrase(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    if (form->kind == FORM_CONSTANT)
        return (Phrase){expr == EXPR_FALSE ? STR("False") : STR("True"), LEVEL_ATOM};
    if (kind_is_comparison(form->kind))
        return comparison_phrase(sym, form);
    if (!kind_is_condition(form->kind))
        return joined(sym, (Phrase[]){size_phrase(sym, expr), number_phrase(sym, 0)}, 2,
                      " != ", LEVEL_SUM, LEVEL_COMPARISON);
    Phrase *operands = operand_phrases(sym, form, condition_phrase);
    size_t unguarded = 0;
    while (unguarded < form->count && !expr_has(sym, form->operands[unguarded], HAS_QUOTIENT))
        unguarded++;
    qsort(operands, unguarded, sizeof *operands, compare_operands);
    bool is_and = form->kind == FORM_AND;
    return joined(sym, operands, form->count, is_and ? " and " : " or ", LEVEL_COMPARISON,
                  is_and ? LEVEL_AND : LEVEL_OR);
}

static Str printed(Sym *sym, Expr expr, Phrase (*phrase_of)(Sym *, Expr))
{
    Arena *scratch = &sym_context(sym)->scratch;
    ArenaMark mark = arena_mark(scratch);
    Str text = arena_str(sym->arena, phrase_of(sym, expr).text);
    arena_release(scratch, mark);
    return text;
}

static FormText *texts_of(Sym *sym, Expr expr)
{
    uint64_t hash = hash_mix(0, expr);
    uint32_t id;
    for (Probe probe = table_probe(&sym->text_index, hash); table_next(&probe, &id);) {
        FormText *texts = &sym->texts.items[id];
        if (texts->expr != expr)
            continue;
        if (texts->naming != sym->naming)
            *texts = (FormText){.expr = expr, .naming = sym->naming};
        return texts;
    }
    VEC_PUSH(sym->arena, &sym->texts, (FormText){.expr = expr, .naming = sym->naming});
    table_insert(sym->arena, &sym->text_index, hash, sym->texts.count - 1);
    return &VEC_LAST(&sym->texts);
}

Str expr_text(Sym *sym, Expr expr)
{
    SymbolId id;
    if (expr == EXPR_UNKNOWN)
        return STR("?");
    if (expr_as_symbol(sym, expr, &id)) {
        const Symbol *symbol = sym_symbol(sym, id);
        return symbol->name.size ? symbol->name : symbol->identifier;
    }
    FormText *texts = texts_of(sym, expr);
    if (!texts->as_size.size)
        texts->as_size = printed(sym, expr, size_phrase);
    return texts->as_size;
}

Str expr_passing_text(Sym *sym, Expr expr)
{
    bool is_named = expr == EXPR_UNKNOWN || kind_of(sym, expr) == FORM_SYMBOL;
    if (is_named || sym->texts.count < MOST_KEPT_TEXTS)
        return expr_text(sym, expr);
    return size_phrase(sym, expr).text;
}

Str condition_text(Sym *sym, Expr condition)
{
    if (condition == EXPR_UNKNOWN)
        return STR("?");
    FormText *texts = texts_of(sym, condition);
    if (!texts->as_condition.size)
        texts->as_condition = printed(sym, condition, condition_phrase);
    return texts->as_condition;
}
