/* The lists of a graph that name its values: inputs, outputs and annotations. */
#include "formats/onnx/writer.h"

enum { USUAL_ANNOTATION_SIZE = 96, LARGEST_BUFFER = 1 << 16 };

/* The file's own ValueInfoProtos of one list. */
typedef struct {
    Str *messages;
    uint32_t count;
    StrMap index; /* By name. */
} OldInfos;

static OldInfos old_infos(const Writer *writer, const Block *block, uint32_t number)
{
    const ProtoFile *proto = &writer->file->proto;
    bool is_signature =
        block == writer->model->graph && (number == GRAPH_INPUT || number == GRAPH_OUTPUT);
    OldInfos olds = {0};
    olds.messages =
        proto_strings(writer->arena, proto, is_signature ? writer->file->signature : block->source,
                      number, &olds.count);
    for (uint32_t i = 0; i < olds.count; i++)
        strmap_put(writer->arena, &olds.index,
                   proto_find(proto, olds.messages[i], TAG_BYTES(INFO_NAME)).bytes, i);
    return olds;
}

static inline Knowledge inner_knowledge(const Annotations *annotations, ValueId id)
{
    bool has_two = annotations->reported != annotations->proved;
    return (Knowledge){annotations->proved->values[id],
                       has_two ? annotations->reported->values[id] : NULL};
}

/* An input is written as it was declared and as options narrowed it. What the graph requires of it
 * stays out, since a runtime would refuse sizes that the original let through. */
static Knowledge knowledge_of(const Writer *writer, ValueId id, Role role)
{
    const Annotations *annotations = writer->annotations;
    const Abstract *given =
        role == ROLE_MODEL_INPUT ? analysis_given_input(annotations->proved, id) : NULL;
    if (given)
        return (Knowledge){.proved = given};
    return inner_knowledge(annotations, id);
}

static bool is_respecified(const Writer *writer, Str input)
{
    const InferOptions *options = writer->annotations->proved->options;
    for (size_t i = 0; i < options->input_count; i++)
        if (str_equal(options->inputs[i].name, input))
            return true;
    return false;
}

/* A ValueInfoProto, with all but the name and type taken from `old`, which may be empty. */
static void write_annotation(Writer *writer, uint32_t number, ValueId id, Str old, Role role)
{
    const ProtoFile *proto = &writer->file->proto;
    const Value *value = model_value(writer->model, id);
    Text *text = &writer->output.out.text;
    Str old_type = proto_find_merged(writer->arena, proto, old, INFO_TYPE);
    if (value->declared &&
        (!old_type.data || role == ROLE_MODEL_INPUT || !value->declared->source.data))
        old_type = type_message(writer, value->declared);

    Knowledge known = knowledge_of(writer, id, role);
    size_t begun = proto_begin(text, number);
    proto_put_bytes(text, INFO_NAME, value->name);
    if (role == ROLE_MODEL_INPUT && is_respecified(writer, value->name))
        role = ROLE_SPECIFIED_INPUT;
    if (!write_type(writer, text, known, old_type, role) && old_type.data)
        proto_put_bytes(text, INFO_TYPE, old_type);
    copy_notes(proto, text, old, NUMBER(INFO_NAME) | NUMBER(INFO_TYPE));
    proto_end(text, begun);
}

/* The model's signature is known by its names, and a subgraph's by its positions. */
static void write_signature(Writer *writer, uint32_t number, const Block *block, ValueIdVec ids,
                            Role role)
{
    OldInfos olds = old_infos(writer, block, number);
    bool by_position = role == ROLE_INNER && olds.count == ids.count;
    for (uint32_t i = 0; i < ids.count; i++) {
        Str name = model_value(writer->model, ids.items[i])->name;
        const uint32_t *old = by_position ? &i : strmap_find(&olds.index, name);
        write_annotation(writer, number, ids.items[i], old ? olds.messages[*old] : (Str){0}, role);
    }
}

/* Before IR version 4 the inputs also list the initializers, which the block holds as constants. */
static void write_listed_inputs(Writer *writer, uint32_t number, const Block *block, Role role)
{
    OldInfos olds = old_infos(writer, block, number);
    uint32_t next = 0;
    for (uint32_t i = 0; i < olds.count; i++) {
        Str name = proto_find(&writer->file->proto, olds.messages[i], TAG_BYTES(INFO_NAME)).bytes;
        if (next < block->inputs.count &&
            str_equal(name, model_value(writer->model, block->inputs.items[next])->name))
            write_annotation(writer, number, block->inputs.items[next++], olds.messages[i], role);
        else
            proto_put_bytes(&writer->output.out.text, number, olds.messages[i]);
    }
}

void write_inputs(Writer *writer, uint32_t number, const Block *block)
{
    Role role = block == writer->model->graph ? ROLE_MODEL_INPUT : ROLE_INNER;
    if (writer->file->ir_version < FIRST_IR_WITH_DEFAULTS && !writer->model->is_rewritten)
        write_listed_inputs(writer, number, block, role);
    else
        write_signature(writer, number, block, block->inputs, role);
}

void write_outputs(Writer *writer, uint32_t number, const Block *block)
{
    write_signature(writer, number, block, block->outputs,
                    block == writer->model->graph ? ROLE_MODEL_OUTPUT : ROLE_INNER);
}

/* Empty if the value has no type in ONNX. Valid until the next call. */
static inline Str type_field(Writer *writer, Knowledge value)
{
    TypeField *field = &writer->type_fields[value.proved->id % TYPE_FIELD_COUNT];
    if (field->value.proved != value.proved || field->value.reported != value.reported) {
        *field = (TypeField){value, {writer->arena, field->text.data, 0, field->text.capacity}};
        write_type(writer, &field->text, value, (Str){0}, ROLE_INNER);
    }
    return (Str){field->text.data, field->text.size};
}

typedef struct {
    Writer *writer;
    uint32_t number;
    uint32_t nodes_left;
    OldInfos olds; /* Only if the file has notes to keep. A message is emptied when it is used. */
    Table outputs;
    ValueId first_output; /* The least id in that table. Most values are older. */
} InfoWriter;

/* Nearly every value takes this path, so it only copies two slices. */
static inline void write_plain_info(InfoWriter *infos, Str name, Str type)
{
    Text *text = &infos->writer->output.out.text;
    size_t size = 1 + proto_varint_size(name.size) + name.size + type.size;
    size_t needed = 1 + LONGEST_VARINT + size;
    if (needed > text->capacity - text->size) {
        size_t ahead = (size_t)infos->nodes_left * USUAL_ANNOTATION_SIZE;
        proto_reserve(&infos->writer->output.out,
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

static bool is_output(const InfoWriter *infos, ValueId id)
{
    uint32_t output;
    Probe probe = table_probe(&infos->outputs, id);
    return id >= infos->first_output && table_next(&probe, &output);
}

/* For a value that the file may have annotated, or that has no type in ONNX. */
static void write_unusual_info(InfoWriter *infos, ValueId id, Str type)
{
    Writer *writer = infos->writer;
    const Value *value = model_value(writer->model, id);
    const uint32_t *old = infos->olds.count ? strmap_find(&infos->olds.index, value->name) : NULL;
    if (old) {
        write_annotation(writer, infos->number, id, infos->olds.messages[*old], ROLE_INNER);
        infos->olds.messages[*old] = (Str){0};
    } else if (type.size) {
        write_plain_info(infos, value->name, type);
    } else if (value->declared) {
        write_annotation(writer, infos->number, id, (Str){0}, ROLE_INNER);
    }
}

ALWAYS_INLINE void write_info(InfoWriter *infos, ValueId id)
{
    if (id == NO_VALUE || is_output(infos, id))
        return;
    Writer *writer = infos->writer;
    Knowledge known = inner_knowledge(writer->annotations, id);
    Str type = known.proved ? type_field(writer, known) : (Str){0};
    if (type.size && !infos->olds.count)
        write_plain_info(infos, model_value(writer->model, id)->name, type);
    else
        write_unusual_info(infos, id, type);
}

/* What is left annotates an input, an output or no value at all. Its type may be stale, but a doc
 * string or metadata is worth keeping. */
static void write_unused_notes(InfoWriter *infos)
{
    const ProtoFile *proto = &infos->writer->file->proto;
    Text *text = &infos->writer->output.out.text;
    for (uint32_t i = 0; i < infos->olds.count; i++) {
        Str old = infos->olds.messages[i];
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
    InfoWriter infos = {writer, number, .nodes_left = block->nodes.count,
                        .first_output = UINT32_MAX};
    if (writer->file->has_notes)
        infos.olds = old_infos(writer, block, number);
    if (number == FUNCTION_VALUE_INFO) {
        for (uint32_t i = 0; i < block->inputs.count; i++)
            write_info(&infos, block->inputs.items[i]);
    } else {
        for (uint32_t i = 0; i < block->outputs.count; i++) {
            ValueId id = block->outputs.items[i];
            table_insert(writer->arena, &infos.outputs, id, i);
            infos.first_output = id < infos.first_output ? id : infos.first_output;
        }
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

static void add_names(const Writer *writer, StrMap *names, const ValueId *ids, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        strmap_put(writer->arena, names, model_value(writer->model, ids[i])->name, 0);
}

static bool has_name(const Writer *writer, const StrMap *names, Str message, uint32_t number)
{
    return strmap_find(names, proto_find(&writer->file->proto, message, TAG_BYTES(number)).bytes);
}

/* A cut may have removed a tensor that a note names, or its scale. That note then goes too. */
void write_quantization_notes(Writer *writer, uint32_t number, const Block *block)
{
    if (!writer->file->has_quantization_notes)
        return;
    const ProtoFile *proto = &writer->file->proto;
    uint32_t count;
    const Str *notes = proto_strings(writer->arena, proto, block->source, number, &count);
    bool may_be_stale = count && writer->model->is_rewritten;
    StrMap names = {0};
    if (may_be_stale) {
        add_names(writer, &names, block->inputs.items, block->inputs.count);
        add_names(writer, &names, block->constants.items, block->constants.count);
        for (uint32_t i = 0; i < block->nodes.count; i++)
            add_names(writer, &names, block->nodes.items[i]->outputs,
                      block->nodes.items[i]->output_count);
    }
    for (uint32_t i = 0; i < count; i++) {
        bool is_whole = has_name(writer, &names, notes[i], QUANTIZATION_TENSOR);
        ProtoField field;
        for (ProtoCursor cursor = proto_cursor(proto, notes[i]); proto_next(&cursor, &field);)
            if (field.tag == TAG_BYTES(QUANTIZATION_PARAMETER))
                is_whole &= has_name(writer, &names, field.bytes, ENTRY_VALUE);
        if (is_whole || !may_be_stale)
            proto_put_bytes(&writer->output.out.text, number, notes[i]);
    }
}
