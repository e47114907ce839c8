/* Constants in a file: stored tensors and the values of attributes. */
#ifndef SHAPEC_IR_LITERAL_H
#define SHAPEC_IR_LITERAL_H

#include "ir/type.h"

typedef struct Block Block;
typedef struct Tensor Tensor;

/* Gives all the elements, dense, row-major and little-endian, or an empty slice if they cannot be
 * had. What it must decode goes in `arena`. */
typedef Str (*TensorLoader)(const Tensor *tensor, Arena *arena);

/* Writes `count` elements in that form, from element number `first` on. Its temporaries go in
 * `scratch`. */
typedef void (*TensorComputer)(const Tensor *tensor, size_t first, size_t count, char *out,
                               Arena *scratch);

/* A reader may make it the first member of a larger structure, for its loader. */
struct Tensor {
    DType dtype;
    Device device;
    Tristate requires_grad;
    int rank;
    const int64_t *sizes; /* None is negative. */
    Str data;             /* The elements, if the file holds them in the loader's form. */
    TensorLoader load;    /* Otherwise this, or NULL. */
    Str source;           /* Its bytes in the file, for the writer. Empty if a pass made it. */
    /* A computed tensor has this in place of the last three. Its elements are made each time that
     * they are needed, so that a folded model's weights are never all in memory. */
    TensorComputer compute;
    size_t part_size; /* How many elements are best computed at once. */
};

/* Without elements. NULL unless `type` is a tensor whose sizes are numbers. */
Tensor *tensor_of_type(Arena *arena, const Type *type);
int64_t tensor_count(const Tensor *tensor);     /* Saturates. */
int64_t tensor_byte_size(const Tensor *tensor); /* Saturates. 0 for strings. */

static inline bool tensor_is_computed(const Tensor *tensor)
{
    return tensor->compute != NULL;
}

/* False if the elements are missing or too few, or their type is narrower than a byte. */
bool tensor_data(const Tensor *tensor, Arena *arena, Str *data);
/* Some of those elements. Fails if they cannot be had. */
const char *tensor_part(const Tensor *tensor, size_t first, size_t count, Arena *arena);
/* Hands all the elements to `sink`, a piece at a time, and then releases what it put in `scratch`.
 * A piece holds whole elements, and is valid during the call. Fails if they cannot be had. */
typedef void (*TensorSink)(void *user, Str piece);
void tensor_stream(const Tensor *tensor, Arena *scratch, TensorSink sink, void *user);
/* One element of such data. False if the type or the value does not fit the result. */
bool tensor_int_at(DType dtype, Str data, size_t index, int64_t *value);
bool tensor_float_at(DType dtype, Str data, size_t index, double *value);

typedef enum __attribute__((packed)) {
    LITERAL_NONE,
    LITERAL_INT,
    LITERAL_BOOL, /* In `integer`. */
    LITERAL_FLOAT,
    LITERAL_STRING,
    LITERAL_DEVICE,
    LITERAL_INTS,
    LITERAL_BOOLS, /* In `integers`. */
    LITERAL_FLOATS,
    LITERAL_STRINGS,
    LITERAL_TENSOR,
    LITERAL_BLOCK,
    LITERAL_TYPE,
    LITERAL_REFERENCE, /* In a function: `string` names the caller's attribute. */
    LITERAL_OTHER,     /* Nothing that shapec reads. `string` holds its bytes. */
} LiteralKind;

typedef struct {
    LiteralKind kind;
    uint32_t count; /* Of a list. */
    union {
        int64_t integer;
        double real;
        Str string;
        Device device;
        const int64_t *integers;
        const double *reals;
        const Str *strings;
        const Tensor *tensor;
        Block *block;
        const Type *type;
    };
} Literal;

const char *literal_kind_name(LiteralKind kind); /* "an integer", "a list of floats" */
/* Tensors, blocks and types are equal only to themselves. */
bool literal_equal(const Literal *a, const Literal *b);
uint64_t literal_hash(const Literal *literal);

#endif
