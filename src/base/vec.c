#include "base/vec.h"

void *vec_grown(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    size_t grown = *capacity ? 2 * (size_t)*capacity : 4;
    if (grown < needed)
        grown = needed;
    if (grown > UINT32_MAX)
        arena_fail(arena);
    items = arena_resize(arena, items, *capacity * item_size,
                         arena_array_size(arena, grown, item_size));
    *capacity = (uint32_t)grown;
    return items;
}
