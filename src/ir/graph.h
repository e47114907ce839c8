/* The one graph form that every reader produces.
 *
 * Each value is defined once: as a block's input, as a constant, or by a node. A block's nodes
 * come in an order that runs, and may read the values of enclosing blocks. Names and weights are
 * slices of the input, which must outlive the model. */
#ifndef SHAPEC_IR_GRAPH_H
#define SHAPEC_IR_GRAPH_H

#include "base/table.h"
#include "base/vec.h"
#include "ir/literal.h"
#include "sym/expr.h"

typedef uint32_t ValueId;
typedef VEC(ValueId) ValueIdVec;
#define NO_VALUE ((ValueId)0) /* An input or output that is left out. */

typedef struct Node Node;
typedef struct Function Function;

typedef struct {
    Str name;             /* Empty for one that a reader made up; reports leave those out. */
    Node *producer;       /* NULL for an input or a constant. */
    const Type *declared; /* May be NULL. */
    /* A weight or a literal argument. On a block's input, a default that the caller may replace. */
    const Literal *constant;
} Value;

/* An operator, interned: nodes that use the same one share it. */
typedef struct {
    Str domain;      /* "" for ONNX's own, "com.microsoft", "aten", "prim", "caffe2". */
    Str name;        /* "Conv", "add". */
    Str overload;    /* "Tensor". Empty where the format gives none. */
    int64_t version; /* Of its domain's operator set, where it is used; else 0. */
    uint32_t id;
    Function *function; /* Its definition in the model, if any. */
} Op;

typedef struct {
    Str name;
    Literal value;
} Attribute;

enum {
    NODE_HAS_BLOCKS = 1 << 0,     /* Some attribute is a LITERAL_BLOCK. */
    NODE_HAS_REFERENCES = 1 << 1, /* Some attribute is a LITERAL_REFERENCE. */
    NODE_HAS_KEYWORDS = 1 << 2,   /* It is the head of a KeywordNode. */
    NODE_CHANGED = 1 << 3,        /* Its operator or attributes are not those of `source`. */
    NODE_KEEPS_FORM = 1 << 4,     /* What a runtime does depends on it, so passes leave it alone. */
};

struct Node {
    const Op *op;
    Str name; /* May be empty. */
    ValueId *inputs, *outputs;
    Attribute *attributes;
    uint32_t input_count, output_count, attribute_count;
    uint32_t flags;
    Str source;              /* Its bytes in the file. Empty if a pass made it. */
    struct NodePlace *place; /* Only while the model is edited. */
};

/* A node that passes its inputs by name, as in a .pt2. An empty name is positional. */
typedef struct {
    Node node;
    const Str *keywords;
} KeywordNode;

typedef VEC(Node *) NodeVec;

struct Block {
    uint32_t id;
    Str name;
    ValueIdVec inputs, outputs;
    ValueIdVec constants; /* Those that are not also inputs. */
    NodeVec nodes;
    Str source;
};

struct Function {
    const Op *op;
    Block *body;
    Attribute *defaults; /* For the attributes that a call leaves out. */
    uint32_t default_count;
};

/* A condition that the file itself puts on its input symbols. */
typedef struct {
    Str expression; /* In the syntax of sym/parse.h. Empty for one that has no such form. */
    Interval range; /* Of its value: 1..1 for a condition, and otherwise open at one end. */
    Str origin;     /* Reported in place of a node. */
} Constraint;

struct Provenance;

typedef struct Model {
    Arena *arena;
    Str path;   /* For messages. Terminated. */
    Str source; /* The whole input. */
    Block *graph;
    VEC(Value) values; /* By ValueId. */
    VEC(Op *) ops;
    Table op_index;
    VEC(Function *) functions;
    VEC(Constraint) constraints;
    /* Where nodes overwrite variables: by ValueId, the last value of the same name. Else NULL. */
    const ValueId *final_values;
    uint32_t block_count;
    bool is_rewritten; /* By a pass: any value may have a new name, and any node new inputs. */
    /* The program refuses an input whose rank or sizes differ from the declared ones, as a .pt2
     * does. */
    bool enforces_input_shapes;
    /* Where in its author's code a node came from (ir/provenance.h). May be NULL. */
    struct Provenance (*provenance_of)(const struct Model *model, const Node *node);
    void *format_data; /* What the reader keeps for its writer. */
} Model;

/* With an empty top-level graph. */
Model *model_new(Arena *arena, Str path, Str source);
/* A copy to edit, with the same ids. It shares names, types, tensors and `format_data`. */
Model *model_copy(Arena *arena, const Model *model);
Block *model_add_block(Model *model);
Op *model_intern_op(Model *model, Str domain, Str name, Str overload, int64_t version);

static inline ValueId model_add_value(Model *model, Str name)
{
    VEC_RESERVE(model->arena, &model->values, (size_t)model->values.count + 1);
    model->values.items[model->values.count] = (Value){.name = name};
    return model->values.count++;
}

/* Valid until the next model_add_value. */
static inline Value *model_value(const Model *model, ValueId id)
{
    return &model->values.items[id];
}

static inline ValueId model_final_value(const Model *model, ValueId id)
{
    return model->final_values ? model->final_values[id] : id;
}

/* Its inputs and outputs are NO_VALUE, and it is in no block yet. */
Node *node_new(Model *model, const Op *op, size_t input_count, size_t output_count);
const Literal *attributes_find(const Attribute *attributes, size_t count, Str name); /* Or NULL. */

static inline ValueId node_input(const Node *node, size_t index) /* NO_VALUE past the end. */
{
    return index < node->input_count ? node->inputs[index] : NO_VALUE;
}

/* An attribute of another kind counts as absent. */
const Literal *node_attribute(const Node *node, const char *name, LiteralKind kind); /* Or NULL. */
int64_t node_int(const Node *node, const char *name, int64_t otherwise);
double node_float(const Node *node, const char *name, double otherwise);
Str node_string(const Node *node, const char *name, const char *otherwise);

/* These borrow their strings. */
Attribute int_attribute(const char *name, int64_t value);
Attribute float_attribute(const char *name, double value);
Attribute string_attribute(const char *name, const char *value);
Attribute ints_attribute(Arena *arena, const char *name, const int64_t *values, size_t count);

/* The block that the node's attribute number `index` holds, or NULL. */
static inline Block *node_block_at(const Node *node, size_t index)
{
    const Literal *value = &node->attributes[index].value;
    return value->kind == LITERAL_BLOCK ? value->block : NULL;
}

/* Calls `visit` for each value that a node reads, in its blocks too, their own values included. */
void node_visit_reads(const Node *node, void (*visit)(void *user, ValueId id), void *user);

/* How reports call a node: its name, else its first named output, else its operator. */
Str node_label(const Model *model, const Node *node);
void op_print(Text *text,
              const Op *op); /* "Conv", "com.microsoft::Attention", "aten::add.Tensor" */
/* `node "head" (MatMul)`, and its module and source line if the file has them. */
void node_print(Text *text, const Model *model, const Node *node);
/* Fails with the file, the node and the message. */
_Noreturn void node_fail(const Model *model, const Node *node, ErrorKind kind, const char *format,
                         ...) PRINTF_LIKE(4, 5);
/* Starts such an error, for error_append. */
void node_error_begin(const Model *model, const Node *node, ErrorKind kind);

#endif
