#include "infer/diagnose/pins.h"

#include "base/integer.h"
#include "sym/facts.h"

enum {
    MOST_PROBES = 1024, /* For one symbol in one direction. */
    MOST_ANSWERS = 4,
};
#define FARTHEST ((int64_t)1 << 40)

typedef enum { DOWN = -1, UP = 1 } Direction;

typedef VEC(uint32_t) IndexVec;

/* Moving a pin can change only the conditions that mention it, so a probe looks at nothing else. */
typedef struct {
    ExprVec conditions;
    IndexVec pins; /* Those that the conditions mention. */
    uint32_t broken_count;
} Neighbourhood;

typedef struct {
    Arena *arena;
    Sym *sym;
    PinVec given;
    Neighbourhood *neighbourhoods; /* For each pin. */
    uint32_t broken_count;         /* Of the conditions that the given pins refute one by one. */
    bool allows_empty;             /* Whether a positive size may go below 1. */
    int probes_left;
    PinVecs answers;
} Search;

bool pins_assume(Sym *sym, PinVec pins)
{
    for (uint32_t i = 0; i < pins.count; i++) {
        Expr symbol = sym_symbol(sym, pins.items[i].id)->expr;
        Interval range = pins.items[i].range;
        if (range.min != INT64_MIN &&
            !sym_assume(sym, expr_ge(sym, symbol, expr_const(sym, range.min))))
            return false;
        if (range.max != INT64_MAX &&
            !sym_assume(sym, expr_le(sym, symbol, expr_const(sym, range.max))))
            return false;
    }
    return true;
}

/* Pins from `pins.count` on are free. */
static bool may_hold(Sym *sym, const Neighbourhood *near, PinVec pins)
{
    sym_push_scope(sym);
    bool may = true;
    for (uint32_t i = 0; may && i < near->pins.count; i++)
        if (near->pins.items[i] < pins.count)
            may = pins_assume(sym, (PinVec){&pins.items[near->pins.items[i]], 1, 1});
    for (uint32_t i = 0; may && i < near->conditions.count; i++)
        may = sym_assume(sym, near->conditions.items[i]);
    sym_pop_scope(sym);
    return may;
}

static bool may_run(const Search *search, PinVec pins, const Pin *moved)
{
    return may_hold(search->sym, &search->neighbourhoods[moved - pins.items], pins);
}

static void add_condition(Search *search, Expr condition, const uint32_t *places)
{
    Arena *arena = search->arena;
    SymbolIdVec ids = {0};
    expr_collect_symbols(search->sym, condition, arena, &ids);
    Neighbourhood own = {.conditions = {&condition, 1, 1}};
    for (uint32_t i = 0; i < ids.count; i++)
        if (places[ids.items[i]])
            VEC_PUSH(arena, &own.pins, places[ids.items[i]] - 1);
    bool is_broken = !may_hold(search->sym, &own, search->given);
    search->broken_count += is_broken;
    for (uint32_t i = 0; i < own.pins.count; i++) {
        Neighbourhood *near = &search->neighbourhoods[own.pins.items[i]];
        near->broken_count += is_broken;
        VEC_PUSH(arena, &near->conditions, condition);
        for (uint32_t j = 0; j < own.pins.count; j++)
            if (j != i)
                VEC_PUSH(arena, &near->pins, own.pins.items[j]);
    }
}

static void find_neighbourhoods(Search *search, ExprVec conditions)
{
    Arena *arena = search->arena;
    uint32_t *places = NEW_ARRAY(arena, uint32_t, sym_symbol_count(search->sym)); /* Plus one. */
    search->neighbourhoods = NEW_ARRAY(arena, Neighbourhood, search->given.count);
    for (uint32_t i = 0; i < search->given.count; i++) {
        places[search->given.items[i].id] = i + 1;
        VEC_PUSH(arena, &search->neighbourhoods[i].pins, i);
    }
    for (uint32_t i = 0; i < conditions.count; i++)
        add_condition(search, conditions.items[i], places);
    if (search->broken_count)
        return;
    /* The conditions fail only together, through symbols that are not pinned. */
    Neighbourhood all = {.conditions = conditions};
    for (uint32_t i = 0; i < search->given.count; i++)
        VEC_PUSH(arena, &all.pins, i);
    for (uint32_t i = 0; i < search->given.count; i++)
        if (search->neighbourhoods[i].conditions.count)
            search->neighbourhoods[i] = all;
}

/* Sets the pin to the first value of the range, in that direction, that may run. Whole stretches
 * that cannot are skipped at once, so a far limit takes few probes. */
static bool bisect(Search *search, PinVec pins, Pin *pin, Interval range, Direction direction)
{
    pin->range = range;
    if (range.min > range.max || search->probes_left-- <= 0 || !may_run(search, pins, pin))
        return false;
    if (range.min == range.max)
        return true;
    int64_t middle = range.min + (range.max - range.min) / 2;
    Interval halves[] = {{range.min, middle}, {middle + 1, range.max}};
    return bisect(search, pins, pin, halves[direction == DOWN], direction) ||
           bisect(search, pins, pin, halves[direction == UP], direction);
}

/* Moves one pin just out of its given range. Leaves it there only if it succeeds. */
static bool move(Search *search, PinVec pins, uint32_t index, Direction direction)
{
    Interval given = search->given.items[index].range;
    Interval allowed = {search->allows_empty || given.min < 1 ? -FARTHEST : 1, FARTHEST};
    if (direction == DOWN)
        allowed.max = int_min(FARTHEST, int_max(given.min, -FARTHEST) - 1);
    else
        allowed.min = int_max(allowed.min, int_min(given.max, FARTHEST) + 1);
    search->probes_left = MOST_PROBES;
    if (bisect(search, pins, &pins.items[index], allowed, direction))
        return true;
    pins.items[index].range = given;
    return false;
}

static PinVec copy_of_given(const Search *search)
{
    PinVec pins = search->given;
    pins.items = arena_copy(search->arena, pins.items, pins.count * sizeof(Pin));
    pins.capacity = pins.count;
    return pins;
}

static bool are_same(PinVec a, PinVec b)
{
    for (uint32_t i = 0; i < a.count; i++)
        if (a.items[i].range.min != b.items[i].range.min ||
            a.items[i].range.max != b.items[i].range.max)
            return false;
    return true;
}

static void add_answer(Search *search, PinVec pins)
{
    for (uint32_t i = 0; i < search->answers.count; i++)
        if (are_same(search->answers.items[i], pins))
            return;
    if (search->answers.count < MOST_ANSWERS && !are_same(search->given, pins))
        VEC_PUSH(search->arena, &search->answers, pins);
}

static void change_one(Search *search)
{
    for (uint32_t i = 0; i < search->given.count && search->answers.count < MOST_ANSWERS; i++) {
        const Neighbourhood *near = &search->neighbourhoods[i];
        if (!near->conditions.count || near->broken_count < search->broken_count)
            continue;
        for (int direction = DOWN; direction <= UP; direction += 2) {
            PinVec pins = copy_of_given(search);
            if (move(search, pins, i, direction))
                add_answer(search, pins);
        }
    }
}

/* Settles the pins in order, each while the later ones are still free. */
static void change_several(Search *search, Direction preferred)
{
    PinVec pins = copy_of_given(search);
    for (pins.count = 1; pins.count <= search->given.count; pins.count++) {
        uint32_t last = pins.count - 1;
        if (!may_run(search, pins, &pins.items[last]) && !move(search, pins, last, preferred) &&
            !move(search, pins, last, -preferred))
            return;
    }
    pins.count = search->given.count;
    add_answer(search, pins);
}

static void search_once(Search *search)
{
    change_one(search);
    if (search->answers.count || search->given.count < 2)
        return;
    change_several(search, DOWN);
    change_several(search, UP);
}

PinVecs pins_find_nearest(Arena *arena, Sym *sym, ExprVec conditions, PinVec pins)
{
    Search search = {.arena = arena, .sym = sym, .given = pins};
    find_neighbourhoods(&search, conditions);
    search_once(&search);
    search.allows_empty = true;
    if (!search.answers.count)
        search_once(&search);
    return search.answers;
}
