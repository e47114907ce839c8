/* One OperatorDef: its fields, its arguments, and the constant that it makes if it is a fill. */
#ifndef SHAPEC_FORMATS_CAFFE2_OPERATOR_H
#define SHAPEC_FORMATS_CAFFE2_OPERATOR_H

#include "base/protobuf.h"
#include "ir/graph.h"

typedef VEC(Str) StrVec;

typedef struct {
    const ProtoFile *file;
    Str source, name, type;
    StrVec inputs, outputs, arguments;
} OperatorDef;

/* Reuses the vectors that `op` has in `arena`. */
void operator_parse(Arena *arena, const ProtoFile *file, Str message, OperatorDef *op);
Attribute *operator_attributes(Arena *arena, const OperatorDef *op); /* One for each argument. */

/* Whether it makes one blob from its arguments alone. */
bool operator_is_fill(const OperatorDef *op);
bool operator_has_given_values(const OperatorDef *op);
/* Of a fill. Only a few integers are decoded. */
const Literal *operator_constant(Arena *arena, const OperatorDef *op);

#endif
