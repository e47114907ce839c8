/* The state of a walk, shared by the files of this folder. */
#ifndef SHAPEC_INFER_WALK_H
#define SHAPEC_INFER_WALK_H

#include "base/strmap.h"
#include "infer/cache.h"
#include "infer/control.h"
#include "infer/ledger.h"

typedef struct {
    ValueId mask;
    Expr count;
    bool is_negated; /* It counts the zeros. */
} NonzeroCount;

/* An assumption that `expr <= most`. It is no fact, or every size would seem to have a bound. */
typedef struct {
    Expr expr;
    int64_t most;
    const Node *node;
} Magnitude;

/* An input axis that the file gives a name or an expression, which the runtime does not check. */
typedef struct {
    ValueId input;
    int axis;
    Str text;
    Expr stated; /* What the text says that the size is. */
    Expr size;   /* With `separates_axes`, its symbol. Otherwise the same. */
    Str name;    /* `mask_1`. Empty if the axis is the first to bear its name, and so defines it. */
} AxisLabel;

/* An input axis for which an option gives a symbol or an expression. */
typedef struct {
    ValueId input;
    int axis;
    Expr size;
} OpenedAxis;

/* A size that the runtime makes up if its own inference does not find it. */
typedef struct {
    uint32_t top_node; /* The position of the top-level node that it is inside. */
    Expr size;
} LoaderSize;

/* Entering a block counts as this many nodes, for the scopes and symbols around it. */
enum { BLOCK_COST = 32 };

/* Where in the nested blocks and calls the walk is. */
typedef struct {
    const Rule *caller; /* Of the function whose body is being walked. */
    uint32_t block_depth;
} Position;

struct Walk {
    Analysis *analysis;
    Context *context;
    Arena *arena;
    const Dialect *dialect;
    const InferOptions *options;

    const Abstract **values; /* By ValueId, as later nodes see them. */
    VEC(Visit) given_inputs; /* Sorted by id. */
    ResultCache cache;
    ConditionVec checks, assumptions;
    VEC(Magnitude) magnitudes;
    VEC(Magnitude) covered; /* What those keep within a limit, under the facts in scope. */
    VEC(NonzeroCount) counts;
    VEC(AxisLabel) labels; /* In the order of the inputs and their axes. */
    VEC(OpenedAxis) opened_axes;
    VEC(LoaderSize) loader_sizes;
    VEC(uint32_t) late_options; /* Positions among the dims, followed by the assumptions. */
    StrMap warned;

    uint32_t top_node;    /* The position of the top-level node that is being walked. */
    bool *is_fixed;       /* By ValueId: it follows from weights and sizes alone. */
    uint32_t fixed_until; /* The top-level nodes for which that is worked out. */

    Position position;
    uint32_t scope_depth;
    size_t fresh_count; /* Of the times that a rule was given a data or opaque symbol. */
    size_t visits_left; /* Of nodes in nested blocks. */
};

/* walk.c */

void walk_graph(Walk *walk); /* The top-level nodes, once the inputs have their values. */
void walk_constants(Walk *walk, const Block *block);
/* A rule for work that belongs to no operator. `node` may be NULL. */
Rule walk_rule(Walk *walk, const Node *node);

/* symbols.c */

void walk_note_origin(Walk *walk, Expr symbol, SymbolOrigin origin);
/* Gives a symbol to each unknown of an open value, and to each expression past the size budget.
 * Those of elements have the given kind. */
const Abstract *walk_complete(Rule *rule, const Abstract *value, SymbolKind element_kind);

/* conditions.c */

void walk_require(Walk *walk, Condition condition); /* Fails with ERROR_CONFLICT if refuted. */
bool walk_assume(Walk *walk, Condition condition);
/* Asks to assume what a run without empty inputs may break, and notes that if it is allowed. */
bool walk_may_assume(Walk *walk);

/* magnitude.c */

ConditionVec walk_magnitude_conditions(Walk *walk);

/* scope.c: facts, conditions and cached results that can be taken back. */

typedef struct {
    uint32_t depth, checks, assumptions, magnitudes, covered, counts, visits, cached;
    Position position;
    LedgerMark ledger;
} Scope;

/* What was required and assumed in a scope, in scratch memory. */
typedef struct {
    ConditionVec checks, assumptions;
} Findings;

Scope scope_enter(Walk *walk);
/* Keeps what its blocks saw, and hands its conditions to the caller. */
Findings scope_leave(Walk *walk, Scope scope);
/* As if it had never been entered. Also ends inner scopes that a failure left open. */
void scope_abandon(Walk *walk, Scope scope);
/* Takes findings into the current scope, as holding where `guard` does. */
void scope_adopt(Walk *walk, Findings findings, Expr guard);

/* labels.c */

/* Adds to `assumes` what only the labels state. `separated` is a finished walk of the same model
 * with `separates_axes`, which shows what the graph forces anyway. It may be NULL. */
void walk_assume_labels(Walk *walk, const Walk *separated);
bool walk_has_related_labels(const Walk *walk);
/* Appends a clause such as `mask_0 == batch`, with the axis spelt as an identifier. */
void statement_add_equality(Text *statement, Sym *sym, Str axis, Expr size);

/* narrowing.c: the options `dims` and `assumptions`. */

void walk_narrow_inputs(Walk *walk); /* Applies those that are about inputs alone. */
/* Applies the others, once the symbols have names. False if there are none. */
bool walk_narrow_results(Walk *walk, const Analysis *general);
bool options_mention(const InferOptions *options, Str symbol);
void error_list_name(Context *context, uint32_t index, Str name); /* Ends a long list with "...". */

/* naming.c */

bool walk_has_unnamed_symbols(Walk *walk);
/* `general` is the analysis of the same model without pins, whose names are kept. It may be NULL.
 */
void walk_name_symbols(Walk *walk, const Analysis *general);
/* What a symbol of `general` has become in this analysis, or EXPR_UNKNOWN. */
Expr analysis_counterpart(const Analysis *analysis, const Analysis *general, Expr symbol);
void walk_list_symbols(Walk *walk);

/* data_flow.c */

/* False if the rule's inputs follow from weights and sizes alone. */
bool rule_may_read_data(const Rule *rule);
void walk_shield_empty_loops(Walk *walk);

/* inputs.c, constraints.c, declared.c and finish.c */

void walk_bind_inputs(Walk *walk);
void walk_require_constraints(Walk *walk);
bool walk_trusts_declarations(const Walk *walk);
bool walk_has_declared_shapes(const Walk *walk, const Node *node); /* For all its outputs. */
void walk_trust_declarations(Rule *rule); /* The outputs of a node that has no rule. */
void walk_settle_values(Walk *walk);      /* Ends the scope of what the walk learnt. */
void walk_settle_conditions(Walk *walk, const Analysis *general);

#endif
