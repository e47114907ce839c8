/* A type as a file or an option declares it. */
#ifndef SHAPEC_IR_TYPE_H
#define SHAPEC_IR_TYPE_H

#include "ir/dtype.h"

enum { RANK_UNKNOWN = -1 };

typedef enum __attribute__((packed)) {
    TYPE_ANY,
    TYPE_TENSOR,
    TYPE_SCALAR, /* A Python int, float or bool, by `dtype`; any number if that is unknown. */
    TYPE_STRING,
    TYPE_DEVICE,
    TYPE_NONE,
    TYPE_LIST,     /* One member: the element. */
    TYPE_OPTIONAL, /* One member. */
    TYPE_MAP,      /* One member: the value. `dtype` is the key's. */
    TYPE_TUPLE,
} TypeKind;

typedef struct {
    int64_t size; /* Negative where no number is given. */
    Str text;     /* Then a name, an expression, or nothing. */
} DeclaredSize;

typedef struct Type {
    TypeKind kind;
    DType dtype;
    Device device;
    Tristate requires_grad;
    bool is_sparse;
    int rank; /* Of a tensor. A scalar has 1 if `sizes` states its value, and otherwise 0. */
    uint32_t member_count;
    const DeclaredSize *sizes;
    const struct Type *members;
    Str source; /* As the file spells it, for the writer. */
} Type;

#endif
