/* What the parts of the ONNX writer share. */
#ifndef SHAPEC_FORMATS_ONNX_WRITER_H
#define SHAPEC_FORMATS_ONNX_WRITER_H

#include "formats/onnx/external.h"
#include "infer/analysis.h"
#include "infer/namesakes.h"

/* The bytes of a weight, which are read or computed only when the file gets that far. The rope's
 * piece of this number is an empty one that stands for them. */
typedef struct {
    uint32_t piece;
    const Tensor *tensor;
} PendingWeight;

/* The contents of a file. The rope's size counts the pending weights. */
typedef struct {
    ProtoWriter out;
    VEC(PendingWeight) pending;
} LazyFile;

void lazy_file_add_weight(LazyFile *file, const Tensor *tensor);
/* Hands over all the bytes in order, holding one weight in memory at most. The sink may end it
 * early through `is_done`. */
void lazy_file_stream(const LazyFile *file, TensorSink sink, void *user, const bool *is_done);
Rope lazy_file_complete(LazyFile *file); /* With every weight in memory. */

typedef enum {
    PLACE_UNCHANGED,
    PLACE_INSIDE,  /* In the model's own file. */
    PLACE_RENAMED, /* Where it was, in a copy of its data file called `location`. */
    PLACE_MOVED,   /* At `offset` in a new data file called `location`. */
} PlaceKind;

/* Where the data of a tensor goes, if it is external or large enough to become so. */
typedef struct {
    const Tensor *tensor;
    PlaceKind kind;
    Str location;
    int64_t offset;
} Place;

/* A first pass of the writer lists the places. A second finds them changed, in the same order. */
typedef struct {
    VEC(Place) list;
    uint32_t next;
} Places;

typedef enum {
    ROLE_INNER,
    ROLE_MODEL_INPUT,
    ROLE_SPECIFIED_INPUT, /* One whose type an option replaces. */
    ROLE_MODEL_OUTPUT,
} Role;

/* What a model is annotated from. */
typedef struct {
    const Analysis *proved;     /* It rests on no axis name and on no assumption. */
    const Analysis *reported;   /* The caller's, whose sizes read better. It may be the same one. */
    bool has_new_inputs;        /* So the file's own annotations may be stale. */
    const Namesakes *namesakes; /* Of `proved`. */
} Annotations;

/* One size, and one value, in both of those analyses. Either part may be unknown, or NULL. */
typedef struct {
    Expr proved, reported;
} Sizes;

typedef struct {
    const Abstract *proved, *reported;
} Knowledge;

const Annotations *annotations_of(Arena *arena, const Analysis *analysis);
/* What to write for a size that the file gave as `old`. Its text may lie in the scratch arena. */
DeclaredSize annotated_size(const Annotations *annotations, Sizes size, DeclaredSize old,
                            Role role);

/* A ValueInfoProto's `type`, kept because many values share one. */
typedef struct {
    Knowledge value;
    Text text;
} TypeField;

/* Likewise a whole field for one size of an inner value. */
typedef struct {
    Sizes size;
    Text text;
} DimensionField;

enum { TYPE_FIELD_COUNT = 1 << 11, DIMENSION_FIELD_COUNT = 1 << 6 };

typedef struct {
    LazyFile output;
    Arena *arena;
    const Annotations *annotations;
    const Model *model;
    const OnnxFile *file;
    Places *places;                   /* NULL if all data stays where it is. */
    TypeField *type_fields;           /* By Abstract id, modulo TYPE_FIELD_COUNT. */
    DimensionField *dimension_fields; /* By a hash of the size. */
    Op constant_op;
    uint32_t *op_scopes; /* By Op id: the last graph or function, from 1, that had such a node. */
    uint32_t scope;
    VEC(const Op *) scope_ops;
} Writer;

LazyFile write_model(Arena *arena, const Annotations *annotations, Places *places);
void write_graph(Writer *writer, uint32_t number, const Block *block);
void write_node(Writer *writer, uint32_t number, const Node *node);

/* Copies a field of a message from the input, giving each tensor within it its place. */
void write_old_field(Writer *writer, MessageKind outer, ProtoField field);
/* A TensorProto or a SparseTensorProto. An empty name leaves it the one it has. */
void write_tensor(Writer *writer, uint32_t number, const Tensor *tensor, Str name);

static inline bool tensor_is_sparse(const Tensor *tensor)
{
    return tensor->source.size && ((const OnnxTensor *)tensor)->is_sparse;
}

/* The TypeProto of a declared type. One that a pass made is encoded in the writer's arena. */
Str type_message(const Writer *writer, const Type *type);
/* A ValueInfoProto's `type`, with the notes of the TypeProto `old`, which may be empty. False,
 * leaving the text as it was, if ONNX has no type for so little knowledge. */
bool write_type(const Writer *writer, Text *text, Knowledge value, Str old, Role role);
/* The fields of a message but those whose numbers are bits of `replaced`. */
void copy_notes(const ProtoFile *proto, Text *text, Str old, uint32_t replaced);
#define NUMBER(number) ((uint32_t)1 << (number))

/* The lists of a graph that name its values. write_value_infos also serves a function. */
void write_inputs(Writer *writer, uint32_t number, const Block *block);
void write_outputs(Writer *writer, uint32_t number, const Block *block);
void write_value_infos(Writer *writer, uint32_t number, const Block *block);
void write_quantization_notes(Writer *writer, uint32_t number, const Block *block);

#endif
