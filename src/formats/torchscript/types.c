#include "formats/torchscript/types.h"

#include "base/limits.h"
#include "base/vec.h"

static const char *const dtype_names[DTYPE_COUNT] = {
    [DTYPE_FLOAT32] = "Float",
    [DTYPE_UINT8] = "Byte",
    [DTYPE_INT8] = "Char",
    [DTYPE_UINT16] = "UInt16",
    [DTYPE_INT16] = "Short",
    [DTYPE_INT32] = "Int",
    [DTYPE_INT64] = "Long",
    [DTYPE_BOOL] = "Bool",
    [DTYPE_FLOAT16] = "Half",
    [DTYPE_FLOAT64] = "Double",
    [DTYPE_UINT32] = "UInt32",
    [DTYPE_UINT64] = "UInt64",
    [DTYPE_COMPLEX32] = "ComplexHalf",
    [DTYPE_COMPLEX64] = "ComplexFloat",
    [DTYPE_COMPLEX128] = "ComplexDouble",
    [DTYPE_BFLOAT16] = "BFloat16",
    [DTYPE_FLOAT8E4M3FN] = "Float8_e4m3fn",
    [DTYPE_FLOAT8E4M3FNUZ] = "Float8_e4m3fnuz",
    [DTYPE_FLOAT8E5M2] = "Float8_e5m2",
    [DTYPE_FLOAT8E5M2FNUZ] = "Float8_e5m2fnuz",
    [DTYPE_FLOAT8E8M0] = "Float8_e8m0fnu",
};

const char *script_dtype_name(DType dtype)
{
    return dtype_names[dtype];
}

#define PLAIN(name, kind, dtype)                                                                   \
    {                                                                                              \
        kind, dtype, .source = { name, sizeof(name) - 1 }                                          \
    }

static const Type plain_types[] = {
    PLAIN("int", TYPE_SCALAR, DTYPE_INT64),      PLAIN("bool", TYPE_SCALAR, DTYPE_BOOL),
    PLAIN("float", TYPE_SCALAR, DTYPE_FLOAT64),  PLAIN("NoneType", TYPE_NONE, DTYPE_UNKNOWN),
    PLAIN("str", TYPE_STRING, DTYPE_STRING),     PLAIN("Device", TYPE_DEVICE, DTYPE_UNKNOWN),
    PLAIN("Scalar", TYPE_SCALAR, DTYPE_UNKNOWN), PLAIN("None", TYPE_NONE, DTYPE_UNKNOWN),
    PLAIN("SymInt", TYPE_SCALAR, DTYPE_INT64),   PLAIN("ScalarType", TYPE_SCALAR, DTYPE_INT64),
    PLAIN("Layout", TYPE_SCALAR, DTYPE_INT64),   PLAIN("MemoryFormat", TYPE_SCALAR, DTYPE_INT64),
};

const Type *script_plain_type(DType dtype)
{
    for (size_t i = 0; dtype && i < COUNT_OF(plain_types); i++)
        if (plain_types[i].dtype == dtype)
            return &plain_types[i];
    return NULL;
}

/* size = number | "*" | "SS(-" number ")" */
static DeclaredSize read_size(Scanner *scanner)
{
    if (scan_take(scanner, "*"))
        return (DeclaredSize){.size = -1};
    bool is_symbol = scan_take(scanner, "SS(-");
    size_t start = scan_position(scanner);
    int64_t number;
    if (!str_to_int(scan_word(scanner, ""), &number))
        SCAN_FAIL(scanner, start, "expected a size: a number, * or SS(-2)");
    if (!is_symbol)
        return (DeclaredSize){.size = number};
    scan_expect(scanner, ")");
    return (DeclaredSize){-1, arena_format(scanner->arena, "ss%lld", (long long)number)};
}

static bool read_option(Scanner *scanner, Type *type)
{
    size_t start = scan_position(scanner);
    Str name = scan_word(scanner, "");
    if (!scan_take(scanner, "=")) {
        scanner->at = start;
        return false;
    }
    Str value = scan_balanced(scanner);
    if (str_is(name, "device"))
        type->device = device_from_name(value);
    else if (str_is(name, "requires_grad"))
        type->requires_grad = str_is(value, "0") ? NO : YES;
    return true;
}

/* tensor = name ["(" [(size | option) {"," (size | option)}] ")"] */
static Type read_tensor(Scanner *scanner, DType dtype, bool names_rank)
{
    Type type = {.kind = TYPE_TENSOR, .dtype = dtype, .rank = RANK_UNKNOWN};
    if (!scan_take(scanner, "("))
        return type;
    DeclaredSize sizes[LIMIT_RANK];
    size_t rank = 0, items = 0;
    for (; scan_next_item(scanner, ")", items); items++) {
        if (read_option(scanner, &type))
            continue;
        if (rank == LIMIT_RANK)
            source_fail(scanner->arena->context, ERROR_LIMIT, &scanner->source, scanner->at,
                        "this tensor has more than %d axes", LIMIT_RANK);
        sizes[rank++] = read_size(scanner);
    }
    if (rank || names_rank || !items) {
        type.rank = (int)rank;
        type.sizes = arena_copy(scanner->arena, sizes, rank * sizeof *sizes);
    }
    return type;
}

/* members = [[field ":"] type {"," [field ":"] type}] ")" */
static Type read_members(Scanner *scanner, bool has_fields)
{
    VEC(Type) members = {0};
    while (scan_next_item(scanner, ")", members.count)) {
        if (has_fields) {
            scan_word(scanner, "");
            scan_expect(scanner, ":");
        }
        VEC_PUSH(scanner->arena, &members, script_read_type(scanner));
    }
    return (Type){.kind = TYPE_TUPLE, .member_count = members.count, .members = members.items};
}

static Type read_base(Scanner *scanner)
{
    if (scan_take(scanner, "("))
        return read_members(scanner, false);
    Str name = scan_word(scanner, ".<>");
    if (!name.size)
        scan_fail_expecting(scanner, "a type");
    if (str_is(name, "Tensor"))
        return read_tensor(scanner, DTYPE_UNKNOWN, false);
    for (size_t i = 0; i < COUNT_OF(plain_types); i++)
        if (str_equal(name, plain_types[i].source))
            return plain_types[i];
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        Str suffix = name;
        if (dtype_names[dtype] && str_take_prefix(&suffix, dtype_names[dtype]) &&
            (!suffix.size || str_is(suffix, "Tensor")))
            return read_tensor(scanner, (DType)dtype, !suffix.size);
    }
    if (str_starts_with(name, STR("QInt")) || str_starts_with(name, STR("QUInt")))
        return read_tensor(scanner, DTYPE_UNKNOWN, !str_ends_with(name, STR("Tensor")));

    if (str_is(name, "Future") && scan_take(scanner, "[")) {
        script_read_type(scanner);
        scan_expect(scanner, "]");
    }
    if (!scan_take(scanner, "("))
        return (Type){.kind = TYPE_ANY};
    bool is_named_tuple = str_is(name, "NamedTuple");
    Type inner = read_members(scanner, is_named_tuple);
    if (str_is(name, "Dict") && inner.member_count == 2)
        return (Type){.kind = TYPE_MAP,
                      .dtype = inner.members[0].kind == TYPE_TENSOR ? DTYPE_UNKNOWN
                                                                    : inner.members[0].dtype,
                      .member_count = 1,
                      .members = &inner.members[1]};
    return is_named_tuple ? inner : (Type){.kind = TYPE_ANY};
}

/* type = base {"?" | "[]"} */
Type script_read_type(Scanner *scanner)
{
    size_t start = scan_position(scanner);
    int depth = scanner->depth;
    scan_enter(scanner);
    Type type = read_base(scanner);
    for (;;) {
        type.source = scan_since(scanner, start);
        bool is_optional = scan_take(scanner, "?");
        if (!is_optional && !scan_take(scanner, "[]"))
            break;
        scan_enter(scanner);
        type = (Type){.kind = is_optional ? TYPE_OPTIONAL : TYPE_LIST,
                      .member_count = 1,
                      .members = arena_copy(scanner->arena, &type, sizeof type)};
    }
    scanner->depth = depth;
    return type;
}
