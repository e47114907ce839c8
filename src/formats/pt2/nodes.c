#include "formats/pt2/reader.h"

#include "formats/torch/sequences.h"

/* Looks through the unions that only wrap another. */
static const Json *unwrap(const JsonFile *file, const Json *argument)
{
    static const char *const wrappers[] = {"as_sym_int", "as_sym_bool", "as_sym_float",
                                           "as_optional_tensor", NULL};
    const Json *variant = json_variant(file, argument);
    return str_is_among(variant->key, wrappers) ? json_variant(file, variant) : variant;
}

/* The name of the value that a variant stands for, or NULL for a literal or a list. */
static const Json *name_in(const JsonFile *file, const Json *variant)
{
    static const char *const objects[] = {"as_tensor", "as_custom_obj", NULL};
    if (str_is_among(variant->key, objects))
        return variant->kind == JSON_STRING ? variant
                                            : json_get(file, variant, "name", JSON_STRING);
    bool is_name = str_is(variant->key, "as_name") || str_is(variant->key, "name");
    return is_name ? json_as(file, variant, JSON_STRING) : NULL;
}

static bool is_value_list(const Json *variant)
{
    static const char *const lists[] = {"as_tensors",    "as_sym_ints",         "as_sym_bools",
                                        "as_sym_floats", "as_optional_tensors", NULL};
    return variant->kind == JSON_ARRAY && str_is_among(variant->key, lists);
}

/* Nodes outlive the JSON text, and share one copy of each word. */
static Str kept_word(Reader *reader, Str word)
{
    const uint32_t *known = strmap_find(&reader->words, word);
    if (known)
        return reader->words.entries.items[*known].key;
    Str copy = arena_str(reader->model->arena, word);
    strmap_put(reader->temporary, &reader->words, copy, reader->words.entries.count);
    return copy;
}

static ValueId constant_value(Reader *reader, Literal literal)
{
    Model *model = reader->model;
    uint64_t hash = literal_hash(&literal);
    ValueId id;
    for (Probe probe = table_probe(&reader->literal_index, hash); table_next(&probe, &id);)
        if (literal_equal(model_value(model, id)->constant, &literal))
            return id;
    id = model_add_value(model, (Str){0});
    model_value(model, id)->constant = arena_copy(model->arena, &literal, sizeof literal);
    VEC_PUSH(model->arena, &model->graph->constants, id);
    table_insert(reader->temporary, &reader->literal_index, hash, id);
    return id;
}

/* A node of the file. Those that the reader makes up are plain. */
typedef struct {
    KeywordNode head;
    Provenance provenance;
} ExportedNode;

Provenance pt2_provenance(const Model *model, const Node *node)
{
    (void)model;
    return node->flags & NODE_HAS_KEYWORDS ? ((const ExportedNode *)node)->provenance
                                           : (Provenance){0};
}

static Str string_in(const Json *object, const char *key)
{
    const Json *member = json_find(object, key);
    return member && member->kind == JSON_STRING ? member->text : (Str){0};
}

/* The stack reads "key,path,class;key,path,class", from the outermost module in. */
static Str innermost_module(Str stack)
{
    if (!stack.data)
        return stack;
    size_t start = stack.size;
    while (start && stack.data[start - 1] != ';')
        start--;
    Str entry = str_slice(stack, start, stack.size);
    entry = str_slice(entry, str_find(entry, ',') + 1, entry.size);
    Str path = str_slice(entry, 0, str_find(entry, ','));
    return str_starts_with(path, STR("_empty_nn_module_stack")) ? (Str){0} : path;
}

static Provenance read_provenance(Reader *reader, const Json *metadata)
{
    Provenance found = provenance_of_stack_trace(string_in(metadata, "stack_trace"));
    found.module = innermost_module(string_in(metadata, "nn_module_stack"));
    Str *parts[] = {&found.module, &found.file, &found.line, &found.code};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = parts[i]->size ? kept_word(reader, *parts[i]) : (Str){0};
    return found;
}

static Node *prim_node(Model *model, Str name, size_t input_count, size_t output_count)
{
    const Op *op = model_intern_op(model, STR("prim"), name, (Str){0}, 0);
    return node_new(model, op, input_count, output_count);
}

/* The nameless result of a node that the reader makes up. */
static ValueId add_made_up(Scope *scope, Node *node)
{
    Model *model = scope->reader->model;
    node->outputs[0] = model_add_value(model, (Str){0});
    model_value(model, node->outputs[0])->producer = node;
    VEC_PUSH(model->arena, &scope->block->nodes, node);
    return node->outputs[0];
}

static ValueId read_single(Scope *scope, const Json *variant)
{
    Reader *reader = scope->reader;
    const Json *name = name_in(&reader->json, variant);
    if (!name && pt2_has_wide_integer(variant))
        return add_made_up(scope, prim_node(reader->model, STR("WideInteger"), 0, 1));
    if (!name)
        return constant_value(reader, pt2_literal(reader, variant));
    const uint32_t *id = strmap_find(&scope->values, name->text);
    if (!id)
        json_fail(&reader->json, "\"%.*s\" is used before it is defined", STR_ARG(name->text));
    return *id;
}

static ValueId read_operand(Scope *scope, const Json *variant)
{
    bool is_ints = variant->kind == JSON_ARRAY && pt2_has_wide_integer(variant);
    if (!is_ints && !is_value_list(variant))
        return read_single(scope, variant);
    Node *node = prim_node(scope->reader->model, STR("ListConstruct"), variant->count, 1);
    for (uint32_t i = 0; i < variant->count; i++) {
        Json item = variant->items[i];
        item.key = is_ints ? STR("as_int") : item.key;
        node->inputs[i] = read_single(scope, is_ints ? &item : unwrap(&scope->reader->json, &item));
    }
    return add_made_up(scope, node);
}

/* A result that is not a named value, such as None, gets a nameless one. */
static ValueId define(Scope *scope, const Json *variant, Node *producer)
{
    Reader *reader = scope->reader;
    const Json *name = name_in(&reader->json, variant);
    Str kept = name ? arena_str(reader->model->arena, name->text) : (Str){0};
    ValueId id = model_add_value(reader->model, kept);
    model_value(reader->model, id)->producer = producer;
    if (name && strmap_find(&scope->values, kept))
        json_fail(&reader->json, "\"%.*s\" is defined twice", STR_ARG(kept));
    if (name)
        strmap_put(reader->temporary, &scope->values, kept, id);
    return id;
}

static void define_all(Scope *scope, const Json *results, Node *node)
{
    Model *model = scope->reader->model;
    for (uint32_t i = 0; i < results->count; i++) {
        const Json *variant = unwrap(&scope->reader->json, &results->items[i]);
        node->outputs[i] = define(scope, variant, node);
        if (!is_value_list(variant))
            continue;
        Node *unpack = prim_node(model, STR("ListUnpack"), 1, variant->count);
        unpack->name = node->name;
        unpack->inputs[0] = node->outputs[i];
        torch_note_unpacking(model, scope->block, unpack);
        VEC_PUSH(model->arena, &scope->block->nodes, unpack);
        define_all(scope, variant, unpack);
    }
}

/* "torch.ops.aten.add.Tensor", "torch.ops.higher_order.cond" or "_operator.add". */
static const Op *read_target(Reader *reader, Str target)
{
    Str rest = kept_word(reader, target), parts[2];
    str_take_prefix(&rest, "torch.ops.");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t dot = str_find(rest, '.');
        parts[i] = str_slice(rest, 0, dot);
        rest = str_slice(rest, dot + 1, rest.size);
    }
    return model_intern_op(reader->model, parts[0], parts[1], rest, 0);
}

static Attribute read_subgraph(Reader *reader, const Json *variant)
{
    const JsonFile *file = &reader->json;
    Scope inner = {.reader = reader, .block = model_add_block(reader->model)};
    inner.block->name = kept_word(reader, json_get(file, variant, "name", JSON_STRING)->text);
    pt2_read_graph(&inner, json_get(file, variant, "graph", JSON_OBJECT));
    return (Attribute){inner.block->name, {.kind = LITERAL_BLOCK, .block = inner.block}};
}

static void read_node(Scope *scope, const Json *record)
{
    Reader *reader = scope->reader;
    const JsonFile *file = &reader->json;
    Model *model = reader->model;
    const Op *op = read_target(reader, json_get(file, record, "target", JSON_STRING)->text);
    const Json *inputs = json_get(file, record, "inputs", JSON_ARRAY);
    const Json *results = json_get(file, record, "outputs", JSON_ARRAY);
    /* A higher-order operator has no schema that would tell a list result from a tuple. */
    if (str_is(op->domain, "higher_order") && results->count == 1 &&
        is_value_list(json_variant(file, results->items)))
        results = json_variant(file, results->items);

    Str *keywords = NEW_ARRAY(model->arena, Str, inputs->count);
    ExportedNode *exported = NEW(model->arena, ExportedNode);
    exported->head = (KeywordNode){*node_new(model, op, inputs->count, results->count), keywords};
    exported->provenance = read_provenance(reader, json_find(record, "metadata"));
    Node *node = &exported->head.node;
    node->flags = NODE_HAS_KEYWORDS;
    const Json *name = json_find(record, "name");
    if (name)
        node->name = arena_str(model->arena, json_as(file, name, JSON_STRING)->text);

    VEC(Attribute) graphs = {0};
    node->input_count = 0;
    for (const Json *input = inputs->items; input < inputs->items + inputs->count; input++) {
        const Json *variant = unwrap(file, json_get(file, input, "arg", JSON_OBJECT));
        if (str_is(variant->key, "as_graph")) {
            VEC_PUSH(model->arena, &graphs, read_subgraph(reader, variant));
            node->flags |= NODE_HAS_BLOCKS;
            continue;
        }
        keywords[node->input_count] =
            kept_word(reader, json_get(file, input, "name", JSON_STRING)->text);
        node->inputs[node->input_count++] = read_operand(scope, variant);
    }
    node->attributes = graphs.items;
    node->attribute_count = graphs.count;
    VEC_PUSH(model->arena, &scope->block->nodes, node);
    define_all(scope, results, node);
}

void pt2_read_graph(Scope *scope, const Json *graph)
{
    Reader *reader = scope->reader;
    const JsonFile *file = &reader->json;
    Arena *arena = reader->model->arena;
    const Json *inputs = json_get(file, graph, "inputs", JSON_ARRAY);
    for (uint32_t i = 0; i < inputs->count; i++)
        VEC_PUSH(arena, &scope->block->inputs,
                 define(scope, unwrap(file, &inputs->items[i]), NULL));
    const Json *nodes = json_get(file, graph, "nodes", JSON_ARRAY);
    for (uint32_t i = 0; i < nodes->count; i++)
        read_node(scope, &nodes->items[i]);
    const Json *outputs = json_get(file, graph, "outputs", JSON_ARRAY);
    for (uint32_t i = 0; i < outputs->count; i++)
        VEC_PUSH(arena, &scope->block->outputs,
                 read_operand(scope, unwrap(file, &outputs->items[i])));
    pt2_read_records(scope, graph);
}

void pt2_name_constant_results(Scope *scope)
{
    Model *model = scope->reader->model;
    Block *block = scope->block;
    for (uint32_t i = 0; i < block->outputs.count; i++) {
        Value result = *model_value(model, block->outputs.items[i]);
        if (result.name.size)
            continue;
        Str name = arena_format(model->arena, "output_%u", i);
        while (strmap_find(&scope->values, name))
            name = arena_format(model->arena, "%s_", name.data);
        /* Equal literals share one value, so each result gets a copy. */
        if (result.constant) {
            block->outputs.items[i] = model_add_value(model, name);
            VEC_PUSH(model->arena, &block->constants, block->outputs.items[i]);
        }
        result.name = name;
        *model_value(model, block->outputs.items[i]) = result;
    }
}
