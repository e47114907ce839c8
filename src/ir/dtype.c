#include "ir/dtype.h"

static const struct {
    const char *name;
    int bits;
    DTypeFamily family;
} dtypes[DTYPE_COUNT] = {
    [DTYPE_UNKNOWN] = {"?", 0, FAMILY_OTHER},
    [DTYPE_FLOAT32] = {"float32", 32, FAMILY_FLOAT},
    [DTYPE_UINT8] = {"uint8", 8, FAMILY_INTEGER},
    [DTYPE_INT8] = {"int8", 8, FAMILY_INTEGER},
    [DTYPE_UINT16] = {"uint16", 16, FAMILY_INTEGER},
    [DTYPE_INT16] = {"int16", 16, FAMILY_INTEGER},
    [DTYPE_INT32] = {"int32", 32, FAMILY_INTEGER},
    [DTYPE_INT64] = {"int64", 64, FAMILY_INTEGER},
    [DTYPE_STRING] = {"string", 0, FAMILY_OTHER},
    [DTYPE_BOOL] = {"bool", 8, FAMILY_BOOL},
    [DTYPE_FLOAT16] = {"float16", 16, FAMILY_FLOAT},
    [DTYPE_FLOAT64] = {"float64", 64, FAMILY_FLOAT},
    [DTYPE_UINT32] = {"uint32", 32, FAMILY_INTEGER},
    [DTYPE_UINT64] = {"uint64", 64, FAMILY_INTEGER},
    [DTYPE_COMPLEX64] = {"complex64", 64, FAMILY_COMPLEX},
    [DTYPE_COMPLEX128] = {"complex128", 128, FAMILY_COMPLEX},
    [DTYPE_BFLOAT16] = {"bfloat16", 16, FAMILY_FLOAT},
    [DTYPE_FLOAT8E4M3FN] = {"float8e4m3fn", 8, FAMILY_FLOAT},
    [DTYPE_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", 8, FAMILY_FLOAT},
    [DTYPE_FLOAT8E5M2] = {"float8e5m2", 8, FAMILY_FLOAT},
    [DTYPE_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", 8, FAMILY_FLOAT},
    [DTYPE_UINT4] = {"uint4", 4, FAMILY_INTEGER},
    [DTYPE_INT4] = {"int4", 4, FAMILY_INTEGER},
    [DTYPE_FLOAT4E2M1] = {"float4e2m1", 4, FAMILY_FLOAT},
    [DTYPE_FLOAT8E8M0] = {"float8e8m0", 8, FAMILY_FLOAT},
    [DTYPE_UINT2] = {"uint2", 2, FAMILY_INTEGER},
    [DTYPE_INT2] = {"int2", 2, FAMILY_INTEGER},
    [DTYPE_COMPLEX32] = {"complex32", 32, FAMILY_COMPLEX},
};

/* Not "int": it has 32 bits in PyTorch and 64 in NumPy. */
static const struct {
    const char *name;
    DType dtype;
} aliases[] = {
    {"float", DTYPE_FLOAT32}, {"fp32", DTYPE_FLOAT32}, {"double", DTYPE_FLOAT64},
    {"fp64", DTYPE_FLOAT64},  {"half", DTYPE_FLOAT16}, {"fp16", DTYPE_FLOAT16},
    {"bf16", DTYPE_BFLOAT16}, {"long", DTYPE_INT64},
};

static const char *const device_names[DEVICE_TYPE_COUNT] = {
    "?", "cpu", "cuda", "meta", "mps", "xpu", "xla", "hip", "hpu", "mtia", "ipu", "lazy", "vulkan",
};

const char *dtype_name(DType dtype)
{
    return dtypes[dtype].name;
}

DType dtype_from_name(Str name)
{
    for (int dtype = 1; dtype < DTYPE_COUNT; dtype++)
        if (str_equal_ignoring_case(name, str_of(dtypes[dtype].name)))
            return (DType)dtype;
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (str_equal_ignoring_case(name, str_of(aliases[i].name)))
            return aliases[i].dtype;
    return DTYPE_UNKNOWN;
}

int dtype_bits(DType dtype)
{
    return dtypes[dtype].bits;
}

DTypeFamily dtype_family(DType dtype)
{
    return dtypes[dtype].family;
}

bool dtype_is_unsigned(DType dtype)
{
    return dtypes[dtype].name[0] == 'u';
}

Device device_from_name(Str name)
{
    size_t colon = str_find(name, ':');
    unsigned index = 0;
    for (size_t i = colon + 1; i < name.size; i++) {
        unsigned digit = (unsigned)(name.data[i] - '0');
        index = 10 * index + digit;
        if (digit > 9 || index >= UINT8_MAX)
            return (Device){0};
    }
    if (colon + 1 == name.size)
        return (Device){0};
    for (int type = 1; type < DEVICE_TYPE_COUNT; type++)
        if (str_equal_ignoring_case(str_slice(name, 0, colon), str_of(device_names[type])))
            return (Device){(DeviceType)type, (uint8_t)(colon < name.size ? index + 1 : 0)};
    return (Device){0};
}

void device_print(Text *text, Device device)
{
    text_add(text, device_names[device.type]);
    if (device.ordinal)
        text_format(text, ":%d", device.ordinal - 1);
}

static const DType torch_dtypes[] = {DTYPE_UINT8,
                                     DTYPE_INT8,
                                     DTYPE_INT16,
                                     DTYPE_INT32,
                                     DTYPE_INT64,
                                     DTYPE_FLOAT16,
                                     DTYPE_FLOAT32,
                                     DTYPE_FLOAT64,
                                     DTYPE_COMPLEX32,
                                     DTYPE_COMPLEX64,
                                     DTYPE_COMPLEX128,
                                     DTYPE_BOOL,
                                     [15] = DTYPE_BFLOAT16,
                                     [23] = DTYPE_FLOAT8E5M2,
                                     DTYPE_FLOAT8E4M3FN,
                                     DTYPE_FLOAT8E5M2FNUZ,
                                     DTYPE_FLOAT8E4M3FNUZ,
                                     DTYPE_UINT16,
                                     DTYPE_UINT32,
                                     DTYPE_UINT64,
                                     [44] = DTYPE_FLOAT8E8M0};

DType dtype_from_torch(int64_t number)
{
    return (uint64_t)number < COUNT_OF(torch_dtypes) ? torch_dtypes[number] : DTYPE_UNKNOWN;
}

int dtype_to_torch(DType dtype)
{
    for (int number = 0; dtype && number < (int)COUNT_OF(torch_dtypes); number++)
        if (torch_dtypes[number] == dtype)
            return number;
    return -1;
}
