/* The result of one walk over a model. Checking, bounds, passes and reports all read this. */
#ifndef SHAPEC_INFER_ANALYSIS_H
#define SHAPEC_INFER_ANALYSIS_H

#include "infer/abstract.h"
#include "ir/graph.h"
#include "ir/properties.h"

typedef struct OpRule OpRule;
typedef struct Rule Rule;
typedef struct Walk Walk;

/* A format's operators. Only `find_rule` is required. */
typedef struct Dialect {
    /* Asked once for each operator, with its first node. NULL if there is no rule. */
    const OpRule *(*find_rule)(const struct Dialect *dialect, Walk *walk, const Node *node);
    /* The rule in C for the newest version of one of the format's own operators, or NULL. */
    const OpRule *(*standard_rule)(Str name);
    /* Adds to the warning about an operator that has no rule. */
    void (*advise)(const struct Dialect *dialect, Text *warning, const Model *model,
                   const Node *node);
    /* Runs once the inputs have their values, and before `dims` and `assumptions` apply. */
    void (*begin)(const struct Dialect *dialect, Walk *walk);
    /* Runs after each node, even one whose result was cached, and may replace its outputs. */
    void (*adjust)(const struct Dialect *dialect, Rule *rule, const Abstract **outputs);
    /* Runs after the last node. */
    void (*end)(const struct Dialect *dialect, Walk *walk);
    void *state;
    Device default_device; /* For an input whose specification names none. */
    /* The runtime holds no input axis to its name, and accepts any shape for a declared scalar. */
    bool has_unchecked_inputs;
} Dialect;

typedef struct {
    Str name;
    Str spec; /* `float32[batch,3]@cpu+grad`, `[2, 3]`, `none`, `=3`. */
} InputOption;

typedef struct {
    Str name;
    Interval range;
} DimOption;

/* Zeroed is the default. */
typedef struct {
    const InputOption *inputs;
    const DimOption *dims;
    const Str *assumptions;
    size_t input_count, dim_count, assumption_count;
    bool freeze_initializers;
    bool finds_doubts, counts_work; /* Each fills its part of the ledger. */
    bool ignores_constraints;       /* Those that the file puts on its inputs. */
    bool shapes_only; /* Skips tidying the conditions: `requires` and `assumes` stay empty. */
    /* Names that the runtime does not check relate nothing. The first input axis with a name is the
     * symbol of that name, and every other axis has its own. Options on a name reach all of them.
     */
    bool separates_axes;
    /* Assumes only what is true whenever no input is empty, and that no int32 size wraps around.
     * With `separates_axes`, every conclusion then holds in every such run that completes. */
    bool avoids_assumptions;
    /* Even so, trusts what the runtime's own inference does: the rank of a declared scalar, and
     * the annotations after an operator that has no rule. */
    bool trusts_as_loader;
    int64_t max_batch_size, max_seq_size; /* Caffe2's limits, or 0. */
} InferOptions;

typedef struct {
    Expr holds;       /* EXPR_TRUE for an assumption that the symbols cannot express. */
    const Node *node; /* NULL if the file's declarations impose it. `reason` then says which. */
    Str reason;
    Str statement; /* Where `holds` is EXPR_TRUE: the assumption as text, such as `y_0 == batch`. */
} Condition;

typedef VEC(Condition) ConditionVec;

typedef struct {
    const Node *node; /* May be NULL. */
    Str text;         /* Complete, so it names the node itself. */
} Warning;

typedef struct {
    ValueId id;
    const Abstract *value;
} Visit;

typedef struct {
    const Node *node; /* Where a data or opaque symbol arises; NULL for an input symbol. */
    ValueId input;    /* The first input that has an input symbol. */
    bool is_axis;     /* The symbol is the whole size of some input axis. */
} SymbolOrigin;

typedef struct {
    Arena *arena;
    const Model *model;
    Sym *sym; /* Its facts are the options, `requires` and `assumes`. */
    Pool pool;
    const Dialect *dialect;      /* A copy of what was given. */
    const InferOptions *options; /* Likewise. */
    Walk *walk;                  /* For the nodes that a pass adds later. */
    bool is_narrowed;            /* Options gave an input's type or a symbol's range. */
    bool is_conditional;         /* It may differ from what analysis_unconditional gives. */

    /* By ValueId, simplified with every condition. NULL for a value that no run reaches. For one in
     * a function or loop it is what all visits share, where a size may be EXPR_UNKNOWN. */
    const Abstract **values;
    VEC(Visit) visits; /* Each value that a nested block had, for each time it was walked. */
    VEC(const OpRule *) rules; /* By Op id. NULL for an operator that no run reaches. */
    bool *block_runs;          /* By Block id: whether some run may complete it. */

    ConditionVec requires, assumes; /* As a person would write them. */
    ConditionVec checks;            /* `requires` before tidying, in the order of the nodes. */

    /* Input symbols, and then those that size a top-level value or bound one that does. Others
     * have names too if a condition or a nested value mentions them. */
    SymbolIdVec symbols;
    ExprVec given_facts;       /* The option `assumptions`, parsed. */
    VEC(SymbolOrigin) origins; /* By SymbolId. */
    VEC(Warning) warnings;
    struct Ledger *ledger; /* NULL unless the options ask for it. See infer/ledger.h. */
    /* The warning, if any, that the graph fixes an input axis which an option left open. */
    Str fixed_axis;
} Analysis;

/* The result lives in `arena`, and borrows the model. Fails with ERROR_CONFLICT if no input runs.
 */
Analysis *analyze(Arena *arena, const Model *model, const Dialect *dialect,
                  const InferOptions *options);

/* What holds in every run that completes and has no empty input, whatever `assumes` says. It is the
 * analysis itself if that rests on nothing more. Otherwise the model is walked again, with
 * `separates_axes`, `avoids_assumptions`, `trusts_as_loader` and `shapes_only`. It is meant for
 * annotations, and gives no value where an annotation could change what the runtime computes. */
const Analysis *analysis_unconditional(Arena *arena, const Analysis *analysis);

/* An input as its declaration and the options give it, before any condition simplifies it. NULL
 * for a value that was no input during the walk. */
const Abstract *analysis_given_input(const Analysis *analysis, ValueId input);

/* A symbol, or an axis of an input or output: by its declared name, or as `NAME_AXIS`.
 * EXPR_UNKNOWN if nothing is called so. */
Expr analysis_find_size(const Analysis *analysis, Str name);

/* The rule for a node, which may be new. NULL if there is none. */
const OpRule *analysis_rule(Analysis *analysis, const Node *node);
/* Infers a new node, which has no blocks and is no call, from `values`. It leaves no condition or
 * fact behind, and a size that would be a fresh symbol is EXPR_UNKNOWN. False if the node has no
 * rule or its rule refuses it. */
bool analysis_infer_node(Analysis *analysis, const Node *node, const Abstract **outputs);

/* The purity is unknown for an operator that has no rule, or that no run reaches. */
OpProperties analysis_properties(const Analysis *analysis, const Op *op);

/* Whether a value is known without an opaque symbol or an unknown rank. */
bool analysis_is_derived(const Analysis *analysis, const Abstract *value);

/* Whether options narrowed an input so that its default no longer fits. */
bool analysis_excludes_default(const Analysis *analysis, ValueId input);

#endif
