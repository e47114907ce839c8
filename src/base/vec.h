/* A growable array in an arena. Zeroed is empty; growing may move the items. */
#ifndef SHAPEC_BASE_VEC_H
#define SHAPEC_BASE_VEC_H

#include "base/arena.h"

#define VEC(Type)                                                                                  \
    struct {                                                                                       \
        Type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

void *vec_grown(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* Makes room for `needed` items in all. */
#define VEC_RESERVE(arena, vec, needed)                                                            \
    ((size_t)(needed) > (vec)->capacity                                                            \
         ? (void)((vec)->items = vec_grown(arena, (vec)->items, &(vec)->capacity, needed,          \
                                           sizeof(__typeof__(*(vec)->items))))                     \
         : (void)0)

/* The item is computed first, so it may fail or push onto the same vector. */
#define VEC_PUSH(arena, vec, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                           \
        VEC_RESERVE(arena, vec, (size_t)(vec)->count + 1);                                         \
        (vec)->items[(vec)->count++] = pushed_;                                                    \
    } while (0)

#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])

#endif
