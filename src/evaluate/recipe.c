#include "evaluate/recipe.h"

#include "base/integer.h"

enum {
    LARGEST_KEPT_BYTES = 1 << 12,
    /* A loader maps or decodes all of its tensor for each part, so there should be few parts. */
    LOADED_PART = 1 << 24,
    /* Past these a result is kept, or reading it could take any amount of stack and time. */
    MOST_DEPTH = 32,
    MOST_STEPS = 1024,
};

bool sizes_equal(Sizes a, Sizes b)
{
    return a.rank == b.rank &&
           (!a.rank || memcmp(a.sizes, b.sizes, (size_t)a.rank * sizeof *a.sizes) == 0);
}

int64_t sizes_product(Sizes sizes, int first, int end)
{
    return first < end ? tensor_count(&(Tensor){.rank = end - first, .sizes = sizes.sizes + first})
                       : 1;
}

bool sizes_broadcast(int *rank, int64_t sizes[LIMIT_RANK], Sizes other)
{
    if (other.rank > *rank) {
        int added = other.rank - *rank;
        memmove(sizes + added, sizes, (size_t)*rank * sizeof *sizes);
        for (int axis = 0; axis < added; axis++)
            sizes[axis] = 1;
        *rank = other.rank;
    }
    for (int axis = 0; axis < other.rank; axis++) {
        int64_t *size = &sizes[*rank - other.rank + axis];
        if (*size == 1)
            *size = other.sizes[axis];
        else if (other.sizes[axis] != 1 && other.sizes[axis] != *size)
            return false;
    }
    return true;
}

/* Sizes of 0 are left out, so that the other sizes of an empty tensor multiply safely too. */
static bool is_within_limit(const Evaluator *evaluator, const Tensor *tensor)
{
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; axis++)
        if (tensor->sizes[axis] < 0 || !int_mul(count, int_max(tensor->sizes[axis], 1), &count))
            return false;
    return tensor->rank <= LIMIT_RANK && count <= evaluator->most_elements &&
           (uint64_t)count <= SIZE_MAX / sizeof(Number);
}

const Tensor *recipe_keep(Evaluator *evaluator, const Tensor *tensor)
{
    if (!tensor || !tensor->compute)
        return tensor;
    Arena *scratch = &evaluator->arena->context->scratch;
    size_t count = (size_t)tensor_count(tensor);
    size_t size = count * dtype_width(tensor->dtype);
    char *data = arena_alloc(evaluator->arena, size);
    ArenaMark mark = arena_mark(scratch);
    if (count)
        tensor->compute(tensor, 0, count, data, scratch);
    arena_release(scratch, mark);
    Tensor kept = {tensor->dtype, .rank = tensor->rank, .sizes = tensor->sizes,
                   .data = {data, size}};
    return arena_copy(evaluator->arena, &kept, sizeof kept);
}

const Tensor *recipe_finish(Evaluator *evaluator, Recipe *recipe, size_t size)
{
    Tensor *tensor = &recipe->tensor;
    if (!is_within_limit(evaluator, tensor))
        return NULL;
    tensor->sizes =
        arena_copy(evaluator->arena, tensor->sizes, (size_t)tensor->rank * sizeof *tensor->sizes);
    if (tensor->part_size < USUAL_PART)
        tensor->part_size = USUAL_PART;
    recipe->steps = recipe->depth = 1;
    for (size_t i = 0; i < recipe->operand_count; i++) {
        const Tensor *operand = recipe->operands[i];
        size_t part = operand->load && !operand->data.size ? LOADED_PART : operand->part_size;
        if (part > tensor->part_size && tensor_count(operand) > USUAL_PART)
            tensor->part_size = part;
        if (operand->compute) {
            const Recipe *inner = (const Recipe *)operand;
            recipe->depth = inner->depth < recipe->depth ? recipe->depth : inner->depth + 1;
            recipe->steps += inner->steps;
        }
    }
    if (tensor_byte_size(tensor) <= LARGEST_KEPT_BYTES || recipe->depth > MOST_DEPTH ||
        recipe->steps > MOST_STEPS)
        return recipe_keep(evaluator, tensor);
    recipe->operands = (const Tensor *const *)arena_copy(
        evaluator->arena, (const void *)recipe->operands, recipe->operand_count * sizeof(void *));
    return arena_copy(evaluator->arena, recipe, size);
}
