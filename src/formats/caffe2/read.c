/* A predict net and its init net, as one graph. */
#include "formats/caffe2/caffe2.h"

#include "base/strmap.h"
#include "formats/caffe2/operator.h"

enum { NET_NAME = 1, NET_OPERATOR, NET_INPUT = 7, NET_OUTPUT };

typedef struct {
    ProtoFile file;
    StrVec operators, inputs, outputs;
} Net;

typedef struct {
    Model *model;
    Arena *scratch;
    OperatorDef op; /* The latest. */
    StrMap blobs;   /* The latest value of each. */
    StrMap external;
    VEC(bool) is_read; /* By ValueId. */
} Reader;

/* After its name, if it has one, a net starts with an operator, and that with a blob's name. */
bool caffe2_detect(Str bytes)
{
    const unsigned char *data = (const unsigned char *)bytes.data;
    size_t at = bytes.size > 1 && data[0] == TAG_BYTES(NET_NAME) ? 2U + data[1] : 0;
    if (at >= bytes.size || data[at++] != TAG_BYTES(NET_OPERATOR))
        return false;
    while (at < bytes.size && data[at++] >= 0x80)
        continue;
    return at < bytes.size && (data[at] == TAG_BYTES(1) || data[at] == TAG_BYTES(2));
}

static void parse_net(Arena *scratch, Str path, Str bytes, Net *net)
{
    *net = (Net){.file = {scratch->context, path, bytes, "a Caffe2 net", 0}};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(&net->file, bytes); proto_next(&cursor, &field);) {
        if (field.tag == TAG_VARINT(NET_NAME))
            fail(scratch->context, ERROR_MALFORMED,
                 "%s: not a Caffe2 net; if it is an ONNX model, give it the extension .onnx",
                 path.data);
        if (field.tag == TAG_BYTES(NET_OPERATOR))
            VEC_PUSH(scratch, &net->operators, field.bytes);
        else if (field.tag == TAG_BYTES(NET_INPUT))
            VEC_PUSH(scratch, &net->inputs, field.bytes);
        else if (field.tag == TAG_BYTES(NET_OUTPUT))
            VEC_PUSH(scratch, &net->outputs, field.bytes);
    }
}

/* The first blob that the net reads before it writes it. `data` is NULL if there is none. */
static Str first_outside_read(Reader *reader, const Net *net)
{
    StrMap written = {0};
    const OperatorDef *op = &reader->op;
    for (uint32_t i = 0; i < net->operators.count; i++) {
        operator_parse(reader->scratch, &net->file, net->operators.items[i], &reader->op);
        for (uint32_t j = 0; j < op->inputs.count; j++)
            if (!strmap_find(&written, op->inputs.items[j]))
                return op->inputs.items[j];
        for (uint32_t j = 0; j < op->outputs.count; j++)
            strmap_put(reader->scratch, &written, op->outputs.items[j], 0);
    }
    return (Str){0};
}

/* An init net needs nothing from outside, and a predict net does. */
static void check_roles(Reader *reader, const Net *predict, const Net *init)
{
    Context *context = reader->scratch->context;
    const char *path = predict->file.path.data;
    const char *init_path = init->file.path.data;
    Str needed = first_outside_read(reader, init);
    bool is_closed = !first_outside_read(reader, predict).data;
    if (needed.data && is_closed)
        fail(context, ERROR_USAGE,
             "%s: the init and predict nets are swapped: give %s as the model, and this file to "
             "--init",
             path, init_path);
    if (needed.data)
        fail(context, ERROR_USAGE,
             "%s: this looks like a predict net, not an init net: it reads \"%.*s\" without making "
             "it",
             init_path, STR_ARG(needed));
    if (!predict->operators.count)
        fail(context, ERROR_MALFORMED, "%s: %s", path,
             predict->file.bytes.size ? "the net has no operators" : "the file is empty");
}

static ValueId write_blob(Reader *reader, Str name)
{
    ValueId id = model_add_value(reader->model, name);
    strmap_put(reader->scratch, &reader->blobs, name, id);
    VEC_PUSH(reader->scratch, &reader->is_read, false);
    return id;
}

static ValueId find_blob(Reader *reader, Str name)
{
    const uint32_t *found = strmap_find(&reader->blobs, name);
    if (found)
        return *found;
    ValueId id = write_blob(reader, name);
    VEC_PUSH(reader->model->arena, &reader->model->graph->inputs, id);
    return id;
}

/* Exporters also fill a net's real inputs, with a placeholder. So such a fill is only a default. */
static void add_constant(Reader *reader)
{
    Model *model = reader->model;
    const OperatorDef *op = &reader->op;
    const Literal *constant = operator_constant(model->arena, op);
    ValueId id = write_blob(reader, op->outputs.items[0]);
    model_value(model, id)->constant = constant;
    bool is_placeholder = str_is(op->type, "ConstantFill") && tensor_count(constant->tensor) <= 1 &&
                          strmap_find(&reader->external, op->outputs.items[0]);
    ValueIdVec *list = is_placeholder ? &model->graph->inputs : &model->graph->constants;
    VEC_PUSH(model->arena, list, id);
}

static void add_node(Reader *reader, Str overload)
{
    Model *model = reader->model;
    const OperatorDef *op = &reader->op;
    Node *node = node_new(model, model_intern_op(model, STR("caffe2"), op->type, overload, 0),
                          op->inputs.count, op->outputs.count);
    node->name = op->name;
    node->source = op->source;
    node->attributes = operator_attributes(model->arena, op);
    node->attribute_count = op->arguments.count;
    for (uint32_t i = 0; i < op->inputs.count; i++) {
        node->inputs[i] = find_blob(reader, op->inputs.items[i]);
        reader->is_read.items[node->inputs[i]] = true;
    }
    for (uint32_t i = 0; i < op->outputs.count; i++) {
        node->outputs[i] = write_blob(reader, op->outputs.items[i]);
        model_value(model, node->outputs[i])->producer = node;
    }
    VEC_PUSH(model->arena, &model->graph->nodes, node);
}

static void add_operators(Reader *reader, const Net *net, bool is_init)
{
    const OperatorDef *op = &reader->op;
    for (uint32_t i = 0; i < net->operators.count; i++) {
        operator_parse(reader->scratch, &net->file, net->operators.items[i], &reader->op);
        if (operator_is_fill(op) && (is_init || operator_has_given_values(op)))
            add_constant(reader);
        else
            add_node(reader, is_init ? STR("init") : (Str){0});
    }
}

/* A net that names no outputs is run for the blobs that it leaves unread. */
static void add_outputs(Reader *reader, const Net *net, ValueId first_computed)
{
    Model *model = reader->model;
    for (uint32_t i = 0; i < net->outputs.count; i++)
        VEC_PUSH(model->arena, &model->graph->outputs, find_blob(reader, net->outputs.items[i]));
    ValueId *finals = NEW_ARRAY(model->arena, ValueId, model->values.count);
    for (ValueId id = 1; id < model->values.count; id++) {
        finals[id] = *strmap_find(&reader->blobs, model_value(model, id)->name);
        if (!net->outputs.count && id >= first_computed && finals[id] == id &&
            model_value(model, id)->producer && !reader->is_read.items[id])
            VEC_PUSH(model->arena, &model->graph->outputs, id);
    }
    model->final_values = finals;
}

Model *caffe2_read(Arena *arena, Str path, Str bytes, Str init_path, Str init_bytes)
{
    Arena *scratch = &arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Reader reader = {.model = model_new(arena, path, bytes), .scratch = scratch};
    VEC_PUSH(scratch, &reader.is_read, false); /* NO_VALUE */
    Net predict;
    Net init;
    parse_net(scratch, path, bytes, &predict);
    parse_net(scratch, init_path, init_bytes, &init);
    check_roles(&reader, &predict, &init);
    if (init_path.data)
        reader.model->format_data = arena_copy(arena, &init_path, sizeof init_path);

    for (uint32_t i = 0; i < predict.inputs.count; i++)
        strmap_put(scratch, &reader.external, predict.inputs.items[i], 0);
    add_operators(&reader, &init, true);
    for (uint32_t i = 0; i < predict.inputs.count; i++)
        find_blob(&reader, predict.inputs.items[i]);
    ValueId first_computed = reader.model->values.count;
    add_operators(&reader, &predict, false);
    add_outputs(&reader, &predict, first_computed);
    arena_release(scratch, mark);
    return reader.model;
}

bool caffe2_has_init_net(const Model *model)
{
    return model->format_data;
}
