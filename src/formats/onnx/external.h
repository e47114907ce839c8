/* Tensor data that lies in files beside an ONNX model. */
#ifndef SHAPEC_FORMATS_ONNX_EXTERNAL_H
#define SHAPEC_FORMATS_ONNX_EXTERNAL_H

#include "formats/onnx/file.h"

/* Whether it is in angle brackets, as "<bytes>" is, and so stands for input from memory. */
bool path_is_memory(Str path);
const char *path_join(Arena *arena, Str folder, Str name);
/* Absolute, terminated and without links. Empty if nothing is there. */
Str real_path(Arena *arena, Str folder, Str name);
Str real_folder(Arena *arena, Str path); /* Of the folder that holds it, with a final separator. */
int64_t regular_file_size(const char *path); /* -1 for anything else. */

/* Notes the model's folder now, since the working directory may change before its data is read. */
void external_find_folders(Arena *arena, OnnxFile *file);
/* Sets the tensor's location, offset and loader. Fails unless the location is within the folder. */
void external_read(OnnxTensor *tensor);

/* The real path of a data file. NULL if it is missing, or links lead it out of the folder. */
const char *external_resolve(Arena *arena, const OnnxFile *file, Str location);
/* The real path of the file that holds all of a tensor's data. Fails if there is none. */
const char *external_require(Arena *arena, const OnnxTensor *tensor);
/* Hands over the data a piece at a time, whatever its element type. */
void external_stream(const OnnxTensor *tensor, Arena *scratch, TensorSink sink, void *user);

static inline bool tensor_is_external(const Tensor *tensor)
{
    return tensor->source.size && ((const OnnxTensor *)tensor)->location.size;
}

/* The messages that lie on a way from a model to a tensor. */
typedef enum {
    IN_MODEL,
    IN_TRAINING,
    IN_FUNCTION,
    IN_GRAPH,
    IN_NODE,
    IN_ATTRIBUTE,
    IN_SPARSE,
    IN_TENSOR,
    IN_NOTHING,
} MessageKind;

MessageKind kind_within(MessageKind outer, uint32_t tag);

#endif
