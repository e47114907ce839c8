/* Sizes at which a condition holds. Unlike the sizes that end a search, these meet every fact, and
 * they are small because people read them. */
#include "sym/facts/family.h"
#include "sym/search/prove.h"
#include "sym/search/question.h"

enum {
    MOST_WORK_ON_GRID = 1 << 20, /* Leaves and operators evaluated. */
    MOST_SYMBOLS_TO_PIN = 2000,  /* Each takes a level of recursion. */
    MOST_SIZES_PER_SYMBOL = 3,
    MOST_RETRIES = 60,
};

typedef struct {
    Sym *sym;
    Expr condition;
    SymbolIdVec ids; /* The condition's family. */
    ExprVec known;   /* The family's forms that the facts say something about. */
    int64_t *sizes;
    int64_t weight; /* Of the condition and those forms. */
    int retries_left;
} Finder;

static bool is_within(Estimate estimate, int64_t value)
{
    Interval allowed = interval_meet(estimate.range, interval_at(value));
    allowed = interval_align(allowed, estimate.congruence);
    return allowed.min <= allowed.max;
}

static bool is_example(const Finder *finder)
{
    Sym *sym = finder->sym;
    int64_t value;
    if (!expr_evaluate(sym, finder->condition, finder->sizes, &value) || !value)
        return false;
    for (uint32_t i = 0; i < finder->ids.count; i++) {
        const Symbol *symbol = sym_symbol(sym, finder->ids.items[i]);
        if (!is_within((Estimate){symbol->range, CONGRUENCE_ANY},
                       finder->sizes[finder->ids.items[i]]) ||
            !symbol_meets_bounds(sym, finder->ids.items[i], finder->sizes))
            return false;
    }
    /* Where a part has no value, the fact that holds it decides whether that matters. */
    for (uint32_t i = 0; i < finder->known.count; i++) {
        const Form *form = form_of(sym, finder->known.items[i]);
        if (expr_evaluate(sym, finder->known.items[i], finder->sizes, &value)
                ? !is_within(knowledge_of(sym, form)->estimate, value)
                : kind_is_condition(form->kind))
            return false;
    }
    return true;
}

/* Counts from the size nearest to 0: upward, downward, or both ways in turn. */
static int64_t nth_size(Estimate estimate, int64_t n)
{
    Interval upward = interval_meet(estimate.range, INTERVAL_SIZE);
    upward = interval_align(upward, estimate.congruence);
    Wide step = estimate.congruence.modulus;
    if (upward.min > upward.max)
        return wide_clamp(estimate.range.max - step * n);
    if (estimate.range.min < 0)
        n = n % 2 ? -(n + 1) / 2 : n / 2;
    return wide_clamp(upward.min + step * n);
}

/* Tries ever larger cubes of small sizes. */
static bool find_on_grid(const Finder *finder, Arena *scratch)
{
    Sym *sym = finder->sym;
    uint32_t count = finder->ids.count;
    int64_t *places = NEW_ARRAY(scratch, int64_t, count);
    int64_t work_left = MOST_WORK_ON_GRID;
    for (int64_t side = 1; work_left > 0; side += 1 + side / 2) {
        for (uint32_t at = 0; at < count && work_left > 0; work_left -= finder->weight + count) {
            for (uint32_t i = 0; i < count; i++) {
                SymbolId id = finder->ids.items[i];
                finder->sizes[id] =
                    nth_size(expr_estimate(sym, sym_symbol(sym, id)->expr), places[i]);
            }
            if (is_example(finder))
                return true;
            for (at = 0; at < count && ++places[at] == side; at++)
                places[at] = 0;
        }
    }
    return false;
}

static bool pin_from(Finder *finder, uint32_t first);

/* Tries the least few values of `sign*symbol` that the prover does not rule out. */
static bool pin_with_sign(Finder *finder, uint32_t at, int64_t sign)
{
    Sym *sym = finder->sym;
    SymbolId id = finder->ids.items[at];
    Expr size = expr_affine(sym, sym_symbol(sym, id)->expr, sign, 0);
    bool is_found = false;
    Trial outer;
    trial_begin(sym, &outer);
    Wide least = sign < 0;
    for (int i = 0; i < MOST_SIZES_PER_SYMBOL && !is_found && finder->retries_left > 0 &&
                    sym_assume(sym, expr_compare(sym, FORM_GE, size, least));
         i++, least++) {
        least = int_max(wide_clamp(least), sym_minimum(sym, size));
        finder->sizes[id] = sign * (int64_t)least;
        Trial inner;
        trial_begin(sym, &inner);
        is_found =
            sym_assume(sym, expr_compare(sym, FORM_EQ, size, least)) && pin_from(finder, at + 1);
        trial_undo(&inner);
        finder->retries_left -= !is_found;
    }
    trial_undo(&outer);
    return is_found;
}

static bool pin_from(Finder *finder, uint32_t first)
{
    if (first == finder->ids.count)
        return is_example(finder);
    return pin_with_sign(finder, first, 1) || pin_with_sign(finder, first, -1);
}

static bool find_by_pinning(Finder *finder)
{
    Sym *sym = finder->sym;
    Trial trial;
    trial_begin(sym, &trial);
    bool is_found = finder->ids.count <= MOST_SYMBOLS_TO_PIN &&
                    sym_assume(sym, expr_is_defined(sym, finder->condition)) &&
                    sym_assume(sym, finder->condition) && pin_from(finder, 0);
    trial_undo(&trial);
    return is_found;
}

/* The last resort, since a search may end at large sizes. */
static bool find_by_search(const Finder *finder)
{
    Question question;
    question_init(&question, finder->sym, (Claim){finder->condition, true});
    if (!question_guess(&question))
        question_refute(&question);
    for (size_t i = 0; i < question.symbol_count; i++)
        finder->sizes[question.symbols[i]] = finder->sym->trial_sizes.items[question.symbols[i]];
    return is_example(finder);
}

bool sym_find_example(Sym *sym, Expr condition, Arena *arena, Example *example)
{
    *example = (Example){.sizes = NEW_ARRAY(arena, int64_t, sym->symbols.count)};
    condition = expr_truth(sym, condition);
    if (kind_of(sym, condition) == FORM_CONSTANT || sym_refutes(sym, condition))
        return condition == EXPR_TRUE;
    Finder finder = {.sym = sym,
                     .condition = condition,
                     .sizes = example->sizes,
                     .weight = expr_weight(sym, condition),
                     .retries_left = MOST_RETRIES};
    Families families = families_find(sym, arena);
    families_join(families, condition);
    SymbolId family = family_of(families, newest_symbol(sym, condition));
    for (SymbolId id = 0; id < sym->symbols.count; id++)
        if (family_of(families, id) == family)
            VEC_PUSH(arena, &finder.ids, id);
    for (uint32_t i = 1; i < sym->layers.count; i++) {
        Expr owner = sym->layers.items[i].owner;
        if (form_of(sym, owner)->layer == i &&
            family_of(families, newest_symbol(sym, owner)) == family) {
            VEC_PUSH(arena, &finder.known, owner);
            finder.weight += expr_weight(sym, owner);
        }
    }
    example->symbols = finder.ids;
    return find_on_grid(&finder, arena) || find_by_pinning(&finder) || find_by_search(&finder);
}
