/* The state of a walk, which operator rules reach only through infer/rule/rule.h. */
#ifndef SHAPEC_INFER_RULE_STATE_H
#define SHAPEC_INFER_RULE_STATE_H

#include "base/strmap.h"
#include "infer/rule/cache.h"
#include "infer/rule/ledger.h"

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

/* A broadcast of two sizes whose result is a symbol of its own. */
typedef struct {
    Expr result, a, b;
} Stretch;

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

/* Tables start with room for so many, since growing them would cost more than filling them. */
enum { USUAL_DISTINCT_NODES = 512 };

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
    VEC(AxisLabel) labels; /* In the order of the inputs and their axes. Stretches follow. */
    ExprVec stated; /* By SymbolId: what the names of the axes say that it is, if not itself. */
    VEC(Stretch) stretches;
    VEC(Stretch) meetings; /* Of namesakes, also in scopes that have ended. */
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

/* A rule for work that belongs to no operator. `node` may be NULL. */
Rule walk_rule(Walk *walk, const Node *node);
/* Asks to assume what a run without empty inputs may break, and notes that if it is allowed. */
bool walk_may_assume(Walk *walk);

/* conditions.c and magnitude.c */

void walk_require(Walk *walk, Condition condition); /* Fails with ERROR_CONFLICT if refuted. */
bool walk_assume(Walk *walk, Condition condition);
ConditionVec walk_magnitude_conditions(Walk *walk);

/* nonempty.c */

/* Whether it holds in every run in which no input is empty. */
bool rule_holds_unless_empty(Rule *rule, Expr condition);
bool rule_is_positive_unless_empty(Rule *rule, Expr size);

/* stretch.c */

void walk_note_stated(Walk *walk, Expr symbol, Expr stated);
Expr walk_stated_size(const Walk *walk, Expr size); /* What the names of the axes say that it is. */
void walk_settle_stretches(Walk *walk); /* Equates each with an operand, where the facts now do. */

/* symbols.c and data_flow.c */

void walk_note_origin(Walk *walk, Expr symbol, SymbolOrigin origin);
/* Gives a symbol to each unknown of an open value, and to each expression past the size budget.
 * Those of elements have the given kind. */
const Abstract *walk_complete(Rule *rule, const Abstract *value, SymbolKind element_kind);
/* False if the rule's inputs follow from weights and sizes alone. */
bool rule_may_read_data(const Rule *rule);

#endif
