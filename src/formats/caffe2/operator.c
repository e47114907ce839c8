#include "formats/caffe2/operator.h"

#include "base/limits.h"
#include "infer/value/abstract.h"
#include "lang/registry.h"

enum { OP_INPUT = 1, OP_OUTPUT, OP_NAME, OP_TYPE, OP_ARGUMENT };
enum { ARG_NAME = 1, ARG_FLOAT, ARG_INT, ARG_STRING, ARG_FLOATS, ARG_INTS, ARG_STRINGS };
enum { ARG_QUANTIZED_TENSORS = 12 }; /* The last of the nets and tensors, which no rule reads. */

void operator_parse(Arena *arena, const ProtoFile *file, Str message, OperatorDef *op)
{
    op->file = file;
    op->source = message;
    op->name = op->type = (Str){0};
    op->inputs.count = op->outputs.count = op->arguments.count = 0;
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(file, message); proto_next(&cursor, &field);) {
        if (field.tag == TAG_BYTES(OP_INPUT))
            VEC_PUSH(arena, &op->inputs, field.bytes);
        else if (field.tag == TAG_BYTES(OP_OUTPUT))
            VEC_PUSH(arena, &op->outputs, field.bytes);
        else if (field.tag == TAG_BYTES(OP_ARGUMENT))
            VEC_PUSH(arena, &op->arguments, field.bytes);
        else if (field.tag == TAG_BYTES(OP_NAME))
            op->name = field.bytes;
        else if (field.tag == TAG_BYTES(OP_TYPE))
            op->type = field.bytes;
    }
    if (!op->type.size)
        fail(file->context, ERROR_MALFORMED, "%s: not %s: the operator at byte %zu has no type",
             file->path.data, file->kind, (size_t)(message.data - file->bytes.data));
}

/* Stops at the name, since the values of a weight may be millions of fields. */
static Str argument_name(const ProtoFile *file, Str argument)
{
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(file, argument); proto_next(&cursor, &field);)
        if (field.tag == TAG_BYTES(ARG_NAME))
            return field.bytes;
    return (Str){0};
}

/* An empty list leaves no trace on the wire, so an argument without a value is one. */
static Literal argument_value(Arena *arena, const ProtoFile *file, Str argument)
{
    Literal value = {.kind = LITERAL_INTS};
    ProtoField field;
    for (ProtoCursor cursor = proto_cursor(file, argument); proto_next(&cursor, &field);) {
        uint32_t number = TAG_NUMBER(field.tag);
        if (field.tag == TAG_FIXED32(ARG_FLOAT))
            value = (Literal){LITERAL_FLOAT, .real = proto_float(field.value)};
        else if (field.tag == TAG_VARINT(ARG_INT))
            value = (Literal){LITERAL_INT, .integer = (int64_t)field.value};
        else if (field.tag == TAG_BYTES(ARG_STRING))
            value = (Literal){LITERAL_STRING, .string = field.bytes};
        else if (number == ARG_FLOATS || number == ARG_STRINGS)
            value = (Literal){.kind = number == ARG_FLOATS ? LITERAL_FLOATS : LITERAL_STRINGS};
        else if (number > ARG_STRINGS && number <= ARG_QUANTIZED_TENSORS)
            value = (Literal){LITERAL_OTHER, .string = argument};
    }
    if (value.kind == LITERAL_INTS)
        value.integers = proto_ints(arena, file, argument, ARG_INTS, &value.count);
    else if (value.kind == LITERAL_FLOATS)
        value.reals = proto_floats(arena, file, argument, ARG_FLOATS, &value.count);
    else if (value.kind == LITERAL_STRINGS)
        value.strings = proto_strings(arena, file, argument, ARG_STRINGS, &value.count);
    return value;
}

Attribute *operator_attributes(Arena *arena, const OperatorDef *op)
{
    Attribute *attributes = NEW_ARRAY(arena, Attribute, op->arguments.count);
    for (uint32_t i = 0; i < op->arguments.count; i++) {
        Str name = argument_name(op->file, op->arguments.items[i]);
        Literal value = argument_value(arena, op->file, op->arguments.items[i]);
        if (value.kind == LITERAL_STRING && str_is(name, "to")) /* Cast takes a type's name too. */
            value = (Literal){LITERAL_INT,
                              .integer = dtype_number(STYLE_CAFFE2, dtype_from_name(value.string))};
        attributes[i] = (Attribute){name, value};
    }
    return attributes;
}

static Literal find_argument(Arena *arena, const OperatorDef *op, const char *name)
{
    for (uint32_t i = 0; i < op->arguments.count; i++)
        if (str_is(argument_name(op->file, op->arguments.items[i]), name))
            return argument_value(arena, op->file, op->arguments.items[i]);
    return (Literal){.kind = LITERAL_NONE};
}

static DType fill_dtype(Str type)
{
    static const struct {
        const char *type;
        DType dtype;
    } fills[] = {
        {"ConstantFill", DTYPE_FLOAT32},
        {"GaussianFill", DTYPE_FLOAT32},
        {"GivenTensorBoolFill", DTYPE_BOOL},
        {"GivenTensorByteStringToUInt8Fill", DTYPE_UINT8},
        {"GivenTensorDoubleFill", DTYPE_FLOAT64},
        {"GivenTensorFill", DTYPE_FLOAT32},
        {"GivenTensorInt16Fill", DTYPE_INT16},
        {"GivenTensorInt64Fill", DTYPE_INT64},
        {"GivenTensorIntFill", DTYPE_INT32},
        {"GivenTensorStringFill", DTYPE_STRING},
        {"Int8GivenIntTensorFill", DTYPE_INT32},
        {"Int8GivenTensorFill", DTYPE_UINT8},
        {"MSRAFill", DTYPE_FLOAT32},
        {"UniformFill", DTYPE_FLOAT32},
        {"UniformIntFill", DTYPE_INT32},
        {"XavierFill", DTYPE_FLOAT32},
    };
    for (size_t i = 0; i < COUNT_OF(fills) && str_ends_with(type, STR("Fill")); i++)
        if (str_is(type, fills[i].type))
            return fills[i].dtype;
    return DTYPE_UNKNOWN;
}

bool operator_is_fill(const OperatorDef *op)
{
    return !op->inputs.count && op->outputs.count == 1 && fill_dtype(op->type) != DTYPE_UNKNOWN;
}

bool operator_has_given_values(const OperatorDef *op)
{
    return str_starts_with(op->type, STR("Given")) || str_starts_with(op->type, STR("Int8Given"));
}

static _Noreturn void fail_on_fill(const OperatorDef *op, ErrorKind kind, const char *problem)
{
    fail(op->file->context, kind, "%s: the fill of \"%.*s\" (%.*s): %s", op->file->path.data,
         STR_ARG(op->outputs.items[0]), STR_ARG(op->type), problem);
}

static void read_shape(Arena *arena, const OperatorDef *op, Tensor *tensor)
{
    Literal shape = find_argument(arena, op, "shape");
    if (shape.kind != LITERAL_NONE && shape.kind != LITERAL_INTS)
        fail_on_fill(op, ERROR_MALFORMED, "its shape is not a list of integers");
    if (shape.count > LIMIT_RANK)
        fail_on_fill(op, ERROR_LIMIT, arena_format(arena, "its rank is over %d", LIMIT_RANK).data);
    for (uint32_t axis = 0; axis < shape.count; axis++)
        if (shape.integers[axis] < 0)
            fail_on_fill(op, ERROR_MALFORMED, "its shape has a negative size");
    tensor->rank = (int)shape.count;
    tensor->sizes = shape.integers;
}

static void read_integers(Arena *arena, const OperatorDef *op, Tensor *tensor, Literal each)
{
    int64_t count = tensor_count(tensor);
    if (count > MOST_ELEMENTS || (tensor->dtype != DTYPE_INT32 && tensor->dtype != DTYPE_INT64))
        return;
    Literal values = find_argument(arena, op, "values");
    if (each.kind != LITERAL_INT && (values.kind != LITERAL_INTS || values.count != count))
        return;
    Text data = {.arena = arena};
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = (uint64_t)(each.kind == LITERAL_INT ? each.integer : values.integers[i]);
        for (int shift = 0; shift < dtype_bits(tensor->dtype); shift += 8)
            text_char(&data, (char)(bits >> shift));
    }
    tensor->data = text_view(&data);
}

const Literal *operator_constant(Arena *arena, const OperatorDef *op)
{
    Tensor *tensor = NEW(arena, Tensor);
    tensor->dtype = fill_dtype(op->type);
    tensor->source = op->source;
    read_shape(arena, op, tensor);
    bool is_uniform = str_is(op->type, "ConstantFill");
    Literal each = is_uniform ? find_argument(arena, op, "value") : (Literal){0};
    Literal dtype = find_argument(arena, op, "dtype");
    if (dtype.kind == LITERAL_INT && (is_uniform || str_is(op->type, "GivenTensorFill")))
        tensor->dtype = dtype_of_number(STYLE_CAFFE2, dtype.integer);
    else if (each.kind == LITERAL_INT)
        tensor->dtype = DTYPE_INT64;
    read_integers(arena, op, tensor, each);
    Literal *constant = NEW(arena, Literal);
    *constant = (Literal){LITERAL_TENSOR, .tensor = tensor};
    return constant;
}
