/* If buffers fit at all, they fit with each one resting on another or on the bottom. So the search
 * builds from the bottom up, as MiniMalloc does (Moffitt, ASPLOS 2023). It takes a buffer that can
 * lie lowest, and either places it there or postpones it until another has been placed beneath it.
 *
 * A branch ends when the buffers that are live in some moment no longer fit above their lowest
 * possible offset. Buffers that no longer share a moment are solved apart. A bad early choice is
 * costly to undo, so the search starts again and again, with another order of preference. */
#include "bounds/packing.h"

#include "bounds/extent.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_BUFFERS = 4096, /* In one connected group. The search recurses once for each. */
    ORDER_COUNT = 4,
    TRIES_PER_BUFFER = 4, /* In the shortest run. */
};
/* A step is a look at one buffer in one moment. This many take some seconds. */
static const int64_t step_budget = 10000000000;

typedef struct {
    int64_t size;
    int64_t ground; /* The top of the highest placed buffer that it overlaps in time. */
    int64_t bound;  /* Its lowest possible offset. Above `ground` while it is postponed. */
    int64_t offset; /* Or UNPLACED. */
    double preference;
    Span span;
    uint32_t buffer;
} Item;

enum { UNPLACED = -1 };

typedef struct {
    int64_t *place;
    int64_t before;
} Change;

typedef struct {
    Arena *scratch;
    Item *items; /* By their first moment. */
    int64_t capacity;
    int64_t *loads;  /* By moment: the bytes of the unplaced buffers. */
    int64_t *floors; /* By moment: the least bound among them. */
    double *blame;   /* By moment: how often in this run it has ended a branch. */
    VEC(Change) trail;
    int64_t steps_left, tries_left;
    uint64_t random;
    bool is_focused; /* This run picks a moment first, and then a buffer. Neither way is always
                        best. */
} Search;

/* The unplaced ones among these items. */
typedef struct {
    Item *begin, *end;
} Group;

#define FOR_UNPLACED(item, group)                                                                  \
    for (Item *item = (group).begin; item < (group).end; item++)                                   \
        if (item->offset == UNPLACED)

static void change(Search *search, int64_t *place, int64_t value)
{
    VEC_PUSH(search->scratch, &search->trail, (Change){place, *place});
    *place = value;
}

static void undo(Search *search, uint32_t mark)
{
    while (search->trail.count > mark) {
        Change last = search->trail.items[--search->trail.count];
        *last.place = last.before;
    }
}

static Span span_of(Group group)
{
    Span whole = group.begin->span;
    FOR_UNPLACED (item, group)
        whole.last = item->span.last > whole.last ? item->span.last : whole.last;
    return whole;
}

static bool overlap(const Item *a, const Item *b)
{
    return a != b && a->span.first <= b->span.last && b->span.first <= a->span.last;
}

/* The lowest offset at which a buffer can be placed now, or NO_LIMIT. */
static int64_t find_level(Group group)
{
    int64_t level = NO_LIMIT;
    FOR_UNPLACED (item, group)
        if (item->bound == item->ground)
            level = int_min(level, item->ground);
    return level;
}

static bool is_candidate(const Item *item, int64_t level)
{
    return item->ground == level && item->bound == level;
}

/* The moment with the fewest ways to go on, where leaving a gap counts as several. Moments that
 * have ended many branches come first, so that a doomed choice fails early. */
static uint32_t tightest_moment(Search *search, Group group, int64_t level)
{
    Span whole = span_of(group);
    int64_t *counts = search->floors;
    memset(counts + whole.first, 0, (whole.last - whole.first + 2) * sizeof *counts);
    FOR_UNPLACED (item, group) {
        if (is_candidate(item, level)) {
            counts[item->span.first]++;
            counts[item->span.last + 1]--;
        }
    }
    uint32_t best = whole.first;
    double fewest = INFINITY;
    int64_t count = 0;
    for (uint32_t moment = whole.first; moment <= whole.last; moment++) {
        count += counts[moment];
        double slack = (double)(search->capacity - level - search->loads[moment]);
        double gaps = slack > 0 ? 2 + 8 * slack / (double)search->capacity : 0;
        double ways = ((double)count + gaps) / (1 + search->blame[moment]);
        if (count && ways < fewest) {
            fewest = ways;
            best = moment;
        }
    }
    return best;
}

static Item *choose(Search *search, Group group, int64_t level)
{
    Span where = span_of(group);
    if (search->is_focused)
        where.first = where.last = tightest_moment(search, group, level);
    Item *best = NULL;
    FOR_UNPLACED (item, group)
        if (is_candidate(item, level) && item->span.first <= where.last &&
            where.first <= item->span.last && (!best || item->preference > best->preference))
            best = item;
    return best;
}

/* The lowest top of an unplaced buffer on which this one could rest, if none lies below `level`. */
static int64_t lowest_support(Search *search, Group group, const Item *item, int64_t level)
{
    int64_t lowest = NO_LIMIT;
    FOR_UNPLACED (other, group)
        if (overlap(item, other))
            lowest = int_min(lowest, limit_add(int_max(other->bound, level), other->size));
    search->steps_left -= group.end - group.begin;
    return lowest;
}

static bool may_fit(Search *search, Group group, int64_t level)
{
    Span whole = span_of(group);
    FOR_UNPLACED (item, group) {
        if (item->bound > item->ground) {
            /* The gap that it leaves could hold it, and that branch was searched. */
            if (item->ground + item->size <= level)
                return false;
            if (item->bound <= level)
                change(search, &item->bound, lowest_support(search, group, item, level));
        }
        if (item->bound > search->capacity - item->size)
            return false;
    }
    int64_t *floors = search->floors;
    for (uint32_t moment = whole.first; moment <= whole.last; moment++)
        floors[moment] = NO_LIMIT;
    FOR_UNPLACED (item, group) {
        int64_t bound = item->bound;
        for (size_t moment = item->span.first, last = item->span.last; moment <= last; moment++)
            floors[moment] = int_min(floors[moment], bound);
        search->steps_left -= item->span.last - item->span.first + 1;
    }
    search->steps_left -= 8 * ((int64_t)(group.end - group.begin) + whole.last - whole.first);
    for (uint32_t moment = whole.first; moment <= whole.last; moment++) {
        if (floors[moment] > search->capacity - search->loads[moment]) {
            search->blame[moment]++;
            return false;
        }
    }
    return true;
}

static void place(Search *search, Group group, Item *item)
{
    int64_t top = item->ground + item->size;
    change(search, &item->offset, item->ground);
    for (uint32_t moment = item->span.first; moment <= item->span.last; moment++)
        change(search, &search->loads[moment], search->loads[moment] - item->size);
    FOR_UNPLACED (other, group) {
        if (overlap(item, other) && other->ground < top) {
            change(search, &other->ground, top);
            if (other->bound < top)
                change(search, &other->bound, top);
        }
    }
}

/* Takes the first buffers that are connected by overlaps. False if none is left. */
static bool take_group(Group *rest, Group *taken)
{
    while (rest->begin < rest->end && rest->begin->offset != UNPLACED)
        rest->begin++;
    Group group = {rest->begin, rest->begin};
    uint32_t last = rest->begin < rest->end ? rest->begin->span.last : 0;
    for (; rest->begin < rest->end && rest->begin->span.first <= last; rest->begin++) {
        if (rest->begin->offset == UNPLACED) {
            last = rest->begin->span.last > last ? rest->begin->span.last : last;
            group.end = rest->begin + 1;
        }
    }
    *taken = group;
    return group.begin < group.end;
}

static Packing solve_group(Search *search, Group group);

/* The caller undoes a failure. */
static Packing solve_apart(Search *search, Group rest)
{
    Packing result = PACKING_FITS;
    for (Group group; result == PACKING_FITS && take_group(&rest, &group);)
        result = solve_group(search, group);
    return result;
}

static Packing solve_group(Search *search, Group group)
{
    for (;;) {
        int64_t level = find_level(group);
        Item *item =
            level < NO_LIMIT && may_fit(search, group, level) ? choose(search, group, level) : NULL;
        if (!item)
            return PACKING_IMPOSSIBLE;
        if (search->tries_left-- <= 0 || search->steps_left <= 0)
            return PACKING_UNDECIDED;
        uint32_t mark = search->trail.count;
        place(search, group, item);
        Packing result = solve_apart(search, group);
        if (result != PACKING_IMPOSSIBLE)
            return result;
        undo(search, mark);
        /* Its twins are postponed too, since trading places with it gains them nothing. */
        int64_t support = lowest_support(search, group, item, item->ground);
        FOR_UNPLACED (twin, group)
            if (twin->size == item->size && twin->span.first == item->span.first &&
                twin->span.last == item->span.last && twin->bound < support)
                change(search, &twin->bound, support);
    }
}

static double next_random(Search *search)
{
    search->random = search->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(search->random >> 11) * 0x1p-53;
}

/* Long buffers go low, and so do those in crowded moments. */
static void set_preferences(Search *search, Group group, uint64_t run)
{
    FOR_UNPLACED (item, group) {
        double width = item->span.last - item->span.first + 1;
        double share = (double)item->size / (double)search->capacity;
        double crowding = 0;
        for (uint32_t moment = item->span.first; moment <= item->span.last; moment++) {
            double load = (double)search->loads[moment];
            crowding = load > crowding ? load : crowding;
        }
        double noise = run < ORDER_COUNT ? 1 : 1 + next_random(search);
        double scale = (double)UINT16_MAX;
        const double orders[ORDER_COUNT] = {
            (width + share) * noise,
            crowding * scale + width * share * noise,
            crowding * scale + (width + share) * noise,
            width * share * noise,
        };
        item->preference = orders[run % ORDER_COUNT];
    }
}

/* 1, 1, 2, 1, 1, 2, 4, ...: the lengths of runs that waste least (Luby, Sinclair and Zuckerman). */
static int64_t run_length(uint64_t run)
{
    for (uint64_t index = run + 1;;) {
        uint64_t power = 1;
        while (2 * power - 1 < index)
            power *= 2;
        if (2 * power - 1 == index)
            return (int64_t)power;
        index -= power - 1;
    }
}

static Packing solve_with_restarts(Search *search, Group group)
{
    Packing result = PACKING_UNDECIDED;
    int64_t count = group.end - group.begin;
    Span whole = span_of(group);
    search->trail.count = 0;
    for (uint64_t run = 0;
         result == PACKING_UNDECIDED && search->steps_left > 0 && count <= MOST_BUFFERS; run++) {
        context_poll(search->scratch->context);
        undo(search, 0);
        for (uint32_t moment = whole.first; moment <= whole.last; moment++)
            search->blame[moment] = 0;
        search->is_focused = run % 2;
        set_preferences(search, group, run / 2);
        search->tries_left = TRIES_PER_BUFFER * count * run_length(run / 2 / ORDER_COUNT);
        result = solve_group(search, group);
    }
    return result;
}

static int compare_items(const void *first, const void *second)
{
    const Item *a = first;
    const Item *b = second;
    if (a->span.first != b->span.first)
        return a->span.first < b->span.first ? -1 : 1;
    if (a->span.last != b->span.last)
        return a->span.last < b->span.last ? -1 : 1;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return a->buffer < b->buffer ? -1 : a->buffer > b->buffer;
}

static bool fits_as_it_is(const Search *search, Group group, const Buffer *buffers)
{
    FOR_UNPLACED (item, group)
        if (buffers[item->buffer].offset > search->capacity - item->size)
            return false;
    return true;
}

Packing packing_search(Context *context, Buffer *buffers, uint32_t count, uint32_t moment_count,
                       int64_t capacity)
{
    Arena *scratch = &context->scratch;
    ArenaMark mark = arena_mark(scratch);
    Search search = {
        .scratch = scratch,
        .items = NEW_ARRAY(scratch, Item, count),
        .capacity = capacity,
        .loads = NEW_ARRAY(scratch, int64_t, (size_t)moment_count + 1),
        .floors = NEW_ARRAY(scratch, int64_t, (size_t)moment_count + 1),
        .blame = NEW_ARRAY(scratch, double, moment_count),
        .steps_left = step_budget,
    };
    for (uint32_t i = 0; i < count; i++) {
        search.items[i] =
            (Item){buffers[i].size, .offset = UNPLACED, .span = buffers[i].span, .buffer = i};
        search.loads[buffers[i].span.last + 1] -= buffers[i].size;
    }
    int64_t live = 0;
    qsort(search.items, count, sizeof(Item), compare_items);
    for (uint32_t moment = 0, next = 0; moment < moment_count; moment++) {
        live += search.loads[moment];
        for (; next < count && search.items[next].span.first == moment; next++)
            live += search.items[next].size;
        search.loads[moment] = live;
    }

    Packing result = PACKING_FITS;
    Group rest = {search.items, search.items + count};
    for (Group group; result == PACKING_FITS && take_group(&rest, &group);)
        if (!fits_as_it_is(&search, group, buffers))
            result = solve_with_restarts(&search, group);
    for (uint32_t i = 0; result == PACKING_FITS && i < count; i++)
        if (search.items[i].offset != UNPLACED)
            buffers[search.items[i].buffer].offset = search.items[i].offset;
    arena_release(scratch, mark);
    return result;
}
