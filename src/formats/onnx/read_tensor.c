/* Stored tensors and declared types. No element is decoded until a loader is asked for it. */
#include "base/integer.h"
#include "base/limits.h"
#include "formats/onnx/external.h"

#include <inttypes.h>

enum { LARGEST_DENSIFIED = 1 << 20 }; /* Elements; a few bytes of file can claim any number. */

/* The tag of one element, where a tensor has no raw data. */
static uint32_t element_tag(DType dtype)
{
    switch (dtype) {
    case DTYPE_FLOAT32:
    case DTYPE_COMPLEX64:
        return TAG_FIXED32(TENSOR_FLOAT_DATA);
    case DTYPE_FLOAT64:
    case DTYPE_COMPLEX128:
        return TAG_FIXED64(TENSOR_DOUBLE_DATA);
    case DTYPE_INT64:
        return TAG_VARINT(TENSOR_INT64_DATA);
    case DTYPE_UINT32:
    case DTYPE_UINT64:
        return TAG_VARINT(TENSOR_UINT64_DATA);
    default:
        return TAG_VARINT(TENSOR_INT32_DATA);
    }
}

static Str load_typed(const Tensor *tensor, Arena *arena)
{
    if ((uint64_t)tensor_count(tensor) > tensor->source.size)
        return (Str){0};
    size_t width = (size_t)dtype_bits(tensor->dtype) / 8;
    size_t size = (size_t)tensor_count(tensor) * width;
    if (dtype_family(tensor->dtype) == FAMILY_COMPLEX)
        width /= 2;

    char *data = arena_alloc(arena, size);
    const OnnxFile *file = ((const OnnxTensor *)tensor)->file;
    ProtoNumbers numbers = proto_numbers(&file->proto, tensor->source, element_tag(tensor->dtype));
    size_t filled = 0;
    for (uint64_t bits; filled < size && proto_next_number(&numbers, &bits);)
        for (size_t byte = 0; byte < width; byte++)
            data[filled++] = (char)(bits >> 8 * byte);
    return (Str){data, filled};
}

static void check_sizes(const OnnxTensor *stored, uint32_t rank)
{
    if (rank > LIMIT_RANK)
        onnx_fail(stored->file, ERROR_LIMIT, "tensor \"%.*s\" has rank %u; the limit is %d",
                  STR_ARG(stored->name), rank, LIMIT_RANK);
    for (uint32_t axis = 0; axis < rank; axis++)
        if (stored->tensor.sizes[axis] < 0)
            onnx_fail(stored->file, ERROR_MALFORMED,
                      "tensor \"%.*s\" has a negative size on axis %u", STR_ARG(stored->name),
                      axis);
}

/* `fields` includes all that hold a size. */
static void read_sizes(Arena *arena, OnnxTensor *stored, Str fields, uint32_t number)
{
    uint32_t rank;
    stored->tensor.sizes = proto_ints(arena, &stored->file->proto, fields, number, &rank);
    check_sizes(stored, rank);
    stored->tensor.rank = (int)rank;
}

OnnxTensor *onnx_read_tensor(Arena *arena, OnnxFile *file, Str message)
{
    OnnxTensor *stored = NEW(arena, OnnxTensor);
    Tensor *tensor = &stored->tensor;
    stored->file = file;
    tensor->source = message;
    tensor->load = load_typed;
    bool is_external = false;
    Str sizes = {message.data, 0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&file->proto, message); proto_next(&cursor, &field);) {
        if (TAG_NUMBER(field.tag) == TENSOR_DIMS)
            sizes.size = (size_t)(cursor.at - message.data);
        else if (field.tag == TAG_VARINT(TENSOR_DATA_TYPE))
            tensor->dtype = onnx_dtype(field.value);
        else if (field.tag == TAG_BYTES(TENSOR_NAME))
            stored->name = field.bytes;
        else if (field.tag == TAG_BYTES(TENSOR_RAW_DATA))
            tensor->data = field.bytes;
        else if (field.tag == TAG_VARINT(TENSOR_DATA_LOCATION))
            is_external = field.value == DATA_LOCATION_EXTERNAL;
    }
    read_sizes(arena, stored, sizes, TENSOR_DIMS);
    if (is_external) {
        external_read(stored);
        file->external_size += (uint64_t)tensor_byte_size(tensor);
        file->may_have_external_data = true;
    }
    return stored;
}

/* How many bytes of data the typed fields stand for. Types narrower than a byte come packed. */
static uint64_t typed_size(const OnnxTensor *stored)
{
    DType dtype = stored->tensor.dtype;
    uint64_t width = (uint64_t)int_max(dtype_bits(dtype) / 8, 1);
    if (dtype_family(dtype) == FAMILY_COMPLEX)
        width /= 2;
    ProtoNumbers numbers =
        proto_numbers(&stored->file->proto, stored->tensor.source, element_tag(dtype));
    uint64_t size = 0;
    for (uint64_t bits; proto_next_number(&numbers, &bits);)
        size += width;
    return size;
}

typedef struct {
    OnnxTensor dense;
    const Tensor *values, *indices;
} SparseTensor;

/* Where an item lies in the dense tensor, or -1. Indices are either flat or one for each axis. */
static int64_t dense_position(const SparseTensor *sparse, Str indices, size_t item)
{
    const Tensor *dense = &sparse->dense.tensor;
    bool is_flat = sparse->indices->rank == 1;
    size_t rank = is_flat ? 1 : (size_t)dense->rank;
    int64_t position = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        int64_t size = is_flat ? tensor_count(dense) : dense->sizes[axis];
        size_t at = item * rank + axis;
        int64_t index;
        if (at >= (uint64_t)tensor_count(sparse->indices) ||
            !tensor_int_at(sparse->indices->dtype, indices, at, &index) || index < 0 ||
            index >= size)
            return -1;
        position = position * size + index;
    }
    return position;
}

static Str load_sparse(const Tensor *tensor, Arena *arena)
{
    const SparseTensor *sparse = (const SparseTensor *)tensor;
    int64_t count = tensor_count(tensor);
    size_t item_count = (size_t)tensor_count(sparse->values);
    Str values;
    Str indices = {0};
    if (!count || count > LARGEST_DENSIFIED || !tensor_data(sparse->values, arena, &values) ||
        (item_count && !tensor_data(sparse->indices, arena, &indices)))
        return (Str){0};
    size_t width = (size_t)dtype_bits(tensor->dtype) / 8;
    char *data = arena_zeroed(arena, (size_t)count * width);
    for (size_t item = 0; item < item_count; item++) {
        int64_t position = dense_position(sparse, indices, item);
        if (position < 0)
            return (Str){0};
        memcpy(data + (size_t)position * width, values.data + item * width, width);
    }
    return (Str){data, (size_t)count * width};
}

static const OnnxTensor *read_part(Arena *arena, OnnxFile *file, Str message, uint32_t number)
{
    return onnx_read_tensor(arena, file, proto_find_merged(arena, &file->proto, message, number));
}

OnnxTensor *onnx_read_sparse_tensor(Arena *arena, OnnxFile *file, Str message)
{
    const OnnxTensor *values = read_part(arena, file, message, SPARSE_VALUES);
    SparseTensor *sparse = NEW(arena, SparseTensor);
    sparse->values = &values->tensor;
    sparse->indices = &read_part(arena, file, message, SPARSE_INDICES)->tensor;
    sparse->dense = (OnnxTensor){
        .tensor = {.dtype = values->tensor.dtype, .load = load_sparse, .source = message},
        .file = file,
        .name = values->name,
        .is_sparse = true,
    };
    read_sizes(arena, &sparse->dense, message, SPARSE_DIMS);
    return &sparse->dense;
}

void onnx_require_data(const Tensor *tensor)
{
    const OnnxTensor *stored = (const OnnxTensor *)tensor;
    if (!tensor->source.size)
        return;
    if (stored->is_sparse) {
        onnx_require_data(((const SparseTensor *)tensor)->values);
        onnx_require_data(((const SparseTensor *)tensor)->indices);
    } else if (stored->location.size) {
        Arena *scratch = &stored->file->proto.context->scratch;
        ArenaMark mark = arena_mark(scratch);
        external_require(scratch, stored);
        arena_release(scratch, mark);
    } else {
        uint64_t size = tensor->data.size ? tensor->data.size : typed_size(stored);
        if (size < (uint64_t)tensor_byte_size(tensor))
            onnx_fail(stored->file, ERROR_MALFORMED,
                      "weight \"%.*s\" is truncated: it has %" PRIu64 " of %" PRId64 " bytes",
                      STR_ARG(stored->name), size, tensor_byte_size(tensor));
    }
}

DeclaredSize onnx_read_dimension(const ProtoFile *proto, Str message, bool *has_notes)
{
    DeclaredSize size = {.size = -1};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, message); proto_next(&cursor, &field);) {
        if (field.tag == TAG_VARINT(DIMENSION_VALUE))
            size = (DeclaredSize){.size = int_max((int64_t)field.value, -1)};
        else if (field.tag == TAG_BYTES(DIMENSION_PARAM))
            size = (DeclaredSize){-1, field.bytes};
        else
            *has_notes = true;
    }
    return size;
}

static void read_shape(Arena *arena, OnnxFile *file, Str message, Type *type)
{
    DeclaredSize sizes[LIMIT_RANK];
    type->rank = 0;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&file->proto, message); proto_next(&cursor, &field);) {
        if (field.tag != TAG_BYTES(SHAPE_DIMENSION))
            file->has_notes = true;
        else if (type->rank == LIMIT_RANK)
            onnx_fail(file, ERROR_LIMIT, "a declared shape is past the limit of rank %d",
                      LIMIT_RANK);
        else
            sizes[type->rank++] = onnx_read_dimension(&file->proto, field.bytes, &file->has_notes);
    }
    type->sizes = arena_copy(arena, sizes, (size_t)type->rank * sizeof *sizes);
}

/* The message inside a TypeProto, once its kind is known. */
static void read_type_body(Arena *arena, OnnxFile *file, Str message, Type *type)
{
    bool is_tensor = type->kind == TYPE_TENSOR;
    uint32_t inner_number = is_tensor                ? TYPE_PROTO_SHAPE
                            : type->kind == TYPE_MAP ? TYPE_PROTO_MAP_VALUE
                                                     : TYPE_PROTO_ELEMENT;
    Str inner = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&file->proto, message); proto_next(&cursor, &field);) {
        if (field.tag == TAG_VARINT(TYPE_PROTO_ELEMENT))
            type->dtype = onnx_dtype(field.value);
        else if (field.tag == TAG_BYTES(inner_number))
            inner = inner.data ? proto_find_merged(arena, &file->proto, message, inner_number)
                               : field.bytes;
        else
            file->has_notes = true;
    }
    if (!is_tensor) {
        Type *member = NEW(arena, Type);
        type->members = member;
        type->member_count = 1;
        proto_descend(&file->proto, "types and subgraphs");
        onnx_read_type(arena, file, inner, member);
        proto_ascend(&file->proto);
    } else if (inner.data) {
        read_shape(arena, file, inner, type);
    }
}

static TypeKind type_kind(uint32_t tag)
{
    switch (tag) {
    case TAG_BYTES(TYPE_PROTO_TENSOR):
    case TAG_BYTES(TYPE_PROTO_SPARSE_TENSOR):
        return TYPE_TENSOR;
    case TAG_BYTES(TYPE_PROTO_SEQUENCE):
        return TYPE_LIST;
    case TAG_BYTES(TYPE_PROTO_MAP):
        return TYPE_MAP;
    case TAG_BYTES(TYPE_PROTO_OPTIONAL):
        return TYPE_OPTIONAL;
    default:
        return TYPE_ANY;
    }
}

void onnx_read_type(Arena *arena, OnnxFile *file, Str message, Type *type)
{
    *type = (Type){.rank = RANK_UNKNOWN, .source = message};
    Str body = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&file->proto, message); proto_next(&cursor, &field);) {
        if (type_kind(field.tag) == TYPE_ANY) {
            file->has_notes = true;
            continue;
        }
        bool is_repeated = type->kind == type_kind(field.tag);
        type->kind = type_kind(field.tag);
        type->is_sparse = field.tag == TAG_BYTES(TYPE_PROTO_SPARSE_TENSOR);
        body = is_repeated ? proto_find_merged(arena, &file->proto, message, TAG_NUMBER(field.tag))
                           : field.bytes;
    }
    if (type->kind != TYPE_ANY)
        read_type_body(arena, file, body, type);
}
