/* One owner for many allocations. Running out of memory unwinds, so no result is NULL. */
#ifndef SHAPEC_BASE_ARENA_H
#define SHAPEC_BASE_ARENA_H

#include "base/str.h"

#include <stdint.h>

typedef struct Context Context;
typedef struct ArenaBlock ArenaBlock;

typedef struct {
    Context *context;
    char *next, *end;   /* The free part of the current chunk. */
    ArenaBlock *blocks; /* Chunks and large allocations, newest first. */
    ArenaBlock *spare;  /* A released chunk, so that a mark at a chunk's end costs nothing. */
    size_t block_count, chunk_size;
} Arena;

typedef struct {
    char *next, *end;
    size_t block_count;
} ArenaMark;

enum {
    ARENA_ALIGNMENT = 8,
    ARENA_LARGE = 16384, /* From this size an allocation has its own block, and grows in place. */
};

void arena_init(Arena *arena, Context *context);
void arena_free(Arena *arena); /* Leaves it empty and usable. */

void *arena_alloc_slow(Arena *arena, size_t size);
_Noreturn void arena_fail(Arena *arena);

/* Uninitialized, and aligned to ARENA_ALIGNMENT. */
static inline void *arena_alloc(Arena *arena, size_t size)
{
    size_t padded = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (size >= ARENA_LARGE || padded >= (uintptr_t)arena->end - (uintptr_t)arena->next)
        return arena_alloc_slow(arena, size);
    void *result = arena->next;
    arena->next += padded;
    return result;
}

static inline size_t arena_array_size(Arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        arena_fail(arena);
    return size;
}

static inline void *arena_zeroed(Arena *arena, size_t size)
{
    return memset(arena_alloc(arena, size), 0, size);
}

static inline void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

/* Both give zeroed memory. */
#define NEW(arena, Type) ((Type *)arena_zeroed(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count)                                                              \
    ((Type *)arena_zeroed(arena, arena_array_size(arena, count, sizeof(Type))))

/* Zeroed memory for what holds a resource. `finish` runs, and must not fail, when it is freed. */
void *arena_alloc_finished(Arena *arena, size_t size, void (*finish)(void *data));

/* Like realloc; `old_size` is the size that `data` was allocated with. */
void *arena_resize(Arena *arena, void *data, size_t old_size, size_t new_size);
/* Gives a large allocation back early. A small one waits for the arena. */
void arena_discard(Arena *arena, void *data, size_t size);

/* A copy that is also terminated. */
Str arena_str(Arena *arena, Str str);

/* Releasing frees all that was allocated since the mark. That includes the new storage of an
 * older vector that grew meanwhile, so such a vector needs another arena. */
static inline ArenaMark arena_mark(const Arena *arena)
{
    return (ArenaMark){arena->next, arena->end, arena->block_count};
}

void arena_release_blocks(Arena *arena, size_t block_count);

static inline void arena_release(Arena *arena, ArenaMark mark)
{
    if (arena->block_count != mark.block_count)
        arena_release_blocks(arena, mark.block_count);
    arena->next = mark.next;
    arena->end = mark.end;
}

#endif
