#include "formats/torchscript/constants.h"

#include "base/limits.h"
#include "base/vec.h"
#include "formats/torchscript/types.h"
#include "infer/value/abstract.h"

#include <math.h>
#include <stdlib.h>

/* PyTorch prints a tensor's elements with so many significant digits. */
enum { PRINTED_DIGITS = 6 };

static bool to_float(Arena *arena, Str word, double *value)
{
    char *end;
    *value = strtod(arena_str(arena, word).data, &end);
    return word.size && !*end;
}

static bool to_integer(Str word, int64_t *value)
{
    *value = str_is(word, "True");
    return *value || str_is(word, "False") || str_to_int(word, value);
}

/* Trailing zeros are not printed, so a number of fewer digits is taken as it stands. */
static bool is_unrounded(Str word)
{
    int digits = 0;
    for (size_t i = 0; i < word.size && word.data[i] != 'e'; i++)
        digits += char_is_digit(word.data[i]) && (digits || word.data[i] != '0');
    return digits < PRINTED_DIGITS - 1;
}

static bool element_bits(Arena *arena, DType dtype, Str word, uint64_t *bits)
{
    int64_t integer;
    double real;
    if (dtype == DTYPE_BOOL || dtype_family(dtype) == FAMILY_INTEGER) {
        bool is_integer = str_to_int(word, &integer);
        *bits = (uint64_t)integer;
        return is_integer;
    }
    if (!is_unrounded(word) || !to_float(arena, word, &real))
        return false;
    union {
        float real;
        uint32_t bits;
    } single = {(float)real};
    memcpy(bits, &real, sizeof real);
    if (dtype == DTYPE_FLOAT32)
        *bits = single.bits;
    return dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64;
}

/* From `{2}`, or for integers from ` 1  2  3 [ CPULongType{3} ]`. Empty if they are not exact. */
static Str load_elements(const Tensor *tensor, Arena *arena)
{
    Scanner scanner = scan_begin(arena, (Source){.text = tensor->source});
    int64_t count = tensor_count(tensor);
    bool is_single = scan_take(&scanner, "{");
    if (count > MOST_ELEMENTS || (!is_single && dtype_family(tensor->dtype) == FAMILY_FLOAT))
        return (Str){0};
    Text data = {.arena = arena};
    for (uint64_t bits; count > 0; count--) {
        if (!element_bits(arena, tensor->dtype, scan_word(&scanner, "+-."), &bits))
            return (Str){0};
        for (int shift = 0; shift < dtype_bits(tensor->dtype); shift += 8)
            text_char(&data, (char)(bits >> shift));
    }
    return scan_take(&scanner, is_single ? "}" : "[") ? text_view(&data) : (Str){0};
}

/* From the end of ` 1  2  3 [ CPULongType{3} ]`. Inside a list, nothing else gives the type. */
static Tensor *tensor_of_caption(Arena *arena, Str text)
{
    Scanner scanner =
        scan_begin(arena, (Source){.text = str_slice(text, str_find(text, '['), text.size)});
    if (!scan_take(&scanner, "[") || !scan_take(&scanner, "CPU"))
        return NULL;
    Str name = scan_word(&scanner, "");
    Tensor tensor = {.device = {DEVICE_CPU, 0}};
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        const char *prefix = script_dtype_name((DType)dtype);
        Str suffix = name;
        if (prefix && str_take_prefix(&suffix, prefix) && str_is(suffix, "Type"))
            tensor.dtype = (DType)dtype;
    }
    if (!tensor.dtype || !scan_take(&scanner, "{"))
        return NULL;
    VEC(int64_t) sizes = {0};
    for (int64_t size; !scan_take(&scanner, "}"); scan_take(&scanner, ",")) {
        if (sizes.count == LIMIT_RANK || !str_to_int(scan_word(&scanner, ""), &size))
            return NULL;
        VEC_PUSH(arena, &sizes, size);
    }
    tensor.rank = (int)sizes.count;
    tensor.sizes = sizes.items;
    return arena_copy(arena, &tensor, sizeof tensor);
}

static bool read_tensor(Arena *arena, const Type *type, Str text, Literal *literal)
{
    Tensor *tensor = tensor_of_type(arena, type);
    if (!tensor)
        tensor = tensor_of_caption(arena, text);
    if (!tensor)
        return false;
    tensor->source = text;
    tensor->load = load_elements;
    *literal = (Literal){.kind = LITERAL_TENSOR, .tensor = tensor};
    return true;
}

static bool read_number(Arena *arena, DType dtype, Str word, Literal *literal)
{
    *literal = (Literal){.kind = dtype == DTYPE_BOOL ? LITERAL_BOOL : LITERAL_INT};
    if (dtype != DTYPE_FLOAT64 && to_integer(word, &literal->integer))
        return true;
    literal->kind = LITERAL_FLOAT;
    return (dtype == DTYPE_FLOAT64 || !dtype) && to_float(arena, word, &literal->real);
}

bool script_take_annotation(Scanner *scanner)
{
    if (!scan_take(scanner, "annotate("))
        return false;
    scan_balanced(scanner);
    scan_expect(scanner, ",");
    return true;
}

/* list = "[" [number {"," number}] "]" | "annotate(" type "," list ")" */
static Literal read_numbers(Scanner *scanner, const Type *member)
{
    bool is_annotated = script_take_annotation(scanner);
    VEC(int64_t) integers = {0};
    VEC(double) reals = {0};
    scan_expect(scanner, "[");
    while (scan_next_item(scanner, "]", integers.count + reals.count)) {
        Literal item = script_read_literal(scanner, member);
        if (item.kind == LITERAL_FLOAT)
            VEC_PUSH(scanner->arena, &reals, item.real);
        else
            VEC_PUSH(scanner->arena, &integers, item.integer);
    }
    if (is_annotated)
        scan_expect(scanner, ")");
    if (member->dtype == DTYPE_FLOAT64)
        return (Literal){LITERAL_FLOATS, reals.count, .reals = reals.items};
    return (Literal){member->dtype == DTYPE_BOOL ? LITERAL_BOOLS : LITERAL_INTS, integers.count,
                     .integers = integers.items};
}

Literal script_read_literal(Scanner *scanner, const Type *type)
{
    bool is_optional = type->kind == TYPE_OPTIONAL;
    if ((is_optional || type->kind == TYPE_NONE) && scan_take(scanner, "None"))
        return (Literal){.kind = LITERAL_NONE};
    type = is_optional ? type->members : type;
    if (type->kind == TYPE_STRING)
        return (Literal){.kind = LITERAL_STRING, .string = scan_string(scanner)};
    if (type->kind == TYPE_LIST && type->members->kind == TYPE_SCALAR && type->members->dtype)
        return read_numbers(scanner, type->members);

    size_t start = scan_position(scanner);
    Str text = type->kind == TYPE_SCALAR ? scan_word(scanner, "+-.") : scan_balanced(scanner);
    Literal literal;
    if (type->kind == TYPE_SCALAR && read_number(scanner->arena, type->dtype, text, &literal))
        return literal;
    if (!text.size || (type->kind == TYPE_SCALAR && type->dtype))
        SCAN_FAIL(scanner, start, "expected a value of type %.*s", STR_ARG(type->source));
    if (type->kind == TYPE_TENSOR && read_tensor(scanner->arena, type, text, &literal))
        return literal;
    Device device = device_from_name(str_slice(text, 1, text.size - 1));
    if (type->kind == TYPE_DEVICE && device.type)
        return (Literal){.kind = LITERAL_DEVICE, .device = device};
    return (Literal){.kind = LITERAL_OTHER, .string = text};
}

static void print_float(Text *text, double value)
{
    size_t start = text->size;
    text_format(text, "%.17g", isnan(value) ? fabs(value) : value);
    if (!strpbrk(text_view(text).data + start, ".en"))
        text_char(text, '.');
}

static void print_numbers(Text *text, const Literal *list)
{
    bool is_float = list->kind == LITERAL_FLOATS;
    if (!list->count) {
        const char *member = list->kind == LITERAL_INTS ? "int" : "bool";
        text_format(text, "annotate(List[%s], [])", is_float ? "float" : member);
        return;
    }
    for (uint32_t i = 0; i < list->count; i++) {
        text_add(text, i ? ", " : "[");
        if (is_float)
            print_float(text, list->reals[i]);
        else if (list->kind == LITERAL_BOOLS)
            text_add(text, list->integers[i] ? "True" : "False");
        else
            text_int(text, list->integers[i]);
    }
    text_char(text, ']');
}

void script_print_literal(Text *text, const Literal *literal)
{
    LiteralKind kind = literal->kind;
    if (kind == LITERAL_INT || kind == LITERAL_BOOL) {
        text_int(text, literal->integer);
    } else if (kind == LITERAL_FLOAT) {
        print_float(text, literal->real);
    } else if (kind == LITERAL_STRING || kind == LITERAL_DEVICE) {
        text_char(text, '"');
        if (kind == LITERAL_STRING)
            text_str(text, literal->string);
        else
            device_print(text, literal->device);
        text_char(text, '"');
    } else if (kind == LITERAL_TENSOR) {
        /* PyTorch's parser reads neither the table that its printer gives a small one, nor {inf}.
         */
        Str source = literal->tensor->source;
        bool is_number = str_starts_with(source, STR("{")) && str_find(source, 'n') == source.size;
        text_str(text, is_number ? source : STR("<Tensor>"));
    } else if (kind == LITERAL_OTHER) {
        text_str(text, literal->string);
    } else {
        print_numbers(text, literal);
    }
}
