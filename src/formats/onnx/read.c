/* Models, graphs and functions. */
#include "formats/onnx/onnx.h"

#include "base/hash.h"
#include "formats/onnx/external.h"
#include "formats/onnx/provenance.h"
#include "formats/onnx/reader.h"

enum { FIELD_COUNT = MODEL_FUNCTION + 1, CACHE_LINE = 64, READ_AHEAD = 16 * CACHE_LINE };

/* Where a message has its strings and messages. The file's order is not the order of need. */
typedef struct {
    FieldRun runs[FIELD_COUNT];
    size_t sizes[FIELD_COUNT]; /* Less than the run's, if other fields lie within it. */
} Outline;

/* The fields of one number, in turn. */
typedef struct {
    ProtoCursor cursor;
    uint32_t tag;
    Str bytes;
} Items;

void onnx_fail(const OnnxFile *file, ErrorKind kind, const char *format, ...)
{
    Context *context = file->proto.context;
    error_begin(context, kind);
    error_append(context, "%s: ", file->proto.path.data);
    va_list arguments;
    va_start(arguments, format);
    error_append_list(context, format, arguments);
    va_end(arguments);
    fail_again(context);
}

/* Only a field's length tells where the next one is, so each would wait for memory in turn. */
static inline void prefetch_after(ProtoCursor cursor, const char **fetched)
{
    const char *end = cursor.end - cursor.at > READ_AHEAD ? cursor.at + READ_AHEAD : cursor.end;
    for (*fetched = *fetched > cursor.at ? *fetched : cursor.at; end - *fetched >= CACHE_LINE;
         *fetched += CACHE_LINE)
        __builtin_prefetch(*fetched, 0, 2);
}

static Outline outline_of(const Reader *reader, Str message)
{
    Outline outline = {0};
    const char *fetched = message.data;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&reader->file->proto, message);
         proto_next(&cursor, &field);) {
        uint32_t number = TAG_NUMBER(field.tag);
        if (TAG_WIRE(field.tag) != WIRE_BYTES || number >= FIELD_COUNT)
            continue;
        const char *start = field.whole.data;
        size_t count = 1;
        for (; number <= MOST_SHORT_NUMBER && proto_next_is(&cursor, number, &field); count++)
            prefetch_after(cursor, &fetched);
        FieldRun *run = &outline.runs[number];
        if (run->count + count >= INT32_MAX)
            onnx_fail(reader->file, ERROR_LIMIT, "a list is too long");
        run_extend(run, (Str){start, (size_t)(cursor.at - start)});
        run->count += (uint32_t)count - 1;
        outline.sizes[number] += (size_t)(cursor.at - start);
    }
    return outline;
}

static Items items_of(const Reader *reader, const Outline *outline, uint32_t number)
{
    return (Items){proto_cursor(&reader->file->proto, outline->runs[number].span),
                   .tag = TAG_BYTES(number)};
}

static bool next_item(Items *items)
{
    for (ProtoField field; proto_next(&items->cursor, &field);) {
        items->bytes = field.bytes;
        if (field.tag == items->tag)
            return true;
    }
    return false;
}

static Str single_item(const Reader *reader, const Outline *outline, uint32_t number)
{
    return proto_find(&reader->file->proto, outline->runs[number].span, TAG_BYTES(number)).bytes;
}

const Type *read_type(Reader *reader, Str message)
{
    const uint32_t *known = strmap_find(&reader->type_index, message);
    if (known)
        return reader->known_types.items[*known];
    Type *type = NEW(reader->model->arena, Type);
    onnx_read_type(reader->model->arena, reader->file, message, type);
    strmap_put(reader->temporary, &reader->type_index, message, reader->known_types.count);
    VEC_PUSH(reader->temporary, &reader->known_types, type);
    return type;
}

typedef struct {
    Str name;
    const Type *type;
} Annotation;

static Annotation read_annotation(Reader *reader, Str message)
{
    Annotation annotation = {0};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&reader->file->proto, message);
         proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(INFO_NAME))
            annotation.name = field.bytes;
        else if (field.tag == TAG_BYTES(INFO_TYPE))
            annotation.type = read_type(
                reader, annotation.type ? proto_find_merged(reader->model->arena, cursor.file,
                                                            message, INFO_TYPE)
                                        : field.bytes);
        else
            reader->file->has_notes = true;
    }
    return annotation;
}

/* A value may be annotated twice. An input's own type stays; otherwise the first with a shape. */
static void declare(Reader *reader, ValueId id, const Type *type)
{
    Value *value = model_value(reader->model, id);
    if (id < reader->names.first_local || !type)
        return;
    const Type *old = value->declared;
    if (!old || (value->producer && !old->member_count && old->rank == RANK_UNKNOWN &&
                 type->kind != TYPE_ANY))
        value->declared = type;
}

static void read_value_infos(Reader *reader, Items infos)
{
    while (next_item(&infos)) {
        Annotation annotation = read_annotation(reader, infos.bytes);
        declare(reader, names_find(&reader->names, annotation.name), annotation.type);
    }
}

static void note_annotated(Reader *reader, Str message, uint32_t number)
{
    Str name = proto_find(&reader->file->proto, message, TAG_BYTES(number)).bytes;
    ValueId id = names_find(&reader->names, name);
    if (id != NO_VALUE)
        VEC_PUSH(reader->model->arena, &reader->file->annotated_values, id);
}

static void read_quantization_notes(Reader *reader, Items notes)
{
    while (next_item(&notes)) {
        reader->file->has_quantization_notes = true;
        note_annotated(reader, notes.bytes, QUANTIZATION_TENSOR);
        Items parameters = {proto_cursor(&reader->file->proto, notes.bytes),
                            .tag = TAG_BYTES(QUANTIZATION_PARAMETER)};
        while (next_item(&parameters))
            note_annotated(reader, parameters.bytes, ENTRY_VALUE);
    }
}

static void add_input(Reader *reader, Block *block, Annotation annotation)
{
    if (!annotation.name.size)
        onnx_fail(reader->file, ERROR_MALFORMED, "input %u of \"%.*s\" has no name",
                  block->inputs.count, STR_ARG(block->name));
    ValueId id = names_define(&reader->names, annotation.name, NULL);
    declare(reader, id, annotation.type);
    VEC_PUSH(reader->model->arena, &block->inputs, id);
}

/* The outputs were reserved, since an early use points at its slot. */
static void add_output(Reader *reader, Block *block, Annotation annotation)
{
    if (!annotation.name.size)
        onnx_fail(reader->file, ERROR_MALFORMED, "output %u of \"%.*s\" has no name",
                  block->outputs.count, STR_ARG(block->name));
    ValueId *slot = &block->outputs.items[block->outputs.count++];
    names_use(&reader->names, annotation.name, slot, NULL);
    declare(reader, *slot, annotation.type);
}

static void add_initializer(Reader *reader, Block *block, const OnnxTensor *stored)
{
    Model *model = reader->model;
    if (!stored->name.size)
        onnx_fail(reader->file, ERROR_MALFORMED, "an initializer has no name");
    ValueId id = names_find(&reader->names, stored->name);
    if (id < reader->names.first_local) {
        id = names_define(&reader->names, stored->name, NULL);
        VEC_PUSH(model->arena, &block->constants, id);
    } else {
        reader->file->has_shared_initializer_names = true;
    }
    /* Of two with one name, ONNX Runtime takes the later. */
    Literal *literal = NEW(model->arena, Literal);
    *literal = (Literal){LITERAL_TENSOR, .tensor = &stored->tensor};
    model_value(model, id)->constant = literal;
}

static void drop_listed_initializers(Model *model, Block *block)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->inputs.count; i++) {
        ValueId id = block->inputs.items[i];
        if (model_value(model, id)->constant)
            VEC_PUSH(model->arena, &block->constants, id);
        else
            block->inputs.items[kept++] = id;
    }
    block->inputs.count = kept;
}

static Str span_of_both(Str a, Str b)
{
    if (!a.size || !b.size)
        return a.size ? a : b;
    const char *start = a.data < b.data ? a.data : b.data;
    const char *end = a.data + a.size > b.data + b.size ? a.data + a.size : b.data + b.size;
    return (Str){start, (size_t)(end - start)};
}

/* Empty unless the fields of this number lie together. */
static Str unbroken_run(const Outline *outline, uint32_t number)
{
    Str span = outline->runs[number].span;
    return span.size == outline->sizes[number] ? span : (Str){0};
}

/* Saves the writer from going through the main graph's long lists again. */
static void keep_landmarks(const Reader *reader, const Outline *outline)
{
    const Model *model = reader->model;
    OnnxFile *file = reader->file;
    file->signature =
        span_of_both(outline->runs[GRAPH_INPUT].span, outline->runs[GRAPH_OUTPUT].span);
    if (!reader->names.early_uses.count && model->block_count == model->functions.count + 1)
        file->plain_nodes = unbroken_run(outline, GRAPH_NODE);
    if (!file->has_shared_initializer_names)
        file->plain_initializers = unbroken_run(outline, GRAPH_INITIALIZER);
}

static Scope read_graph(Reader *reader, Str message, Block *block)
{
    Arena *arena = reader->model->arena;
    OnnxFile *file = reader->file;
    Outline outline = outline_of(reader, message);
    const FieldRun *runs = outline.runs;
    block->source = message;
    block->name = single_item(reader, &outline, GRAPH_NAME);
    Scope scope =
        scope_open(&reader->names, (size_t)runs[GRAPH_INPUT].count + runs[GRAPH_INITIALIZER].count +
                                       runs[GRAPH_NODE].count);

    for (Items items = items_of(reader, &outline, GRAPH_INPUT); next_item(&items);)
        add_input(reader, block, read_annotation(reader, items.bytes));
    VEC_RESERVE(arena, &block->constants, runs[GRAPH_INITIALIZER].count);
    for (Items items = items_of(reader, &outline, GRAPH_INITIALIZER); next_item(&items);)
        add_initializer(reader, block, onnx_read_tensor(arena, file, items.bytes));
    for (Items items = items_of(reader, &outline, GRAPH_SPARSE_INITIALIZER); next_item(&items);)
        add_initializer(reader, block, onnx_read_sparse_tensor(arena, file, items.bytes));
    if (file->ir_version < FIRST_IR_WITH_DEFAULTS)
        drop_listed_initializers(reader->model, block);

    read_nodes(reader, runs[GRAPH_NODE], GRAPH_NODE, block);
    VEC_RESERVE(arena, &block->outputs, runs[GRAPH_OUTPUT].count);
    for (Items items = items_of(reader, &outline, GRAPH_OUTPUT); next_item(&items);)
        add_output(reader, block, read_annotation(reader, items.bytes));
    read_value_infos(reader, items_of(reader, &outline, GRAPH_VALUE_INFO));
    read_quantization_notes(reader, items_of(reader, &outline, GRAPH_QUANTIZATION));
    if (block == reader->model->graph)
        keep_landmarks(reader, &outline);
    scope_close(&reader->names, scope, block);
    return scope;
}

Block *read_subgraph(Reader *reader, Str message)
{
    Block *block = model_add_block(reader->model);
    proto_descend(&reader->file->proto, "subgraphs");
    scope_forget(&reader->names, read_graph(reader, message, block), block);
    proto_ascend(&reader->file->proto);
    return block;
}

static StrMap read_opsets(const Reader *reader, Arena *arena, Items imports)
{
    const ProtoFile *proto = &reader->file->proto;
    StrMap opsets = {0};
    while (next_item(&imports)) {
        Str domain = proto_find(proto, imports.bytes, TAG_BYTES(OPSET_DOMAIN)).bytes;
        uint64_t version = proto_find(proto, imports.bytes, TAG_VARINT(OPSET_VERSION)).value;
        if (version > INT32_MAX)
            onnx_fail(reader->file, ERROR_MALFORMED,
                      "the operator set of domain \"%.*s\" has an impossible version",
                      STR_ARG(domain));
        strmap_put(arena, &opsets, canonical_domain(domain), (uint32_t)version);
    }
    return opsets;
}

/* The same bytes mean another operator under other imports. */
static void switch_opsets(Reader *reader, StrMap function_opsets)
{
    reader->function_opsets = function_opsets;
    reader->node_index = (StrMap){0};
}

static void read_function(Reader *reader, Str message)
{
    Model *model = reader->model;
    Outline outline = outline_of(reader, message);
    const FieldRun *runs = outline.runs;
    Function *function = NEW(model->arena, Function);
    Block *body = function->body = model_add_block(model);
    body->source = message;
    body->name = single_item(reader, &outline, FUNCTION_NAME);
    function->op = read_op(reader, single_item(reader, &outline, FUNCTION_DOMAIN), body->name,
                           single_item(reader, &outline, FUNCTION_OVERLOAD));
    VEC_PUSH(model->arena, &model->functions, function);

    Items imports = items_of(reader, &outline, FUNCTION_OPSET_IMPORT);
    switch_opsets(reader, read_opsets(reader, reader->temporary, imports));
    function->defaults = read_attributes(reader, runs[FUNCTION_DEFAULT], FUNCTION_DEFAULT);
    function->default_count = runs[FUNCTION_DEFAULT].count;

    Scope scope = scope_open(&reader->names, runs[FUNCTION_NODE].count);
    for (Items items = items_of(reader, &outline, FUNCTION_INPUT); next_item(&items);)
        add_input(reader, body, (Annotation){.name = items.bytes});
    read_nodes(reader, runs[FUNCTION_NODE], FUNCTION_NODE, body);
    VEC_RESERVE(model->arena, &body->outputs, runs[FUNCTION_OUTPUT].count);
    for (Items items = items_of(reader, &outline, FUNCTION_OUTPUT); next_item(&items);)
        add_output(reader, body, (Annotation){.name = items.bytes});
    read_value_infos(reader, items_of(reader, &outline, FUNCTION_VALUE_INFO));
    scope_close(&reader->names, scope, body);
    scope_forget(&reader->names, scope, body);
    names_check(&reader->names);
    switch_opsets(reader, (StrMap){0});
}

static uint64_t hash_callee(const Op *op)
{
    return hash_mix(hash_mix(hash_str(op->name), hash_str(op->domain)), hash_str(op->overload));
}

/* A call finds its function whatever version of the domain it imports. */
static Function *find_function(const Model *model, const Table *index, const Op *op)
{
    uint32_t id;
    for (Probe probe = table_probe(index, hash_callee(op)); table_next(&probe, &id);) {
        const Op *other = model->functions.items[id]->op;
        if (str_equal(op->name, other->name) && str_equal(op->domain, other->domain) &&
            str_equal(op->overload, other->overload))
            return model->functions.items[id];
    }
    return NULL;
}

static void link_functions(Reader *reader)
{
    Model *model = reader->model;
    Table index = {0};
    for (uint32_t i = 0; i < model->functions.count; i++) {
        const Op *op = model->functions.items[i]->op;
        if (find_function(model, &index, op))
            onnx_fail(reader->file, ERROR_MALFORMED,
                      "function \"%.*s\" of domain \"%.*s\" is defined twice", STR_ARG(op->name),
                      STR_ARG(op->domain));
        table_insert(reader->temporary, &index, hash_callee(op), i);
    }
    for (uint32_t i = 0; index.count && i < model->ops.count; i++)
        model->ops.items[i]->function = find_function(model, &index, model->ops.items[i]);
}

/* Names the files that people mistake for a model. */
static void refuse_other_formats(const OnnxFile *file)
{
    static const struct {
        size_t offset;
        const char *magic, *what;
    } formats[] = {
        {0, "version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the real file"},
        {0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint"},
        {0, "\x1F\x8B", "a gzip archive; unpack it first"},
        {0, "\x89HDF", "an HDF5 file"},
        {0, "GGUF", "a GGUF file"},
        {0, "<!", "a web page, perhaps from a failed download"},
        {0, "<html", "a web page, perhaps from a failed download"},
        {0, "ir_version", "protobuf text; save the model in binary form"},
        {4, "ORTM", "in ONNX Runtime's own .ort format"},
        {4, "TFL3", "a TensorFlow Lite model"},
        {8, "{\"", "a safetensors file, which holds weights but no graph"},
        {0, "{", "JSON text"},
    };
    Str bytes = file->proto.bytes;
    if (!bytes.size)
        onnx_fail(file, ERROR_MALFORMED, "not an ONNX model: the file is empty");
    for (size_t i = 0; bytes.data[0] != TAG_VARINT(MODEL_IR_VERSION) && i < COUNT_OF(formats); i++)
        if (str_starts_with(str_slice(bytes, formats[i].offset, bytes.size),
                            str_of(formats[i].magic)))
            onnx_fail(file, ERROR_MALFORMED, "not an ONNX model: it is %s", formats[i].what);
}

static void read_model(Reader *reader)
{
    Model *model = reader->model;
    OnnxFile *file = reader->file;
    refuse_other_formats(file);
    Outline outline = outline_of(reader, model->source);
    Str graph =
        proto_find_merged(model->arena, &file->proto, outline.runs[MODEL_GRAPH].span, MODEL_GRAPH);
    ProtoField version = proto_find(&file->proto, model->source, TAG_VARINT(MODEL_IR_VERSION));
    if (!graph.data || !version.tag)
        onnx_fail(file, ERROR_MALFORMED, "truncated, damaged or not an ONNX model: it has no %s",
                  graph.data ? "ir_version" : "graph");
    file->ir_version = (int64_t)version.value;
    file->has_unread_graphs = outline.runs[MODEL_TRAINING_INFO].count > 0;
    file->may_have_external_data = file->has_unread_graphs;

    file->opsets =
        read_opsets(reader, model->arena, items_of(reader, &outline, MODEL_OPSET_IMPORT));
    if (!file->opsets.entries.count && file->ir_version >= FIRST_IR_WITH_OPSETS)
        onnx_fail(file, ERROR_MALFORMED, "truncated or damaged: it imports no operator set");
    if (!file->opsets.entries.count)
        strmap_put(model->arena, &file->opsets, STR(""), 1);

    for (Items items = items_of(reader, &outline, MODEL_FUNCTION); next_item(&items);)
        read_function(reader, items.bytes);
    read_graph(reader, graph, model->graph);
    names_check(&reader->names);
    link_functions(reader);
    if (file->may_have_external_data)
        external_find_folders(model->arena, file);
}

Model *onnx_read(Arena *arena, Str path, Str bytes)
{
    Model *model = model_new(arena, path, bytes);
    OnnxFile *file = NEW(arena, OnnxFile);
    file->proto = (ProtoFile){arena->context, model->path, bytes, .kind = "an ONNX model"};
    model->format_data = file;
    model->provenance_of = onnx_provenance;

    Arena temporary;
    Cleanup cleanup;
    arena_init_guarded(&temporary, arena->context, &cleanup);
    read_model(&(Reader){model, file, &temporary, .names = {model, &temporary, .first_local = 1}});
    cleanup_pop(arena->context);
    return model;
}
