/* Buffers take the lowest free offset, the largest first. While that leaves the arena above the
 * peak, other orders are tried. Its steps grow with the number of buffers live at once, so they are
 * limited; a heap that follows time takes few, and does well just where there are many. */
#include "bounds/offsets.h"

#include "bounds/extent.h"
#include "bounds/heap.h"
#include "bounds/packing.h"

enum {
    LEAST_ROUNDS = 3,
    MOST_ROUNDS = 32,
    SPARE_PLACEMENTS = 16000, /* For further rounds, which small graphs can afford. */
    EFFORT_PER_BUFFER = 200,  /* For all rounds, */
    FREE_EFFORT = 1 << 22,    /* beside this much. */
    TOLERATED_WASTE = 256,    /* One part in so many is not worth another round. */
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
    size_t effort_left;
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

static void keep_if_best(Packer *packer)
{
    int64_t top = 0;
    for (uint32_t i = 0; i < packer->count; i++)
        top = int_max(top, limit_add(packer->offsets[i], packer->buffers[i].size));
    if (top >= packer->layout.arena)
        return;
    packer->layout.arena = top;
    for (uint32_t i = 0; i < packer->count; i++)
        packer->buffers[i].offset = packer->offsets[i];
}

static void place_in_order(Packer *packer)
{
    ArenaMark mark = arena_mark(packer->scratch);
    Occupancy *occupancy = occupancy_new(packer->scratch, packer->moments, packer->longest);
    uint32_t placed = 0;
    for (; placed < packer->count && occupancy_effort(occupancy) < packer->effort_left; placed++) {
        uint32_t index = packer->order[placed].buffer;
        packer->offsets[index] =
            occupancy_take(occupancy, packer->spans[index], packer->buffers[index].size);
    }
    size_t effort = occupancy_effort(occupancy);
    packer->effort_left -= effort < packer->effort_left ? effort : packer->effort_left;
    arena_release(packer->scratch, mark);
    if (placed == packer->count)
        keep_if_best(packer);
}

/* Lists of buffers, each by its index plus one. */
typedef struct {
    uint32_t starting, ending;
} Events;

typedef struct {
    Events next;
    PieceId piece;
} Link;

/* Those that start in one moment keep their order. */
static void place_in_time(Packer *packer)
{
    ArenaMark mark = arena_mark(packer->scratch);
    Events *events = NEW_ARRAY(packer->scratch, Events, packer->moments);
    Link *links = NEW_ARRAY(packer->scratch, Link, packer->count);
    for (uint32_t i = packer->count; i-- > 0;) {
        uint32_t index = packer->order[i].buffer;
        Span span = packer->spans[index];
        links[index].next = (Events){events[span.first].starting, events[span.last].ending};
        events[span.first].starting = events[span.last].ending = index + 1;
    }
    Heap *heap = heap_new(packer->scratch);
    for (uint32_t moment = 0; moment < packer->moments; moment++) {
        for (uint32_t at = events[moment].starting; at--; at = links[at].next.starting)
            links[at].piece = heap_take(heap, packer->buffers[at].size, &packer->offsets[at]);
        for (uint32_t at = events[moment].ending; at--; at = links[at].next.ending)
            heap_give_back(heap, links[at].piece);
    }
    arena_release(packer->scratch, mark);
    keep_if_best(packer);
}

/* After size comes size times lifetime. Then those that end up above the peak move forward. */
static void rank_again(Packer *packer, uint32_t round)
{
    for (uint32_t i = 0; i < packer->count; i++) {
        Rank *rank = &packer->order[i];
        int64_t size = packer->buffers[rank->buffer].size;
        Span span = packer->spans[rank->buffer];
        if (round == 0)
            rank->key = (uint64_t)limit_mul(size, (int64_t)span.last - span.first + 1);
        else if (packer->offsets[rank->buffer] > packer->layout.peak - size)
            rank->key = (uint64_t)limit_mul((int64_t)rank->key, 2);
    }
}

static bool is_good_enough(Layout layout)
{
    return layout.arena - layout.peak <= layout.peak / TOLERATED_WASTE;
}

static Packing fit_in(Packer *packer, int64_t capacity)
{
    if (packer->layout.arena <= capacity)
        return PACKING_FITS;
    if (packer->layout.peak > capacity)
        return PACKING_IMPOSSIBLE;
    Buffer *timed = NEW_ARRAY(packer->scratch, Buffer, packer->count);
    for (uint32_t i = 0; i < packer->count; i++) {
        int64_t offset = packer->layout.arena == NO_LIMIT ? NO_LIMIT : packer->buffers[i].offset;
        timed[i] = (Buffer){packer->buffers[i].size, offset, packer->spans[i]};
    }
    Packing result =
        packing_search(packer->scratch->context, timed, packer->count, packer->moments, capacity);
    if (result == PACKING_FITS) {
        for (uint32_t i = 0; i < packer->count; i++)
            packer->offsets[i] = timed[i].offset;
        keep_if_best(packer);
    }
    return result;
}

Layout offsets_assign(Context *context, Buffer *buffers, uint32_t count, uint32_t last_position,
                      int64_t capacity)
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
        .effort_left = FREE_EFFORT + (size_t)EFFORT_PER_BUFFER * count,
    };
    sweep(&packer, last_position);
    for (uint32_t i = 0; i < count; i++)
        packer.order[i] = (Rank){(uint64_t)buffers[i].size, i};
    int64_t rounds = int_min(MOST_ROUNDS, LEAST_ROUNDS + SPARE_PLACEMENTS / ((int64_t)count + 1));
    for (uint32_t round = 0; round < rounds && packer.effort_left && !is_good_enough(packer.layout);
         round++) {
        sort_order(&packer);
        place_in_order(&packer);
        rank_again(&packer, round);
    }
    if (!is_good_enough(packer.layout))
        place_in_time(&packer);
    packer.layout.packing = fit_in(&packer, capacity);
    arena_release(scratch, mark);
    return packer.layout;
}
