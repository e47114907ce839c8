/* First one choice of sizes that meets the goals. Then, for each symbol, the longest progression
 * through the sizes near it. Last, how far all progressions can be followed at once. Trying sizes
 * only suggests a progression: what is offered has been proved, or tried in full. */
#include "infer/diagnose/accepted.h"

#include "base/integer.h"

enum { WINDOW = 2048, LONGEST_STEP = 512 };
#define FARTHEST ((int64_t)1 << 48)

typedef VEC(const Goal *) GoalList;

typedef struct {
    SymbolId id;
    GoalList goals; /* Those that mention it. */
    Interval range; /* No size outside it meets the goals. */
    int64_t reach;  /* Its largest size while all others are at their smallest. */
} Unknown;

typedef struct {
    const Domain *domain;
    GoalVec goals;
    Unknown *unknowns;
    uint32_t count;
    Unknown **by_id;
} Search;

static Progression *sizes_of(const Search *search, const Unknown *unknown)
{
    return &search->domain->sizes[unknown->id];
}

static void set_size(const Search *search, const Unknown *unknown, int64_t size)
{
    *sizes_of(search, unknown) = (Progression){size, size, 1};
}

static bool all_hold(const Search *search)
{
    for (uint32_t i = 0; i < search->goals.count; i++)
        if (!goal_holds(search->domain, &search->goals.items[i]))
            return false;
    return true;
}

static bool own_goals_hold(const Search *search, const Unknown *unknown)
{
    for (uint32_t i = 0; i < unknown->goals.count; i++)
        if (!goal_holds(search->domain, unknown->goals.items[i]))
            return false;
    return true;
}

/* Of the plain goals up to `last`. Each symbol must have one size. */
static bool plain_goals_hold(const Search *search, const Unknown *unknown, const Goal *last)
{
    for (uint32_t i = 0; i < unknown->goals.count && unknown->goals.items[i] <= last; i++)
        if (unknown->goals.items[i]->is_plain &&
            !goal_holds(search->domain, unknown->goals.items[i]))
            return false;
    return true;
}

/* An empty tensor excuses many conditions, and so would mislead the search: each symbol starts at
 * `floor` or more, if it can. False if the goals contradict each other. */
static bool find_ranges(const Search *search, int64_t floor)
{
    Sym *sym = search->domain->sym;
    bool is_possible = true;
    sym_push_scope(sym);
    for (uint32_t i = 0; is_possible && i < search->goals.count; i++)
        if (search->goals.items[i].is_plain)
            is_possible = sym_assume(sym, search->goals.items[i].holds);
    for (uint32_t i = 0; i < search->count; i++)
        sym_assume(sym, expr_ge(sym, sym_symbol(sym, search->unknowns[i].id)->expr,
                                expr_const(sym, floor)));
    for (uint32_t i = 0; i < search->count; i++) {
        Unknown *unknown = &search->unknowns[i];
        Interval range = sym_range(sym, sym_symbol(sym, unknown->id)->expr);
        if (range.min < -FARTHEST)
            range.min = int_max(int_min(range.max, floor), -FARTHEST);
        is_possible &= range.min <= range.max && (range.min == range.max || range.min <= FARTHEST);
        unknown->range = range;
        set_size(search, unknown, range.min);
    }
    sym_pop_scope(sym);
    return is_possible;
}

/* Gives the symbols one size, as far as their ranges let them, at which the goals up to `last`
 * hold. Otherwise leaves them as they were. */
static bool move_together(const Search *search, SymbolIdVec symbols, const Goal *last)
{
    Arena *scratch = &search->domain->arena->context->scratch;
    ArenaMark mark = arena_mark(scratch);
    SymbolIdVec ids = {0};
    for (uint32_t i = 0; i < symbols.count; i++)
        if (search->by_id[symbols.items[i]])
            VEC_PUSH(scratch, &ids, symbols.items[i]);
    int64_t *before = NEW_ARRAY(scratch, int64_t, ids.count);
    int64_t first = FARTHEST;
    for (uint32_t i = 0; i < ids.count; i++) {
        const Unknown *unknown = search->by_id[ids.items[i]];
        before[i] = sizes_of(search, unknown)->min;
        if (unknown->range.min < unknown->range.max)
            first = int_min(first, unknown->range.min);
    }
    bool holds = false;
    for (int64_t size = first; !holds && first < FARTHEST && size < first + WINDOW; size++) {
        for (uint32_t i = 0; i < ids.count; i++) {
            const Unknown *unknown = search->by_id[ids.items[i]];
            set_size(search, unknown,
                     int_max(unknown->range.min, int_min(size, unknown->range.max)));
        }
        holds = goal_holds(search->domain, last);
        for (uint32_t i = 0; holds && i < ids.count; i++)
            holds = plain_goals_hold(search, search->by_id[ids.items[i]], last);
    }
    for (uint32_t i = 0; !holds && i < ids.count; i++)
        set_size(search, search->by_id[ids.items[i]], before[i]);
    arena_release(scratch, mark);
    return holds;
}

static bool find_point(const Search *search, SymbolIdVec symbols)
{
    for (const Goal *goal = search->goals.items; goal < search->goals.items + search->goals.count;
         goal++) {
        bool holds = !goal->is_plain || goal_holds(search->domain, goal) ||
                     move_together(search, goal->symbols, goal);
        for (uint32_t i = 0; !holds && goal->symbols.count > 1 && i < goal->symbols.count; i++)
            holds = move_together(search, (SymbolIdVec){&goal->symbols.items[i], 1, 1}, goal);
        if (!holds && !move_together(search, symbols, goal))
            return false;
    }
    return true;
}

/* The longest run of fitting sizes at an even step. Of equal ones, that of multiples of its step.
 * `fits` starts at the size `first`. */
static Progression longest_run(const bool *fits, int count, int64_t first)
{
    Progression best = {first, first, 1};
    int best_score = 0;
    for (int step = 1; step <= LONGEST_STEP && 2 * (count / step + 2) > best_score; step++) {
        for (int start = 0; start < count; start++) {
            if (!fits[start] || (start >= step && fits[start - step]))
                continue;
            int length = 1;
            while (start + length * step < count && fits[start + length * step])
                length++;
            int score = 2 * length + ((first + start) % step == 0 ? 3 : 0);
            if (score > best_score && (length > 1 || step == 1)) {
                best_score = score;
                best = (Progression){first + start, first + start, step};
            }
        }
    }
    return best;
}

static void choose_progression(const Search *search, const Unknown *unknown)
{
    Progression *sizes = sizes_of(search, unknown);
    Progression known = *sizes;
    sizes->max = unknown->range.max;
    bool is_whole = known.min == unknown->range.min && own_goals_hold(search, unknown);
    *sizes = known;
    if (is_whole)
        return;
    bool fits[WINDOW];
    int count = 0;
    const Goal *last = &VEC_LAST(&search->goals);
    for (; count < WINDOW && count <= unknown->range.max - int_max(known.min, 0); count++) {
        set_size(search, unknown, known.min + count);
        fits[count] = plain_goals_hold(search, unknown, last);
    }
    *sizes = longest_run(fits, count, known.min);
    if (!own_goals_hold(search, unknown))
        *sizes = known;
}

/* The last size of the progression that is at most `limit`. */
static int64_t last_within(Progression sizes, int64_t limit)
{
    if (limit == INT64_MAX)
        return limit;
    return limit - (int64_t)(((uint64_t)limit - (uint64_t)sizes.min) % (uint64_t)sizes.step);
}

/* Gives the group the largest common limit, each within its reach, at which the goals hold. They
 * hold at the present sizes. */
static void extend(const Search *search, Unknown *group, uint32_t count)
{
    int64_t good = INT64_MAX;
    int64_t bad = INT64_MIN;
    for (uint32_t i = 0; i < count; i++) {
        good = int_min(good, sizes_of(search, &group[i])->max);
        bad = int_max(bad, group[i].reach);
    }
    if (good >= bad)
        return;
    int64_t limit = bad;
    int64_t stride = 1;
    for (bool is_last = false;; stride = int_min(4 * stride, FARTHEST)) {
        for (uint32_t i = 0; i < count; i++) {
            Progression *sizes = sizes_of(search, &group[i]);
            sizes->max = last_within(*sizes, int_max(sizes->min, int_min(limit, group[i].reach)));
        }
        if (is_last)
            return;
        bool holds = count == 1 ? own_goals_hold(search, group) : all_hold(search);
        if (holds && limit == bad)
            return;
        *(holds ? &good : &bad) = limit;
        bad = int_min(bad, FARTHEST);
        is_last = bad - good <= 1;
        limit = is_last ? good : int_min(good + (bad - good) / 2, good + stride);
    }
}

/* The search began above 0, which may do too. */
static void extend_downward(const Search *search, const Unknown *unknown)
{
    Progression *sizes = sizes_of(search, unknown);
    Progression known = *sizes;
    int64_t least = int_max(sym_symbol(search->domain->sym, unknown->id)->range.min, 0);
    if (known.min - known.step < least)
        return;
    int64_t candidates[] = {least + (known.min - least) % known.step, known.min - known.step};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        sizes->min = candidates[i];
        if (own_goals_hold(search, unknown))
            return;
    }
    *sizes = known;
}

static void grow(const Search *search)
{
    for (uint32_t i = 0; i < search->count; i++)
        if (search->unknowns[i].range.min < search->unknowns[i].range.max)
            choose_progression(search, &search->unknowns[i]);
    for (uint32_t i = 0; i < search->count; i++) {
        Unknown *unknown = &search->unknowns[i];
        Progression *sizes = sizes_of(search, unknown);
        unknown->reach = unknown->range.max;
        extend(search, unknown, 1);
        unknown->reach = sizes->max;
        sizes->max = sizes->min;
    }
    extend(search, search->unknowns, search->count);
    for (uint32_t i = 0; i < search->count; i++)
        extend(search, &search->unknowns[i], 1);
    for (uint32_t i = 0; i < search->count; i++) {
        Progression *sizes = sizes_of(search, &search->unknowns[i]);
        sizes->step = sizes->min == sizes->max ? 1 : sizes->step;
        extend_downward(search, &search->unknowns[i]);
    }
}

bool accepted_find(const Domain *domain, GoalVec goals, SymbolIdVec symbols)
{
    /* A goal about elements is hard to solve for, but mostly holds once the tables are not tiny. */
    static const int64_t floors[] = {1, 2, 16, 256};
    Arena *arena = domain->arena;
    Search search = {domain, goals, NEW_ARRAY(arena, Unknown, symbols.count), symbols.count,
                     NEW_ARRAY(arena, Unknown *, sym_symbol_count(domain->sym))};
    for (uint32_t i = 0; i < symbols.count; i++) {
        search.unknowns[i].id = symbols.items[i];
        search.by_id[symbols.items[i]] = &search.unknowns[i];
    }
    for (uint32_t i = 0; i < goals.count; i++) {
        const Goal *goal = &goals.items[i];
        if (goal->holds == EXPR_FALSE)
            return false;
        for (uint32_t j = 0; j < goal->symbols.count; j++)
            if (search.by_id[goal->symbols.items[j]])
                VEC_PUSH(arena, &search.by_id[goal->symbols.items[j]]->goals, goal);
    }
    for (size_t i = 0; i < COUNT_OF(floors); i++) {
        if (!find_ranges(&search, floors[i]) || !find_point(&search, symbols))
            break;
        if (all_hold(&search)) {
            grow(&search);
            return true;
        }
    }
    for (uint32_t i = 0; i < symbols.count; i++)
        domain->sizes[symbols.items[i]] = (Progression){0};
    return false;
}
