/* And, or and not. The reasoning is written for `and`; `or` gets it by negating each comparison. */
#include "sym/build/parts.h"
#include "sym/form/literal.h"

typedef struct {
    Sym *sym;
    FormKind kind;
    bool is_decided; /* By one operand, whatever the others are. */
    bool failed;
    size_t count;
    Expr items[FORM_MAX_OPERANDS];
} Junction;

typedef enum { MEET_NEEDS_BOTH, MEET_EMPTY, MEET_ONE } Meet;

static Meet literal_meet(Literal a, Literal b, Literal *both)
{
    if (b.kind < a.kind)
        return literal_meet(b, a, both);
    *both = a;
    if (a.kind == FORM_EQ)
        return literal_accepts(b, a.bound) ? MEET_ONE : MEET_EMPTY;
    if (a.kind == FORM_NE && b.kind == FORM_NE)
        return a.bound == b.bound ? MEET_ONE : MEET_NEEDS_BOTH;
    if (a.kind == FORM_NE) {
        *both = b;
        if (a.bound == b.bound)
            both->bound += b.kind == FORM_GE ? 1 : -1;
        return literal_accepts(*both, a.bound) ? MEET_NEEDS_BOTH : MEET_ONE;
    }
    if (a.kind == b.kind) {
        *both = literal_accepts(a, b.bound) ? b : a;
        return MEET_ONE;
    }
    both->kind = FORM_EQ;
    if (a.bound == b.bound)
        return MEET_ONE;
    return a.bound > b.bound ? MEET_EMPTY : MEET_NEEDS_BOTH;
}

static Literal as_conjunct(const Junction *junction, Literal literal)
{
    return junction->kind == FORM_AND ? literal : literal_not(literal);
}

/* Gives both as conjuncts, if they are comparisons of one core. */
static bool share_core(const Junction *junction, Expr a, Expr b, Literal literals[2])
{
    const Form *forms[] = {form_of(junction->sym, a), form_of(junction->sym, b)};
    if (!kind_is_comparison(forms[0]->kind) || !kind_is_comparison(forms[1]->kind) ||
        forms[0]->operands[0] != forms[1]->operands[0])
        return false;
    Interval range = sym_range(junction->sym, forms[0]->operands[0]);
    for (size_t i = 0; i < 2; i++)
        literals[i] = as_conjunct(junction, literal_as_order(literal_of(forms[i]), range));
    return true;
}

static Expr deciding_value(FormKind kind)
{
    return kind == FORM_AND ? EXPR_FALSE : EXPR_TRUE;
}

static FormKind opposite_kind(FormKind kind)
{
    return kind == FORM_AND ? FORM_OR : FORM_AND;
}

static bool is_total(const Junction *junction, Expr expr)
{
    return !expr_has(junction->sym, expr, HAS_QUOTIENT);
}

static void remove_operand(Junction *junction, size_t at)
{
    junction->count--;
    memmove(junction->items + at, junction->items + at + 1, (junction->count - at) * sizeof(Expr));
}

static void insert_operand(Junction *junction, Expr expr)
{
    if (junction->count == FORM_MAX_OPERANDS) {
        junction->failed = true;
        return;
    }
    size_t at = junction->count++;
    Expr *items = junction->items;
    if (is_total(junction, expr))
        for (; at > 0 && (expr_precedes(junction->sym, expr, items[at - 1]) ||
                          !is_total(junction, items[at - 1]));
             at--)
            items[at] = items[at - 1];
    items[at] = expr;
}

static void add_operand(Junction *junction, Expr expr);

/* True if the operand at `at` now says all that `expr` does. */
static bool merge_operand(Junction *junction, size_t at, Expr expr)
{
    Literal pair[2];
    Literal both;
    if (junction->items[at] == expr)
        return true;
    if (!share_core(junction, junction->items[at], expr, pair))
        return false;
    Meet meet = literal_meet(pair[0], pair[1], &both);
    junction->is_decided |= meet == MEET_EMPTY;
    if (meet != MEET_ONE || !is_total(junction, expr))
        return meet == MEET_EMPTY;
    remove_operand(junction, at);
    both = as_conjunct(junction, both);
    Expr core = form_of(junction->sym, expr)->operands[0];
    add_operand(junction, expr_compare(junction->sym, both.kind, core, both.bound));
    return true;
}

static void add_operand(Junction *junction, Expr expr)
{
    const Form *form = form_of(junction->sym, expr);
    if (form->kind == FORM_CONSTANT) {
        junction->failed |= expr == EXPR_UNKNOWN;
        junction->is_decided |= expr == deciding_value(junction->kind);
    } else if (form->kind == junction->kind) {
        for (size_t i = 0; i < form->count; i++)
            add_operand(junction, form->operands[i]);
    } else {
        for (size_t i = 0; i < junction->count; i++)
            if (merge_operand(junction, i, expr))
                return;
        insert_operand(junction, expr);
    }
}

/* Whether the conjuncts that always have a value settle a part of a nested disjunction. */
static Proof settled_by_operands(const Junction *junction, Expr part)
{
    for (size_t i = 0; i < junction->count && is_total(junction, junction->items[i]); i++) {
        Literal pair[2];
        Literal both;
        if (!share_core(junction, junction->items[i], part, pair))
            continue;
        if (literal_meet(pair[0], pair[1], &both) == MEET_EMPTY)
            return PROOF_FALSE;
        if (literal_meet(pair[0], literal_not(pair[1]), &both) == MEET_EMPTY)
            return PROOF_TRUE;
    }
    return PROOF_UNKNOWN;
}

/* `a and (a or b)` is `a`, and `a and (not a or b)` is `a and b`. */
static Expr reduced_nested(const Junction *junction, Expr nested)
{
    const Form *form = form_of(junction->sym, nested);
    Expr kept[FORM_MAX_OPERANDS];
    size_t count = 0;
    for (size_t i = 0; i < form->count; i++) {
        Proof proof = settled_by_operands(junction, form->operands[i]);
        if (proof == PROOF_TRUE)
            return deciding_value(form->kind);
        if (proof == PROOF_UNKNOWN)
            kept[count++] = form->operands[i];
    }
    return count == form->count ? nested : expr_junction(junction->sym, form->kind, kept, count);
}

Expr expr_junction(Sym *sym, FormKind kind, const Expr *operands, size_t count)
{
    Junction junction;
    junction.sym = sym;
    junction.kind = kind;
    junction.is_decided = junction.failed = false;
    junction.count = 0;
    for (size_t i = 0; i < count && !junction.is_decided; i++)
        add_operand(&junction, expr_truth(sym, operands[i]));
    if (junction.is_decided)
        return deciding_value(kind);
    if (junction.failed)
        return EXPR_UNKNOWN;
    if (junction.count <= 1)
        return junction.count ? junction.items[0] : deciding_value(opposite_kind(kind));

    for (size_t i = 0; i < junction.count; i++) {
        Expr item = junction.items[i];
        Expr reduced =
            kind_is_comparison(kind_of(sym, item)) ? item : reduced_nested(&junction, item);
        if (reduced != item) {
            junction.items[i] = reduced;
            return expr_junction(sym, kind, junction.items, junction.count);
        }
    }
    FormKey key = {.kind = kind, .count = junction.count, .operands = junction.items};
    return expr_settle(sym, form_intern(sym, key));
}

static Expr junction_of_two(Sym *sym, FormKind kind, Expr a, Expr b)
{
    Expr neutral = deciding_value(opposite_kind(kind));
    if (a == neutral || b == neutral)
        return expr_truth(sym, a == neutral ? b : a);
    return expr_junction(sym, kind, (Expr[]){a, b}, 2);
}

Expr expr_and(Sym *sym, Expr a, Expr b)
{
    return junction_of_two(sym, FORM_AND, a, b);
}

Expr expr_or(Sym *sym, Expr a, Expr b)
{
    return junction_of_two(sym, FORM_OR, a, b);
}

Expr expr_not(Sym *sym, Expr a)
{
    const Form *form = form_of(sym, a);
    if (!kind_is_condition(form->kind))
        return expr_compare(sym, FORM_EQ, a, 0);
    if (kind_is_comparison(form->kind)) {
        Literal opposite = literal_not(literal_of(form));
        return expr_compare(sym, opposite.kind, form->operands[0], opposite.bound);
    }
    Expr opposites[FORM_MAX_OPERANDS];
    for (size_t i = 0; i < form->count; i++)
        opposites[i] = expr_not(sym, form->operands[i]);
    return expr_junction(sym, opposite_kind(form->kind), opposites, form->count);
}

Expr expr_is_defined(Sym *sym, Expr expr)
{
    const Form *form = form_of(sym, expr);
    Expr defined = EXPR_TRUE;
    Expr is_skipped = EXPR_FALSE; /* The condition that evaluation does not reach the operand. */
    for (size_t i = 0; i < form->count && (form->flags & HAS_QUOTIENT); i++) {
        Expr operand = form->operands[i];
        defined = expr_and(sym, defined, expr_or(sym, is_skipped, expr_is_defined(sym, operand)));
        if (form->kind == FORM_SELECT)
            is_skipped = i == 0 ? expr_not(sym, operand) : form->operands[0];
        else if (form->kind == FORM_AND || form->kind == FORM_OR)
            is_skipped =
                expr_or(sym, is_skipped, form->kind == FORM_OR ? operand : expr_not(sym, operand));
    }
    if (form->kind == FORM_QUOTIENT || form->kind == FORM_REMAINDER)
        return expr_and(sym, defined, expr_ne(sym, form->operands[1], EXPR_ZERO));
    return defined;
}
