/* Caffe2 nets. */
#ifndef SHAPEC_FORMATS_CAFFE2_CAFFE2_H
#define SHAPEC_FORMATS_CAFFE2_CAFFE2_H

#include "ir/graph.h"
#include "lang/registry.h"

bool caffe2_detect(Str bytes);

/* Borrows both nets. `init_path.data` is NULL if there is no init net.
 *
 * Each write of a blob is a new value of the same name, and `final_values` links them. A fill of
 * the init net becomes a constant; its other operators become nodes with the overload "init". Any
 * blob that is read before it is written is an input without a type. */
Model *caffe2_read(Arena *arena, Str path, Str bytes, Str init_path, Str init_bytes);
bool caffe2_has_init_net(const Model *model);

Dialect caffe2_dialect(Arena *arena, Registry *registry);
/* "constant", "batch", "seq" or "unknown". */
const char *caffe2_kind_of_size(const Analysis *analysis, Expr size);

#endif
