#include "ir/dtype.h"

#include <math.h>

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

/* A float that is narrower than C's. The codes are without the sign bit. */
typedef struct {
    int fraction_bits, bias;
    uint64_t largest, infinity, nan; /* `infinity` is 0 where there is none. */
} FloatFormat;

/* Some types have no negative zero, and use its bits for NaN. */
enum { NAN_AS_NEGATIVE_ZERO = 0x80 };

static const FloatFormat float_formats[DTYPE_COUNT] = {
    [DTYPE_FLOAT16] = {10, 15, 0x7BFF, 0x7C00, 0x7E00},
    [DTYPE_BFLOAT16] = {7, 127, 0x7F7F, 0x7F80, 0x7FC0},
    [DTYPE_FLOAT8E4M3FN] = {3, 7, 0x7E, 0, 0x7F},
    [DTYPE_FLOAT8E4M3FNUZ] = {3, 8, 0x7F, 0, NAN_AS_NEGATIVE_ZERO},
    [DTYPE_FLOAT8E5M2] = {2, 15, 0x7B, 0x7C, 0x7F},
    [DTYPE_FLOAT8E5M2FNUZ] = {2, 16, 0x7F, 0, NAN_AS_NEGATIVE_ZERO},
};

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

bool dtype_has_float_codec(DType dtype)
{
    return dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64 || float_formats[dtype].largest;
}

static double double_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double power_of_two(int exponent)
{
    return double_from_bits((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
}

double float_from_bits(DType dtype, uint64_t bits)
{
    if (dtype == DTYPE_FLOAT64)
        return double_from_bits(bits);
    if (dtype == DTYPE_FLOAT32) {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        return single;
    }
    const FloatFormat *format = &float_formats[dtype];
    uint64_t sign = (uint64_t)1 << (dtypes[dtype].bits - 1);
    uint64_t code = bits & (sign - 1);
    if (bits == format->nan || (code > format->largest && code != format->infinity))
        return NAN;
    int exponent = (int)(code >> format->fraction_bits);
    exponent += !exponent; /* Subnormal numbers are spaced like the smallest normal ones. */
    int64_t steps = (int64_t)code - ((int64_t)(exponent - 1) << format->fraction_bits);
    double step = power_of_two(exponent - format->bias - format->fraction_bits);
    double magnitude = code > format->largest ? INFINITY : (double)steps * step;
    return bits & sign ? -magnitude : magnitude;
}

uint64_t float_to_bits(DType dtype, double value)
{
    uint64_t wide;
    memcpy(&wide, &value, sizeof wide);
    if (dtype == DTYPE_FLOAT64)
        return wide;
    if (dtype == DTYPE_FLOAT32) {
        uint32_t word;
        memcpy(&word, &(float){(float)value}, sizeof word);
        return word;
    }
    const FloatFormat *format = &float_formats[dtype];
    uint64_t sign = wide >> 63 << (dtypes[dtype].bits - 1);
    if (isnan(value))
        return sign | format->nan;
    int exponent = (int)(wide >> DOUBLE_FRACTION_BITS & 0x7FF) - DOUBLE_BIAS + format->bias;
    exponent = exponent > 1 ? exponent : 1;
    uint64_t code = (uint64_t)(exponent - 1) << format->fraction_bits;
    if (code <= format->largest)
        code += (uint64_t)llrint(fabs(value) *
                                 power_of_two(format->fraction_bits + format->bias - exponent));
    if (code > format->largest)
        return sign | (format->infinity ? format->infinity : format->nan);
    return code || format->nan != NAN_AS_NEGATIVE_ZERO ? sign | code : 0;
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
