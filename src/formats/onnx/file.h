/* What the reader keeps of an ONNX file, for loading tensors and for the writer. */
#ifndef SHAPEC_FORMATS_ONNX_FILE_H
#define SHAPEC_FORMATS_ONNX_FILE_H

#include "base/protobuf.h"
#include "base/strmap.h"
#include "formats/onnx/schema.h"
#include "ir/graph.h"

/* A model's `format_data`. */
typedef struct {
    ProtoFile proto;
    int64_t ir_version;
    StrMap opsets; /* Versions by domain. */
    Str signature; /* The part of the main graph that holds its inputs and outputs. */
    /* The main graph's lists, where they lie together and can be written as they are. Such nodes
     * are in order and have no subgraphs. */
    Str plain_nodes, plain_initializers;
    /* Those that `quantization_annotation` names, with their scales and zero points. */
    ValueIdVec annotated_values;
    /* Where external data may lie: the model's folder, and in a download cache also the one that
     * its link leads to. Both are real paths, and are empty for a model in memory. */
    Str folder, linked_folder;
    uint64_t external_size; /* Of the tensors that were read, in bytes. */
    bool may_have_external_data;
    bool has_quantization_notes;
    bool has_shared_initializer_names; /* With an input, or with each other. */
    bool has_unread_graphs;            /* In a list, which no standard operator takes. */
    bool has_notes; /* Some annotation holds more than a name and a type, or has a denotation. */
} OnnxFile;

/* Every Tensor that has a `source`. */
typedef struct {
    Tensor tensor;
    const OnnxFile *file;
    Str name;
    Str location;   /* Of external data. Otherwise empty. */
    int64_t offset; /* In that file. Negative if it is no valid number. */
    bool is_sparse;
} OnnxTensor;

static inline Str canonical_domain(Str domain)
{
    return str_is(domain, "ai.onnx") ? STR("") : domain;
}

static inline DType onnx_dtype(uint64_t number)
{
    return number <= DTYPE_LAST_ONNX ? (DType)number : DTYPE_UNKNOWN;
}

DeclaredSize onnx_read_dimension(const ProtoFile *proto, Str message, bool *has_notes);
OnnxTensor *onnx_read_tensor(Arena *arena, OnnxFile *file, Str message);
OnnxTensor *onnx_read_sparse_tensor(Arena *arena, OnnxFile *file, Str message);
void onnx_read_type(Arena *arena, OnnxFile *file, Str message, Type *type);
/* Fails, naming the weight, if its data is missing or too short. It does not load the data. */
void onnx_require_data(const Tensor *tensor);

/* Fails with the file's name before the message. */
_Noreturn void onnx_fail(const OnnxFile *file, ErrorKind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
