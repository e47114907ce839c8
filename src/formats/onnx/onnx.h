/* ONNX models: reading, writing, and the standard operators. */
#ifndef SHAPEC_FORMATS_ONNX_ONNX_H
#define SHAPEC_FORMATS_ONNX_ONNX_H

#include "base/output.h"
#include "lang/registry.h"

/* Borrows `bytes`. A `path` in angle brackets, such as "<bytes>", stands for input from memory,
 * whose external data is never opened.
 *
 * The domain "ai.onnx" becomes "". An operator whose domain is not imported has version 0. Constant
 * nodes stay nodes, and a sparse tensor is a LITERAL_TENSOR of its dense shape. */
Model *onnx_read(Arena *arena, Str path, Str bytes);

/* The analysis's model, annotated. The rope points into the input and into `arena`. References to
 * external data stay as they are. */
Rope onnx_write(Arena *arena, const Analysis *analysis);

/* The same into a file, with external data that works from there. A model past 2 GB gets some. */
void onnx_save(Arena *owner, const Analysis *analysis, const char *path, Progress progress);
/* Gives the path of each file of external data that the model names: the real one, if it exists. */
void onnx_visit_data_files(Arena *arena, const Model *model,
                           void (*visit)(void *user, const char *path), void *user);

/* `registry` gives the rules of other domains. */
Dialect onnx_dialect(Registry *registry);
LoaderTest onnx_loader_test(const Op *op);
void onnx_visit_operators(OperatorVisitor visit, void *user); /* The standard ones. */

extern const struct Editor onnx_editor;

#endif
