/* Integer expressions over symbols, in a hash-consed normal form.
 *
 * A condition is an expression whose value is 0 or 1. Constructors simplify with the facts now in
 * scope (sym/facts.h), so a result equals what was asked for wherever those facts hold. */
#ifndef SHAPEC_SYM_EXPR_H
#define SHAPEC_SYM_EXPR_H

#include "base/context.h"
#include "base/vec.h"

typedef struct Sym Sym; /* Expressions, their symbols, and the facts about them. */

/* Equal handles mean equal values. An odd handle holds a small constant. */
typedef uint32_t Expr;
typedef VEC(Expr) ExprVec;

#define EXPR_SMALL(value) ((Expr)(value)*2U + 1U)
#define EXPR_ZERO EXPR_SMALL(0)
#define EXPR_ONE EXPR_SMALL(1)
#define EXPR_FALSE EXPR_ZERO
#define EXPR_TRUE EXPR_ONE
/* No expression: the result of an overflow, a zero divisor, too large a form, or of any operand
 * that is unknown and matters. It is never equal to anything, itself included. */
#define EXPR_UNKNOWN ((Expr)0)

/* Ends included. The extreme integers stand for "no limit". */
typedef struct {
    int64_t min, max;
} Interval;

#define INTERVAL_ANY ((Interval){INT64_MIN, INT64_MAX})
#define INTERVAL_SIZE ((Interval){0, INT64_MAX})
#define INTERVAL_BOOL ((Interval){0, 1})

typedef enum {
    SYMBOL_INPUT,  /* The caller chooses it. */
    SYMBOL_DATA,   /* It depends on tensor contents. */
    SYMBOL_OPAQUE, /* It could not be derived. */
} SymbolKind;

typedef uint32_t SymbolId; /* From 0, in order of creation. */

typedef struct {
    Str name;       /* Any text, printed when the symbol stands alone. */
    Str identifier; /* Printed inside expressions. Unique, and valid in Python. */
    SymbolKind kind;
    Interval range;
    Expr lower, upper; /* Bounds over older symbols, or EXPR_UNKNOWN. */
    Expr expr;
} Symbol;

/* Lives in `arena`, which must not be released to an earlier mark. */
Sym *sym_new(Arena *arena);
Context *sym_context(const Sym *sym);
/* Lets expressions rely on symbols fitting 64 bits, as sizes do. Otherwise they are any integer. */
void sym_limit_to_64_bits(Sym *sym);

/* A new symbol. An empty name leaves it for sym_name_symbol; until then it prints as `_N`. */
Expr sym_add_symbol(Sym *sym, SymbolKind kind, Str name, Interval range);
/* A new nameless symbol with lower <= it <= max(lower, upper); either may be EXPR_UNKNOWN. The
 * bounds outlive every scope, and so never imply anything about older symbols. */
Expr sym_add_bounded(Sym *sym, SymbolKind kind, Expr lower, Expr upper);
void sym_name_symbol(Sym *sym, SymbolId id, Str name); /* Copies the name. */
Expr sym_find_symbol(const Sym *sym, Str name); /* By name or identifier; else EXPR_UNKNOWN. */
uint32_t sym_symbol_count(const Sym *sym);
const Symbol *sym_symbol(const Sym *sym, SymbolId id); /* Valid until the next new symbol. */

Expr expr_const(Sym *sym, int64_t value);
Expr expr_add(Sym *sym, Expr a, Expr b);
Expr expr_sub(Sym *sym, Expr a, Expr b);
Expr expr_neg(Sym *sym, Expr a);
Expr expr_mul(Sym *sym, Expr a, Expr b);
Expr expr_sum(Sym *sym, const Expr *terms, size_t count);
Expr expr_product(Sym *sym, const Expr *factors, size_t count);
/* Divisions are meant only where the divisor is not 0: `(a*b) // b` is `a`. */
Expr expr_floor_div(Sym *sym, Expr a, Expr b);
Expr expr_ceil_div(Sym *sym, Expr a, Expr b);
Expr expr_trunc_div(Sym *sym, Expr a, Expr b);
Expr expr_mod(Sym *sym, Expr a, Expr b); /* With the sign of `b`. */
Expr expr_min(Sym *sym, Expr a, Expr b);
Expr expr_max(Sym *sym, Expr a, Expr b);
Expr expr_abs(Sym *sym, Expr a);
Expr expr_select(Sym *sym, Expr condition, Expr then, Expr otherwise);

/* Conditions. They decide what is cheap to decide; sym_prove tries harder. Where a condition is
 * expected, any other expression means "is not 0". */
Expr expr_eq(Sym *sym, Expr a, Expr b);
Expr expr_ne(Sym *sym, Expr a, Expr b);
Expr expr_lt(Sym *sym, Expr a, Expr b);
Expr expr_le(Sym *sym, Expr a, Expr b);
Expr expr_gt(Sym *sym, Expr a, Expr b);
Expr expr_ge(Sym *sym, Expr a, Expr b);
Expr expr_not(Sym *sym, Expr a);
Expr expr_and(Sym *sym, Expr a, Expr b);
Expr expr_or(Sym *sym, Expr a, Expr b);

bool expr_as_const(const Sym *sym, Expr expr, int64_t *value);
bool expr_as_symbol(const Sym *sym, Expr expr, SymbolId *id);
/* Whether the whole expression is one select; if so, gives its condition and both arms. */
bool expr_as_select(const Sym *sym, Expr expr, Expr *condition, Expr *then, Expr *otherwise);
/* Whether the condition is one inequality; if so, it means `margin >= 0`. */
bool expr_as_at_least_zero(Sym *sym, Expr condition, Expr *margin);

/* These take constant time. */
bool expr_is_total(const Sym *sym, Expr expr);   /* No divisor in it can be 0. */
uint32_t expr_weight(const Sym *sym, Expr expr); /* Leaves and operators when written out. */
bool expr_has_kind(const Sym *sym, Expr expr, SymbolKind kind);
bool expr_has_symbol_from(const Sym *sym, Expr expr, SymbolId first); /* Any id >= `first`. */

typedef VEC(SymbolId) SymbolIdVec;
/* Appends the symbols of `expr` that `ids` does not hold yet. */
void expr_collect_symbols(const Sym *sym, Expr expr, Arena *arena, SymbolIdVec *ids);

/* Replaces each symbol of `from` by its partner in `to`, all at once. */
Expr expr_substitute(Sym *sym, Expr expr, const Expr *from, const Expr *to, size_t count);

/* `values` is indexed by SymbolId. False on overflow or a zero divisor. Allocates nothing. */
bool expr_evaluate(const Sym *sym, Expr expr, const int64_t *values, int64_t *result);

#endif
