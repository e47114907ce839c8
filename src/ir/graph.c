#include "ir/graph.h"

#include "ir/provenance.h"

#include "base/hash.h"

Model *model_new(Arena *arena, Str path, Str source)
{
    Model *model = NEW(arena, Model);
    model->arena = arena;
    model->path = arena_str(arena, path);
    model->source = source;
    model->graph = model_add_block(model);
    model_add_value(model, (Str){0}); /* NO_VALUE */
    return model;
}

Block *model_add_block(Model *model)
{
    Block *block = NEW(model->arena, Block);
    block->id = model->block_count++;
    return block;
}

Op *model_intern_op(Model *model, Str domain, Str name, Str overload, int64_t version)
{
    uint64_t hash = hash_mix(hash_str(name), domain.size + overload.size);
    uint32_t id;
    for (Probe probe = table_probe(&model->op_index, hash); table_next(&probe, &id);) {
        Op *op = model->ops.items[id];
        if (op->version == version && str_equal(op->name, name) && str_equal(op->domain, domain) &&
            str_equal(op->overload, overload))
            return op;
    }
    Op *op = NEW(model->arena, Op);
    *op = (Op){domain, name, overload, version, model->ops.count, NULL};
    VEC_PUSH(model->arena, &model->ops, op);
    table_insert(model->arena, &model->op_index, hash, op->id);
    return op;
}

Node *node_new(Model *model, const Op *op, size_t input_count, size_t output_count)
{
    Node *node = NEW(model->arena, Node);
    node->op = op;
    node->inputs = NEW_ARRAY(model->arena, ValueId, input_count + output_count);
    node->outputs = node->inputs + input_count;
    node->input_count = (uint32_t)input_count;
    node->output_count = (uint32_t)output_count;
    return node;
}

const Literal *attributes_find(const Attribute *attributes, size_t count, Str name)
{
    for (size_t i = 0; i < count; i++)
        if (str_equal(attributes[i].name, name))
            return &attributes[i].value;
    return NULL;
}

const Literal *node_attribute(const Node *node, const char *name, LiteralKind kind)
{
    const Literal *value = attributes_find(node->attributes, node->attribute_count, str_of(name));
    return value && value->kind == kind ? value : NULL;
}

int64_t node_int(const Node *node, const char *name, int64_t otherwise)
{
    const Literal *value = node_attribute(node, name, LITERAL_INT);
    return value ? value->integer : otherwise;
}

double node_float(const Node *node, const char *name, double otherwise)
{
    const Literal *value = node_attribute(node, name, LITERAL_FLOAT);
    return value ? value->real : otherwise;
}

Str node_string(const Node *node, const char *name, const char *otherwise)
{
    const Literal *value = node_attribute(node, name, LITERAL_STRING);
    return value ? value->string : str_of(otherwise);
}

Attribute int_attribute(const char *name, int64_t value)
{
    return (Attribute){str_of(name), {LITERAL_INT, .integer = value}};
}

Attribute float_attribute(const char *name, double value)
{
    return (Attribute){str_of(name), {LITERAL_FLOAT, .real = value}};
}

Attribute string_attribute(const char *name, const char *value)
{
    return (Attribute){str_of(name), {LITERAL_STRING, .string = str_of(value)}};
}

Attribute ints_attribute(Arena *arena, const char *name, const int64_t *values, size_t count)
{
    const int64_t *copy = arena_copy(arena, values, count * sizeof *values);
    return (Attribute){str_of(name), {LITERAL_INTS, (uint32_t)count, .integers = copy}};
}

void node_visit_reads(const Node *node, void (*visit)(void *, ValueId), void *user)
{
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] != NO_VALUE)
            visit(user, node->inputs[i]);
    for (uint32_t i = 0; (node->flags & NODE_HAS_BLOCKS) && i < node->attribute_count; i++) {
        const Block *block = node_block_at(node, i);
        for (uint32_t j = 0; block && j < block->nodes.count; j++)
            node_visit_reads(block->nodes.items[j], visit, user);
        for (uint32_t j = 0; block && j < block->outputs.count; j++)
            if (block->outputs.items[j] != NO_VALUE)
                visit(user, block->outputs.items[j]);
    }
}

Str node_label(const Model *model, const Node *node)
{
    Str label = node->name;
    for (uint32_t i = 0; !label.size && i < node->output_count; i++)
        label = model_value(model, node->outputs[i])->name;
    return label.size ? label : node->op->name;
}

void op_print(Text *text, const Op *op)
{
    if (op->domain.size) {
        text_str(text, op->domain);
        text_add(text, "::");
    }
    text_str(text, op->name);
    if (op->overload.size) {
        text_char(text, '.');
        text_str(text, op->overload);
    }
}

void node_print(Text *text, const Model *model, const Node *node)
{
    Str label = node_label(model, node);
    text_format(text, "node \"%.*s\" (", STR_ARG(label));
    op_print(text, node->op);
    text_char(text, ')');
    provenance_print(text, node_provenance(model, node));
}

void node_error_begin(const Model *model, const Node *node, ErrorKind kind)
{
    Context *context = model->arena->context;
    Text text = {.arena = &context->scratch};
    node_print(&text, model, node);
    Str description = text_view(&text);
    error_begin(context, kind);
    error_append(context, "%s: %.600s: ", model->path.data, description.data);
}

void node_fail(const Model *model, const Node *node, ErrorKind kind, const char *format, ...)
{
    Context *context = model->arena->context;
    node_error_begin(model, node, kind);
    va_list arguments;
    va_start(arguments, format);
    error_append_list(context, format, arguments);
    va_end(arguments);
    fail_again(context);
}
