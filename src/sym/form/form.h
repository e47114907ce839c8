/* The normal form behind a handle. Private to src/sym.
 *
 * Every expression is a constant or `scale*core + offset`. A core is a sum of monomials or one
 * monomial; a monomial is a product of atoms or one atom. Facts about `2*a + 2*b - 1` and about
 * `a + b` thus meet at one core. */
#ifndef SHAPEC_SYM_FORM_FORM_H
#define SHAPEC_SYM_FORM_FORM_H

#include "base/strmap.h"
#include "sym/form/interval.h"

#include <stddef.h>

/* A sum with more operands keeps some of them in brackets (see FORM_DIV). Past the other two limits
 * an expression is EXPR_UNKNOWN. */
enum {
    FORM_MAX_OPERANDS = 128,
    FORM_MAX_WEIGHT = 4000,
    FORM_MAX_DEPTH = 64,
};

enum { FORM_MAX_SELECTS = 3 }; /* With more selects a form is tangled. */

typedef enum __attribute__((packed)) {
    FORM_CONSTANT, /* One that is too large for a handle. */
    FORM_AFFINE,   /* coefficients[0]*operands[0] + constant */
    FORM_SUM,      /* Sorted monomials, with coprime coefficients of which the first is positive. */
    FORM_PRODUCT,  /* Sorted atoms. */
    /* The rest are atoms. */
    FORM_SYMBOL, /* `constant` is its id. */
    /* operands[0] // constant. A remainder by a constant is `a - k*(a // k)`. The divisor 1 stands
     * for brackets around a sum that is too long to merge with its neighbours. */
    FORM_DIV,
    FORM_QUOTIENT,  /* operands[0] // operands[1] */
    FORM_REMAINDER, /* operands[0] % operands[1] */
    FORM_ROOT,      /* isqrt(max(operands[0], 0)) */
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
    HAS_PRODUCT = 1 << 6,  /* Or a root. */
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

/* What has been worked out about a form, each with the epoch in which it holds. A memo only saves
 * time: no result may differ for having one. Only the forms in recent use have a memo. */
typedef struct {
    Expr owner, rewritten, decided;
    uint8_t rewrite_depth; /* How many levels of recursion the rewriting took. */
    bool holds, is_refuted;
    Epoch estimated_in, rewritten_in, decided_in, proved_in, refuted_in;
    Estimate estimate;
} Memo;

/* A large graph has millions of forms, so fields that only a few need are in layers and memos. */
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

/* A handle is twice the position of its form, counted in 8-byte words through pages that never
 * move. Newer forms have greater handles. */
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
    bool forgoes_searches;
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
    bool may_be_heavy; /* Lifts FORM_MAX_WEIGHT for this form, but not for those built on it. */
} FormKey;

/* The one handle of a form whose parts are already normal. */
Expr form_intern(Sym *sym, FormKey key);

/* The same for a division by a constant, a root or a comparison. */
static inline Expr form_of_one(Sym *sym, FormKind kind, Expr operand, int64_t constant)
{
    FormKey key = {.kind = kind, .count = 1, .operands = &operand, .constant = constant};
    return operand == EXPR_UNKNOWN ? EXPR_UNKNOWN : form_intern(sym, key);
}

/* The quotient or the remainder, as `kind` says, of the operands of either one. */
static inline Expr division_twin(Sym *sym, const Form *division, FormKind kind)
{
    return form_intern(sym, (FormKey){.kind = kind, .count = 2, .operands = division->operands});
}

bool form_precedes_its_like(const Sym *sym, Expr a, Expr b);

/* The order of operands. It follows from the structure alone, because the order of handles would
 * make a form, and so an answer, depend on what was built before. A part precedes the whole. */
static inline bool expr_precedes(const Sym *sym, Expr a, Expr b)
{
    const Form *left = form_of(sym, a);
    const Form *right = form_of(sym, b);
    if (left->depth != right->depth)
        return left->depth < right->depth;
    if (left->symbol_end != right->symbol_end)
        return left->symbol_end < right->symbol_end;
    return a != b && form_precedes_its_like(sym, a, b);
}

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

#endif
