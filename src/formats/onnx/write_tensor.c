/* Tensors, each with its data in the place that was chosen for it. */
#include "formats/onnx/writer.h"

/* Shorter slices cost less to copy than to keep track of. */
enum { LARGEST_COPIED = 1 << 10 };

static void stream_weight(const Tensor *tensor, Arena *scratch, TensorSink sink, void *user)
{
    if (tensor_is_external(tensor))
        external_stream((const OnnxTensor *)tensor, scratch, sink, user);
    else if (tensor->data.size)
        sink(user, str_slice(tensor->data, 0, (size_t)tensor_byte_size(tensor)));
    else if (tensor_byte_size(tensor))
        tensor_stream(tensor, scratch, sink, user);
}

static void append_piece(void *text, Str piece)
{
    text_str(text, piece);
}

void lazy_file_add_weight(LazyFile *file, const Tensor *tensor)
{
    Text *text = &file->out.text;
    int64_t size = tensor_byte_size(tensor);
    if (size <= LARGEST_COPIED || file->out.small_depth)
        stream_weight(tensor, &text->arena->context->scratch, append_piece, text);
    else
        VEC_PUSH(text->arena, &file->pending,
                 (PendingWeight){proto_leave_gap(&file->out, (uint64_t)size), tensor});
}

void lazy_file_stream(const LazyFile *file, TensorSink sink, void *user, const bool *is_done)
{
    const Rope *rope = &file->out.rope;
    Arena *scratch = &file->out.text.arena->context->scratch;
    uint32_t next = 0;
    for (uint32_t i = 0; i < rope->pieces.count && !*is_done; i++) {
        if (next < file->pending.count && file->pending.items[next].piece == i)
            stream_weight(file->pending.items[next++].tensor, scratch, sink, user);
        else
            sink(user, rope->pieces.items[i]);
    }
}

Rope lazy_file_complete(LazyFile *file)
{
    Arena *arena = file->out.text.arena;
    for (uint32_t i = 0; i < file->pending.count; i++) {
        const Tensor *tensor = file->pending.items[i].tensor;
        Text data = {.arena = arena};
        if (!tensor->data.size) {
            text_reserve(&data, (size_t)tensor_byte_size(tensor));
            stream_weight(tensor, &arena->context->scratch, append_piece, &data);
        }
        file->out.rope.pieces.items[file->pending.items[i].piece] =
            (Str){data.data ? data.data : tensor->data.data, (size_t)tensor_byte_size(tensor)};
    }
    return file->out.rope;
}

static void copy_field(Writer *writer, Str field)
{
    if (field.size > LARGEST_COPIED)
        proto_borrow(&writer->output.out, field);
    else
        text_str(&writer->output.out.text, field);
}

static Place place_of(Writer *writer, const Tensor *tensor)
{
    Places *places = writer->places;
    if (!places || (!tensor_is_external(tensor) && tensor_byte_size(tensor) < SMALLEST_EXTERNAL))
        return (Place){.tensor = tensor};
    if (places->next == places->list.count)
        VEC_PUSH(writer->arena, &places->list, (Place){.tensor = tensor});
    return places->list.items[places->next++];
}

static void put_entry(Text *text, Str key, Str value)
{
    size_t begun = proto_begin(text, TENSOR_EXTERNAL_DATA);
    proto_put_bytes(text, ENTRY_KEY, key);
    proto_put_bytes(text, ENTRY_VALUE, value);
    proto_end(text, begun);
}

static void put_number_entry(Text *text, Str key, int64_t value)
{
    Text digits = {.arena = text->arena};
    text_int(&digits, value);
    put_entry(text, key, (Str){digits.data, digits.size});
}

static bool holds_data(uint32_t number)
{
    return number == TENSOR_FLOAT_DATA || number == TENSOR_INT32_DATA ||
           number == TENSOR_INT64_DATA || number == TENSOR_RAW_DATA ||
           number == TENSOR_DOUBLE_DATA || number == TENSOR_UINT64_DATA ||
           number == TENSOR_EXTERNAL_DATA || number == TENSOR_DATA_LOCATION;
}

static void copy_tensor_fields(Writer *writer, Place place, Str name)
{
    const ProtoFile *proto = &writer->file->proto;
    bool has_new_data = place.kind == PLACE_INSIDE || place.kind == PLACE_MOVED;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, place.tensor->source);
         proto_next(&cursor, &field);) {
        if ((name.size && field.tag == TAG_BYTES(TENSOR_NAME)) ||
            (has_new_data && holds_data(TAG_NUMBER(field.tag))))
            continue;
        if (place.kind == PLACE_RENAMED && field.tag == TAG_BYTES(TENSOR_EXTERNAL_DATA) &&
            str_is(proto_find(proto, field.bytes, TAG_BYTES(ENTRY_KEY)).bytes, "location"))
            put_entry(&writer->output.out.text, STR("location"), place.location);
        else
            copy_field(writer, field.whole);
    }
}

static void write_dense(Writer *writer, uint32_t number, const Tensor *tensor, Str name)
{
    ProtoWriter *out = &writer->output.out;
    Text *text = &out->text;
    Place place = place_of(writer, tensor);
    bool is_new = !tensor->source.size;
    if (!is_new && place.kind == PLACE_UNCHANGED &&
        (!name.size || str_equal(name, ((const OnnxTensor *)tensor)->name))) {
        proto_borrow_field(out, number, tensor->source, writer->file->proto.bytes);
        return;
    }

    int64_t size = tensor_byte_size(tensor);
    bool is_small = is_new && size <= LARGEST_COPIED;
    ProtoOpened opened = (is_small ? proto_open_small : proto_open)(out, number);
    for (int axis = 0; is_new && axis < tensor->rank; axis++)
        proto_put_varint(text, TENSOR_DIMS, (uint64_t)tensor->sizes[axis]);
    if (is_new)
        proto_put_varint(text, TENSOR_DATA_TYPE, tensor->dtype);
    copy_tensor_fields(writer, place, name);
    if (name.size)
        proto_put_bytes(text, TENSOR_NAME, name);
    if (place.kind == PLACE_MOVED) {
        put_entry(text, STR("location"), place.location);
        put_number_entry(text, STR("offset"), place.offset);
        put_number_entry(text, STR("length"), size);
        proto_put_varint(text, TENSOR_DATA_LOCATION, DATA_LOCATION_EXTERNAL);
    } else if (is_new || place.kind == PLACE_INSIDE) {
        proto_put_length(text, TENSOR_RAW_DATA, (uint64_t)size);
        lazy_file_add_weight(&writer->output, tensor);
    }
    proto_close(out, opened);
}

/* For a tensor that the graph form does not hold, or holds only as a part of a sparse one. */
static const Tensor *read_again(const Writer *writer, Str message)
{
    OnnxFile *file = arena_copy(writer->arena, writer->file, sizeof *file);
    return &onnx_read_tensor(writer->arena, file, message)->tensor;
}

void write_tensor(Writer *writer, uint32_t number, const Tensor *tensor, Str name)
{
    if (!tensor_is_sparse(tensor)) {
        write_dense(writer, number, tensor, name);
        return;
    }
    ProtoOpened opened = proto_open(&writer->output.out, number);
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, tensor->source);
         proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(SPARSE_VALUES) && field.bytes.size)
            write_dense(writer, SPARSE_VALUES, read_again(writer, field.bytes), name);
        else
            write_old_field(writer, IN_SPARSE, field);
    }
    proto_close(&writer->output.out, opened);
}

/* `proto` counts the depth, since the reader has not been through all of these messages. */
static void write_placing(Writer *writer, ProtoFile *proto, MessageKind outer, ProtoField field)
{
    MessageKind kind = field.bytes.size ? kind_within(outer, field.tag) : IN_NOTHING;
    if (kind == IN_NOTHING) {
        copy_field(writer, field.whole);
        return;
    }
    if (kind == IN_TENSOR) {
        write_dense(writer, TAG_NUMBER(field.tag), read_again(writer, field.bytes), (Str){0});
        return;
    }
    bool is_subgraph = outer == IN_ATTRIBUTE && kind == IN_GRAPH;
    if (is_subgraph)
        proto_descend(proto, "subgraphs");
    bool is_small = field.bytes.size <= LARGEST_COPIED;
    ProtoOpened opened =
        (is_small ? proto_open_small : proto_open)(&writer->output.out, TAG_NUMBER(field.tag));
    ProtoField inner;
    for (ProtoCursor cursor = proto_cursor(proto, field.bytes); proto_next(&cursor, &inner);)
        write_placing(writer, proto, kind, inner);
    proto_close(&writer->output.out, opened);
    if (is_subgraph)
        proto_ascend(proto);
}

void write_old_field(Writer *writer, MessageKind outer, ProtoField field)
{
    ProtoFile proto = writer->file->proto;
    if (writer->places)
        write_placing(writer, &proto, outer, field);
    else
        copy_field(writer, field.whole);
}
