/* Annotations: what the analysis knows, with what the file's own annotations said besides. */
#include "formats/onnx/writer.h"

#include "infer/merge.h"
#include "sym/facts.h"
#include "sym/print.h"

enum { USUAL_ANNOTATION_SIZE = 96, LARGEST_BUFFER = 1 << 16 };

typedef struct {
    const Analysis *analysis;
    const ProtoFile *proto;
    Text *text;
    Role role;
} TypeWriter;

#define NUMBER(number) ((uint32_t)1 << (number))

/* Doc strings, metadata, denotations and unknown fields: all but the given numbers. */
static void copy_notes(const ProtoFile *proto, Text *text, Str old, uint32_t replaced)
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

/* An input keeps the name that its author gave a dimension, unless an option overruled it. */
static bool keeps_name(const TypeWriter *writer, Str name, Expr size)
{
    if (writer->role != ROLE_MODEL_INPUT || !name.size)
        return false;
    if (!writer->analysis->is_narrowed)
        return true;
    Sym *sym = writer->analysis->sym;
    Expr symbol = sym_find_symbol(sym, name);
    int64_t value;
    return symbol != EXPR_UNKNOWN && sym_simplify(sym, symbol) == size &&
           !expr_as_const(sym, size, &value);
}

static void put_dimension(const TypeWriter *writer, Expr size, Str old)
{
    Sym *sym = writer->analysis->sym;
    Text *text = writer->text;
    size_t begun = proto_begin(text, SHAPE_DIMENSION);
    Str name = old_part(writer, old, DIMENSION_PARAM);
    int64_t value;
    if (keeps_name(writer, name, size))
        proto_put_bytes(text, DIMENSION_PARAM, name);
    else if (size != EXPR_UNKNOWN && expr_as_const(sym, size, &value))
        proto_put_varint(text, DIMENSION_VALUE, (uint64_t)value);
    else if (size != EXPR_UNKNOWN)
        proto_put_bytes(text, DIMENSION_PARAM, expr_passing_text(sym, size));
    copy_notes(writer->proto, text, old, NUMBER(DIMENSION_VALUE) | NUMBER(DIMENSION_PARAM));
    proto_end(text, begun);
}

static void put_shape(const TypeWriter *writer, Shape shape, Str old)
{
    Text *text = writer->text;
    uint32_t old_rank;
    const Str *old_sizes = proto_strings(&writer->proto->context->scratch, writer->proto, old,
                                         SHAPE_DIMENSION, &old_rank);
    size_t begun = proto_begin(text, TYPE_PROTO_SHAPE);
    for (int axis = 0; axis < shape.rank; axis++)
        put_dimension(writer, shape.sizes[axis],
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

static bool put_type(const TypeWriter *writer, uint32_t number, const Abstract *value, Str old);

static bool put_type_body(const TypeWriter *writer, const Abstract *value, uint32_t kind, Str old)
{
    Pool *pool = (Pool *)&writer->analysis->pool;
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
    return value->dtype != DTYPE_UNKNOWN && value->dtype <= DTYPE_LAST_ONNX;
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
    bool is_optional = old_body.data && writer->role == ROLE_MODEL_INPUT;
    value = value ? present_value((Pool *)&writer->analysis->pool, value, &is_optional) : NULL;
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

static bool put_info_type(const Writer *writer, Text *text, const Abstract *value, Str old,
                          Role role)
{
    Arena *scratch = &writer->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    size_t size = text->size;
    TypeWriter types = {writer->analysis, &writer->file->proto, text, role};
    bool is_known = put_type(&types, INFO_TYPE, value, old);
    if (!is_known)
        text->size = size;
    arena_release(scratch, mark);
    return is_known;
}

void write_annotation(Writer *writer, uint32_t number, ValueId id, Str old, Role role)
{
    const ProtoFile *proto = &writer->file->proto;
    const Value *value = model_value(writer->model, id);
    Text *text = &writer->out.text;
    Str old_type = proto_find(proto, old, TAG_BYTES(INFO_TYPE)).bytes;
    if (value->declared && (!old_type.data || role == ROLE_MODEL_INPUT))
        old_type = value->declared->source;

    size_t begun = proto_begin(text, number);
    proto_put_bytes(text, INFO_NAME, value->name);
    if (!put_info_type(writer, text, writer->analysis->values[id], old_type, role) && old_type.data)
        proto_put_bytes(text, INFO_TYPE, old_type);
    copy_notes(proto, text, old, NUMBER(INFO_NAME) | NUMBER(INFO_TYPE));
    proto_end(text, begun);
}

/* Empty if the value has no type in ONNX. Valid until the next call. */
static Str type_field(Writer *writer, const Abstract *value)
{
    TypeField *field = &writer->type_fields[value->id % TYPE_FIELD_COUNT];
    if (field->value != value) {
        *field = (TypeField){value, {writer->arena, field->text.data, 0, field->text.capacity}};
        text_reserve(&field->text, USUAL_ANNOTATION_SIZE);
        put_info_type(writer, &field->text, value, (Str){0}, ROLE_INNER);
    }
    return (Str){field->text.data, field->text.size};
}

typedef struct {
    Writer *writer;
    uint32_t number;
    uint32_t nodes_left;
    StrMap old_index; /* Filled only if the file has notes to keep. */
    VEC(Str) olds;    /* Emptied when used. */
    Table outputs;
} InfoWriter;

/* Nearly every value takes this path, so it only copies two slices. */
static void write_plain_info(InfoWriter *infos, Str name, Str type)
{
    Text *text = &infos->writer->out.text;
    size_t size = 1 + proto_varint_size(name.size) + name.size + type.size;
    size_t needed = 1 + LONGEST_VARINT + size;
    if (needed > text->capacity - text->size) {
        size_t ahead = (size_t)infos->nodes_left * USUAL_ANNOTATION_SIZE;
        proto_reserve(&infos->writer->out,
                      needed + (ahead < LARGEST_BUFFER ? ahead : LARGEST_BUFFER));
    }
    char *at = text->data + text->size;
    *at++ = (char)TAG_BYTES(infos->number);
    at = proto_encode_varint(at, size);
    *at++ = TAG_BYTES(INFO_NAME);
    at = proto_encode_varint(at, name.size);
    memcpy(at, name.data, name.size);
    memcpy(at + name.size, type.data, type.size);
    text->size = (size_t)(at - text->data) + name.size + type.size;
}

static void write_info(InfoWriter *infos, ValueId id)
{
    Writer *writer = infos->writer;
    const Value *value = model_value(writer->model, id);
    const Abstract *known = writer->analysis->values[id];
    uint32_t output;
    Probe probe = table_probe(&infos->outputs, id);
    if (id == NO_VALUE || table_next(&probe, &output))
        return;

    const uint32_t *old = infos->olds.count ? strmap_find(&infos->old_index, value->name) : NULL;
    Str type = known ? type_field(writer, known) : (Str){0};
    if (old) {
        write_annotation(writer, infos->number, id, infos->olds.items[*old], ROLE_INNER);
        infos->olds.items[*old] = (Str){0};
    } else if (type.size) {
        write_plain_info(infos, value->name, type);
    } else if (value->declared) {
        write_annotation(writer, infos->number, id, (Str){0}, ROLE_INNER);
    }
}

static void index_old_infos(InfoWriter *infos, const Block *block)
{
    const ProtoFile *proto = &infos->writer->file->proto;
    Arena *arena = infos->writer->arena;
    infos->olds.items =
        proto_strings(arena, proto, block->source, infos->number, &infos->olds.count);
    for (uint32_t i = 0; i < infos->olds.count; i++)
        strmap_put(arena, &infos->old_index,
                   proto_find(proto, infos->olds.items[i], TAG_BYTES(INFO_NAME)).bytes, i);
}

/* Of an input, an output or no value at all: the type may be stale, but a note is worth keeping. */
static void write_unused_notes(InfoWriter *infos)
{
    const ProtoFile *proto = &infos->writer->file->proto;
    Text *text = &infos->writer->out.text;
    for (uint32_t i = 0; i < infos->olds.count; i++) {
        Str old = infos->olds.items[i];
        size_t plain = proto_find(proto, old, TAG_BYTES(INFO_NAME)).whole.size +
                       proto_find(proto, old, TAG_BYTES(INFO_TYPE)).whole.size;
        if (old.size > plain) {
            size_t begun = proto_begin(text, infos->number);
            copy_notes(proto, text, old, NUMBER(INFO_TYPE));
            proto_end(text, begun);
        }
    }
}

void write_value_infos(Writer *writer, uint32_t number, const Block *block)
{
    InfoWriter infos = {writer, number, .nodes_left = block->nodes.count};
    if (writer->file->has_notes)
        index_old_infos(&infos, block);
    if (number == FUNCTION_VALUE_INFO) {
        for (uint32_t i = 0; i < block->inputs.count; i++)
            write_info(&infos, block->inputs.items[i]);
    } else {
        for (uint32_t i = 0; i < block->outputs.count; i++)
            table_insert(writer->arena, &infos.outputs, block->outputs.items[i], i);
    }
    for (uint32_t i = 0; i < block->constants.count; i++) {
        const Value *value = model_value(writer->model, block->constants.items[i]);
        if (value->declared && !tensor_is_sparse(value->constant->tensor))
            write_info(&infos, block->constants.items[i]);
    }
    for (uint32_t i = 0; i < block->nodes.count; i++, infos.nodes_left--) {
        const Node *node = block->nodes.items[i];
        for (uint32_t j = 0; j < node->output_count; j++)
            write_info(&infos, node->outputs[j]);
    }
    if (!writer->model->is_rewritten)
        write_unused_notes(&infos);
}
