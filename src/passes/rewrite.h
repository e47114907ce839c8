/* A model that passes are changing, and what they need to know of its format.
 *
 * The model is analysed once, before the passes. They keep that analysis true: a value means the
 * same for as long as it exists, and a new one is given its Abstract when it is made. */
#ifndef SHAPEC_PASSES_REWRITE_H
#define SHAPEC_PASSES_REWRITE_H

#include "infer/analysis.h"

typedef struct Rewrite Rewrite;

/* What the passes must respect in a node. They look into its blocks themselves. */
enum {
    /* Two such nodes may differ on equal inputs: it is random, or reads something that is changed
     * in place. It is never merged. */
    EFFECT_VARIES = 1 << 0,
    /* An output may be changed in place, or its identity matters. It is never merged or folded, and
     * its outputs never stand in for other values. */
    EFFECT_MUTABLE = 1 << 1,
    /* It prints, raises or changes a value in place. It is never merged, nor removed as dead. */
    EFFECT_OBSERVABLE = 1 << 2,
};

typedef struct {
    ValueId condition;
    Block *then, *otherwise; /* Without inputs, and with one output for each of the node's. */
} Branches;

/* A format's part in the passes. The first four are required. A hook that takes a node is called
 * in the order of the nodes, once the node's inputs have been replaced. */
typedef struct Editor {
    unsigned (*effects)(Rewrite *rewrite, const Node *node);
    /* Whether the node is a two-way branch. */
    bool (*as_branches)(const Node *node, Branches *branches);
    /* Makes a value with rewrite_add_constant or rewrite_emit, or gives NO_VALUE if the format has
     * no constant of that kind. `known` is none, a scalar or tensor whose contents are all
     * constant, or a list of such scalars. */
    ValueId (*make_constant)(Rewrite *rewrite, const Abstract *known);
    /* A visible value that can stand in for the first output, as for an unwrapped optional or a
     * cast to the same type. Else NO_VALUE. The hook itself minds aliasing. */
    ValueId (*same_as)(Rewrite *rewrite, const Node *node);

    /* Whether the node is just a constant already, so that folding leaves it alone. */
    bool (*is_constant)(Rewrite *rewrite, const Node *node);
    /* For a format in which a block's outputs keep their names, and must each come from a node of
     * that block: its operator that only copies. Without it, any visible value may be an output. */
    const Op *(*copy_op)(Rewrite *rewrite);
    /* For a model input whose option gave it a value, or said whether it is present. Gives the
     * input that takes its place, or NO_VALUE. Without it the signature stays, and only uses are
     * folded. */
    ValueId (*resolve_input)(Rewrite *rewrite, ValueId input);
    /* Whole passes that are all the format's own. */
    void (*simplify_reshapes)(Rewrite *rewrite);
    void (*rebuild_sizes)(Rewrite *rewrite);
    /* Before the first pass and after the last. */
    void (*begin)(Rewrite *rewrite);
    void (*finish)(Rewrite *rewrite);
    /* Tensors are plain values, with no identity or device, so equal ones are interchangeable. */
    bool has_plain_tensors;
} Editor;

typedef struct {
    ValueId replacement;
    uint32_t home; /* One more than the id of the block whose node produced it in this sweep. */
    uint32_t output_count; /* How often it is an output of the open blocks. */
} ValueState;

typedef struct {
    uint32_t hash, item;
} Memory;

struct Rewrite {
    Arena *arena; /* The model's. */
    Model *model;
    Analysis *analysis;
    const Editor *editor;
    void *editor_state;
    const Dialect *dialect;
    const InferOptions *options;
    ValueId first_new_value;
    bool changed;

    VEC(const Abstract *) known; /* The analysis's `values`. */
    VEC(ValueState) states;
    const struct Sweep *sweep;
    Block *root, *block; /* The graph or function being swept, and the innermost open block. */
    Table memory_index;
    VEC(Memory) memories;
};

/* Analyses the model, which it then owns. It borrows the dialect and options until the finish. */
Rewrite *rewrite_begin(Model *model, const Editor *editor, const Dialect *dialect,
                       const InferOptions *options);
void rewrite_analyze(Rewrite *rewrite); /* Again, for a pass that cannot keep the analysis true. */
Analysis *rewrite_finish(Rewrite *rewrite);

/* Never NULL: for NO_VALUE, or a value that no run reaches, it is of unknown kind. */
const Abstract *rewrite_known(const Rewrite *rewrite, ValueId id);

static inline bool sizes_are_equal(Expr a, Expr b)
{
    return a == b && a != EXPR_UNKNOWN;
}

/* Whether two values are tensors whose shapes are known to be equal. */
bool rewrite_same_shape(const Rewrite *rewrite, ValueId a, ValueId b);

/* Whether the node, or any node in its blocks, has EFFECT_OBSERVABLE. */
bool rewrite_is_observable(Rewrite *rewrite, const Node *node);

/* A walk over every node, outer ones first, in which the blocks are built anew. */
typedef struct Sweep {
    /* Any may be NULL. False drops the node. So does replacing all its outputs, unless it is
     * observable. */
    bool (*visit)(Rewrite *rewrite, Node *node, void *user);
    void (*enter)(Rewrite *rewrite, Block *block, void *user);
    void (*leave)(Rewrite *rewrite, Block *block, void *user);
    void *user;
} Sweep;

void rewrite_sweep(Rewrite *rewrite, Sweep sweep);

/* The rest is for use during a sweep. Each that changes something sets `changed`. */

/* The name need not be unique, and may be empty: a format's writer or `finish` sees to that. */
ValueId rewrite_add_value(Rewrite *rewrite, Str name, const Abstract *known);
/* A constant of the graph or function being swept. */
ValueId rewrite_add_constant(Rewrite *rewrite, Str name, Literal literal, const Abstract *known);
/* Puts a node before the one being visited, and makes it the producer of its outputs. */
void rewrite_emit(Rewrite *rewrite, Node *node);
/* Makes and emits a node with one new output, which it returns. */
ValueId rewrite_emit_new(Rewrite *rewrite, const Op *op, const ValueId *inputs, size_t input_count,
                         Str name, const Abstract *known);
/* Visits another block's nodes as the open block's own, and takes over its constants. */
void rewrite_splice(Rewrite *rewrite, Block *block);
/* Later uses of `from`, which is defined in the open block, read `to`. */
void rewrite_replace(Rewrite *rewrite, ValueId from, ValueId to);
ValueId rewrite_resolve(const Rewrite *rewrite, ValueId id); /* What has replaced it, or itself. */
void rewrite_set_input(Rewrite *rewrite, Node *node, size_t index, ValueId id);

/* Puts an item into `memory_index`, until the open block ends. */
void rewrite_remember(Rewrite *rewrite, uint64_t hash, uint32_t item);
void rewrite_forget(Rewrite *rewrite, uint32_t kept_count);

#endif
