#include "ir/literal.h"

#include "base/context.h"
#include "base/hash.h"
#include "base/integer.h"

int64_t tensor_count(const Tensor *tensor)
{
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        if (!int_mul(count, tensor->sizes[axis], &count))
            count = INT64_MAX;
    return count;
}

int64_t tensor_byte_size(const Tensor *tensor)
{
    int64_t bits;
    if (!int_mul(tensor_count(tensor), dtype_bits(tensor->dtype), &bits))
        return INT64_MAX;
    return bits / 8 + (bits % 8 != 0);
}

Tensor *tensor_of_type(Arena *arena, const Type *type)
{
    if (!type || type->kind != TYPE_TENSOR || type->rank == RANK_UNKNOWN)
        return NULL;
    int64_t *sizes = NEW_ARRAY(arena, int64_t, (size_t)type->rank);
    for (int axis = 0; axis < type->rank; axis++) {
        sizes[axis] = type->sizes[axis].size;
        if (sizes[axis] < 0)
            return NULL;
    }
    Tensor tensor = {type->dtype, type->device, type->requires_grad, type->rank, .sizes = sizes};
    return arena_copy(arena, &tensor, sizeof tensor);
}

bool tensor_data(const Tensor *tensor, Arena *arena, Str *data)
{
    size_t width = (size_t)dtype_bits(tensor->dtype) / 8;
    if (!width)
        return false;
    if (tensor->compute) {
        size_t count = (size_t)tensor_count(tensor);
        *data = (Str){tensor_part(tensor, 0, count, arena), count * width};
        return true;
    }
    *data = tensor->load && !tensor->data.size ? tensor->load(tensor, arena) : tensor->data;
    return data->size / width >= (uint64_t)tensor_count(tensor);
}

const char *tensor_part(const Tensor *tensor, size_t first, size_t count, Arena *arena)
{
    size_t width = (size_t)dtype_bits(tensor->dtype) / 8;
    if (!count)
        return "";
    if (tensor->compute) {
        char *out = arena_alloc(arena, arena_array_size(arena, count, width));
        ArenaMark mark = arena_mark(arena);
        tensor->compute(tensor, first, count, out, arena);
        arena_release(arena, mark);
        return out;
    }
    Str data;
    if (!tensor_data(tensor, arena, &data))
        fail(arena->context, ERROR_IO, "a weight's elements can no longer be read");
    return data.data + first * width;
}

void tensor_stream(const Tensor *tensor, Arena *scratch, TensorSink sink, void *user)
{
    size_t width = (size_t)dtype_bits(tensor->dtype) / 8;
    size_t total = (size_t)tensor_count(tensor);
    size_t most = tensor->compute ? tensor->part_size : total;
    for (size_t first = 0; first < total; first += most) {
        size_t count = total - first < most ? total - first : most;
        ArenaMark mark = arena_mark(scratch);
        sink(user, (Str){tensor_part(tensor, first, count, scratch), count * width});
        arena_release(scratch, mark);
    }
}

static uint64_t bits_at(DType dtype, Str data, size_t index)
{
    size_t width = (size_t)dtype_bits(dtype) / 8;
    const unsigned char *bytes = (const unsigned char *)data.data + index * width;
    uint64_t bits = 0;
    for (size_t i = width; i-- > 0;)
        bits = bits << 8 | bytes[i];
    return bits;
}

bool tensor_int_at(DType dtype, Str data, size_t index, int64_t *value)
{
    if (dtype != DTYPE_BOOL && dtype_family(dtype) != FAMILY_INTEGER)
        return false;
    uint64_t bits = bits_at(dtype, data, index);
    uint64_t sign = dtype_is_unsigned(dtype) ? 0 : (uint64_t)1 << (dtype_bits(dtype) - 1);
    *value = dtype == DTYPE_BOOL ? bits != 0 : (int64_t)((bits ^ sign) - sign);
    return *value >= 0 || sign;
}

bool tensor_float_at(DType dtype, Str data, size_t index, double *value)
{
    if (dtype_family(dtype) != FAMILY_FLOAT || dtype_bits(dtype) < 16)
        return false;
    *value = float_from_bits(dtype, bits_at(dtype, data, index));
    return true;
}

const char *literal_kind_name(LiteralKind kind)
{
    static const char *const names[] = {
        [LITERAL_NONE] = "none",
        [LITERAL_INT] = "an integer",
        [LITERAL_BOOL] = "a boolean",
        [LITERAL_FLOAT] = "a float",
        [LITERAL_STRING] = "a string",
        [LITERAL_DEVICE] = "a device",
        [LITERAL_INTS] = "a list of integers",
        [LITERAL_BOOLS] = "a list of booleans",
        [LITERAL_FLOATS] = "a list of floats",
        [LITERAL_STRINGS] = "a list of strings",
        [LITERAL_TENSOR] = "a tensor",
        [LITERAL_BLOCK] = "a graph",
        [LITERAL_TYPE] = "a type",
        [LITERAL_REFERENCE] = "a reference",
        [LITERAL_OTHER] = "of another type",
    };
    return names[kind];
}

/* The bytes that tell a literal from others of its kind. A list of strings has none. */
static Str identity(const Literal *literal)
{
    switch (literal->kind) {
    case LITERAL_INT:
    case LITERAL_BOOL:
    case LITERAL_FLOAT:
        return (Str){(const char *)&literal->integer, sizeof literal->integer};
    case LITERAL_STRING:
    case LITERAL_REFERENCE:
    case LITERAL_OTHER:
        return literal->string;
    case LITERAL_DEVICE:
        return (Str){(const char *)&literal->device, sizeof literal->device};
    case LITERAL_INTS:
    case LITERAL_BOOLS:
    case LITERAL_FLOATS:
        return (Str){(const char *)literal->integers, literal->count * sizeof(int64_t)};
    case LITERAL_TENSOR:
    case LITERAL_BLOCK:
    case LITERAL_TYPE:
        return (Str){(const char *)&literal->tensor, sizeof(void *)};
    case LITERAL_NONE:
    case LITERAL_STRINGS:
        break;
    }
    return (Str){0};
}

bool literal_equal(const Literal *a, const Literal *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->kind != LITERAL_STRINGS)
        return str_equal(identity(a), identity(b));
    for (uint32_t i = 0; i < a->count && i < b->count; i++)
        if (!str_equal(a->strings[i], b->strings[i]))
            return false;
    return a->count == b->count;
}

uint64_t literal_hash(const Literal *literal)
{
    if (literal->kind == LITERAL_INT)
        return (uint64_t)literal->integer;
    uint64_t hash = hash_str(identity(literal));
    for (uint32_t i = 0; literal->kind == LITERAL_STRINGS && i < literal->count; i++)
        hash = hash_mix(hash, hash_str(literal->strings[i]));
    return hash;
}
