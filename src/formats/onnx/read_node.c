/* Nodes and their attributes. */
#include "formats/onnx/reader.h"

enum {
    LONGEST_REMEMBERED = 512,
    MOST_REMEMBERED = 1 << 14,
    MOST_NODES_IN_CACHE =
        1 << 15, /* Past this the table of names outgrows the processor's cache. */
    LOOKAHEAD = 8,
};

Op *read_op(Reader *reader, Str domain, Str name, Str overload)
{
    domain = canonical_domain(domain);
    const uint32_t *version = strmap_find(&reader->function_opsets, domain);
    if (!version)
        version = strmap_find(&reader->file->opsets, domain);
    return model_intern_op(reader->model, domain, name, overload, version ? *version : 0);
}

/* `field` has the number of the field that holds the value, even if that is absent. */
static Literal read_literal(Reader *reader, Str message, ProtoField field)
{
    Arena *arena = reader->model->arena;
    OnnxFile *file = reader->file;
    uint32_t number = TAG_NUMBER(field.tag);
    Literal list = {0};
    if (number == ATTRIBUTE_TENSOR || number == ATTRIBUTE_SPARSE_TENSOR ||
        number == ATTRIBUTE_GRAPH || number == ATTRIBUTE_TYPE_PROTO)
        field.bytes = proto_find_merged(arena, &file->proto, message, number);
    switch (number) {
    case ATTRIBUTE_FLOAT:
        return (Literal){LITERAL_FLOAT, .real = proto_float(field.value)};
    case ATTRIBUTE_INT:
        return (Literal){LITERAL_INT, .integer = (int64_t)field.value};
    case ATTRIBUTE_STRING:
        return (Literal){LITERAL_STRING, .string = field.bytes.data ? field.bytes : STR("")};
    case ATTRIBUTE_TENSOR:
        return (Literal){LITERAL_TENSOR,
                         .tensor = &onnx_read_tensor(arena, file, field.bytes)->tensor};
    case ATTRIBUTE_SPARSE_TENSOR:
        return (Literal){LITERAL_TENSOR,
                         .tensor = &onnx_read_sparse_tensor(arena, file, field.bytes)->tensor};
    case ATTRIBUTE_GRAPH:
        return (Literal){LITERAL_BLOCK, .block = read_subgraph(reader, field.bytes)};
    case ATTRIBUTE_TYPE_PROTO:
        return (Literal){LITERAL_TYPE, .type = read_type(reader, field.bytes)};
    case ATTRIBUTE_FLOATS:
        list.kind = LITERAL_FLOATS;
        list.reals = proto_floats(arena, &file->proto, message, number, &list.count);
        return list;
    case ATTRIBUTE_INTS:
        list.kind = LITERAL_INTS;
        list.integers = proto_ints(arena, &file->proto, message, number, &list.count);
        return list;
    case ATTRIBUTE_STRINGS:
        list.kind = LITERAL_STRINGS;
        list.strings = proto_strings(arena, &file->proto, message, number, &list.count);
        return list;
    default:
        file->may_have_external_data = true;
        file->has_unread_graphs |= number == ATTRIBUTE_GRAPHS;
        return (Literal){LITERAL_OTHER, .string = message};
    }
}

static bool holds_value(uint32_t number)
{
    return number && number <= UINT8_MAX &&
           memchr(attribute_fields, (int)number, sizeof attribute_fields);
}

static Attribute read_attribute(Reader *reader, Str message)
{
    const ProtoFile *proto = &reader->file->proto;
    Str name = {0};
    Str reference = {0};
    uint64_t kind = 0;
    ProtoField value = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, message); proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(ATTRIBUTE_NAME))
            name = field.bytes;
        else if (field.tag == TAG_BYTES(ATTRIBUTE_REFERENCE))
            reference = field.bytes;
        else if (field.tag == TAG_VARINT(ATTRIBUTE_KIND))
            kind = field.value;
        else if (field.tag == value.tag || holds_value(TAG_NUMBER(field.tag)))
            value = field;
    }
    if (reference.size)
        return (Attribute){name, {LITERAL_REFERENCE, .string = reference}};

    /* The oldest files state no kind, and some writers fill the fields of other kinds too. */
    uint32_t number = kind < COUNT_OF(attribute_fields) ? attribute_fields[kind] : 0;
    if (kind && number != TAG_NUMBER(value.tag)) {
        uint32_t tag = number == ATTRIBUTE_FLOAT ? TAG_FIXED32(number)
                       : number == ATTRIBUTE_INT ? TAG_VARINT(number)
                                                 : TAG_BYTES(number);
        value = proto_find(proto, message, tag);
        value.tag = tag;
    }
    return (Attribute){name, read_literal(reader, message, value)};
}

Attribute *read_attributes(Reader *reader, FieldRun run, uint32_t number)
{
    Attribute *attributes = NEW_ARRAY(reader->model->arena, Attribute, run.count);
    Attribute *next = attributes;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&reader->file->proto, run.span);
         proto_next(&cursor, &field);)
        if (field.tag == TAG_BYTES(number))
            *next++ = read_attribute(reader, field.bytes);
    return attributes;
}

/* `fields` includes all that says what the node does: its operator and its attributes. */
static void decode_operation(Reader *reader, Str fields, Node *node)
{
    Str domain = {0};
    Str name = {0};
    Str overload = {0};
    FieldRun attributes = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&reader->file->proto, fields);
         proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(NODE_ATTRIBUTE))
            run_extend(&attributes, field.whole);
        else if (field.tag == TAG_BYTES(NODE_OP_TYPE))
            name = field.bytes;
        else if (field.tag == TAG_BYTES(NODE_DOMAIN))
            domain = field.bytes;
        else if (field.tag == TAG_BYTES(NODE_OVERLOAD))
            overload = field.bytes;
    }
    if (!name.size)
        onnx_fail(
            reader->file, ERROR_MALFORMED, "the node at byte %zu has no operator",
            (size_t)((uintptr_t)node->source.data - (uintptr_t)reader->file->proto.bytes.data));
    node->op = read_op(reader, domain, name, overload);
    node->attributes = read_attributes(reader, attributes, NODE_ATTRIBUTE);
    node->attribute_count = attributes.count;
    for (uint32_t i = 0; i < attributes.count; i++) {
        LiteralKind kind = node->attributes[i].value.kind;
        node->flags |= kind == LITERAL_BLOCK ? NODE_HAS_BLOCKS : 0U;
        node->flags |= kind == LITERAL_REFERENCE ? NODE_HAS_REFERENCES : 0U;
    }
}

static void read_operation(Reader *reader, Str fields, Node *node)
{
    bool is_short = fields.size <= LONGEST_REMEMBERED;
    const uint32_t *known = is_short ? strmap_find(&reader->node_index, fields) : NULL;
    if (known) {
        const Node *twin = reader->known_nodes.items[*known];
        node->op = twin->op;
        node->attributes = twin->attributes;
        node->attribute_count = twin->attribute_count;
        node->flags = twin->flags;
        return;
    }
    decode_operation(reader, fields, node);
    if (is_short && !(node->flags & NODE_HAS_BLOCKS) &&
        reader->node_index.entries.count < MOST_REMEMBERED) {
        strmap_put(reader->temporary, &reader->node_index, fields, reader->known_nodes.count);
        VEC_PUSH(reader->temporary, &reader->known_nodes, node);
    }
}

/* Gives the fields of the operation, and puts the names of inputs and outputs in the reader. */
static inline Str split_node(Reader *reader, Str message, Str *name)
{
    FieldRun operation = {0};
    ProtoCursor cursor = proto_cursor(&reader->file->proto, message);
    ProtoField field;
    while (proto_next_is(&cursor, NODE_INPUT, &field))
        VEC_PUSH(reader->temporary, &reader->input_names, field.bytes);
    while (proto_next_is(&cursor, NODE_OUTPUT, &field))
        VEC_PUSH(reader->temporary, &reader->output_names, field.bytes);
    if (proto_next_is(&cursor, NODE_NAME, &field))
        *name = field.bytes;
    if (proto_next_is(&cursor, NODE_OP_TYPE, &field))
        run_extend(&operation, field.whole);
    while (proto_next_is(&cursor, NODE_ATTRIBUTE, &field))
        run_extend(&operation, field.whole);
    while (proto_next(&cursor, &field)) {
        if (field.tag == TAG_BYTES(NODE_INPUT))
            VEC_PUSH(reader->temporary, &reader->input_names, field.bytes);
        else if (field.tag == TAG_BYTES(NODE_OUTPUT))
            VEC_PUSH(reader->temporary, &reader->output_names, field.bytes);
        else if (field.tag == TAG_BYTES(NODE_NAME))
            *name = field.bytes;
        else if (field.tag == TAG_BYTES(NODE_OP_TYPE) || field.tag == TAG_BYTES(NODE_ATTRIBUTE) ||
                 field.tag == TAG_BYTES(NODE_DOMAIN) || field.tag == TAG_BYTES(NODE_OVERLOAD))
            run_extend(&operation, field.whole);
    }
    return operation.span;
}

static inline void read_node(Reader *reader, Str message, Node *node)
{
    /* The outputs are defined after the subgraphs are read, so their names wait on a stack. */
    uint32_t first_output = reader->output_names.count;
    reader->input_names.count = 0;
    Str name = {0};
    Str operation = split_node(reader, message, &name);
    uint32_t input_count = reader->input_names.count;
    uint32_t output_count = reader->output_names.count - first_output;
    ValueId *ids =
        arena_alloc(reader->model->arena, ((size_t)input_count + output_count) * sizeof(ValueId));
    *node = (Node){.name = name,
                   .inputs = ids,
                   .outputs = ids + input_count,
                   .input_count = input_count,
                   .source = message};

    Names *names = &reader->names;
    const Str *inputs = reader->input_names.items;
    for (uint32_t i = 0; i < input_count; i++)
        names_use(names, inputs[i], &ids[i], node);
    read_operation(reader, operation, node);
    const Str *outputs = reader->output_names.items;
    for (uint32_t i = 0; i < output_count; i++) {
        ids[input_count + i] = names_define(names, outputs[first_output + i], node);
        node->output_count = i + 1;
    }
    reader->output_names.count = first_output;
}

static void look_ahead(const Reader *reader, ProtoCursor *ahead, uint32_t number)
{
    ProtoField field;
    if (!proto_next(ahead, &field) || field.tag != TAG_BYTES(number))
        return;
    for (ProtoCursor cursor = proto_cursor(ahead->file, field.bytes);
         proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(NODE_OUTPUT)) {
            names_prefetch(&reader->names, field.bytes);
            return;
        }
    }
}

void read_nodes(Reader *reader, FieldRun run, uint32_t number, Block *block)
{
    Arena *arena = reader->model->arena;
    Node *next = arena_alloc(arena, arena_array_size(arena, run.count, sizeof(Node)));
    VEC_RESERVE(arena, &block->nodes, run.count);
    bool is_large = run.count > MOST_NODES_IN_CACHE;
    ProtoCursor ahead = proto_cursor(&reader->file->proto, run.span);
    for (int i = 0; is_large && i < LOOKAHEAD; i++)
        look_ahead(reader, &ahead, number);
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&reader->file->proto, run.span);
         proto_next(&cursor, &field);) {
        if (is_large)
            look_ahead(reader, &ahead, number);
        if (field.tag == TAG_BYTES(number)) {
            read_node(reader, field.bytes, next);
            block->nodes.items[block->nodes.count++] = next++;
        }
    }
}
