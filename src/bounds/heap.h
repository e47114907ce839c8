/* A best-fit allocator of offsets, for buffers taken in the order of time. Each step takes constant
 * time, however many buffers are live. */
#ifndef SHAPEC_BOUNDS_HEAP_H
#define SHAPEC_BOUNDS_HEAP_H

#include "base/arena.h"

typedef struct Heap Heap;
typedef uint32_t PieceId;

Heap *heap_new(Arena *arena);
/* `size` is positive. Sums stop at INT64_MAX. */
PieceId heap_take(Heap *heap, int64_t size, int64_t *offset);
void heap_give_back(Heap *heap, PieceId id);

#endif
