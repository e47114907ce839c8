/* Buffers take the lowest free offset, one after another. Only their order is chosen: the largest
 * first, and then a few others while the arena is above the peak. */
#include "bounds/offsets.h"

#include "bounds/extent.h"

enum {
    MOST_ROUNDS = 6,
    TOLERATED_WASTE = 256, /* One part in so many is not worth another round. */
};

typedef struct {
    uint64_t key;
    uint32_t buffer;
} Rank;

typedef struct {
    Arena *scratch;
    Buffer *buffers;
    uint32_t count;
    Span *spans; /* Their lifetimes in moments: stretches in which none starts after one ends. */
    uint32_t moments, longest;
    Rank *order;
    int64_t *offsets; /* Of the latest round. */
    Layout layout;
} Packer;

typedef struct {
    int64_t born, dying; /* Bytes. */
    uint32_t moment;
} Position;

/* Finds the peak, and the moments. However many buffers are all live at once, they need just one.
 */
static void sweep(Packer *packer, uint32_t last_position)
{
    ArenaMark mark = arena_mark(packer->scratch);
    Position *positions = NEW_ARRAY(packer->scratch, Position, (size_t)last_position + 1);
    for (uint32_t i = 0; i < packer->count; i++) {
        const Buffer *buffer = &packer->buffers[i];
        int64_t *born = &positions[buffer->span.first].born;
        int64_t *dying = &positions[buffer->span.last].dying;
        *born = limit_add(*born, buffer->size);
        *dying = limit_add(*dying, buffer->size);
    }
    int64_t live = 0;
    bool has_ended = true;
    for (uint32_t at = 0; at <= last_position && packer->layout.peak != NO_LIMIT; at++) {
        if (positions[at].born && has_ended) {
            packer->moments++;
            has_ended = false;
        }
        positions[at].moment = packer->moments - 1;
        live = limit_add(live, positions[at].born);
        if (live > packer->layout.peak)
            packer->layout = (Layout){NO_LIMIT, live, at};
        live -= positions[at].dying;
        has_ended |= positions[at].dying != 0;
    }
    for (uint32_t i = 0; i < packer->count; i++) {
        Span lifetime = packer->buffers[i].span;
        Span span = {positions[lifetime.first].moment, positions[lifetime.last].moment};
        packer->spans[i] = span;
        if (span.last - span.first >= packer->longest)
            packer->longest = span.last - span.first + 1;
    }
    arena_release(packer->scratch, mark);
}

/* Greatest key first. A radix sort, since it must be stable and linear. */
static void sort_order(Packer *packer)
{
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
    ArenaMark mark = arena_mark(packer->scratch);
    Rank *order = packer->order;
    Rank *sorted = arena_alloc(packer->scratch, packer->count * sizeof(Rank));
    uint64_t differing = 0;
    for (uint32_t i = 0; i < packer->count; i++)
        differing |= order[i].key ^ order[0].key;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if (!((differing >> shift) % DIGITS))
            continue;
        uint32_t starts[DIGITS + 1] = {0};
        for (uint32_t i = 0; i < packer->count; i++)
            starts[(~order[i].key >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < packer->count; i++)
            sorted[starts[(~order[i].key >> shift) % DIGITS]++] = order[i];
        memcpy(order, sorted, packer->count * sizeof(Rank));
    }
    arena_release(packer->scratch, mark);
}

/* Keeps the result if it is the best so far. */
static void place_in_order(Packer *packer)
{
    ArenaMark mark = arena_mark(packer->scratch);
    Occupancy *occupancy = occupancy_new(packer->scratch, packer->moments, packer->longest);
    int64_t top = 0;
    for (uint32_t i = 0; i < packer->count; i++) {
        uint32_t index = packer->order[i].buffer;
        int64_t size = packer->buffers[index].size;
        packer->offsets[index] = occupancy_take(occupancy, packer->spans[index], size);
        top = int_max(top, limit_add(packer->offsets[index], size));
    }
    arena_release(packer->scratch, mark);
    if (top >= packer->layout.arena)
        return;
    packer->layout.arena = top;
    for (uint32_t i = 0; i < packer->count; i++)
        packer->buffers[i].offset = packer->offsets[i];
}

/* Those that ended up above the peak go first. */
static void promote_overflowing(Packer *packer)
{
    for (uint32_t i = 0; i < packer->count; i++) {
        uint32_t index = packer->order[i].buffer;
        packer->order[i].key =
            packer->offsets[index] > packer->layout.peak - packer->buffers[index].size;
    }
}

static bool is_good_enough(Layout layout)
{
    return layout.arena - layout.peak <= layout.peak / TOLERATED_WASTE;
}

Layout offsets_assign(Context *context, Buffer *buffers, uint32_t count, uint32_t last_position)
{
    Arena *scratch = &context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Packer packer = {
        .scratch = scratch,
        .buffers = buffers,
        .count = count,
        .spans = NEW_ARRAY(scratch, Span, count),
        .order = NEW_ARRAY(scratch, Rank, count),
        .offsets = NEW_ARRAY(scratch, int64_t, count),
    };
    sweep(&packer, last_position);
    for (uint32_t i = 0; i < count; i++)
        packer.order[i] = (Rank){(uint64_t)buffers[i].size, i};
    for (int round = 0; round < MOST_ROUNDS && !is_good_enough(packer.layout); round++) {
        sort_order(&packer);
        place_in_order(&packer);
        promote_overflowing(&packer);
    }
    arena_release(scratch, mark);
    return packer.layout;
}
