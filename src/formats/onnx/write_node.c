/* Nodes and their attributes. */
#include "formats/onnx/writer.h"

/* Shorter nodes cost less to copy than to keep track of, since one with subgraphs has many slices.
 */
enum { LARGEST_COPIED_NODE = 1 << 14 };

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
    Text *text = &writer->output.out.text;
    if (value->kind == LITERAL_INT)
        proto_put_varint(text, number, (uint64_t)value->integer);
    else if (value->kind == LITERAL_FLOAT)
        proto_put_float(text, number, value->real);
    else if (value->kind == LITERAL_STRING)
        proto_put_bytes(text, number, value->string);
    else if (value->kind == LITERAL_TYPE)
        proto_put_bytes(text, number, type_message(writer, value->type));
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
    Text *text = &writer->output.out.text;
    ProtoOpened opened = proto_open(&writer->output.out, NODE_ATTRIBUTE);
    proto_put_bytes(text, ATTRIBUTE_NAME, attribute->name);
    if (attribute->value.kind == LITERAL_OTHER) {
        ProtoField field;
        for (ProtoCursor cursor = proto_cursor(&writer->file->proto, attribute->value.string);
             proto_next(&cursor, &field);)
            if (field.tag != TAG_BYTES(ATTRIBUTE_NAME))
                write_old_field(writer, IN_ATTRIBUTE, field);
    } else {
        uint32_t number = attribute_field(&attribute->value);
        const unsigned char *kind = memchr(attribute_fields, (int)number, sizeof attribute_fields);
        write_literal(writer, number, &attribute->value);
        proto_put_varint(text, ATTRIBUTE_KIND, (uint64_t)(kind - attribute_fields));
    }
    proto_close(&writer->output.out, opened);
}

static void write_block_attribute(Writer *writer, Str message, const Block *block)
{
    ProtoOpened opened = proto_open(&writer->output.out, NODE_ATTRIBUTE);
    bool is_written = false;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, message);
         proto_next(&cursor, &field);) {
        if (field.tag != TAG_BYTES(ATTRIBUTE_GRAPH))
            write_old_field(writer, IN_ATTRIBUTE, field);
        else if (!is_written)
            write_graph(writer, ATTRIBUTE_GRAPH, block);
        is_written |= field.tag == TAG_BYTES(ATTRIBUTE_GRAPH);
    }
    proto_close(&writer->output.out, opened);
}

/* Today's name of what the file's node called `old` among its inputs or outputs. Empty if that is
 * no longer known. */
static Str current_name(const Writer *writer, const Node *node, Str old)
{
    uint32_t inputs = 0;
    uint32_t outputs = 0;
    ValueId found = NO_VALUE;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, node->source);
         proto_next(&cursor, &field);) {
        ValueId id = NO_VALUE;
        if (field.tag == TAG_BYTES(NODE_INPUT) && inputs < node->input_count)
            id = node->inputs[inputs++];
        else if (field.tag == TAG_BYTES(NODE_OUTPUT) && outputs < node->output_count)
            id = node->outputs[outputs++];
        if (id != NO_VALUE && str_equal(field.bytes, old))
            found = id;
    }
    return model_value(writer->model, found)->name;
}

/* A sharding specification must name one of the node's own tensors. It does not carry over to
 * another operator, whose tensors have other axes. */
static void write_device_configuration(Writer *writer, const Node *node, Str message)
{
    const ProtoFile *proto = &writer->file->proto;
    Text *text = &writer->output.out.text;
    size_t configuration = proto_begin(text, NODE_DEVICE_CONFIGURATION);
    copy_notes(proto, text, message, NUMBER(DEVICE_SHARDING));
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, message); proto_next(&cursor, &field);) {
        if (field.tag != TAG_BYTES(DEVICE_SHARDING) || (node->flags & NODE_CHANGED))
            continue;
        Str old = proto_find(proto, field.bytes, TAG_BYTES(SHARDING_TENSOR)).bytes;
        Str name = current_name(writer, node, old);
        if (!name.size)
            continue;
        size_t sharding = proto_begin(text, DEVICE_SHARDING);
        proto_put_bytes(text, SHARDING_TENSOR, name);
        copy_notes(proto, text, field.bytes, NUMBER(SHARDING_TENSOR));
        proto_end(text, sharding);
    }
    proto_end(text, configuration);
}

static void write_links(Writer *writer, const Node *node)
{
    Text *text = &writer->output.out.text;
    for (uint32_t i = 0; i < node->input_count; i++)
        proto_put_bytes(text, NODE_INPUT, model_value(writer->model, node->inputs[i])->name);
    for (uint32_t i = 0; i < node->output_count; i++)
        proto_put_bytes(text, NODE_OUTPUT, model_value(writer->model, node->outputs[i])->name);
    if (node->name.size)
        proto_put_bytes(text, NODE_NAME, node->name);
}

static void write_new_operation(Writer *writer, const Node *node)
{
    Text *text = &writer->output.out.text;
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
        else if (has_new_links && field.tag == TAG_BYTES(NODE_DEVICE_CONFIGURATION))
            write_device_configuration(writer, node, field.bytes);
        else
            write_old_field(writer, IN_NODE, field);
    }
}

void write_node(Writer *writer, uint32_t number, const Node *node)
{
    bool has_blocks = node->flags & NODE_HAS_BLOCKS;
    bool is_new = !node->source.size || (node->flags & NODE_CHANGED);
    if (!writer->model->is_rewritten && !has_blocks && !writer->places) {
        proto_borrow_field(&writer->output.out, number, node->source, writer->file->proto.bytes);
        return;
    }
    if (writer->op_scopes[node->op->id] != writer->scope) {
        writer->op_scopes[node->op->id] = writer->scope;
        VEC_PUSH(writer->arena, &writer->scope_ops, node->op);
    }
    /* Passes may have put weights of any size into a block or an attribute. */
    bool may_have_grown =
        has_blocks ? writer->model->is_rewritten : is_new && node->attribute_count;
    bool is_small = !may_have_grown && node->source.size <= LARGEST_COPIED_NODE;
    ProtoOpened opened = (is_small ? proto_open_small : proto_open)(&writer->output.out, number);
    write_node_fields(writer, node, is_new);
    proto_close(&writer->output.out, opened);
}
