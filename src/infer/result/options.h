/* What a walk is given besides the model: the operators of its format, and the options. */
#ifndef SHAPEC_INFER_RESULT_OPTIONS_H
#define SHAPEC_INFER_RESULT_OPTIONS_H

#include "infer/value/abstract.h"
#include "ir/graph.h"

typedef struct OpRule OpRule;
typedef struct Rule Rule;
typedef struct Walk Walk;
typedef struct Analysis Analysis;

/* Whether the runtime's loader would go wrong on a node, if it knew what the analysis knows. */
typedef bool (*LoaderTest)(const Analysis *analysis, const Node *node);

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
    /* Runs after each rule if the walk finds doubts, and may add some. */
    void (*doubt)(Rule *rule);
    /* Runs after the last node. */
    void (*end)(const struct Dialect *dialect, Walk *walk);
    LoaderTest (*loader_test)(const Op *op); /* NULL for most operators. */
    void *state;
    Device default_device; /* For an input whose specification names none. */
    /* The runtime holds no input axis to its name, and accepts any shape for a declared scalar. */
    bool has_unchecked_inputs;
} Dialect;

typedef struct {
    Str name;
    Str spec; /* `float32[batch,3]@cpu+grad`, `[2, 3]`, `none`, `=3`. */
    const Type
        *type; /* Unless NULL, it takes the place of `spec`: a tensor's type, or TYPE_NONE. */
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
    bool forgoes_searches;          /* Proves only what ranges show, for speed. */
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
    /* Operators assume only what is true whenever no input is empty, but all else is as usual. */
    bool is_wary;
    /* With `avoids_assumptions`: an analysis of the same model without it, or NULL. The loader may
     * know as much, so it shows where the loader would go wrong on what this one cannot derive. */
    const Analysis *trusting;
} InferOptions;

const InferOptions *options_duplicate(Arena *arena, const InferOptions *options);

#endif
