/* Nodes, attributes and tensors. */
#include "formats/onnx/writer.h"

/* Shorter slices cost less to copy than to keep track of. A node with subgraphs has many. */
enum { LARGEST_COPIED = 1 << 10, LARGEST_COPIED_NODE = 1 << 14 };

static void write_new_tensor(Writer *writer, uint32_t number, const Tensor *tensor, Str name)
{
    Text *text = &writer->out.text;
    size_t begun = proto_begin(text, number);
    for (int axis = 0; axis < tensor->rank; axis++)
        proto_put_varint(text, TENSOR_DIMS, (uint64_t)tensor->sizes[axis]);
    proto_put_varint(text, TENSOR_DATA_TYPE, tensor->dtype);
    if (name.size)
        proto_put_bytes(text, TENSOR_NAME, name);
    proto_put_bytes(text, TENSOR_RAW_DATA, tensor->data);
    proto_end(text, begun);
}

static void write_field(Writer *writer, Str field)
{
    if (field.size > LARGEST_COPIED)
        proto_borrow(&writer->out, field);
    else
        text_str(&writer->out.text, field);
}

/* A message in which the string of one field is replaced. */
static void write_renamed(Writer *writer, uint32_t number, Str message, uint32_t name_number,
                          Str name)
{
    const ProtoFile *proto = &writer->file->proto;
    ProtoOpened opened = proto_open(&writer->out, number);
    proto_put_bytes(&writer->out.text, name_number, name);
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, message); proto_next(&cursor, &field);)
        if (field.tag != TAG_BYTES(name_number))
            write_field(writer, field.whole);
    proto_close(&writer->out, opened);
}

static void write_renamed_sparse(Writer *writer, uint32_t number, Str message, Str name)
{
    ProtoOpened opened = proto_open(&writer->out, number);
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, message);
         proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(SPARSE_VALUES))
            write_renamed(writer, SPARSE_VALUES, field.bytes, TENSOR_NAME, name);
        else
            write_field(writer, field.whole);
    }
    proto_close(&writer->out, opened);
}

void write_tensor(Writer *writer, uint32_t number, const Tensor *tensor, Str name)
{
    if (!tensor->source.size)
        write_new_tensor(writer, number, tensor, name);
    else if (!name.size || str_equal(name, ((const OnnxTensor *)tensor)->name))
        proto_borrow_field(&writer->out, number, tensor->source, writer->model->source);
    else if (tensor_is_sparse(tensor))
        write_renamed_sparse(writer, number, tensor->source, name);
    else
        write_renamed(writer, number, tensor->source, TENSOR_NAME, name);
}

static uint32_t attribute_field(const Literal *value)
{
    static const unsigned char fields[LITERAL_OTHER] = {
        [LITERAL_INT] = ATTRIBUTE_INT,         [LITERAL_FLOAT] = ATTRIBUTE_FLOAT,
        [LITERAL_STRING] = ATTRIBUTE_STRING,   [LITERAL_INTS] = ATTRIBUTE_INTS,
        [LITERAL_FLOATS] = ATTRIBUTE_FLOATS,   [LITERAL_STRINGS] = ATTRIBUTE_STRINGS,
        [LITERAL_TENSOR] = ATTRIBUTE_TENSOR,   [LITERAL_BLOCK] = ATTRIBUTE_GRAPH,
        [LITERAL_TYPE] = ATTRIBUTE_TYPE_PROTO,
    };
    bool is_sparse = value->kind == LITERAL_TENSOR && tensor_is_sparse(value->tensor);
    return is_sparse ? ATTRIBUTE_SPARSE_TENSOR : fields[value->kind];
}

static void write_literal(Writer *writer, uint32_t number, const Literal *value)
{
    Text *text = &writer->out.text;
    if (value->kind == LITERAL_INT)
        proto_put_varint(text, number, (uint64_t)value->integer);
    else if (value->kind == LITERAL_FLOAT)
        proto_put_float(text, number, value->real);
    else if (value->kind == LITERAL_STRING)
        proto_put_bytes(text, number, value->string);
    else if (value->kind == LITERAL_TYPE)
        proto_put_bytes(text, number, value->type->source);
    else if (value->kind == LITERAL_TENSOR)
        write_tensor(writer, number, value->tensor, (Str){0});
    else if (value->kind == LITERAL_BLOCK)
        write_graph(writer, number, value->block);
    for (uint32_t i = 0; i < value->count; i++) {
        if (value->kind == LITERAL_INTS)
            proto_put_varint(text, number, (uint64_t)value->integers[i]);
        else if (value->kind == LITERAL_FLOATS)
            proto_put_float(text, number, value->reals[i]);
        else
            proto_put_bytes(text, number, value->strings[i]);
    }
}

static void write_new_attribute(Writer *writer, const Attribute *attribute)
{
    if (attribute->value.kind == LITERAL_OTHER) {
        write_renamed(writer, NODE_ATTRIBUTE, attribute->value.string, ATTRIBUTE_NAME,
                      attribute->name);
        return;
    }
    uint32_t number = attribute_field(&attribute->value);
    const unsigned char *kind = memchr(attribute_fields, (int)number, sizeof attribute_fields);
    ProtoOpened opened = proto_open(&writer->out, NODE_ATTRIBUTE);
    proto_put_bytes(&writer->out.text, ATTRIBUTE_NAME, attribute->name);
    write_literal(writer, number, &attribute->value);
    proto_put_varint(&writer->out.text, ATTRIBUTE_KIND, (uint64_t)(kind - attribute_fields));
    proto_close(&writer->out, opened);
}

static void write_block_attribute(Writer *writer, Str message, const Block *block)
{
    ProtoOpened opened = proto_open(&writer->out, NODE_ATTRIBUTE);
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, message);
         proto_next(&cursor, &field);) {
        if (field.tag != TAG_BYTES(ATTRIBUTE_GRAPH))
            write_field(writer, field.whole);
        else if (field.bytes.data == block->source.data)
            write_graph(writer, ATTRIBUTE_GRAPH, block);
    }
    proto_close(&writer->out, opened);
}

static void write_links(Writer *writer, const Node *node)
{
    Text *text = &writer->out.text;
    for (uint32_t i = 0; i < node->input_count; i++)
        proto_put_bytes(text, NODE_INPUT, model_value(writer->model, node->inputs[i])->name);
    for (uint32_t i = 0; i < node->output_count; i++)
        proto_put_bytes(text, NODE_OUTPUT, model_value(writer->model, node->outputs[i])->name);
    if (node->name.size)
        proto_put_bytes(text, NODE_NAME, node->name);
}

static void write_new_operation(Writer *writer, const Node *node)
{
    Text *text = &writer->out.text;
    proto_put_bytes(text, NODE_OP_TYPE, node->op->name);
    for (uint32_t i = 0; i < node->attribute_count; i++)
        write_new_attribute(writer, &node->attributes[i]);
    if (node->op->domain.size)
        proto_put_bytes(text, NODE_DOMAIN, node->op->domain);
    if (node->op->overload.size)
        proto_put_bytes(text, NODE_OVERLOAD, node->op->overload);
}

static bool is_operation(uint32_t tag)
{
    return tag == TAG_BYTES(NODE_OP_TYPE) || tag == TAG_BYTES(NODE_ATTRIBUTE) ||
           tag == TAG_BYTES(NODE_DOMAIN) || tag == TAG_BYTES(NODE_OVERLOAD);
}

static void write_node_fields(Writer *writer, const Node *node, bool is_new)
{
    bool has_new_links = writer->model->is_rewritten;
    if (has_new_links)
        write_links(writer, node);
    if (is_new)
        write_new_operation(writer, node);
    uint32_t attribute = 0;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, node->source);
         proto_next(&cursor, &field);) {
        if ((has_new_links && TAG_NUMBER(field.tag) <= NODE_NAME) ||
            (is_new && is_operation(field.tag)))
            continue;
        const Block *block =
            field.tag == TAG_BYTES(NODE_ATTRIBUTE) ? node_block_at(node, attribute++) : NULL;
        if (block)
            write_block_attribute(writer, field.bytes, block);
        else
            write_field(writer, field.whole);
    }
}

void write_node(Writer *writer, uint32_t number, const Node *node)
{
    bool has_blocks = node->flags & NODE_HAS_BLOCKS;
    bool is_new = !node->source.size || (node->flags & NODE_CHANGED);
    if (!writer->model->is_rewritten && !has_blocks) {
        proto_borrow_field(&writer->out, number, node->source, writer->model->source);
        return;
    }
    bool is_small =
        node->source.size ? node->source.size <= LARGEST_COPIED_NODE : !node->attribute_count;
    ProtoOpened opened = (is_small ? proto_open_small : proto_open)(&writer->out, number);
    write_node_fields(writer, node, is_new);
    proto_close(&writer->out, opened);
}
