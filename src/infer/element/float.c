/* Float arithmetic on constants. A double holds any float32 sum, product, quotient or root closely
 * enough that rounding it again gives the float32 result. */
#include "infer/element/ratio.h"

#include <float.h>
#include <math.h>

enum { EXACT_IN_ANY_HALF = 256 }; /* bfloat16 has 8 bits of precision. */

double float_round(double value, DType dtype)
{
    if (dtype == DTYPE_FLOAT64 || (isinf(value) && dtype_bits(dtype) >= 16))
        return value;
    if (dtype == DTYPE_FLOAT32)
        return fabs(value) <= FLT_MAX ? (double)(float)value : NAN;
    bool is_exact = value == floor(value) && fabs(value) <= EXACT_IN_ANY_HALF;
    return is_exact && dtype_bits(dtype) == 16 ? value : NAN;
}

static double round_to_even(double value)
{
    return copysign(value - remainder(value, 1), value);
}

double float_unary(UnaryOp op, DType dtype, double a)
{
    switch (op) {
    case UNARY_NEG:
        return -a;
    case UNARY_ABS:
        return fabs(a);
    case UNARY_SIGN:
        return (a > 0) - (a < 0);
    case UNARY_FLOOR:
        return floor(a);
    case UNARY_CEIL:
        return ceil(a);
    case UNARY_TRUNC:
        return trunc(a);
    case UNARY_ROUND:
        return round_to_even(a);
    case UNARY_SQRT:
        return float_round(sqrt(a), dtype);
    case UNARY_RECIPROCAL:
        return float_round(1 / a, dtype);
    case UNARY_NOT:
        break;
    }
    return NAN;
}

/* Libraries round powers differently, so only an exact result counts. */
static double exact_power(double base, double exponent, DType dtype)
{
    double power = pow(base, exponent);
    double scaled = power * 1024;
    bool is_short = scaled == floor(scaled) && power != 0 && fabs(power) <= 1 / FLT_EPSILON;
    bool is_exact = exponent == floor(exponent) || (exponent == 0.5 && power * power == base);
    return is_short && is_exact && float_round(power, dtype) == power ? power : NAN;
}

static double floored_remainder(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

double float_binary(BinaryOp op, DType dtype, double a, double b)
{
    switch (op) {
    case BINARY_ADD:
        return float_round(a + b, dtype);
    case BINARY_SUB:
        return float_round(a - b, dtype);
    case BINARY_MUL:
        return float_round(a * b, dtype);
    case BINARY_DIV:
        return float_round(a / b, dtype);
    case BINARY_FLOOR_DIV:
        return float_round(round((a - floored_remainder(a, b)) / b), dtype);
    case BINARY_MOD:
        return float_round(floored_remainder(a, b), dtype);
    case BINARY_FMOD:
        return fmod(a, b);
    case BINARY_POW:
        return exact_power(a, b, dtype);
    case BINARY_MIN:
        return fmin(a, b);
    case BINARY_MAX:
        return fmax(a, b);
    case BINARY_EQ:
        return a == b;
    case BINARY_NE:
        return a != b;
    case BINARY_LT:
        return a < b;
    case BINARY_LE:
        return a <= b;
    case BINARY_GT:
        return a > b;
    case BINARY_GE:
        return a >= b;
    case BINARY_AND:
    case BINARY_OR:
    case BINARY_XOR:
        break;
    }
    return NAN;
}
