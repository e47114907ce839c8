/* Tensors whose elements lie in another one at regular steps. A view of a view reads the first
 * one's base, so a chain of them moves each element once. */
#include "base/integer.h"
#include "evaluate/recipe.h"

enum { ROWS_IN_TILE = 16 }; /* Rows that are filled together, so that they share cache lines. */

/* Where the elements lie, counted in elements of the base. */
typedef struct {
    const Tensor *base;
    int rank;
    int64_t offset;
    int64_t sizes[LIMIT_RANK], strides[LIMIT_RANK];
} Layout;

typedef struct {
    Recipe recipe;
    int64_t offset;
    const int64_t *strides;
} View;

static void compute_view(const Tensor *tensor, size_t first, size_t count, char *out,
                         Arena *scratch);

static Layout dense_layout(const Tensor *base, Sizes sizes, int64_t offset)
{
    Layout layout = {.base = base, .rank = sizes.rank, .offset = offset};
    int64_t stride = 1;
    for (int axis = sizes.rank; axis-- > 0;) {
        layout.sizes[axis] = sizes.sizes[axis];
        layout.strides[axis] = stride;
        if (!int_mul(stride, sizes.sizes[axis], &stride))
            stride = 0; /* It is empty, or will be refused as too large. */
    }
    return layout;
}

static Layout layout_of(const Tensor *tensor)
{
    Layout layout = dense_layout(tensor, sizes_of(tensor), 0);
    if (tensor->compute == compute_view) {
        const View *view = (const View *)tensor;
        layout.base = view->recipe.operands[0];
        layout.offset = view->offset;
        memcpy(layout.strides, view->strides, (size_t)tensor->rank * sizeof *view->strides);
    }
    return layout;
}

/* The same elements in as few axes as possible, and at least one. */
static Layout merge_axes(const Layout *layout)
{
    Layout merged = {layout->base, 1, layout->offset, {1}, {1}};
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t size = layout->sizes[axis];
        int64_t stride = layout->strides[axis];
        int last = merged.rank - 1;
        if (size == 1)
            continue;
        if (merged.sizes[last] != 1 && merged.strides[last] != size * stride)
            merged.sizes[last = merged.rank++] = 1;
        merged.sizes[last] *= size;
        merged.strides[last] = stride;
    }
    return merged;
}

/* Copies `rows` rows of `length` elements. With a constant width, the copy is one move. */
static inline void copy_tile_of(size_t width, char *out, const char *in, size_t rows, size_t length,
                                ptrdiff_t row_step, ptrdiff_t step)
{
    for (size_t i = 0; i < length; i++)
        for (size_t row = 0; row < rows; row++)
            memcpy(out + (row * length + i) * width,
                   in + ((ptrdiff_t)row * row_step + (ptrdiff_t)i * step) * (ptrdiff_t)width,
                   width);
}

static void copy_tile(size_t width, char *out, const char *in, size_t rows, size_t length,
                      ptrdiff_t row_step, ptrdiff_t step)
{
    if (rows == 1 && step == 1) {
        memcpy(out, in, length * width);
    } else if (rows == 1 && step == 0) {
        memcpy(out, in, width);
        for (size_t done = width, size = length * width; done < size; done *= 2)
            memcpy(out + done, out, done < size - done ? done : size - done);
    } else if (width == 4) {
        copy_tile_of(4, out, in, rows, length, row_step, step);
    } else if (width == 2) {
        copy_tile_of(2, out, in, rows, length, row_step, step);
    } else {
        copy_tile_of(width, out, in, rows, length, row_step, step);
    }
}

/* Reads what the elements from `first` to `last` need of the base, and says where that starts. */
static const char *read_span(const Layout *layout, int64_t first, int64_t last, int64_t *start,
                             Arena *scratch)
{
    int64_t inner = sizes_product((Sizes){layout->rank, layout->sizes}, 1, layout->rank);
    int64_t low = layout->offset;
    int64_t high = layout->offset;
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t from = (axis ? 0 : first / inner) * layout->strides[axis];
        int64_t to = (axis ? layout->sizes[axis] - 1 : last / inner) * layout->strides[axis];
        low += int_min(from, to);
        high += int_max(from, to);
    }
    *start = low;
    return tensor_part(layout->base, (size_t)low, (size_t)(high - low + 1), scratch);
}

static void compute_view(const Tensor *tensor, size_t first, size_t count, char *out,
                         Arena *scratch)
{
    Layout unmerged = layout_of(tensor);
    Layout layout = merge_axes(&unmerged);
    size_t width = dtype_width(tensor->dtype);
    int last = layout.rank - 1;
    int64_t length = layout.sizes[last];
    int64_t step = layout.strides[last];
    int64_t end = (int64_t)(first + count);
    int64_t start;
    const char *data = read_span(&layout, (int64_t)first, end - 1, &start, scratch);
    for (int64_t next = (int64_t)first; next < end;) {
        int64_t column = next % length;
        int64_t position = layout.offset - start + column * step;
        int64_t rest = next / length;
        for (int axis = last; axis-- > 0; rest /= layout.sizes[axis])
            position += rest % layout.sizes[axis] * layout.strides[axis];
        int64_t taken = int_min(length - column, end - next);
        int64_t rows = 1;
        if (last && taken == length && step != 0 && step != 1) {
            int64_t rows_left = layout.sizes[last - 1] - next / length % layout.sizes[last - 1];
            rows = int_min(int_min(ROWS_IN_TILE, rows_left), (end - next) / length);
        }
        copy_tile(width, out + ((size_t)next - first) * width, data + (size_t)position * width,
                  (size_t)rows, (size_t)taken, last ? (ptrdiff_t)layout.strides[last - 1] : 0,
                  (ptrdiff_t)step);
        next += rows * taken;
    }
}

/* Whether later elements lie later in the base, so that a part needs only a part of the base. */
static bool is_in_order(const Layout *layout)
{
    int64_t least = 1;
    for (int axis = layout->rank; axis-- > 0;) {
        if (layout->sizes[axis] <= 1)
            continue;
        if (layout->strides[axis] < least)
            return false;
        least = layout->strides[axis];
    }
    return true;
}

static const Tensor *make_view(Evaluator *evaluator, const Layout *layout)
{
    const Tensor *base = layout->base;
    View view = {
        {recipe_head(base->dtype, (Sizes){layout->rank, layout->sizes}, compute_view), &base,
         .operand_count = 1},
        layout->offset,
        arena_copy(evaluator->arena, layout->strides, (size_t)layout->rank * sizeof(int64_t)),
    };
    if (base->compute && tensor_count(base) > USUAL_PART && !is_in_order(layout))
        view.recipe.tensor.part_size = WHOLE;
    return recipe_finish(evaluator, &view.recipe, sizeof view);
}

const Tensor *tensor_reshape(Evaluator *evaluator, const Tensor *tensor, Sizes sizes)
{
    if (!tensor || sizes.rank > LIMIT_RANK ||
        sizes_product(sizes, 0, sizes.rank) != tensor_count(tensor))
        return NULL;
    if (sizes_equal(sizes, sizes_of(tensor)))
        return tensor;
    Layout layout = dense_layout(tensor, sizes, 0);
    if (tensor->compute == compute_view) {
        Layout old = layout_of(tensor);
        old = merge_axes(&old);
        if (old.rank == 1 && old.strides[0] == 1)
            layout = dense_layout(old.base, sizes, old.offset);
    }
    return make_view(evaluator, &layout);
}

const Tensor *tensor_transpose(Evaluator *evaluator, const Tensor *tensor, const int *order)
{
    if (!tensor)
        return NULL;
    Layout old = layout_of(tensor);
    Layout layout = old;
    bool moves = false;
    for (int axis = 0; axis < old.rank; axis++) {
        layout.sizes[axis] = old.sizes[order[axis]];
        layout.strides[axis] = old.strides[order[axis]];
        moves |= order[axis] != axis;
    }
    if (!moves)
        return tensor;
    /* A computed tensor must be whole to be transposed, but a stored operand of it need not be. */
    const Tensor *pushed =
        tensor_count(tensor) > USUAL_PART ? elementwise_transposed(evaluator, tensor, order) : NULL;
    return pushed ? pushed : make_view(evaluator, &layout);
}

const Tensor *tensor_move_axis(Evaluator *evaluator, const Tensor *tensor, int from, int to)
{
    int order[LIMIT_RANK] = {0};
    for (int axis = 0, next = 0; tensor && axis < tensor->rank; axis++) {
        next += next == from;
        order[axis] = axis == to ? from : next++;
    }
    return tensor_transpose(evaluator, tensor, order);
}

const Tensor *tensor_slice(Evaluator *evaluator, const Tensor *tensor, int axis, int64_t first,
                           int64_t count, int64_t step)
{
    if (!tensor || axis < 0 || axis >= tensor->rank || count < 0)
        return NULL;
    Layout layout = layout_of(tensor);
    int64_t size = layout.sizes[axis];
    int64_t last;
    if (count && (first < 0 || first >= size || !int_mul(count - 1, step, &last) ||
                  !int_add(first, last, &last) || last < 0 || last >= size))
        return NULL;
    if (count == size && step == 1)
        return tensor;
    layout.sizes[axis] = count;
    if (tensor_count(tensor)) {
        layout.offset += count ? first * layout.strides[axis] : 0;
        layout.strides[axis] *= count > 1 ? step : 1;
    }
    return make_view(evaluator, &layout);
}

const Tensor *tensor_expand(Evaluator *evaluator, const Tensor *tensor, Sizes sizes)
{
    if (!tensor || sizes.rank < tensor->rank || sizes.rank > LIMIT_RANK)
        return NULL;
    if (sizes_equal(sizes, sizes_of(tensor)))
        return tensor;
    Layout old = layout_of(tensor);
    Layout layout = {.base = old.base, .rank = sizes.rank, .offset = old.offset};
    for (int axis = 0, from = old.rank - sizes.rank; axis < sizes.rank; axis++, from++) {
        layout.sizes[axis] = sizes.sizes[axis];
        if (from < 0 || old.sizes[from] == 1)
            continue;
        if (old.sizes[from] != sizes.sizes[axis])
            return NULL;
        layout.strides[axis] = old.strides[from];
    }
    return make_view(evaluator, &layout);
}
