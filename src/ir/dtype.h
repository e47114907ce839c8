/* Element types and devices, the same for every format. */
#ifndef SHAPEC_IR_DTYPE_H
#define SHAPEC_IR_DTYPE_H

#include "base/text.h"

/* Numbered as in ONNX, up to DTYPE_LAST_ONNX. */
typedef enum __attribute__((packed)) {
    DTYPE_UNKNOWN,
    DTYPE_FLOAT32,
    DTYPE_UINT8,
    DTYPE_INT8,
    DTYPE_UINT16,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_STRING,
    DTYPE_BOOL,
    DTYPE_FLOAT16,
    DTYPE_FLOAT64,
    DTYPE_UINT32,
    DTYPE_UINT64,
    DTYPE_COMPLEX64,
    DTYPE_COMPLEX128,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT8E4M3FN,
    DTYPE_FLOAT8E4M3FNUZ,
    DTYPE_FLOAT8E5M2,
    DTYPE_FLOAT8E5M2FNUZ,
    DTYPE_UINT4,
    DTYPE_INT4,
    DTYPE_FLOAT4E2M1,
    DTYPE_FLOAT8E8M0,
    DTYPE_UINT2,
    DTYPE_INT2,
    DTYPE_COMPLEX32,
    DTYPE_COUNT,
    DTYPE_LAST_ONNX = DTYPE_INT2,
} DType;

typedef enum {
    FAMILY_OTHER,
    FAMILY_BOOL,
    FAMILY_INTEGER,
    FAMILY_FLOAT,
    FAMILY_COMPLEX
} DTypeFamily;

const char *dtype_name(DType dtype);
DType dtype_from_name(Str name); /* In any letter case, with the usual aliases. */
int dtype_bits(DType dtype);     /* 0 for strings and an unknown type. */
DTypeFamily dtype_family(DType dtype);
bool dtype_is_unsigned(DType dtype);
/* Whether the two functions below know the type: a float of 8 bits or more that has a sign. */
bool dtype_has_float_codec(DType dtype);
double float_from_bits(DType dtype, uint64_t bits);
/* Rounds to the nearest, and to even on a tie. A value too large for the type becomes infinite, or
 * NaN where the type has no infinity. */
uint64_t float_to_bits(DType dtype, double value);
/* The numbers of PyTorch's ScalarType, which its operators take. -1 for a type that it lacks. */
DType dtype_from_torch(int64_t number);
int dtype_to_torch(DType dtype);

typedef enum __attribute__((packed)) {
    DEVICE_UNKNOWN,
    DEVICE_CPU,
    DEVICE_CUDA,
    DEVICE_META,
    DEVICE_MPS,
    DEVICE_XPU,
    DEVICE_XLA,
    DEVICE_HIP,
    DEVICE_HPU,
    DEVICE_MTIA,
    DEVICE_IPU,
    DEVICE_LAZY,
    DEVICE_VULKAN,
    DEVICE_TYPE_COUNT,
} DeviceType;

/* Zeroed is unknown. */
typedef struct {
    DeviceType type;
    uint8_t ordinal; /* The index plus one; 0 where none is given. */
} Device;

Device device_from_name(Str name); /* "cpu", "cuda:0"; unknown for anything else. */
void device_print(Text *text, Device device);

static inline bool device_equal(Device a, Device b)
{
    return a.type == b.type && a.ordinal == b.ordinal;
}

typedef enum __attribute__((packed)) { MAYBE, NO, YES } Tristate;

#endif
