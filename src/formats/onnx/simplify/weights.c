/* Merges equal weights. A weight is read only as far as it takes to tell it from the others: not at
 * all if its type and sizes are unique, and mostly no further than its first elements. */
#include "base/hash.h"
#include "base/integer.h"
#include "formats/onnx/simplify/simplifier.h"

enum { FIRST_ELEMENTS = 256, ELEMENTS_AT_ONCE = 1 << 24 };

/* How much of a weight its hash covers. */
typedef enum { BY_TYPE, BY_START, BY_WHOLE, DEPTH_COUNT } Depth;

static Str read_part(const Tensor *tensor, int64_t first, int64_t most, Arena *scratch)
{
    size_t count = (size_t)int_min(most, tensor_count(tensor) - first);
    return (Str){tensor_part(tensor, (size_t)first, count, scratch),
                 count * (size_t)dtype_bits(tensor->dtype) / 8};
}

static uint64_t hash_elements(const Tensor *tensor, int64_t count, Arena *scratch)
{
    uint64_t hash = 0;
    for (int64_t first = 0; first < count; first += ELEMENTS_AT_ONCE) {
        ArenaMark mark = arena_mark(scratch);
        Str part = read_part(tensor, first, int_min(count - first, ELEMENTS_AT_ONCE), scratch);
        hash = hash_mix(hash, hash_str(part));
        arena_release(scratch, mark);
    }
    return hash;
}

static uint64_t hash_weight(Rewrite *rewrite, ValueId id, Depth depth)
{
    const Tensor *tensor = weight_of(rewrite, id);
    Arena *scratch = &rewrite->arena->context->scratch;
    Fingerprint *known = &((Simplifier *)rewrite->user)->fingerprints.items[id];
    uint64_t hash = hash_bytes(tensor->sizes, (size_t)tensor->rank * sizeof *tensor->sizes);
    hash = hash_mix(hash_mix(hash, tensor->dtype), depth);
    if (depth == BY_TYPE)
        return hash;
    uint64_t *elements = depth == BY_START ? &known->start : &known->whole;
    int64_t count = tensor_count(tensor);
    if (!*elements)
        *elements = hash_elements(
            tensor, depth == BY_START ? int_min(count, FIRST_ELEMENTS) : count, scratch);
    return hash_mix(hash, *elements);
}

static bool are_equal(const Tensor *a, const Tensor *b, Arena *scratch)
{
    bool is_equal = a->dtype == b->dtype && sizes_equal(sizes_of(a), sizes_of(b));
    for (int64_t first = 0; is_equal && first < tensor_count(a); first += ELEMENTS_AT_ONCE) {
        ArenaMark mark = arena_mark(scratch);
        is_equal = str_equal(read_part(a, first, ELEMENTS_AT_ONCE, scratch),
                             read_part(b, first, ELEMENTS_AT_ONCE, scratch));
        arena_release(scratch, mark);
    }
    return is_equal;
}

static ValueId recall(const Rewrite *rewrite, uint64_t hash)
{
    ValueId id;
    Probe probe = table_probe(&rewrite->memory_index, hash);
    return table_next(&probe, &id) ? id : NO_VALUE;
}

/* The first weight with some hash is remembered under it. When a second one comes, both go on to
 * the next depth. */
static void merge_weight(Rewrite *rewrite, ValueId id)
{
    ValueId twin = NO_VALUE;
    for (Depth depth = BY_TYPE; depth < DEPTH_COUNT; depth++) {
        if (twin != NO_VALUE && recall(rewrite, hash_weight(rewrite, twin, depth)) == NO_VALUE)
            rewrite_remember(rewrite, hash_weight(rewrite, twin, depth), twin);
        uint64_t hash = hash_weight(rewrite, id, depth);
        twin = recall(rewrite, hash);
        if (twin == NO_VALUE) {
            rewrite_remember(rewrite, hash, id);
            return;
        }
    }
    if (are_equal(weight_of(rewrite, id), weight_of(rewrite, twin),
                  &rewrite->arena->context->scratch))
        rewrite_replace(rewrite, id, twin);
}

static void merge_in_block(Rewrite *rewrite, Block *block, void *user)
{
    (void)user;
    for (uint32_t i = 0; i < block->constants.count; i++) {
        ValueId id = block->constants.items[i];
        if (weight_of(rewrite, id) && rewrite_use_count(rewrite, id) &&
            !rewrite_is_output(rewrite, id))
            merge_weight(rewrite, id);
    }
}

void merge_weights(Rewrite *rewrite)
{
    Simplifier *simplifier = rewrite->user;
    while (simplifier->fingerprints.count < rewrite->model->values.count)
        VEC_PUSH(rewrite->arena, &simplifier->fingerprints, (Fingerprint){0});
    rewrite_sweep(rewrite, (Sweep){.enter = merge_in_block});
}
