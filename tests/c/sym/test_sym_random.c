/* Random index arithmetic with symbolic divisors. Each answer must agree with brute force, and must
 * not depend on which questions came before. */
#include "base/base_fixture.h"
#include "base/integer.h"
#include "base/text.h"
#include "sym/facts.h"
#include "sym/parse.h"
#include "sym/print.h"
#include "sym/search/question.h"

#include <inttypes.h>

enum { SYMBOLS = 5, MOST_FACTS = 2, MOST_EXAMPLES = 2000, DEFAULT_CONDITIONS = 2000 };

#define UNDEFINED INT64_MIN

/* Brute force tries the values from `least` to `most`. */
static const struct {
    const char *name;
    Interval range;
    int64_t least, most;
} symbols[SYMBOLS] = {
    {"a", {0, INT64_MAX}, 0, 13}, {"n", {0, INT64_MAX}, 0, 6},          {"b", {1, INT64_MAX}, 1, 4},
    {"c", {1, INT64_MAX}, 1, 3},  {"z", {INT64_MIN, INT64_MAX}, -3, 2},
};

typedef enum {
    ADD,
    SUB,
    MUL,
    DIV,
    MOD,
    MIN,
    MAX,
    ROOT,
    EQ,
    NE,
    LT,
    LE,
    AND,
    OR,
    NUMBER,
    SYMBOL
} Kind;

typedef struct Tree {
    Kind kind;
    const struct Tree *a, *b;
    int64_t value;
    unsigned symbols; /* A bit for each one in it. */
} Tree;

typedef struct {
    Arena *arena;
    uint64_t state;
} Random;

static int64_t below(Random *random, int64_t limit)
{
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(random->state >> 33) % limit;
}

static const Tree *leaf(Random *random, Kind kind, int64_t value)
{
    Tree tree = {.kind = kind, .value = value, .symbols = kind == SYMBOL ? 1U << value : 0};
    return arena_copy(random->arena, &tree, sizeof tree);
}

static const Tree *node(Random *random, Kind kind, const Tree *a, const Tree *b)
{
    Tree tree = {kind, a, b, 0, a->symbols | b->symbols};
    return arena_copy(random->arena, &tree, sizeof tree);
}

static const Tree *random_size(Random *random, int depth);

static const Tree *random_divisor(Random *random)
{
    int64_t kind = below(random, 12);
    const Tree *symbol = leaf(random, SYMBOL, 2 + (below(random, 3) == 0));
    if (kind < 2)
        return node(random, MUL, symbol, leaf(random, SYMBOL, 3));
    if (kind == 2)
        return node(random, below(random, 2) ? ADD : MUL, symbol, leaf(random, NUMBER, 2));
    if (kind == 3)
        return leaf(random, NUMBER, 2 + below(random, 3));
    return kind == 4 ? random_size(random, 1) : symbol;
}

static const Tree *random_size(Random *random, int depth)
{
    static const int64_t usual[] = {0, 0, 0, 0, 1, 1, 2, 2, 3, 4};
    static const Kind kinds[] = {ADD, ADD, ADD, SUB, SUB, MUL, MUL, MUL, DIV, DIV,
                                 DIV, DIV, DIV, MOD, MOD, MOD, MIN, MAX, ROOT};
    if (depth <= 0 || below(random, 8) == 0)
        return below(random, 6) ? leaf(random, SYMBOL, usual[below(random, COUNT_OF(usual))])
                                : leaf(random, NUMBER, 1 + below(random, 3));
    Kind kind = kinds[below(random, COUNT_OF(kinds))];
    const Tree *a = random_size(random, depth - 1);
    if (kind == DIV || kind == MOD || (kind == MUL && below(random, 2)))
        return node(random, kind, a, random_divisor(random));
    return node(random, kind, a, kind == ROOT ? a : random_size(random, depth - 1));
}

/* Comparing a size with a slight change of itself gives many theorems and near misses. */
static const Tree *mutated(Random *random, const Tree *tree)
{
    if (!tree->a || below(random, 4) == 0) {
        Kind kind = (Kind)below(random, MOD + 1);
        return tree->a && below(random, 2) ? tree->a
                                           : node(random, kind, tree, random_divisor(random));
    }
    if (below(random, 4) == 0)
        return node(random, tree->kind, tree->a, mutated(random, tree->b));
    return node(random, tree->kind, mutated(random, tree->a), tree->b);
}

static const Tree *random_condition(Random *random, int depth)
{
    int64_t kind = below(random, 12);
    if (kind == 0 && depth > 1) {
        const Tree *first = random_condition(random, depth - 1);
        return node(random, below(random, 2) ? AND : OR, first,
                    random_condition(random, depth - 1));
    }
    const Tree *size = random_size(random, depth);
    if (kind < 3)
        return node(random, EQ, node(random, MOD, size, random_divisor(random)),
                    leaf(random, NUMBER, 0));
    const Tree *other = kind < 9 && depth > 1 ? mutated(random, size) : random_size(random, depth);
    Kind relation = (Kind)(EQ + below(random, 4));
    return below(random, 2) ? node(random, relation, size, other)
                            : node(random, relation, other, size);
}

static Str text_of(Arena *arena, const Tree *tree)
{
    static const char *const signs[] = {"+",  "-",  "*",  "//", "%",  "min", "max",
                                        NULL, "==", "!=", "<",  "<=", "and", "or"};
    if (tree->kind == SYMBOL)
        return str_of(symbols[tree->value].name);
    if (tree->kind == NUMBER)
        return arena_format(arena, "%d", (int)tree->value);
    const char *a = text_of(arena, tree->a).data;
    if (tree->kind == ROOT)
        return arena_format(arena, "isqrt(%s)", a);
    const char *b = text_of(arena, tree->b).data;
    if (tree->kind == MIN || tree->kind == MAX)
        return arena_format(arena, "%s(%s, %s)", signs[tree->kind], a, b);
    return arena_format(arena, "(%s %s %s)", a, signs[tree->kind], b);
}

static int64_t value_of(const Tree *tree, const int64_t *sizes)
{
    if (!tree->a)
        return tree->kind == SYMBOL ? sizes[tree->value] : tree->value;
    int64_t a = value_of(tree->a, sizes);
    if (a == UNDEFINED || tree->kind == (a ? OR : AND))
        return a;
    int64_t b = value_of(tree->b, sizes);
    int64_t result = 0;
    if (b == UNDEFINED || (b == 0 && (tree->kind == DIV || tree->kind == MOD)))
        return UNDEFINED;
    switch (tree->kind) {
    case ADD:
        return int_add(a, b, &result) ? result : UNDEFINED;
    case SUB:
        return int_sub(a, b, &result) ? result : UNDEFINED;
    case MUL:
        return int_mul(a, b, &result) ? result : UNDEFINED;
    case DIV:
        return int_floor_div(a, b);
    case MOD:
        return int_floor_mod(a, b);
    case ROOT:
        while (a <= INT32_MAX && (result + 1) * (result + 1) <= a)
            result++;
        return a <= INT32_MAX ? result : UNDEFINED;
    default:
        break;
    }
    const int64_t results[] = {
        [MIN] = int_min(a, b), [MAX] = int_max(a, b), [EQ] = a == b, [NE] = a != b,
        [LT] = (a < b),        [LE] = a <= b,         [AND] = b,     [OR] = b};
    return results[tree->kind];
}

typedef struct {
    const Tree *facts[MOST_FACTS];
    size_t count;
} Facts;

static Facts random_facts(Random *random)
{
    Facts facts = {.count = (size_t)below(random, MOST_FACTS + 1)};
    for (size_t i = 0; i < facts.count; i++)
        facts.facts[i] = random_condition(random, (int)below(random, 2));
    return facts;
}

static Expr parse(Sym *sym, Arena *arena, const Tree *tree)
{
    return expr_parse(sym, text_of(arena, tree), NULL, NULL);
}

/* NULL if the facts are found to contradict each other. */
static Sym *new_sym(Arena *arena, Facts facts)
{
    Sym *sym = sym_new(arena);
    for (size_t i = 0; i < SYMBOLS; i++)
        sym_add_symbol(sym, SYMBOL_INPUT, str_of(symbols[i].name), symbols[i].range);
    for (size_t i = 0; i < facts.count; i++)
        if (!sym_assume_as_written(sym, parse(sym, arena, facts.facts[i])))
            return NULL;
    return sym;
}

static bool meets(Facts facts, const int64_t *sizes)
{
    for (size_t i = 0; i < facts.count; i++)
        if (value_of(facts.facts[i], sizes) != 1)
            return false;
    return true;
}

/* Whether some sizes meet the facts and give the condition this value. */
static bool occurs(Facts facts, const Tree *condition, int64_t value)
{
    unsigned used = condition->symbols;
    for (size_t i = 0; i < facts.count; i++)
        used |= facts.facts[i]->symbols;
    int64_t sizes[SYMBOLS];
    for (size_t i = 0; i < SYMBOLS; i++)
        sizes[i] = symbols[i].least;
    for (size_t at = 0; at < SYMBOLS;) {
        if (meets(facts, sizes) && value_of(condition, sizes) == value)
            return true;
        for (at = 0; at < SYMBOLS && (!(used >> at & 1) || ++sizes[at] > symbols[at].most); at++)
            sizes[at] = symbols[at].least;
    }
    return false;
}

static void print_question(Arena *arena, const char *what, Facts facts, const Tree *condition)
{
    print_error("%s: %s\n", what, text_of(arena, condition).data);
    for (size_t i = 0; i < facts.count; i++)
        print_error("  given %s\n", text_of(arena, facts.facts[i]).data);
}

/* A good guess would hide a search that proves too much, so this one starts without guessing. */
static bool search_excludes(Sym *sym, Expr condition, bool truth)
{
    if (!kind_is_condition(kind_of(sym, condition)))
        return false;
    Question question;
    question_init(&question, sym, (Claim){condition, truth});
    return question_refute(&question);
}

/* Whether an example is found. It must then be right. */
static bool has_example(Sym *sym, Arena *arena, Facts facts, const Tree *tree, bool truth)
{
    Expr condition = parse(sym, arena, tree);
    Example example;
    if (!sym_find_example(sym, truth ? condition : expr_not(sym, condition), arena, &example))
        return false;
    /* Symbols that cancel, or that the facts do not relate to the condition, have no size in it. */
    unsigned given = 0;
    for (uint32_t i = 0; i < example.symbols.count; i++)
        given |= 1U << example.symbols.items[i];
    for (size_t i = 0; i <= facts.count; i++) {
        const Tree *part = i < facts.count ? facts.facts[i] : tree;
        int64_t value = value_of(part, example.sizes);
        if (!(part->symbols & ~given) && value != UNDEFINED)
            assert_int_equal(value, i < facts.count || truth);
    }
    return true;
}

typedef struct {
    uint64_t decided, missed, wrong, open, without_examples;
} Tally;

static void check_condition(Random *random, Tally *tally)
{
    Arena *arena = random->arena;
    Facts facts = random_facts(random);
    const Tree *tree = random_condition(random, 2 + (below(random, 3) == 0));
    Sym *sym = new_sym(arena, facts);
    Expr condition = sym ? parse(sym, arena, tree) : EXPR_UNKNOWN;
    if (sym)
        sym_assume(sym, expr_is_defined(sym, condition));
    Proof proof = sym ? sym_prove(sym, condition) : PROOF_UNKNOWN;
    bool is_constant = false;
    for (int truth = 0; truth < 2; truth++) {
        if (!occurs(facts, tree, truth)) {
            is_constant = true;
        } else if (!sym || proof == (truth ? PROOF_FALSE : PROOF_TRUE) ||
                   (below(random, 4) == 0 && search_excludes(sym, condition, truth))) {
            print_question(arena, "wrong", facts, tree);
            tally->wrong++;
        }
    }
    bool is_decided = !sym || proof != PROOF_UNKNOWN;
    tally->decided += is_decided;
    if (is_decided || below(random, 4) || tally->open == MOST_EXAMPLES)
        return;
    /* One in four of the others is tried for examples, which costs more. */
    tally->open++;
    if (!has_example(sym, arena, facts, tree, true) ||
        !has_example(sym, arena, facts, tree, false)) {
        tally->missed += is_constant;
        tally->without_examples += !is_constant;
        if (getenv("SHAPEC_TEST_VERBOSE"))
            print_question(arena, is_constant ? "missed" : "no example", facts, tree);
    }
}

static uint64_t setting(const char *name, uint64_t usual)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : usual;
}

static void test_answers_agree_with_brute_force(void **state)
{
    (void)state;
    uint64_t first = setting("SHAPEC_TEST_FIRST_SEED", 0);
    uint64_t count = setting("SHAPEC_TEST_CONDITIONS", DEFAULT_CONDITIONS);
    Context context;
    context_init(&context, NULL, NULL);
    Tally tally = {0};
    for (uint64_t seed = first; seed < first + count; seed++) {
        Arena arena;
        arena_init(&arena, &context);
        check_condition(&(Random){&arena, seed * 0x9E3779B97F4A7C15U}, &tally);
        arena_free(&arena);
    }
    context_destroy(&context);
    print_message("%" PRIu64 " conditions: %" PRIu64 " decided, %" PRIu64 " wrong. Of %" PRIu64
                  " others, %" PRIu64 " look like theorems and %" PRIu64 " lack an example.\n",
                  count, tally.decided, tally.wrong, tally.open, tally.missed,
                  tally.without_examples);
    assert_int_equal(tally.wrong, 0);
    assert_in_range(tally.without_examples, 0, tally.open / 100);
    assert_true(tally.decided > count / 5);
}

static Str answer_of(Sym *sym, Arena *arena, const Tree *tree)
{
    Expr condition = parse(sym, arena, tree);
    Expr side = parse(sym, arena, tree->a);
    Proof proof = sym_prove(sym, condition);
    Interval range = sym_range(sym, side);
    return arena_format(arena, "%d; %s; %s in %lld..%lld", (int)proof,
                        condition_text(sym, sym_simplify(sym, condition)).data,
                        expr_text(sym, sym_simplify(sym, side)).data, (long long)range.min,
                        (long long)range.max);
}

static void check_orders(Random *random)
{
    enum { QUESTIONS = 250, ORDERS = 2 };
    Arena *arena = random->arena;
    Facts facts = random_facts(random);
    if (!new_sym(arena, facts))
        return;
    struct {
        const Tree *tree;
        Str answer;
    } questions[QUESTIONS], swapped;
    for (size_t i = 0; i < QUESTIONS; i++) {
        questions[i].tree = random_condition(random, 2 + (i % 3 == 0));
        questions[i].answer = answer_of(new_sym(arena, facts), arena, questions[i].tree);
    }
    for (int order = 0; order < ORDERS; order++) {
        Sym *sym = new_sym(arena, facts);
        for (int64_t left = QUESTIONS; left > 0; left--) {
            int64_t at = below(random, left);
            swapped = questions[at];
            questions[at] = questions[left - 1];
            questions[left - 1] = swapped;
            assert_string_equal(answer_of(sym, arena, swapped.tree).data, swapped.answer.data);
        }
    }
}

static void test_answers_do_not_depend_on_order(void **state)
{
    (void)state;
    Context context;
    context_init(&context, NULL, NULL);
    uint64_t count = setting("SHAPEC_TEST_CONDITIONS", DEFAULT_CONDITIONS) / 1000;
    for (uint64_t seed = 0; seed < count && seed < 20; seed++) {
        Arena arena;
        arena_init(&arena, &context);
        check_orders(&(Random){&arena, seed * 0x9E3779B97F4A7C15U});
        arena_free(&arena);
    }
    context_destroy(&context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_answers_agree_with_brute_force),
        cmocka_unit_test(test_answers_do_not_depend_on_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
