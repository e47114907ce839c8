/* What the parts of the ONNX writer share. */
#ifndef SHAPEC_FORMATS_ONNX_WRITER_H
#define SHAPEC_FORMATS_ONNX_WRITER_H

#include "formats/onnx/file.h"
#include "infer/analysis.h"

/* A ValueInfoProto's `type`, kept because many values share one. */
typedef struct {
    const Abstract *value;
    Text text;
} TypeField;

enum { TYPE_FIELD_COUNT = 1 << 11 };

typedef struct {
    ProtoWriter out;
    Arena *arena;
    const Analysis *analysis;
    const Model *model;
    const OnnxFile *file;
    TypeField *type_fields; /* By Abstract id, modulo TYPE_FIELD_COUNT. */
} Writer;

typedef enum {
    ROLE_INNER,
    ROLE_MODEL_INPUT,
    ROLE_MODEL_OUTPUT,
} Role;

/* A ValueInfoProto, with all but the name and type taken from `old`, which may be empty. */
void write_annotation(Writer *writer, uint32_t number, ValueId id, Str old, Role role);
/* The value_info of a graph or a function. */
void write_value_infos(Writer *writer, uint32_t number, const Block *block);

void write_graph(Writer *writer, uint32_t number, const Block *block);
void write_node(Writer *writer, uint32_t number, const Node *node);
/* A TensorProto or a SparseTensorProto. An empty name leaves it the one it has. */
void write_tensor(Writer *writer, uint32_t number, const Tensor *tensor, Str name);

static inline bool tensor_is_sparse(const Tensor *tensor)
{
    return tensor->source.size && ((const OnnxTensor *)tensor)->is_sparse;
}

#endif
