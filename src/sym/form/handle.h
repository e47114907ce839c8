/* Handles to expressions, symbols, and what can be read from an expression without any facts. */
#ifndef SHAPEC_SYM_FORM_HANDLE_H
#define SHAPEC_SYM_FORM_HANDLE_H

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

typedef enum { PROOF_UNKNOWN, PROOF_TRUE, PROOF_FALSE } Proof;

typedef uint32_t SymbolId; /* From 0, in order of creation. */

typedef struct {
    Str name;       /* Any text, printed when the symbol stands alone. */
    Str identifier; /* Printed inside expressions. Unique, and valid in Python. */
    SymbolKind kind;
    Interval range;
    Expr lower, upper; /* Bounds over older symbols, or EXPR_UNKNOWN. */
    Expr expr;
    uint32_t bound_depth; /* How deep a range looks into the bounds; 0 if it ignores them. */
} Symbol;

/* Lives in `arena`, which must not be released to an earlier mark. */
Sym *sym_new(Arena *arena);
void sym_reserve(Sym *sym, size_t form_count); /* Only saves the time of growing. */
Context *sym_context(const Sym *sym);
/* Lets expressions rely on symbols fitting 64 bits, as sizes do. Otherwise they are any integer. */
void sym_limit_to_64_bits(Sym *sym);

/* A new symbol. An empty name leaves it for sym_name_symbol; until then it prints as `_N`. */
Expr sym_add_symbol(Sym *sym, SymbolKind kind, Str name, Interval range);
void sym_name_symbol(Sym *sym, SymbolId id, Str name); /* Copies the name. */
Expr sym_find_symbol(const Sym *sym, Str name); /* By name or identifier; else EXPR_UNKNOWN. */
uint32_t sym_symbol_count(const Sym *sym);
const Symbol *sym_symbol(const Sym *sym, SymbolId id); /* Valid until the next new symbol. */

Expr expr_const(Sym *sym, int64_t value);

bool expr_as_const(const Sym *sym, Expr expr, int64_t *value);
bool expr_as_symbol(const Sym *sym, Expr expr, SymbolId *id);
/* Whether the whole expression is one select; if so, gives its condition and both arms. */
bool expr_as_select(const Sym *sym, Expr expr, Expr *condition, Expr *then, Expr *otherwise);
/* The operands of an `and`, or else the condition alone. The result may point at `*condition`. */
const Expr *expr_conjuncts(const Sym *sym, const Expr *condition, size_t *count);
const Expr *expr_disjuncts(const Sym *sym, const Expr *condition, size_t *count); /* Of an `or`. */
bool expr_is_condition(const Sym *sym, Expr expr); /* A comparison, an `and` or an `or`. */

/* These take constant time. */
bool expr_is_total(const Sym *sym, Expr expr);   /* No divisor in it can be 0. */
uint32_t expr_weight(const Sym *sym, Expr expr); /* Leaves and operators when written out. */
bool expr_has_choice(const Sym *sym, Expr expr); /* A min, max or select. */
bool expr_has_kind(const Sym *sym, Expr expr, SymbolKind kind);
bool expr_has_symbol_from(const Sym *sym, Expr expr, SymbolId first); /* Any id >= `first`. */

typedef VEC(SymbolId) SymbolIdVec;
/* Appends the symbols of `expr` that `ids` does not hold yet. */
void expr_collect_symbols(const Sym *sym, Expr expr, Arena *arena, SymbolIdVec *ids);

/* `values` is indexed by SymbolId. False on overflow or a zero divisor. Allocates nothing. */
bool expr_evaluate(const Sym *sym, Expr expr, const int64_t *values, int64_t *result);

#endif
