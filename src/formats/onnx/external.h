/* Tensor data that lies in files beside an ONNX model. */
#ifndef SHAPEC_FORMATS_ONNX_EXTERNAL_H
#define SHAPEC_FORMATS_ONNX_EXTERNAL_H

#include "formats/onnx/file.h"

/* Fails unless the tensor names a file within the model's folder. */
void external_check(const OnnxTensor *tensor);
Str external_load(const Tensor *tensor, Arena *arena);

bool path_is_memory(Str path);
/* Up to the last slash, which it includes. */
Str path_folder(Str path);
const char *path_join(Arena *arena, Str folder, Str name);
/* Whether a relative path, as it is spelt, stays within its folder. */
bool location_is_inside(Str location);
/* The real path of a data file. NULL if it is missing, or links lead it out of the folder. */
const char *external_resolve(Arena *arena, const OnnxFile *file, Str location);

#endif
