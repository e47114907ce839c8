/* The result of one walk over a model. Checking, bounds, passes and reports all read this. */
#ifndef SHAPEC_INFER_RESULT_RESULT_H
#define SHAPEC_INFER_RESULT_RESULT_H

#include "infer/result/options.h"
#include "ir/properties.h"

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
    bool is_axis;     /* It is 0 only if some input is empty. */
    /* Tighter bounds than the symbol has, for reports only: as facts they would slow each proof. */
    Expr least, greatest;
} SymbolOrigin;

struct Analysis {
    Arena *arena;
    const Model *model;
    Sym *sym; /* Its facts are the options, `requires` and `assumes`. */
    Pool pool;
    const Dialect *dialect;      /* A copy of what was given. */
    const InferOptions *options; /* Likewise. */
    Walk *walk;                  /* For the nodes that a pass adds later. */
    bool is_narrowed;            /* Options gave an input's type or a symbol's range. */
    bool is_conditional;         /* It may differ from what analysis_unconditional gives. */
    bool has_unfounded_node;     /* One lost its shapes, for want of an assumption. */
    /* It trusts what `trusts_as_loader` allows. Annotations may rest on that, but rewrites may not.
     */
    bool trusts_declarations;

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
    bool *is_shielded; /* By ValueId: the runtime must learn no more of it. NULL if none is. */
    VEC(Warning) shield_warnings; /* Of inputs that a written model must declare as before. */
    /* Set by whoever has it already, as after a rewrite, which a second walk might no longer fit.
     */
    const Analysis *unconditional;
    struct Namesakes *namesakes; /* NULL until asked for. See infer/namesakes.h. */
    struct Ledger *ledger;       /* NULL unless the options ask for it. See infer/rule/ledger.h. */
    /* The warning, if any, that the graph fixes an input axis which an option left open. */
    Str fixed_axis;
};

static inline bool analysis_is_for_rewriting(const Analysis *analysis)
{
    return analysis->options->avoids_assumptions && !analysis->options->trusts_as_loader;
}

/* The purity is unknown for an operator that has no rule, or that no run reaches. */
OpProperties analysis_properties(const Analysis *analysis, const Op *op);

/* Whether a value is known without an opaque symbol or an unknown rank. */
bool analysis_is_derived(const Analysis *analysis, const Abstract *value);

/* Whether options narrowed an input so that its default no longer fits. */
bool analysis_excludes_default(const Analysis *analysis, ValueId input);

/* Appends a clause such as `mask_0 == batch`, with the axis spelt as an identifier. */
void statement_add_equality(Text *statement, Sym *sym, Str axis, Expr size);

#endif
