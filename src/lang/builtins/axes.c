/* The core's mathematics of one axis: ranges, slices, splits and windows. */
#include "lang/builtins/operands.h"

#include "infer/element/element.h"
#include "infer/math/window.h"

static Object length_of_range(const Call *call)
{
    return object_int(range_length(call->rule, int_at(call, 0), int_at(call, 1), int_at(call, 2)));
}

static Object range_of_slice(const Call *call)
{
    SliceRange range = slice_of(call->eval, int_at(call, 0), call->args + 1);
    Object *items = objects_new(call->eval, 2);
    items[0] = object_int(range.first);
    items[1] = object_int(range.count);
    return object_tuple(call->eval, items, 2);
}

static Object wrap_index(const Call *call)
{
    return object_int(index_normalize(call->rule, int_at(call, 0), int_at(call, 1)));
}

static Object require_indices(const Call *call)
{
    indices_require_within(call->rule, object_as_tensor(call->eval, call->args[0]), int_at(call, 1),
                           int_at(call, 2), object_truth(call->eval, call->args[3]));
    return NONE_OBJECT;
}

static Object piece(const Call *call)
{
    return object_int(split_piece(call->sym, int_at(call, 0), int_at(call, 1), int_at(call, 2)));
}

static Object require_split(const Call *call)
{
    Ints pieces = object_as_ints(call->eval, call->args[1]);
    if (pieces.count >= 0)
        split_require_sum(call->rule, int_at(call, 0), pieces);
    return NONE_OBJECT;
}

static Window window_at(const Call *call)
{
    return (Window){int_at(call, 1), int_at(call, 2), int_at(call, 3),
                    int_at(call, 4), int_at(call, 5), false};
}

static const char *const roundings[] = {"floor", "ceil", "ceil_keep", NULL};

static Object fits(const Call *call)
{
    Window window = {int_at(call, 1), int_at(call, 5), int_at(call, 2),
                     int_at(call, 3), int_at(call, 4), false};
    int rounding = object_as_choice(call->eval, call->args[6], roundings);
    return object_bool(rounding < 0 ? EXPR_UNKNOWN
                                    : window_fits_rounded(call->sym, int_at(call, 0), window,
                                                          (WindowRounding)rounding));
}

static Object count_windows(const Call *call)
{
    int rounding = object_as_choice(call->eval, call->args[6], roundings);
    if (rounding < 0)
        return object_int(EXPR_UNKNOWN);
    return object_int(
        window_count(call->rule, int_at(call, 0), window_at(call), (WindowRounding)rounding));
}

static Object transposed(const Call *call)
{
    return object_int(
        window_transposed_size(call->rule, int_at(call, 0), window_at(call), int_at(call, 6)));
}

static Object scale_size(const Call *call)
{
    DType dtype = object_as_dtype(call->eval, call->args[2]);
    if (dtype_family(dtype) != FAMILY_FLOAT)
        return object_int(EXPR_UNKNOWN);
    return object_int(element_scale_size(
        call->rule, int_at(call, 0), object_as_element(call->eval, call->args[1], dtype), dtype));
}

#define WINDOW                                                                                     \
    "size: int, kernel: int, stride: int = 1, dilation: int = 1, before: int = 0, after: int = 0"

const Builtin axis_builtins[] = {
    {"range_length(start: int, limit: int, step: int = 1) -> int", length_of_range, 0},
    {"slice_range(size: int, start: int | None = None, end: int | None = None, step: int | None = "
     "1) "
     "-> tuple[int, int]",
     range_of_slice, 0},
    {"wrap_index(index: int, size: int) -> int", wrap_index, 0},
    {"require_indices(indices: Tensor, least: int, size: int, when: bool = True) -> None",
     require_indices, 0},
    {"split_piece(size: int, piece: int, index: int) -> int", piece, 0},
    {"require_split(size: int, pieces: list[int]) -> None", require_split, 0},
    {"window_fits(size: int, kernel: int, dilation: int = 1, before: int = 0, after: int = 0, "
     "stride: int = 1, rounding: str = 'floor') -> bool",
     fits, 0},
    {"window_count(" WINDOW ", rounding: str = 'floor') -> int", count_windows, 0},
    {"window_transposed(" WINDOW ", output_padding: int = 0) -> int", transposed, 0},
    {"scale_size(size: int, scale: float, dtype: DType = float64) -> int", scale_size, 0},
    {0},
};
