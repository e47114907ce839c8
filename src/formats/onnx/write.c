/* Models, graphs and functions: the lists that the graph form holds are written from it, each at
 * its place among the fields that are copied. */
#include "formats/onnx/onnx.h"

#include "base/integer.h"
#include "formats/onnx/writer.h"

#include <stdlib.h>

typedef struct {
    uint32_t number;
    void (*write)(Writer *writer, uint32_t number, const Block *block);
} List;

/* The `old` fields of one list, in turn. */
static Str next_old(ProtoCursor *cursor, uint32_t number)
{
    for (ProtoField field; proto_next(cursor, &field);)
        if (field.tag == TAG_BYTES(number))
            return field.bytes;
    return (Str){0};
}

/* Where the search for a graph's inputs and outputs can start. */
static ProtoCursor old_fields(const Writer *writer, const Block *block)
{
    return proto_cursor(&writer->file->proto,
                        block == writer->model->graph ? writer->file->signature : block->source);
}

static void write_nodes(Writer *writer, uint32_t number, const Block *block)
{
    for (uint32_t i = 0; i < block->nodes.count; i++)
        write_node(writer, number, block->nodes.items[i]);
}

/* A function has no initializers, so the constants that a pass gave it become nodes. */
static void write_function_nodes(Writer *writer, uint32_t number, const Block *block)
{
    for (uint32_t i = 0; i < block->constants.count; i++) {
        ValueId *id = &block->constants.items[i];
        Attribute value = {STR("value"), *model_value(writer->model, *id)->constant};
        if (tensor_is_sparse(value.value.tensor))
            value.name = STR("sparse_value");
        Op constant = {.name = STR("Constant")};
        write_node(writer, number,
                   &(Node){&constant, .outputs = id, .output_count = 1, .attributes = &value,
                           .attribute_count = 1});
    }
    write_nodes(writer, number, block);
}

static int compare_places(const void *a, const void *b)
{
    const Value *first = *(const Value *const *)a;
    const Value *second = *(const Value *const *)b;
    uintptr_t first_place = (uintptr_t)first->constant->tensor->source.data;
    uintptr_t second_place = (uintptr_t)second->constant->tensor->source.data;
    if (first_place == second_place)
        return (first > second) - (first < second);
    return first_place > second_place ? 1 : -1;
}

static void write_initializers(Writer *writer, uint32_t number, const Block *block)
{
    VEC(const Value *) values = {0};
    const ValueIdVec *lists[] = {&block->inputs, &block->constants};
    bool is_sorted = true;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (uint32_t i = 0; i < lists[list]->count; i++) {
            const Value *value = model_value(writer->model, lists[list]->items[i]);
            if (!value->constant ||
                tensor_is_sparse(value->constant->tensor) != (number == GRAPH_SPARSE_INITIALIZER))
                continue;
            is_sorted &= !values.count || compare_places(&VEC_LAST(&values), &value) < 0;
            VEC_PUSH(writer->arena, &values, value);
        }
    }
    if (!is_sorted)
        qsort(values.items, values.count, sizeof *values.items, compare_places);
    for (uint32_t i = 0; i < values.count; i++)
        write_tensor(writer, number, values.items[i]->constant->tensor, values.items[i]->name);
}

/* The file may list more inputs than the block has: initializers before IR version 4, and those
 * that a pass removed. Only a subgraph's can have been renamed. */
static void write_inputs(Writer *writer, uint32_t number, const Block *block)
{
    const ProtoFile *proto = &writer->file->proto;
    Role role = block == writer->model->graph ? ROLE_MODEL_INPUT : ROLE_INNER;
    bool by_position = role == ROLE_INNER && writer->file->ir_version >= FIRST_IR_WITH_DEFAULTS;
    const ValueId *inputs = block->inputs.items;
    uint32_t next = 0;
    ProtoCursor cursor = old_fields(writer, block);
    for (Str old; (old = next_old(&cursor, number)).data;) {
        Str name = proto_find(proto, old, TAG_BYTES(INFO_NAME)).bytes;
        if (next < block->inputs.count &&
            (by_position || str_equal(name, model_value(writer->model, inputs[next])->name)))
            write_annotation(writer, number, inputs[next++], old, role);
        else if (!writer->model->is_rewritten)
            proto_put_bytes(&writer->out.text, number, old);
    }
    while (next < block->inputs.count)
        write_annotation(writer, number, inputs[next++], (Str){0}, role);
}

static void write_outputs(Writer *writer, uint32_t number, const Block *block)
{
    Role role = block == writer->model->graph ? ROLE_MODEL_OUTPUT : ROLE_INNER;
    ProtoCursor cursor = old_fields(writer, block);
    for (uint32_t i = 0; i < block->outputs.count; i++)
        write_annotation(writer, number, block->outputs.items[i], next_old(&cursor, number), role);
}

static void write_import(Writer *writer, uint32_t number, Str domain, int64_t version)
{
    size_t begun = proto_begin(&writer->out.text, number);
    proto_put_bytes(&writer->out.text, OPSET_DOMAIN, domain);
    proto_put_varint(&writer->out.text, OPSET_VERSION, (uint64_t)version);
    proto_end(&writer->out.text, begun);
}

static void write_function_outputs(Writer *writer, uint32_t number, const Block *block)
{
    for (uint32_t i = 0; i < block->outputs.count; i++)
        proto_put_bytes(&writer->out.text, number,
                        model_value(writer->model, block->outputs.items[i])->name);
}

/* A pass may have put the first standard operator into the function. */
static void write_function_imports(Writer *writer, uint32_t number, const Block *block)
{
    const ProtoFile *proto = &writer->file->proto;
    bool lacks_standard = writer->model->is_rewritten;
    ProtoCursor cursor = old_fields(writer, block);
    for (Str old; (old = next_old(&cursor, number)).data;) {
        proto_put_bytes(&writer->out.text, number, old);
        lacks_standard &=
            canonical_domain(proto_find(proto, old, TAG_BYTES(OPSET_DOMAIN)).bytes).size > 0;
    }
    const uint32_t *version = strmap_find(&writer->file->opsets, STR(""));
    if (lacks_standard && version)
        write_import(writer, number, STR(""), *version);
}

/* `lists` rise by number, and end with a zeroed one. */
static void write_block(Writer *writer, uint32_t number, const Block *block, const List *lists)
{
    uint32_t listed = 0;
    for (const List *list = lists; list->write; list++)
        listed |= 1U << list->number;

    ProtoOpened opened = proto_open(&writer->out, number);
    Str rest = block->source;
    Str nodes = writer->file->plain_nodes;
    if (block == writer->model->graph && nodes.size && !writer->model->is_rewritten) {
        proto_borrow(&writer->out, nodes);
        rest = str_slice(rest, nodes.size, rest.size);
        lists++;
    }
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, rest);
         proto_next(&cursor, &field);) {
        uint32_t found = TAG_NUMBER(field.tag);
        for (; lists->write && lists->number <= found; lists++)
            lists->write(writer, lists->number, block);
        if (found >= 32 || !(listed >> found & 1) || TAG_WIRE(field.tag) != WIRE_BYTES)
            proto_borrow(&writer->out, field.whole);
    }
    for (; lists->write; lists++)
        lists->write(writer, lists->number, block);
    proto_close(&writer->out, opened);
}

void write_graph(Writer *writer, uint32_t number, const Block *block)
{
    static const List lists[] = {
        {GRAPH_NODE, write_nodes},
        {GRAPH_INITIALIZER, write_initializers},
        {GRAPH_INPUT, write_inputs},
        {GRAPH_OUTPUT, write_outputs},
        {GRAPH_VALUE_INFO, write_value_infos},
        {GRAPH_SPARSE_INITIALIZER, write_initializers},
        {0},
    };
    write_block(writer, number, block, lists);
}

/* Passes remove functions, but neither add nor reorder them. */
static void write_function(Writer *writer, ProtoField field, uint32_t *next)
{
    static const List lists[] = {
        {FUNCTION_OUTPUT, write_function_outputs},
        {FUNCTION_NODE, write_function_nodes},
        {FUNCTION_OPSET_IMPORT, write_function_imports},
        {FUNCTION_VALUE_INFO, write_value_infos},
        {0},
    };
    const Model *model = writer->model;
    const Block *body = *next < model->functions.count ? model->functions.items[*next]->body : NULL;
    if (!body || body->source.data != field.bytes.data)
        return;
    ++*next;
    if (writer->analysis->block_runs[body->id] || model->is_rewritten)
        write_block(writer, MODEL_FUNCTION, body, lists);
    else
        proto_borrow(&writer->out, field.whole);
}

/* An inlined function may use a domain that only it imported. */
static void write_missing_imports(Writer *writer)
{
    StrMap added = {0};
    for (uint32_t i = 0; i < writer->model->ops.count; i++) {
        const Op *op = writer->model->ops.items[i];
        if (!op->version || strmap_find(&writer->file->opsets, op->domain) ||
            strmap_find(&added, op->domain))
            continue;
        strmap_put(writer->arena, &added, op->domain, 0);
        write_import(writer, MODEL_OPSET_IMPORT, op->domain, op->version);
    }
}

Rope onnx_write(Arena *arena, const Analysis *analysis)
{
    const Model *model = analysis->model;
    Writer writer = {{.text.arena = arena}, arena, analysis, model, .file = model->format_data};
    writer.type_fields = NEW_ARRAY(
        arena, TypeField, (size_t)int_min(analysis->pool.abstracts.count, TYPE_FIELD_COUNT));
    /* Passes make initializers that are not inputs, which the oldest versions do not allow. */
    int64_t version = writer.file->ir_version;
    bool is_upgraded = model->is_rewritten && version < FIRST_IR_WITH_DEFAULTS;

    uint32_t next_function = 0;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer.file->proto, model->source);
         proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(MODEL_GRAPH))
            write_graph(&writer, MODEL_GRAPH, model->graph);
        else if (field.tag == TAG_BYTES(MODEL_FUNCTION))
            write_function(&writer, field, &next_function);
        else if (field.tag == TAG_VARINT(MODEL_IR_VERSION) && is_upgraded)
            proto_put_varint(&writer.out.text, MODEL_IR_VERSION, FIRST_IR_WITH_DEFAULTS);
        else
            proto_borrow(&writer.out, field.whole);
    }
    if (is_upgraded &&
        !proto_find(&writer.file->proto, model->source, TAG_BYTES(MODEL_OPSET_IMPORT)).tag)
        write_import(&writer, MODEL_OPSET_IMPORT, STR(""), 1); /* Implied until then. */
    if (model->is_rewritten)
        write_missing_imports(&writer);
    return proto_finish(&writer.out);
}
