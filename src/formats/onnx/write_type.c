/* Types: what the analysis knows of a value, with what the file's own type said besides. */
#include "formats/onnx/writer.h"

#include "base/hash.h"
#include "infer/value/merge.h"

typedef struct {
    const Annotations *annotations;
    const Abstract *reported; /* May be NULL. */
    const ProtoFile *proto;
    Text *text;
    Role role;
} TypeWriter;

void copy_notes(const ProtoFile *proto, Text *text, Str old, uint32_t replaced)
{
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, old); proto_next(&cursor, &field);)
        if (TAG_NUMBER(field.tag) >= 32 || !(replaced & NUMBER(TAG_NUMBER(field.tag))))
            text_str(text, field.whole);
}

static Str old_part(const TypeWriter *writer, Str old, uint32_t number)
{
    return old.size ? proto_find(writer->proto, old, TAG_BYTES(number)).bytes : (Str){0};
}

static void put_size(Text *text, DeclaredSize size)
{
    if (size.size >= 0)
        proto_put_varint(text, DIMENSION_VALUE, (uint64_t)size.size);
    else if (size.text.size)
        proto_put_bytes(text, DIMENSION_PARAM, size.text);
}

static void put_dimension(const TypeWriter *writer, Sizes size, Str old)
{
    Text *text = writer->text;
    DeclaredSize declared = onnx_read_dimension(writer->proto, old, &(bool){false});
    size_t begun = proto_begin(text, SHAPE_DIMENSION);
    put_size(text, annotated_size(writer->annotations, size, declared, writer->role));
    copy_notes(writer->proto, text, old, NUMBER(DIMENSION_VALUE) | NUMBER(DIMENSION_PARAM));
    proto_end(text, begun);
}

static Expr reported_size(const TypeWriter *writer, int rank, int axis)
{
    const Abstract *value = writer->reported;
    bool is_alike = value && value->kind == ABSTRACT_TENSOR && value->shape.rank == rank;
    return is_alike ? value->shape.sizes[axis] : EXPR_UNKNOWN;
}

static void put_shape(const TypeWriter *writer, Shape shape, Str old)
{
    Text *text = writer->text;
    uint32_t old_rank;
    const Str *old_sizes = proto_strings(&writer->proto->context->scratch, writer->proto, old,
                                         SHAPE_DIMENSION, &old_rank);
    size_t begun = proto_begin(text, TYPE_PROTO_SHAPE);
    for (int axis = 0; axis < shape.rank; axis++)
        put_dimension(writer, (Sizes){shape.sizes[axis], reported_size(writer, shape.rank, axis)},
                      (int)old_rank == shape.rank ? old_sizes[axis] : (Str){0});
    copy_notes(writer->proto, text, old, NUMBER(SHAPE_DIMENSION));
    proto_end(text, begun);
}

static void put_tensor_body(const TypeWriter *writer, const Abstract *value, Str old)
{
    proto_put_varint(writer->text, TYPE_PROTO_ELEMENT, value->dtype);
    Str old_shape = old_part(writer, old, TYPE_PROTO_SHAPE);
    if (shape_has_rank(value->shape))
        put_shape(writer, value->shape, old_shape);
    else if (old_shape.data && writer->role != ROLE_INNER) /* onnx.checker insists on a shape. */
        proto_put_bytes(writer->text, TYPE_PROTO_SHAPE, old_shape);
}

/* The one value whose type stands for this one's, if it is present. May be NULL. */
static const Abstract *present_value(Pool *pool, const Abstract *value, bool *is_optional)
{
    *is_optional |= value->is_optional || value->kind == ABSTRACT_NONE;
    if (value->kind == ABSTRACT_NONE)
        return value->member;
    if (value->kind != ABSTRACT_CHOICE)
        return value;
    const Abstract *a = present_value(pool, value->items[0], is_optional);
    const Abstract *b = present_value(pool, value->items[1], is_optional);
    if (!a || (b && value->items[0]->kind == ABSTRACT_NONE))
        return b;
    return !b || value->items[1]->kind == ABSTRACT_NONE ? a : abstract_common(pool, a, b);
}

static bool is_onnx_dtype(DType dtype)
{
    return dtype != DTYPE_UNKNOWN && dtype <= DTYPE_LAST_ONNX;
}

static bool put_type(const TypeWriter *writer, uint32_t number, const Abstract *value, Str old);

static bool put_type_body(const TypeWriter *writer, const Abstract *value, uint32_t kind, Str old)
{
    Pool *pool = (Pool *)&writer->annotations->proved->pool;
    if (kind == TYPE_PROTO_MAP) {
        proto_put_varint(writer->text, TYPE_PROTO_ELEMENT, value->dtype);
        return value->dtype && put_type(writer, TYPE_PROTO_MAP_VALUE, value->member,
                                        old_part(writer, old, TYPE_PROTO_MAP_VALUE));
    }
    if (kind == TYPE_PROTO_SEQUENCE) {
        const Abstract *member =
            value->items && value->count ? abstract_member(pool, value) : value->member;
        return put_type(writer, TYPE_PROTO_ELEMENT, member,
                        old_part(writer, old, TYPE_PROTO_ELEMENT));
    }
    put_tensor_body(writer, value, old);
    return is_onnx_dtype(value->dtype);
}

static bool put_present_type(const TypeWriter *writer, uint32_t number, const Abstract *value,
                             Str old)
{
    uint32_t kind = old_part(writer, old, TYPE_PROTO_SPARSE_TENSOR).data ? TYPE_PROTO_SPARSE_TENSOR
                                                                         : TYPE_PROTO_TENSOR;
    if (value->kind == ABSTRACT_LIST || value->kind == ABSTRACT_MAP)
        kind = value->kind == ABSTRACT_LIST ? TYPE_PROTO_SEQUENCE : TYPE_PROTO_MAP;
    else if (value->kind != ABSTRACT_TENSOR)
        return false;

    Text *text = writer->text;
    Str old_body = old_part(writer, old, kind);
    size_t type = proto_begin(text, number);
    size_t body = proto_begin(text, kind);
    if (!put_type_body(writer, value, kind, old_body))
        return false;
    copy_notes(writer->proto, text, old_body,
               NUMBER(TYPE_PROTO_ELEMENT) | NUMBER(TYPE_PROTO_SHAPE));
    proto_end(text, body);
    copy_notes(writer->proto, text, old,
               NUMBER(TYPE_PROTO_TENSOR) | NUMBER(TYPE_PROTO_SEQUENCE) | NUMBER(TYPE_PROTO_MAP) |
                   NUMBER(TYPE_PROTO_OPAQUE) | NUMBER(TYPE_PROTO_SPARSE_TENSOR) |
                   NUMBER(TYPE_PROTO_OPTIONAL));
    proto_end(text, type);
    return true;
}

/* False, leaving the text unfinished, if ONNX has no type for so little knowledge. */
static bool put_type(const TypeWriter *writer, uint32_t number, const Abstract *value, Str old)
{
    Str old_body = old_part(writer, old, TYPE_PROTO_OPTIONAL);
    bool is_optional =
        old_body.data && (writer->role == ROLE_MODEL_INPUT || writer->role == ROLE_SPECIFIED_INPUT);
    value = value ? present_value((Pool *)&writer->annotations->proved->pool, value, &is_optional)
                  : NULL;
    if (!value || !is_optional)
        return value && put_present_type(writer, number, value, old);

    Text *text = writer->text;
    size_t type = proto_begin(text, number);
    size_t body = proto_begin(text, TYPE_PROTO_OPTIONAL);
    if (!put_present_type(writer, TYPE_PROTO_ELEMENT, value,
                          old_part(writer, old_body, TYPE_PROTO_ELEMENT)))
        return false;
    proto_end(text, body);
    if (old_body.data)
        copy_notes(writer->proto, text, old, NUMBER(TYPE_PROTO_OPTIONAL));
    proto_end(text, type);
    return true;
}

static void put_plain_dimension(const Writer *writer, const TypeWriter *types, Sizes size)
{
    int64_t number;
    if (size.proved != EXPR_UNKNOWN &&
        expr_as_const(writer->annotations->proved->sym, size.proved, &number)) {
        size_t begun = proto_begin(types->text, SHAPE_DIMENSION);
        put_size(types->text, (DeclaredSize){.size = number});
        proto_end(types->text, begun);
        return;
    }
    uint64_t hash = hash_mix(size.proved, (uint64_t)size.reported << 32);
    DimensionField *field = &writer->dimension_fields[hash % DIMENSION_FIELD_COUNT];
    if (!field->text.size || field->size.proved != size.proved ||
        field->size.reported != size.reported) {
        *field = (DimensionField){size, {writer->arena, field->text.data, 0, field->text.capacity}};
        TypeWriter own = *types;
        own.text = &field->text;
        put_dimension(&own, size, (Str){0});
    }
    text_str(types->text, (Str){field->text.data, field->text.size});
}

/* Nearly every type is that of an inner tensor, with nothing to keep from the file. */
static bool put_plain_type(const Writer *writer, const TypeWriter *types, const Abstract *value)
{
    if (!value || value->kind != ABSTRACT_TENSOR || value->is_optional ||
        !shape_has_rank(value->shape) || !is_onnx_dtype(value->dtype))
        return false;
    Text *text = types->text;
    size_t type = proto_begin(text, INFO_TYPE);
    size_t body = proto_begin(text, TYPE_PROTO_TENSOR);
    proto_put_varint(text, TYPE_PROTO_ELEMENT, value->dtype);
    size_t shape = proto_begin(text, TYPE_PROTO_SHAPE);
    for (int axis = 0; axis < value->shape.rank; axis++) {
        Sizes size = {value->shape.sizes[axis], reported_size(types, value->shape.rank, axis)};
        put_plain_dimension(writer, types, size);
    }
    proto_end(text, shape);
    proto_end(text, body);
    proto_end(text, type);
    return true;
}

bool write_type(const Writer *writer, Text *text, Knowledge value, Str old, Role role)
{
    Arena *scratch = &writer->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    size_t size = text->size;
    TypeWriter types = {writer->annotations, value.reported, &writer->file->proto, text, role};
    bool is_known =
        (role == ROLE_INNER && !old.size && put_plain_type(writer, &types, value.proved)) ||
        put_type(&types, INFO_TYPE, value.proved, old);
    if (!is_known)
        text->size = size;
    arena_release(scratch, mark);
    return is_known;
}

static void put_declared_shape(Text *text, const Type *type)
{
    size_t shape = proto_begin(text, TYPE_PROTO_SHAPE);
    for (int axis = 0; axis < type->rank; axis++) {
        size_t dimension = proto_begin(text, SHAPE_DIMENSION);
        put_size(text, type->sizes[axis]);
        proto_end(text, dimension);
    }
    proto_end(text, shape);
}

Str type_message(const Writer *writer, const Type *type)
{
    static const unsigned char numbers[TYPE_TUPLE + 1] = {
        [TYPE_TENSOR] = TYPE_PROTO_TENSOR,
        [TYPE_LIST] = TYPE_PROTO_SEQUENCE,
        [TYPE_OPTIONAL] = TYPE_PROTO_OPTIONAL,
        [TYPE_MAP] = TYPE_PROTO_MAP,
    };
    if (type->source.data || !numbers[type->kind])
        return type->source;
    Text text = {.arena = writer->arena};
    size_t body =
        proto_begin(&text, type->is_sparse ? TYPE_PROTO_SPARSE_TENSOR : numbers[type->kind]);
    if (type->kind == TYPE_TENSOR || type->kind == TYPE_MAP)
        proto_put_varint(&text, TYPE_PROTO_ELEMENT, type->dtype);
    if (type->member_count)
        proto_put_bytes(&text, type->kind == TYPE_MAP ? TYPE_PROTO_MAP_VALUE : TYPE_PROTO_ELEMENT,
                        type_message(writer, type->members));
    else if (type->kind == TYPE_TENSOR && type->rank != RANK_UNKNOWN)
        put_declared_shape(&text, type);
    proto_end(&text, body);
    return (Str){text.data, text.size};
}
