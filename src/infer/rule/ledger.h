/* What a walk records only on request: doubts for `check`, and work for `cost`. Rules write to it
 * through infer/element/doubt.h, infer/element/typical.h and infer/rule/work.h; the driver calls
 * the functions here. */
#ifndef SHAPEC_INFER_RULE_LEDGER_H
#define SHAPEC_INFER_RULE_LEDGER_H

#include "infer/rule/rule.h"

typedef struct {
    Condition condition; /* Its node may fail, unless it holds. */
    bool is_about_data;  /* Or about an empty tensor: no choice of ordinary sizes settles it. */
} Doubt;

/* The doubts are settled only for inputs whose elements lie within such limits. */
typedef struct {
    ValueId input;
    Expr least, greatest; /* Over input symbols. */
} ElementLimit;

typedef struct {
    const Node *node;
    const Node *top; /* The top-level node that it is, or is inside. */
    Expr when;       /* The condition under which it runs. */
    /* Over all trips of the loops around it. Each is EXPR_UNKNOWN if it cannot be told. */
    Expr macs, arithmetic, moved_bytes;
} Work;

/* What a symbol stands for, apart from a size. */
typedef struct {
    ValueId input;   /* The input of which it is an element, or NO_VALUE. */
    bool is_typical; /* Its value differs from one position of a tensor to the next. */
    bool is_tight;   /* Some position has its lower bound, and some its upper one. */
    Expr instance;   /* For one element of a small tensor: the typical one that it equals. */
    uint32_t image;  /* For a float: a place in `images` plus one. */
} ElementSymbol;

enum { MOST_PLACES = 4 };

typedef struct Ledger {
    VEC(Doubt) doubts;
    VEC(ElementLimit) limits;
    VEC(ElementSymbol) symbols; /* By SymbolId. Read it with ledger_symbol. */
    VEC(struct FloatImage) images;
    Expr places[MOST_PLACES]; /* The position along each of the last axes, from the back. */

    VEC(Work) work;
    const Node *counted; /* The latest node whose rule counted its own work. */
} Ledger;

ElementSymbol ledger_symbol(const Ledger *ledger, SymbolId id);
/* Appends the symbols of `expr`, and those in their bounds. */
void symbols_collect_with_bounds(const Sym *sym, Expr expr, Arena *arena, SymbolIdVec *ids);

/* For the driver. Each does nothing unless the options ask for doubts or work. */

typedef struct {
    uint32_t doubts, limits, work;
    SymbolId symbols;
} LedgerMark;

void ledger_open(Walk *walk); /* Once the inputs have their values. */
LedgerMark ledger_mark(const Walk *walk);
void ledger_truncate(Walk *walk, LedgerMark mark);
/* What was recorded since the mark happens only where the condition holds. */
void ledger_guard(Walk *walk, LedgerMark mark, Expr condition);
/* It happens once for each `index` below `trips`. Symbols from the mark on last for one trip. */
void ledger_repeat(Walk *walk, LedgerMark mark, Expr index, Expr trips);
/* The condition's node may fail unless it holds. It may be unknown. */
void ledger_doubt(Walk *walk, Condition condition);
/* After a rule has run and its outputs are complete. The mark is from before it ran. */
void ledger_close_node(Rule *rule, LedgerMark mark);

/* Parts of the above, in doubt.c, typical.c and work.c. */

Ledger *rule_ledger(const Rule *rule);
void ledger_add_doubt(Walk *walk, Condition condition, bool blames_data);
void doubt_unstated_failures(Rule *rule, SymbolId first_new);
void typical_bind_input(Rule *rule, ValueId input);
void typical_link_elements(Rule *rule, SymbolId first_new);
void work_close_node(Rule *rule, uint32_t mark);
void work_sum_over_trips(Rule *rule, LedgerMark mark, Expr index, Expr trips);

#endif
