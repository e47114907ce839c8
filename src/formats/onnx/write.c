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
        write_node(writer, number,
                   &(Node){&writer->constant_op, .outputs = id, .output_count = 1,
                           .attributes = &value, .attribute_count = 1});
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
                tensor_is_sparse(value->constant->tensor) != (number == GRAPH_SPARSE_INITIALIZER) ||
                (lists[list] == &writer->model->graph->inputs &&
                 analysis_excludes_default(writer->annotations->proved, block->inputs.items[i])))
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

static void write_import(Writer *writer, uint32_t number, Str domain, int64_t version)
{
    size_t begun = proto_begin(&writer->output.out.text, number);
    proto_put_bytes(&writer->output.out.text, OPSET_DOMAIN, domain);
    proto_put_varint(&writer->output.out.text, OPSET_VERSION, (uint64_t)version);
    proto_end(&writer->output.out.text, begun);
}

static void write_function_outputs(Writer *writer, uint32_t number, const Block *block)
{
    for (uint32_t i = 0; i < block->outputs.count; i++)
        proto_put_bytes(&writer->output.out.text, number,
                        model_value(writer->model, block->outputs.items[i])->name);
}

/* Passes bring in operators of domains that the graph or function did not import. Where one of the
 * file's own nodes goes without an import, the runtime takes the newest version, so none is added.
 */
static void write_missing_imports(Writer *writer, uint32_t number, Str importer)
{
    const ProtoFile *proto = &writer->file->proto;
    StrMap imported = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(proto, importer); proto_next(&cursor, &field);)
        if (field.tag == TAG_BYTES(number))
            strmap_put(
                writer->arena, &imported,
                canonical_domain(proto_find(proto, field.bytes, TAG_BYTES(OPSET_DOMAIN)).bytes), 0);
    StrMap missing = {0};
    for (uint32_t i = 0; i < writer->scope_ops.count; i++) {
        const Op *op = writer->scope_ops.items[i];
        const uint32_t *version = strmap_find(&missing, op->domain);
        bool is_newer = !version || !op->version || (*version && op->version > *version);
        if (is_newer && !strmap_find(&imported, op->domain))
            strmap_put(writer->arena, &missing, op->domain, (uint32_t)op->version);
    }
    for (uint32_t i = 0; writer->model->is_rewritten && i < missing.entries.count; i++)
        if (missing.entries.items[i].value)
            write_import(writer, number, missing.entries.items[i].key,
                         missing.entries.items[i].value);
}

static void write_function_imports(Writer *writer, uint32_t number, const Block *block)
{
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, block->source);
         proto_next(&cursor, &field);)
        if (field.tag == TAG_BYTES(number))
            text_str(&writer->output.out.text, field.whole);
    write_missing_imports(writer, number, block->source);
}

/* Starts the list of the operators that one set of imports must cover. */
static void begin_scope(Writer *writer)
{
    writer->scope++;
    writer->scope_ops.count = 0;
}

/* All the fields of a list, if they can be written as the file has them. Otherwise empty. */
static Str plain_list(const Writer *writer, const Block *block, uint32_t number)
{
    if (block != writer->model->graph || writer->model->is_rewritten || writer->places)
        return (Str){0};
    return number == GRAPH_NODE          ? writer->file->plain_nodes
           : number == GRAPH_INITIALIZER ? writer->file->plain_initializers
                                         : (Str){0};
}

static void write_list(Writer *writer, const List *list, const Block *block)
{
    Str plain = plain_list(writer, block, list->number);
    if (plain.size)
        proto_borrow(&writer->output.out, plain);
    else
        list->write(writer, list->number, block);
}

/* `lists` rise by number, and end with a zeroed one. */
static void write_block(Writer *writer, uint32_t number, MessageKind kind, const Block *block,
                        const List *lists)
{
    uint32_t listed = 0;
    for (const List *list = lists; list->write; list++)
        listed |= 1U << list->number;

    ProtoOpened opened = proto_open(&writer->output.out, number);
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&writer->file->proto, block->source);
         proto_next(&cursor, &field);) {
        uint32_t found = TAG_NUMBER(field.tag);
        for (; lists->write && lists->number <= found; lists++)
            write_list(writer, lists, block);
        Str plain = plain_list(writer, block, found);
        if (plain.data == field.whole.data)
            cursor.at = plain.data + plain.size;
        else if (found >= 32 || !(listed >> found & 1) || TAG_WIRE(field.tag) != WIRE_BYTES)
            write_old_field(writer, kind, field);
    }
    for (; lists->write; lists++)
        write_list(writer, lists, block);
    proto_close(&writer->output.out, opened);
}

void write_graph(Writer *writer, uint32_t number, const Block *block)
{
    static const List lists[] = {
        {GRAPH_NODE, write_nodes},
        {GRAPH_INITIALIZER, write_initializers},
        {GRAPH_INPUT, write_inputs},
        {GRAPH_OUTPUT, write_outputs},
        {GRAPH_VALUE_INFO, write_value_infos},
        {GRAPH_QUANTIZATION, write_quantization_notes},
        {GRAPH_SPARSE_INITIALIZER, write_initializers},
        {0},
    };
    write_block(writer, number, IN_GRAPH, block, lists);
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
    begin_scope(writer);
    if (writer->annotations->proved->block_runs[body->id] || model->is_rewritten)
        write_block(writer, MODEL_FUNCTION, IN_FUNCTION, body, lists);
    else
        write_old_field(writer, IN_MODEL, field);
}

static void write_main_graph(Writer *writer)
{
    begin_scope(writer);
    write_graph(writer, MODEL_GRAPH, writer->model->graph);
    write_missing_imports(writer, MODEL_OPSET_IMPORT, writer->model->source);
}

/* For write_function_nodes. It has an id of its own, past those of the model. */
static Op constant_op(const Model *model, const OnnxFile *file)
{
    const uint32_t *imported = strmap_find(&file->opsets, STR(""));
    int64_t version = imported ? *imported : 0;
    for (uint32_t i = 0; !version && i < model->ops.count; i++)
        version = model->ops.items[i]->domain.size ? 0 : model->ops.items[i]->version;
    return (Op){STR(""), STR("Constant"), .version = version, .id = model->ops.count};
}

LazyFile write_model(Arena *arena, const Annotations *annotations, Places *places)
{
    const Analysis *analysis = annotations->proved;
    const Model *model = analysis->model;
    const OnnxFile *file = model->format_data;
    Writer writer = {
        .output.out.text.arena = arena,
        .arena = arena,
        .annotations = annotations,
        .model = model,
        .file = file,
        .places = places,
        .type_fields = NEW_ARRAY(arena, TypeField,
                                 (size_t)int_min(analysis->pool.abstracts.count, TYPE_FIELD_COUNT)),
        .dimension_fields = NEW_ARRAY(arena, DimensionField, DIMENSION_FIELD_COUNT),
        .constant_op = constant_op(model, file),
        .op_scopes = NEW_ARRAY(arena, uint32_t, (size_t)model->ops.count + 1),
    };
    /* Passes make initializers that are not inputs, which the oldest versions do not allow. */
    bool is_upgraded = model->is_rewritten && file->ir_version < FIRST_IR_WITH_DEFAULTS;

    uint32_t next_function = 0;
    uint32_t graphs = 0; /* The reader has merged them, if the file has several. */
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&file->proto, model->source);
         proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(MODEL_GRAPH)) {
            if (!graphs++)
                write_main_graph(&writer);
        } else if (field.tag == TAG_BYTES(MODEL_FUNCTION)) {
            write_function(&writer, field, &next_function);
        } else if (field.tag == TAG_VARINT(MODEL_IR_VERSION) && is_upgraded) {
            proto_put_varint(&writer.output.out.text, MODEL_IR_VERSION, FIRST_IR_WITH_DEFAULTS);
        } else {
            write_old_field(&writer, IN_MODEL, field);
        }
    }
    proto_finish(&writer.output.out);
    return writer.output;
}

Rope onnx_write(Arena *arena, const Analysis *analysis)
{
    LazyFile file = write_model(arena, annotations_of(arena, analysis), NULL);
    return lazy_file_complete(&file);
}
