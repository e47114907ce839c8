/* What the parts of the ONNX reader share. */
#ifndef SHAPEC_FORMATS_ONNX_READER_H
#define SHAPEC_FORMATS_ONNX_READER_H

#include "formats/onnx/file.h"
#include "formats/onnx/scope.h"

typedef struct {
    Model *model;
    OnnxFile *file;
    Arena *temporary;
    Names names;
    StrMap function_opsets; /* Of the function being read. */
    /* Layers repeat, so what was decoded is found again by its bytes. Nodes thus share their
     * attributes, and values their types. */
    StrMap node_index, type_index;
    VEC(const Node *) known_nodes;
    VEC(const Type *) known_types;
    VEC(Str) input_names, output_names; /* Of the nodes being read. */
} Reader;

/* The fields of one kind within a message. */
typedef struct {
    Str span; /* From the first to the last. */
    uint32_t count;
} FieldRun;

static inline void run_extend(FieldRun *run, Str field)
{
    if (!run->count++)
        run->span.data = field.data;
    run->span.size = (size_t)(field.data + field.size - run->span.data);
}

Op *read_op(Reader *reader, Str domain, Str name, Str overload);
Attribute *read_attributes(Reader *reader, FieldRun run, uint32_t number);
void read_nodes(Reader *reader, FieldRun run, uint32_t number, Block *block);
Block *read_subgraph(Reader *reader, Str message);
const Type *read_type(Reader *reader, Str message);

#endif
