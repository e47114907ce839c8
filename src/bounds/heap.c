/* Free pieces are kept in bins of nearly equal sizes, and a bitmap finds the next bin in use. */
#include "bounds/heap.h"

#include "bounds/extent.h"

enum { NO_PIECE, FINE_BITS = 6, BINS_PER_WORD = 1 << FINE_BITS, WORDS = 64 };

typedef struct {
    int64_t start, size;
    PieceId below, above;   /* Its neighbours in the arena. */
    PieceId previous, next; /* In its bin, if it is free. */
    bool is_free;
} Piece;

struct Heap {
    Arena *arena;
    /* NO_PIECE is an empty one in use, both below the first and above the last. */
    VEC(Piece) pieces;
    PieceId spare; /* A list of records to use again. */
    uint64_t words_in_use, bins_in_use[WORDS];
    PieceId bins[WORDS * BINS_PER_WORD];
};

Heap *heap_new(Arena *arena)
{
    Heap *heap = NEW(arena, Heap);
    heap->arena = arena;
    VEC_PUSH(arena, &heap->pieces, (Piece){0});
    return heap;
}

static Piece *piece(const Heap *heap, PieceId id)
{
    return &heap->pieces.items[id];
}

static uint32_t bin_of(int64_t size)
{
    int shift = 63 - __builtin_clzll((uint64_t)size | BINS_PER_WORD) - FINE_BITS;
    return (uint32_t)shift * BINS_PER_WORD + (uint32_t)(size >> shift);
}

static void enter_bin(Heap *heap, PieceId id)
{
    uint32_t bin = bin_of(piece(heap, id)->size);
    piece(heap, id)->is_free = true;
    piece(heap, id)->previous = NO_PIECE;
    piece(heap, id)->next = heap->bins[bin];
    piece(heap, heap->bins[bin])->previous = id;
    heap->bins[bin] = id;
    heap->bins_in_use[bin / BINS_PER_WORD] |= 1ULL << bin % BINS_PER_WORD;
    heap->words_in_use |= 1ULL << bin / BINS_PER_WORD;
}

static void leave_bin(Heap *heap, PieceId id)
{
    Piece *leaving = piece(heap, id);
    uint32_t bin = bin_of(leaving->size);
    leaving->is_free = false;
    piece(heap, leaving->next)->previous = leaving->previous;
    *(leaving->previous ? &piece(heap, leaving->previous)->next : &heap->bins[bin]) = leaving->next;
    if (!heap->bins[bin])
        heap->bins_in_use[bin / BINS_PER_WORD] &= ~(1ULL << bin % BINS_PER_WORD);
    if (!heap->bins_in_use[bin / BINS_PER_WORD])
        heap->words_in_use &= ~(1ULL << bin / BINS_PER_WORD);
}

static PieceId best_fit(const Heap *heap, int64_t size)
{
    uint32_t bin = bin_of(size);
    if (piece(heap, heap->bins[bin])->size >= size)
        return heap->bins[bin];
    uint32_t word = bin / BINS_PER_WORD;
    uint64_t larger = heap->bins_in_use[word] & ~1ULL << bin % BINS_PER_WORD;
    if (!larger) {
        uint64_t words = heap->words_in_use & ~1ULL << word;
        if (!words)
            return NO_PIECE;
        word = (uint32_t)__builtin_ctzll(words);
        larger = heap->bins_in_use[word];
    }
    return heap->bins[word * BINS_PER_WORD + (uint32_t)__builtin_ctzll(larger)];
}

static PieceId insert_above(Heap *heap, PieceId below, int64_t size)
{
    PieceId id = heap->spare;
    if (id) {
        heap->spare = piece(heap, id)->next;
    } else {
        id = heap->pieces.count;
        VEC_PUSH(heap->arena, &heap->pieces, (Piece){0});
    }
    Piece *lower = piece(heap, below);
    *piece(heap, id) =
        (Piece){limit_add(lower->start, lower->size), size, below, .above = lower->above};
    piece(heap, lower->above)->below = id;
    lower->above = id;
    return id;
}

static void absorb_above(Heap *heap, PieceId id)
{
    Piece *lower = piece(heap, id);
    PieceId gone = lower->above;
    lower->size = limit_add(lower->size, piece(heap, gone)->size);
    lower->above = piece(heap, gone)->above;
    piece(heap, lower->above)->below = id;
    piece(heap, gone)->next = heap->spare;
    heap->spare = gone;
}

PieceId heap_take(Heap *heap, int64_t size, int64_t *offset)
{
    PieceId id = best_fit(heap, size);
    if (!id) {
        id = insert_above(heap, piece(heap, NO_PIECE)->below, size);
    } else {
        leave_bin(heap, id);
        int64_t rest = piece(heap, id)->size - size;
        piece(heap, id)->size = size;
        if (rest)
            enter_bin(heap, insert_above(heap, id, rest));
    }
    *offset = piece(heap, id)->start;
    return id;
}

/* The topmost piece is never free: the heap shrinks instead, and so grows again as a last resort.
 */
void heap_give_back(Heap *heap, PieceId id)
{
    if (piece(heap, piece(heap, id)->above)->is_free) {
        leave_bin(heap, piece(heap, id)->above);
        absorb_above(heap, id);
    }
    PieceId below = piece(heap, id)->below;
    if (piece(heap, below)->is_free) {
        leave_bin(heap, below);
        absorb_above(heap, below);
        id = below;
    }
    if (piece(heap, id)->above) {
        enter_bin(heap, id);
        return;
    }
    piece(heap, id)->size = 0;
    absorb_above(heap, piece(heap, id)->below);
}
