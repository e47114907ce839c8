#include "base/arena.h"

#include "base/context.h"

struct ArenaBlock {
    ArenaBlock *older, *newer;
    size_t number;              /* Its place in the order of allocation. */
    size_t chunk_size;          /* 0 for a large allocation. */
    void (*finish)(void *data); /* May be NULL. */
    void *padding;              /* Keeps the data aligned, with pointers of either width. */
};

enum { FIRST_CHUNK = 2 * ARENA_LARGE, LARGEST_USUAL_CHUNK = 1 << 20, LARGEST_CHUNK = 16 << 20 };

/* Past the usual size, chunks grow by an eighth, so that little of the last one is unused. */
static size_t next_chunk_size(size_t size)
{
    if (size >= LARGEST_CHUNK)
        return size;
    return size < LARGEST_USUAL_CHUNK ? 2 * size : size + size / 64 * ARENA_ALIGNMENT;
}

void arena_init(Arena *arena, Context *context)
{
    *arena = (Arena){.context = context, .chunk_size = FIRST_CHUNK};
}

void arena_fail(Arena *arena)
{
    fail(arena->context, ERROR_MEMORY, "out of memory");
}

static ArenaBlock *resize_block(Arena *arena, ArenaBlock *block, size_t size)
{
    if (size > PTRDIFF_MAX - sizeof *block)
        arena_fail(arena);
    Context *context = arena->context;
    context_poll(context);
    block = context->allocate(context->allocator_user, block, sizeof *block + size);
    if (!block)
        arena_fail(arena);
    return block;
}

static void free_block(Arena *arena, ArenaBlock *block)
{
    if (block)
        arena->context->allocate(arena->context->allocator_user, block, 0);
}

/* Makes the neighbours that `block` names point at it. */
static void link_block(Arena *arena, ArenaBlock *block)
{
    if (block->older)
        block->older->newer = block;
    *(block->newer ? &block->newer->older : &arena->blocks) = block;
}

static void unlink_block(Arena *arena, ArenaBlock *block)
{
    if (block->older)
        block->older->newer = block->newer;
    *(block->newer ? &block->newer->older : &arena->blocks) = block->older;
}

static char *adopt_block(Arena *arena, ArenaBlock *block, size_t chunk_size)
{
    *block = (ArenaBlock){arena->blocks, NULL, arena->block_count++, chunk_size};
    link_block(arena, block);
    return (char *)(block + 1);
}

void *arena_alloc_slow(Arena *arena, size_t size)
{
    if (size >= ARENA_LARGE || arena->context->avoids_chunks)
        return adopt_block(arena, resize_block(arena, NULL, size), 0);

    ArenaBlock *chunk = arena->spare;
    size_t chunk_size = chunk ? chunk->chunk_size : arena->chunk_size;
    if (!chunk) {
        chunk = resize_block(arena, NULL, chunk_size);
        arena->chunk_size = next_chunk_size(chunk_size);
    }
    arena->spare = NULL;
    char *start = adopt_block(arena, chunk, chunk_size);
    arena->next = start + (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    arena->end = start + chunk_size;
    return start;
}

void *arena_alloc_finished(Arena *arena, size_t size, void (*finish)(void *data))
{
    ArenaBlock *block = resize_block(arena, NULL, size);
    char *data = adopt_block(arena, block, 0);
    block->finish = finish;
    return memset(data, 0, size);
}

void *arena_resize(Arena *arena, void *data, size_t old_size, size_t new_size)
{
    if (old_size >= ARENA_LARGE && new_size >= ARENA_LARGE) {
        ArenaBlock *block = resize_block(arena, (ArenaBlock *)data - 1, new_size);
        link_block(arena, block);
        return block + 1;
    }
    void *moved = arena_alloc(arena, new_size);
    if (old_size)
        memcpy(moved, data, old_size < new_size ? old_size : new_size);
    arena_discard(arena, data, old_size);
    return moved;
}

void arena_discard(Arena *arena, void *data, size_t size)
{
    if (size < ARENA_LARGE)
        return;
    ArenaBlock *block = (ArenaBlock *)data - 1;
    unlink_block(arena, block);
    free_block(arena, block);
}

Str arena_str(Arena *arena, Str str)
{
    char *copy = arena_alloc(arena, str.size + 1);
    if (str.size)
        memcpy(copy, str.data, str.size);
    copy[str.size] = '\0';
    return (Str){copy, str.size};
}

void arena_release_blocks(Arena *arena, size_t block_count)
{
    while (arena->blocks && arena->blocks->number >= block_count) {
        ArenaBlock *block = arena->blocks;
        unlink_block(arena, block);
        if (block->finish)
            block->finish(block + 1);
        if (block->chunk_size && !arena->spare)
            arena->spare = block;
        else
            free_block(arena, block);
    }
    arena->block_count = block_count;
}

void arena_free(Arena *arena)
{
    arena_release_blocks(arena, 0);
    free_block(arena, arena->spare);
    arena_init(arena, arena->context);
}
