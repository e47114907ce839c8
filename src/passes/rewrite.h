/* A model that is being edited.
 *
 * The model is analysed once, before the edits, and they keep that analysis true: a value means the
 * same for as long as it exists, and a new node is inferred by its rule. Every value has a list of
 * its uses. Change a node's inputs, or a block's nodes and outputs, only through these functions.
 */
#ifndef SHAPEC_PASSES_REWRITE_H
#define SHAPEC_PASSES_REWRITE_H

#include "infer/analysis.h"

typedef struct Rewrite Rewrite;
typedef struct GraphPass GraphPass;

/* What the passes must respect in a node. They look into its blocks themselves. */
enum {
    /* Two such nodes may differ on equal inputs: it is random, has no rule, or reads something that
     * is changed in place. It is never merged. */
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

/* What editing needs to know of a format. */
typedef struct Editor {
    const GraphPass *const *passes; /* In their usual order. NULL ends the list. */
    unsigned (*effects)(Rewrite *rewrite, const Node *node);
    /* Whether the node is a two-way branch. */
    bool (*as_branches)(const Node *node, Branches *branches);
    /* Gives NO_VALUE if the format has no constant of that kind. `known` is none, a scalar or a
     * tensor whose contents are all constant, or a list of such scalars. */
    ValueId (*make_constant)(Rewrite *rewrite, const Abstract *known);
    /* Before the first pass and after the last. Either may be NULL. */
    void (*begin)(Rewrite *rewrite);
    void (*finish)(Rewrite *rewrite);
    /* Tensors are plain values, with no identity or device, so equal ones are interchangeable. */
    bool has_plain_tensors;
} Editor;

/* One place where a value is read: an input of a node, or an output of a block. */
typedef struct Use {
    Node *node;   /* NULL for a block's output. */
    Block *block; /* The block whose output it is. NULL for a node's input. */
    uint32_t index;
    struct Use *previous, *next;
} Use;

/* Where a node stands while its model is edited. */
struct NodePlace {
    Block *block; /* NULL once the node is erased. */
    Node *previous, *next;
    Use *uses; /* One for each input. */
};

typedef struct {
    Use *first_use;
    uint32_t use_count;
    uint32_t output_count; /* How many of the uses are outputs of blocks. */
    ValueId stands_for;    /* For a new value: an equal one that it replaced. */
    bool is_pinned, is_input;
    bool has_new_use;
    bool has_new_meaning; /* Since rewrite_set_known. */
} ValueState;

typedef struct {
    Block *block;
    Node *first, *last;
    Node *owner; /* The node that holds the block. NULL for the graph and for a function's body. */
    Use *output_uses;
    Tristate is_observable; /* Of a function's body, once asked. */
    bool is_stale;          /* The block's `nodes` lag behind this list, until rewrite_settle. */
} BlockState;

/* How far a sweep has come in one block. */
typedef struct Cursor {
    Node *done; /* NULL at the start. */
    struct Cursor *outer;
} Cursor;

typedef struct {
    uint32_t hash, item;
} Memory;

struct Rewrite {
    Arena *arena; /* The model's. */
    Model *model;
    /* What edits rest on. It trusts no axis name and no assumption that an input could break. */
    Analysis *analysis;
    Analysis *reported; /* The usual analysis, for the user. It may be the same one. */
    const Editor *editor;
    const Dialect *dialect;
    const InferOptions *options;
    /* For a format in which a block's outputs keep their names, and must each come from a node of
     * that block: its operator that only copies. Without it, any visible value may be an output. */
    const Op *copy_op;
    void *user; /* For whoever runs the passes, to hand them options. */
    ValueId first_new_value;
    bool changed; /* Set by every edit that an output could notice. Adding a node is not one. */

    /* New nodes go into `block` before `position`, or at its end if that is NULL. */
    Block *block;
    Node *position;

    VEC(const Abstract *) known; /* The analysis's `values`. */
    VEC(ValueState) states;      /* By ValueId. */
    VEC(BlockState) blocks;      /* By Block id. */
    NodeVec maybe_unused;
    ValueId first_trial_value; /* The first that was made since rewrite_erase_unused last ran. */
    Cursor *cursor;
    int call_depth;
    Table memory_index;
    VEC(Memory) memories;
};

/* Analyses the model, which it then owns. It borrows the dialect and options until the finish. */
Rewrite *rewrite_begin(Model *model, const Editor *editor, const Dialect *dialect,
                       const InferOptions *options);
/* Analyses the model again, after edits that changed what its values mean. */
void rewrite_analyze(Rewrite *rewrite);
/* The reported analysis, with the original's conditions and the new model's values. */
Analysis *rewrite_finish(Rewrite *rewrite);

/* What is known */

/* Never NULL: for NO_VALUE, or a value that no run reaches, it is of unknown kind. */
const Abstract *rewrite_known(const Rewrite *rewrite, ValueId id);
Shape rewrite_shape(const Rewrite *rewrite, ValueId id); /* Of unknown rank unless a tensor. */

static inline bool sizes_are_equal(Expr a, Expr b)
{
    return a == b && a != EXPR_UNKNOWN;
}

/* Whether two values are tensors whose shapes are known to be equal. */
bool rewrite_same_shape(const Rewrite *rewrite, ValueId a, ValueId b);
bool rewrite_has_option(const Rewrite *rewrite, ValueId input); /* Whether `--input` names it. */
/* Whether the node calls a function, rather than an operator of the same name. */
bool rewrite_is_call(const Rewrite *rewrite, const Node *node);
/* The tensor that a value always is. NULL for any other, and for an input's default. */
const Tensor *rewrite_tensor(const Rewrite *rewrite, ValueId id);
/* The elements of a small integer or boolean tensor, if all are constant and there are at most
 * `capacity`. Returns how many, or -1. */
int rewrite_ints(const Rewrite *rewrite, ValueId id, int64_t *values, int capacity);
/* Whether the node, or any node in its blocks or its function, has EFFECT_OBSERVABLE. */
bool rewrite_is_observable(Rewrite *rewrite, const Node *node);

/* Definitions and uses */

static inline Node *rewrite_producer(const Rewrite *rewrite, ValueId id)
{
    return model_value(rewrite->model, id)->producer;
}

/* The others follow through `next`, in no particular order. */
static inline Use *rewrite_first_use(const Rewrite *rewrite, ValueId id)
{
    return rewrite->states.items[id].first_use;
}

static inline uint32_t rewrite_use_count(const Rewrite *rewrite, ValueId id)
{
    return rewrite->states.items[id].use_count;
}

static inline bool rewrite_is_output(const Rewrite *rewrite, ValueId id) /* Of any block. */
{
    return rewrite->states.items[id].output_count;
}

/* Whether the node that made the value is gone. */
static inline bool rewrite_is_erased(const Rewrite *rewrite, ValueId id)
{
    const Node *producer = rewrite_producer(rewrite, id);
    return producer && !producer->place->block;
}

/* Counts the value as an output, for something outside the graph that names it. It is then never
 * removed, replaced or renamed. */
void rewrite_pin(Rewrite *rewrite, ValueId id);
/* Whether nothing uses its outputs, and it is not observable. */
bool rewrite_is_unused(Rewrite *rewrite, const Node *node);
/* The node that reads the value, if that is its one use. Else NULL. */
Node *rewrite_only_reader(const Rewrite *rewrite, ValueId id);
/* The node that makes the value, if it would go along with `reader`: nothing else uses the value,
 * both are in one block, and it need not keep its form. Else NULL. */
Node *rewrite_private_producer(const Rewrite *rewrite, const Node *reader, ValueId id);

/* Adding. A name need not be unique, and may be empty. */

void rewrite_insert_before(Rewrite *rewrite, Node *node);
void rewrite_insert_after(Rewrite *rewrite, Node *node);
void rewrite_insert_at_start(Rewrite *rewrite, Block *block);
void rewrite_insert_at_end(Rewrite *rewrite, Block *block);

/* A node to add. */
typedef struct {
    const Op *op;
    const ValueId *inputs;
    size_t input_count;
    const Attribute *attributes; /* The array is copied, but not what its items point at. */
    size_t attribute_count;
    size_t output_count; /* 0 stands for 1. */
} NodeDraft;

/* For a draft: `(NodeDraft){op, INPUTS(x, y), ATTRIBUTES(int_attribute("axis", 1))}`. */
#define INPUTS(...)                                                                                \
    .inputs = (const ValueId[]){__VA_ARGS__},                                                      \
    .input_count = sizeof((const ValueId[]){__VA_ARGS__}) / sizeof(ValueId)
#define ATTRIBUTES(...)                                                                            \
    .attributes = (const Attribute[]){__VA_ARGS__},                                                \
    .attribute_count = sizeof((const Attribute[]){__VA_ARGS__}) / sizeof(Attribute)

/* Adds a node, whose rule infers its outputs. They are unknown if the rule refuses the node. */
Node *rewrite_add_node(Rewrite *rewrite, NodeDraft draft);
/* The same, giving the first output. */
ValueId rewrite_add(Rewrite *rewrite, NodeDraft draft);
/* The same for a node with one output, of which the caller knows more than its rule could. */
ValueId rewrite_add_known(Rewrite *rewrite, NodeDraft draft, const Abstract *known);

/* A constant of the graph or function that is being edited. The tensor may have any size, and must
 * live as long as the model. If it has a loader, a large one is not read until it is written. */
ValueId rewrite_add_tensor(Rewrite *rewrite, Str name, const Tensor *tensor);
/* A value that nothing defines yet, to become an input or the output of a node built by hand.
 * `known` may be NULL. */
ValueId rewrite_add_value(Rewrite *rewrite, Str name, const Abstract *known);
/* Puts a node that was built by hand, with its blocks, at the position. Nothing is inferred. */
void rewrite_place(Rewrite *rewrite, Node *node);
/* Makes a block that was built by hand editable, though no node holds it. */
void rewrite_adopt_block(Rewrite *rewrite, Block *block);

/* Changing */

/* Every use of `from` reads `to`, which equals it and is defined before them all. The node that
 * makes `to` is left alone. An output of a block keeps its name, which may take a copy; one of a
 * type that runtimes cannot copy stays as it is. */
void rewrite_replace(Rewrite *rewrite, ValueId from, ValueId to);
/* Replaces each output by one of `values`, even where that takes such a copy, and erases the node.
 */
void rewrite_replace_node(Rewrite *rewrite, Node *node, const ValueId *values);
void rewrite_set_use(Rewrite *rewrite, Use *use, ValueId id);
void rewrite_set_input(Rewrite *rewrite, Node *node, size_t index, ValueId id);
void rewrite_set_operands(Rewrite *rewrite, Node *node, const ValueId *ids, size_t count);
/* Gives a node another operator, inputs and attributes. Its outputs must mean what they did. */
void rewrite_change(Rewrite *rewrite, Node *node, NodeDraft draft);
void rewrite_set_attribute(Rewrite *rewrite, Node *node, Attribute attribute);
void rewrite_set_known(Rewrite *rewrite, ValueId id, const Abstract *known); /* A new meaning. */
/* Runs the node's rule again, after a change that gave its outputs another meaning. */
void rewrite_infer(Rewrite *rewrite, Node *node);
void rewrite_move(Rewrite *rewrite, Node *node);  /* To the position. */
void rewrite_erase(Rewrite *rewrite, Node *node); /* Nothing may use its outputs. */
/* Moves all of a block's nodes to the position, and its constants to the block there. What were its
 * outputs are returned, in the rewrite's arena. */
const ValueId *rewrite_splice(Rewrite *rewrite, Block *block);
void rewrite_set_inputs(Rewrite *rewrite, Block *block, const ValueId *ids, size_t count);
void rewrite_set_outputs(Rewrite *rewrite, Block *block, const ValueId *ids, size_t count);

/* Erases the nodes that edits have left without a use, and then those that only they used. */
void rewrite_erase_unused(Rewrite *rewrite);
/* Brings each block's `nodes` up to date. Every sweep and every pass ends with this. */
void rewrite_settle(Rewrite *rewrite);

/* Walking */

/* A walk over every node of the graph and the functions, in order, a node before its blocks. */
typedef struct {
    /* Any may be NULL. The position is before the node, or at the block's start or end. Nodes that
     * are added after the visited one are visited too. */
    void (*visit)(Rewrite *rewrite, Node *node, void *user);
    void (*enter)(Rewrite *rewrite, Block *block, void *user);
    void (*leave)(Rewrite *rewrite, Block *block, void *user);
    void *user;
    /* Each visit ends with rewrite_erase_unused, so use counts are exact and an attempt that was
     * given up leaves nothing behind. With this, only a visited node that lost its uses goes. */
    bool keeps_unused;
} Sweep;

void rewrite_sweep(Rewrite *rewrite, Sweep sweep);
void rewrite_sweep_block(Rewrite *rewrite, Block *block, const Sweep *sweep); /* Only this one. */

/* Puts an item into `memory_index`, until the sweep leaves the block. */
void rewrite_remember(Rewrite *rewrite, uint64_t hash, uint32_t item);
void rewrite_forget(Rewrite *rewrite, uint32_t kept_count);

#endif
