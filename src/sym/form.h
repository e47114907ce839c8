/* The normal form behind a handle. Private to src/sym.
 *
 * Every expression is a constant or `scale*core + offset`. A core is a sum of monomials or one
 * monomial; a monomial is a product of atoms or one atom. Facts about `2*a + 2*b - 1` and about
 * `a + b` thus meet at one core. */
#ifndef SHAPEC_SYM_FORM_H
#define SHAPEC_SYM_FORM_H

#include "base/strmap.h"
#include "sym/estimate.h"
#include "sym/facts.h"

#include <stddef.h>

/* Past these an expression is EXPR_UNKNOWN. */
enum {
    FORM_MAX_OPERANDS = 128,
    FORM_MAX_WEIGHT = 4000,
    FORM_MAX_DEPTH = 64,
};

enum { FORM_MAX_SELECTS = 3 }; /* Past this a form is tangled. */

typedef enum __attribute__((packed)) {
    FORM_CONSTANT, /* One that is too large for a handle. */
    FORM_AFFINE,   /* coefficients[0]*operands[0] + constant */
    FORM_SUM,      /* Sorted monomials, with coprime coefficients of which the first is positive. */
    FORM_PRODUCT,  /* Sorted atoms. */
    /* The rest are atoms. */
    FORM_SYMBOL,    /* `constant` is its id. */
    FORM_DIV,       /* operands[0] // constant. A remainder by a constant is `a - k*(a // k)`. */
    FORM_QUOTIENT,  /* operands[0] // operands[1] */
    FORM_REMAINDER, /* operands[0] % operands[1] */
    FORM_MIN,
    FORM_MAX,
    FORM_SELECT,
    /* The rest are conditions. A comparison is of the core operands[0] with `constant`. */
    FORM_EQ,
    FORM_NE,
    FORM_GE,
    FORM_LE,
    FORM_AND, /* Operands that may divide by zero come last, in the order given. */
    FORM_OR,
} FormKind;

/* What a form holds anywhere inside it. The lowest bits are `1 << SymbolKind`. */
enum {
    HAS_INPUT = 1 << SYMBOL_INPUT,
    HAS_DERIVED = 1 << SYMBOL_DATA | 1 << SYMBOL_OPAQUE,
    HAS_DIV = 1 << 3,
    HAS_QUOTIENT = 1 << 4, /* Or a remainder: it has no value where the divisor is 0. */
    HAS_CHOICE = 1 << 5,   /* A min, max or select. */
    HAS_PRODUCT = 1 << 6,
};

/* What the facts in scope say directly about one form. */
typedef struct {
    Estimate estimate;
    Expr replacement;  /* An equal expression to prefer, or EXPR_UNKNOWN. */
    uint32_t last_use; /* For a symbol, the newest fact that mentions it: a place in `uses`, + 1. */
} Knowledge;

/* The newest layer of a form hides its older ones until it is undone. */
typedef struct {
    Knowledge known;
    Expr owner;
    uint32_t hidden; /* Like Form.layer. */
} Layer;

/* Names one state of the facts. What was remembered under another number is ignored. */
typedef uint64_t Epoch;

/* What has been worked out about a form. Only the forms in recent use have one. */
typedef struct {
    Expr owner, simplified;
    Epoch estimated_in, simplified_in, unproved_in, unrefuted_in;
    Estimate estimate;
} Memo;

/* A large graph has millions of these, so what few of them need is kept elsewhere. */
typedef struct {
    int64_t constant;
    uint32_t symbol_end; /* The greatest symbol id inside, plus one. */
    uint32_t layer;      /* A place in Sym.layers, whose first one knows nothing. */
    uint32_t memo;       /* A place in Sym.memos, unless another form has taken it since. */
    uint16_t weight;
    FormKind kind;
    uint8_t count, flags, depth;
    uint8_t selects;       /* How many it has when written out, up to one past FORM_MAX_SELECTS. */
    bool has_coefficients; /* They follow the operands. Without them, all are 1. */
    Expr operands[];
} Form;

/* Half a handle is a position, in words, in pages that never move. Newer forms come later. */
enum { PAGE_WORDS = 512 };

typedef struct {
    Expr fact;
    uint32_t previous; /* Like Knowledge.last_use. */
} FactUse;

typedef struct {
    uint32_t layer_count, fixed_layers, use_count, congruence_count;
    Epoch epoch;
} Checkpoint;

typedef struct {
    Str as_size, as_condition;
    Expr expr;
    uint32_t naming; /* Sym.naming when they were printed. */
} FormText;

struct Sym {
    Arena *arena;
    VEC(int64_t *) pages;
    uint32_t next_word;
    Table form_index;
    VEC(Memo) memos;
    uint32_t next_memo;

    VEC(Symbol) symbols;
    VEC(int64_t) trial_sizes; /* For the prover, one for each symbol. */
    StrMap names;
    VEC(FormText) texts;
    Table text_index;
    uint32_t naming; /* Counts renamings. */

    VEC(Layer) layers;
    uint32_t fixed_layers; /* Those that a checkpoint may need again. */
    VEC(FactUse) uses;
    VEC(Checkpoint) scopes;
    uint32_t congruence_count; /* Facts that may make a division exact. */
    Epoch epoch, last_epoch;
    bool has_64_bit_symbols;
    bool is_simplifying;
    bool is_in_arm;       /* Simplifying an arm of a select under its condition. */
    int effort_left;      /* For the proofs that one simplification asks for, in all. */
    int64_t wasted_steps; /* By recent searches. */
    uint32_t nesting;     /* Simplifying, assuming and proving call each other. */
};

#define EPOCH_WITHOUT_FACTS ((Epoch)1)

static inline bool expr_is_small(Expr expr)
{
    return expr & 1U;
}

static inline int64_t small_value(Expr expr)
{
    return (int32_t)(expr - 1) / 2;
}

/* Small constants and EXPR_UNKNOWN share one empty form of kind FORM_CONSTANT. */
static inline Form *form_of(const Sym *sym, Expr expr)
{
    uint32_t word = expr_is_small(expr) ? 0 : expr / 2;
    return (Form *)(sym->pages.items[word / PAGE_WORDS] + word % PAGE_WORDS);
}

static inline size_t words_to_coefficients(size_t operand_count)
{
    return (offsetof(Form, operands) + operand_count * sizeof(Expr) + 7) / 8;
}

extern const int64_t unit_coefficients[FORM_MAX_OPERANDS];

/* Of an affine form or a sum. */
static inline const int64_t *coefficients_of(const Form *form)
{
    return form->has_coefficients ? (const int64_t *)form + words_to_coefficients(form->count)
                                  : unit_coefficients;
}

static inline const Knowledge *knowledge_of(const Sym *sym, const Form *form)
{
    return &sym->layers.items[form->layer].known;
}

Memo *memo_take(Sym *sym, Expr expr);

/* Valid until the next call that takes `sym`. Allocates nothing. */
static inline Memo *memo_of(Sym *sym, Expr expr)
{
    Memo *memo = &sym->memos.items[form_of(sym, expr)->memo];
    return memo->owner == expr ? memo : memo_take(sym, expr);
}

static inline FormKind kind_of(const Sym *sym, Expr expr)
{
    return form_of(sym, expr)->kind;
}

static inline bool expr_has(const Sym *sym, Expr expr, unsigned flags)
{
    return form_of(sym, expr)->flags & flags;
}

/* Reasoning by cases is exponential in the selects, so a tangled form is only estimated. Many
 * different symbols that meet in a broadcast give one. */
static inline bool expr_is_tangled(const Sym *sym, Expr expr)
{
    return form_of(sym, expr)->selects > FORM_MAX_SELECTS;
}

/* `expr` has a symbol. */
static inline SymbolId newest_symbol(const Sym *sym, Expr expr)
{
    return form_of(sym, expr)->symbol_end - 1;
}

static inline bool is_out_of_effort(const Sym *sym)
{
    return sym->is_simplifying && sym->effort_left <= 0;
}

static inline bool kind_is_condition(FormKind kind)
{
    return kind >= FORM_EQ;
}

static inline bool kind_is_comparison(FormKind kind)
{
    return kind >= FORM_EQ && kind <= FORM_LE;
}

static inline bool kind_is_extremum(FormKind kind)
{
    return kind == FORM_MIN || kind == FORM_MAX;
}

static inline bool expr_is_boolean(const Sym *sym, Expr expr)
{
    return expr == EXPR_FALSE || expr == EXPR_TRUE || kind_is_condition(kind_of(sym, expr));
}

/* Constant bounds are part of its range. */
static inline bool symbol_has_symbolic_bounds(const Sym *sym, const Symbol *symbol)
{
    return form_of(sym, symbol->lower)->symbol_end || form_of(sym, symbol->upper)->symbol_end;
}

typedef struct {
    FormKind kind;
    size_t count;
    const Expr *operands;
    const int64_t *coefficients;
    int64_t constant;
} FormKey;

/* The one handle of a form whose parts are already normal. */
Expr form_intern(Sym *sym, FormKey key);

typedef struct {
    Expr core; /* EXPR_ZERO in a constant, whose scale is 0. */
    int64_t scale, offset;
} Affine;

/* `expr` is not EXPR_UNKNOWN. */
static inline Affine affine_of(const Sym *sym, Expr expr)
{
    if (expr_is_small(expr))
        return (Affine){EXPR_ZERO, 0, small_value(expr)};
    const Form *form = form_of(sym, expr);
    if (form->kind == FORM_AFFINE)
        return (Affine){form->operands[0], coefficients_of(form)[0], form->constant};
    if (form->kind == FORM_CONSTANT)
        return (Affine){EXPR_ZERO, 0, form->constant};
    return (Affine){expr, 1, 0};
}

/* Whether `part` is `expr` or occurs inside it. */
bool expr_contains(const Sym *sym, Expr expr, Expr part);

/* The range and congruence under the facts in scope. */
Estimate expr_estimate(Sym *sym, Expr expr);
/* Whether a fact says no more than the ranges of its symbols do. */
bool symbol_ranges_imply(Sym *sym, Expr fact);
/* The same for their congruences: `h // 2 == 2*(h // 4)` where 4 divides h. */
bool symbol_congruences_imply(Sym *sym, Expr fact);
/* The value of `expr` if its estimate leaves only one; otherwise `expr`. */
Expr expr_settle(Sym *sym, Expr expr);

/* sym_simplify, without asking the prover about the expression as a whole. */
Expr expr_simplify(Sym *sym, Expr expr);
/* The other half of sym_prove: whether the answer is PROOF_FALSE. */
bool sym_refutes(Sym *sym, Expr condition);
/* An `and` or `or` without the operands that the prover shows to make no difference. */
Expr condition_pruned(Sym *sym, Expr condition);
/* The same for the operands, at any depth, that their neighbours make needless. */
Expr condition_minimized(Sym *sym, Expr condition);

/* The same operation on other operands. */
Expr form_rebuild(Sym *sym, const Form *form, const Expr *operands);

Expr expr_extremum(Sym *sym, FormKind kind, const Expr *operands, size_t count);
/* `n - min(n, 1)` is `max(n - 1, 0)`. Gives back a sum that would not get shorter. */
Expr expr_absorb_into_choice(Sym *sym, Expr sum);
/* Compares any expression with a number. */
Expr expr_compare(Sym *sym, FormKind kind, Expr expr, Wide bound);
Expr expr_junction(Sym *sym, FormKind kind, const Expr *operands, size_t count);
/* `expr` where a condition is expected. */
Expr expr_truth(Sym *sym, Expr expr);

/* One level of the calls that recurse through each other. A failure that passes it leaves the facts
 * as they were at its start. */
typedef struct {
    Sym *sym;
    Checkpoint start;
    bool was_simplifying, was_in_arm;
    Cleanup cleanup;
} Nesting;

/* False if the calls are too deep already; there is then no level to leave. */
bool nesting_enter(Sym *sym, Nesting *nesting);
void nesting_keep(Nesting *nesting);
void nesting_undo(Nesting *nesting);

/* For changing what is known of a form until the scope ends. */
Knowledge *knowledge_edit(Sym *sym, Expr expr);
/* Notes that the facts imply a condition. Since that adds nothing, caches stay valid. */
void knowledge_remember(Sym *sym, Expr condition);
/* Adds a simplified condition, without asking the prover whether it can hold. After false, which
 * means that it cannot, the caller must undo the changes. */
bool facts_add(Sym *sym, Expr condition);

#endif
