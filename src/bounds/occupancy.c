/* Two lifetimes overlap if one holds the start of the other. So there are two segment trees over
 * time: one finds what starts within a lifetime, and one what is live at its start. */
#include "bounds/occupancy.h"

#include "bounds/extent.h"

enum { MOST_LEVELS = 33 };

typedef struct {
    int64_t start, end;
} Run;

/* Taken bytes, in order, with a gap between each two runs. */
typedef struct {
    Run *runs;
    uint32_t count, capacity;
} RunSet;

/* For 2^level moments. */
typedef struct {
    RunSet starting; /* The buffers that start in them. */
    RunSet spanning; /* Those live in all of them, but not in all of the parent's. */
} Period;

struct Occupancy {
    Arena *arena;
    size_t effort;
    uint32_t level_count;
    Period *levels[MOST_LEVELS];
};

Occupancy *occupancy_new(Arena *arena, uint32_t moments, uint32_t longest)
{
    Occupancy *occupancy = NEW(arena, Occupancy);
    occupancy->arena = arena;
    for (; longest; longest /= 2, moments = (moments + 1) / 2)
        occupancy->levels[occupancy->level_count++] = NEW_ARRAY(arena, Period, moments);
    return occupancy;
}

/* Replaces the runs from `first` up to `end` by one. */
static void replace_runs(RunSet *set, uint32_t first, uint32_t end, Run run)
{
    if (end != first + 1)
        memmove(set->runs + first + 1, set->runs + end, (set->count - end) * sizeof(Run));
    set->runs[first] = run;
    set->count = set->count + 1 - (end - first);
}

static void add_run(Occupancy *occupancy, RunSet *set, Run run)
{
    uint32_t end = set->count;
    while (end && set->runs[end - 1].start > run.end)
        end--;
    uint32_t first = end;
    for (; first && set->runs[first - 1].end >= run.start; first--) {
        run.start = int_min(run.start, set->runs[first - 1].start);
        run.end = int_max(run.end, set->runs[first - 1].end);
    }
    if (first == end && set->count == set->capacity) {
        size_t size = set->capacity * sizeof(Run);
        set->capacity = set->capacity ? 2 * set->capacity : 1;
        set->runs = arena_resize(occupancy->arena, set->runs, size, set->capacity * sizeof(Run));
    }
    occupancy->effort += 1 + set->count - first;
    replace_runs(set, first, end, run);
}

typedef struct {
    const Run *next, *end;
} Cursor;

/* What one lifetime must avoid, and where it is then recorded. */
typedef struct {
    Cursor taken[3 * MOST_LEVELS];
    RunSet *records[3 * MOST_LEVELS];
    uint32_t taken_count, record_count;
} Search;

static void involve(Search *search, const RunSet *taken, RunSet *record)
{
    if (taken->count)
        search->taken[search->taken_count++] = (Cursor){taken->runs, taken->runs + taken->count};
    search->records[search->record_count++] = record;
}

static int64_t lowest_fit(Search *search, int64_t size, size_t *effort)
{
    int64_t offset = 0;
    for (uint32_t i = 0, passed = 0; passed < search->taken_count; passed++) {
        Cursor *cursor = &search->taken[i];
        const Run *from = cursor->next;
        for (; cursor->next < cursor->end && cursor->next->start - size < offset; cursor->next++) {
            if (cursor->next->end > offset) {
                offset = cursor->next->end;
                passed = 0;
            }
        }
        *effort += 1 + (size_t)(cursor->next - from);
        i = i + 1 < search->taken_count ? i + 1 : 0;
    }
    return offset;
}

int64_t occupancy_take(Occupancy *occupancy, Span lifetime, int64_t size)
{
    Search search;
    search.taken_count = search.record_count = 0;
    uint32_t from = lifetime.first;
    uint32_t to = lifetime.last + 1;
    for (uint32_t level = 0; level < occupancy->level_count; level++, from /= 2, to /= 2) {
        Period *periods = occupancy->levels[level];
        Period *start = &periods[lifetime.first >> level];
        involve(&search, &start->spanning, &start->starting);
        if (from < to && from % 2) {
            involve(&search, &periods[from].starting, &periods[from].spanning);
            from++;
        }
        if (from < to && to % 2) {
            to--;
            involve(&search, &periods[to].starting, &periods[to].spanning);
        }
    }
    int64_t offset = lowest_fit(&search, size, &occupancy->effort);
    for (uint32_t i = 0; i < search.record_count; i++)
        add_run(occupancy, search.records[i], (Run){offset, limit_add(offset, size)});
    return offset;
}

size_t occupancy_effort(const Occupancy *occupancy)
{
    return occupancy->effort;
}
