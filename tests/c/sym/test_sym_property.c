/* Random expressions and facts, held against plain arithmetic at every point of a small grid. */
#include "base/base_fixture.h"
#include "base/integer.h"
#include "sym/facts.h"
#include "sym/parse.h"
#include "sym/print.h"
#include "sym/tidy.h"

#include <inttypes.h>

enum { SYMBOLS = 4, POINTS = 13 * 5 * 5 * 3, MOST_CONDITIONS = 5, DEFAULT_SEEDS = 600 };

#define UNDEFINED INT64_MIN

typedef struct {
    Expr expr;
    int64_t at[POINTS];
} Sample;

typedef struct {
    Sym *sym;
    Arena *arena;
    uint64_t seed, random;
    bool is_linear;
    bool is_whole; /* The grid holds every size that the symbols can take. */
    Expr symbols[SYMBOLS];
    int64_t points[POINTS][SYMBOLS];
    bool is_live[POINTS];    /* Whether the point meets the facts. */
    size_t theorems, misses; /* Among the conditions of a whole, linear world. */
} World;

typedef enum {
    ADD,
    SUB,
    MUL,
    FLOOR_DIV,
    CEIL_DIV,
    TRUNC_DIV,
    MOD,
    MIN,
    MAX,
    EQ,
    NE,
    LT,
    LE,
    GT,
    GE,
    AND,
    OR
} Operation;

static int64_t below(World *world, int64_t limit)
{
    world->random = world->random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(world->random >> 33) % limit;
}

static int64_t reference(Operation operation, int64_t a, int64_t b)
{
    if (a != UNDEFINED && operation == (a ? OR : AND))
        return a != 0;
    bool divides = operation >= FLOOR_DIV && operation <= MOD;
    if (a == UNDEFINED || b == UNDEFINED || (divides && b == 0) || llabs(a) > INT32_MAX ||
        llabs(b) > INT32_MAX)
        return UNDEFINED;
    int64_t divisor = divides ? b : 1;
    const int64_t results[] = {a + b,
                               a - b,
                               a * b,
                               int_floor_div(a, divisor),
                               -int_floor_div(-a, divisor),
                               a / divisor,
                               int_floor_mod(a, divisor),
                               int_min(a, b),
                               int_max(a, b),
                               a == b,
                               a != b,
                               (a < b),
                               a <= b,
                               (a > b),
                               a >= b,
                               a && b,
                               a || b};
    return results[operation];
}

static void check(World *world, bool holds, const char *what, Expr expr, size_t point)
{
    const int64_t *at = world->points[point];
    if (!holds)
        print_error("seed %" PRIu64 ": %s: %s at a=%d b=%d z=%d u=%d\n", world->seed, what,
                    expr_text(world->sym, expr).data, (int)at[0], (int)at[1], (int)at[2],
                    (int)at[3]);
    assert_true(holds);
}

static void check_equal(World *world, const Sample *sample, Expr expr, const char *what)
{
    Interval range = sym_range(world->sym, expr);
    for (size_t p = 0; p < POINTS && expr != EXPR_UNKNOWN; p++) {
        int64_t value;
        if (!world->is_live[p] || sample->at[p] == UNDEFINED)
            continue;
        check(world, expr_evaluate(world->sym, expr, world->points[p], &value), "no value", expr,
              p);
        check(world, value == sample->at[p], what, expr, p);
        check(world, value >= range.min && value <= range.max, "range", expr, p);
    }
}

static Sample *constant(World *world, int64_t value)
{
    Sample *sample = NEW(world->arena, Sample);
    sample->expr = expr_const(world->sym, value);
    for (size_t p = 0; p < POINTS; p++)
        sample->at[p] = value;
    return sample;
}

static Sample *apply(World *world, Operation operation, const Sample *a, const Sample *b)
{
    static Expr (*const constructors[])(Sym *, Expr, Expr) = {
        expr_add, expr_sub, expr_mul, expr_floor_div, expr_ceil_div, expr_trunc_div,
        expr_mod, expr_min, expr_max, expr_eq,        expr_ne,       expr_lt,
        expr_le,  expr_gt,  expr_ge,  expr_and,       expr_or};
    Sample *result = NEW(world->arena, Sample);
    result->expr = constructors[operation](world->sym, a->expr, b->expr);
    for (size_t p = 0; p < POINTS; p++)
        result->at[p] = reference(operation, a->at[p], b->at[p]);
    check_equal(world, result, result->expr, "constructor");
    return result;
}

static Sample *random_condition(World *world, int depth);

static Sample *random_size(World *world, int depth)
{
    int64_t kind = depth <= 0 ? below(world, 4) : below(world, 20);
    if (kind == 0)
        return constant(world, below(world, 12) - 2);
    if (kind < 5) {
        size_t symbol = (size_t)int_max(below(world, SYMBOLS + 2) - 2, 0);
        Sample *sample = NEW(world->arena, Sample);
        sample->expr = world->symbols[symbol];
        for (size_t p = 0; p < POINTS; p++)
            sample->at[p] = world->points[p][symbol];
        return sample;
    }
    if (kind == 5 && below(world, 3) == 0)
        return random_condition(world, depth - 1);
    Sample *first = random_size(world, depth - 1);
    Operation operation = (Operation)below(world, MAX + 1);
    if (kind < 12 || (world->is_linear && operation >= MUL && operation <= MOD))
        return apply(world, operation, first,
                     constant(world, below(world, 9) ? 1 + below(world, 6) : -3));
    Sample *second = random_size(world, depth - 1);
    if (kind < 18)
        return apply(world, operation, first, second);
    Sample *condition = random_condition(world, depth - 1);
    condition->expr = expr_select(world->sym, condition->expr, first->expr, second->expr);
    for (size_t p = 0; p < POINTS; p++)
        if (condition->at[p] != UNDEFINED)
            condition->at[p] = (condition->at[p] ? first : second)->at[p];
    check_equal(world, condition, condition->expr, "select");
    return condition;
}

static Sample *random_condition(World *world, int depth)
{
    int64_t kind = below(world, 10);
    Sample *first =
        depth > 0 && kind < 3 ? random_condition(world, depth - 1) : random_size(world, depth);
    if (depth > 0 && kind < 3)
        return apply(world, kind ? OR : AND, first, random_condition(world, depth - 1));
    if (kind == 3) {
        Sample *divisor =
            below(world, 4) ? constant(world, 2 + below(world, 3)) : random_size(world, 0);
        return apply(world, EQ, apply(world, MOD, first, divisor), constant(world, 0));
    }
    Operation relation = kind == 4 ? EQ : (Operation)(EQ + below(world, 6));
    return apply(world, relation, first, random_size(world, depth - 1));
}

/* The grid is all of some symbols' range, and a corner of others'. */
static void create_symbols(World *world)
{
    static const char *const names[] = {"a", "b", "z"};
    const Interval grid[] = {{0, 12}, {0, 4}, {-2, 2}};
    for (size_t i = 0; i < COUNT_OF(grid); i++) {
        Interval range = world->is_whole || below(world, 2) ? grid[i]
                         : i == 2                           ? INTERVAL_ANY
                                                            : INTERVAL_SIZE;
        world->symbols[i] = sym_add_symbol(world->sym, SYMBOL_INPUT, str_of(names[i]), range);
    }
    bool starts_at_z = !world->is_whole && below(world, 2);
    Expr half = expr_floor_div(world->sym, world->symbols[1], EXPR_SMALL(2));
    world->symbols[3] =
        sym_add_bounded(world->sym, SYMBOL_DATA, starts_at_z ? world->symbols[2] : EXPR_ZERO, half);
    sym_name_symbol(world->sym, 3, STR("u"));
    for (int64_t p = 0; p < POINTS; p++) {
        int64_t *at = world->points[p];
        memcpy(at, (int64_t[]){p % 13, p / 13 % 5, p / 65 % 5 - 2, p / 325}, sizeof *world->points);
        int64_t lower = starts_at_z ? at[2] : 0;
        world->is_live[p] = at[3] >= lower && at[3] <= int_max(lower, at[1] / 2);
    }
}

static void check_size(World *world)
{
    Sym *sym = world->sym;
    Sample *size = random_size(world, 3);
    check_equal(world, size, sym_simplify(sym, size->expr), "simplify");
    if (size->expr == EXPR_UNKNOWN)
        return;
    check_equal(world, size, expr_parse(sym, expr_text(sym, size->expr), NULL, NULL), "text");
    Interval limits = {sym_minimum(sym, size->expr), sym_maximum(sym, size->expr)};
    for (size_t p = 0; p < POINTS; p++)
        if (world->is_live[p] && size->at[p] != UNDEFINED)
            check(world, size->at[p] >= limits.min && size->at[p] <= limits.max, "limits",
                  size->expr, p);
}

static void check_condition(World *world)
{
    Sym *sym = world->sym;
    Sample *condition = random_condition(world, 2);
    if (condition->expr == EXPR_UNKNOWN)
        return;
    Str text = condition_text(sym, condition->expr);
    check_equal(world, condition, expr_parse(sym, text, NULL, NULL), "condition text");
    Proof proof = sym_prove(sym, condition->expr);
    if (proof != PROOF_UNKNOWN)
        check_equal(world, condition, proof == PROOF_TRUE ? EXPR_TRUE : EXPR_FALSE, text.data);
    bool occurs[2] = {false, false};
    for (size_t p = 0; p < POINTS; p++)
        occurs[condition->at[p] != 0] |= world->is_live[p];
    if (world->is_whole && world->is_linear && occurs[0] != occurs[1]) {
        world->theorems++;
        world->misses += proof == PROOF_UNKNOWN;
    }
    check_equal(world, condition, sym_simplify(sym, condition->expr), "simplify condition");
}

static void check_tidy(World *world)
{
    Sample *all = constant(world, 1);
    Expr given[MOST_CONDITIONS];
    size_t count = 0;
    for (int64_t left = 1 + below(world, MOST_CONDITIONS); left > 0; left--) {
        Sample *condition = random_condition(world, (int)below(world, 3));
        if (condition->expr == EXPR_UNKNOWN)
            continue;
        given[count++] = condition->expr;
        for (size_t p = 0; p < POINTS; p++)
            all->at[p] = reference(AND, all->at[p], condition->at[p]);
    }
    TidyConditions tidy = conditions_tidy(world->sym, world->arena, given, count);
    for (size_t p = 0; p < POINTS; p++) {
        if (!world->is_live[p] || all->at[p] == UNDEFINED)
            continue;
        bool passes = true;
        for (size_t i = 0; i < tidy.count; i++) {
            int64_t truth;
            passes &=
                expr_evaluate(world->sym, tidy.items[i].condition, world->points[p], &truth) &&
                truth;
            check(world, passes || !all->at[p], "tidy refuses", tidy.items[i].condition, p);
            assert_in_range(tidy.items[i].origin, 0, count - 1);
        }
        check(world, passes == all->at[p], "tidy accepts", count ? given[0] : EXPR_TRUE, p);
    }
}

static void assume_something(World *world)
{
    Sample *fact = random_condition(world, (int)below(world, 3));
    bool is_possible = sym_assume(world->sym, fact->expr);
    for (size_t p = 0; p < POINTS && fact->expr != EXPR_UNKNOWN; p++) {
        if (is_possible)
            world->is_live[p] &= fact->at[p] == 1;
        else
            check(world, !world->is_live[p] || fact->at[p] != 1, "contradiction", fact->expr, p);
    }
}

static void explore(World *world, int scopes)
{
    bool was_live[POINTS];
    memcpy(was_live, world->is_live, sizeof was_live);
    sym_push_scope(world->sym);
    for (int64_t facts = below(world, 3); facts > 0; facts--)
        assume_something(world);
    if (scopes > 0)
        explore(world, scopes - 1);
    check_size(world);
    check_condition(world);
    check_condition(world);
    check_tidy(world);
    sym_pop_scope(world->sym);
    memcpy(world->is_live, was_live, sizeof was_live);
}

static void test_every_answer_holds_on_the_grid(void **state)
{
    (void)state;
    const char *setting = getenv("SHAPEC_TEST_SEEDS");
    uint64_t seeds = setting ? strtoull(setting, NULL, 10) : DEFAULT_SEEDS;
    Context context;
    context_init(&context, NULL, NULL);
    size_t theorems = 0;
    size_t misses = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        Arena arena;
        arena_init(&arena, &context);
        World *world = NEW(&arena, World);
        *world = (World){.sym = sym_new(&arena),
                         .arena = &arena,
                         .seed = seed,
                         .random = seed * 0x9E3779B97F4A7C15U,
                         .is_linear = seed % 2,
                         .is_whole = seed % 4 < 2};
        create_symbols(world);
        explore(world, 2);
        theorems += world->theorems;
        misses += world->misses;
        arena_free(&arena);
    }
    context_destroy(&context);
    assert_true(theorems > seeds / 2);
    assert_in_range(misses, 0, theorems / 25); /* Symbolic divisors still occur. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_answer_holds_on_the_grid)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
