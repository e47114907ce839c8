/* The forms that sizes and conditions take, what is proved, and what is refused. */
#include "base/base_fixture.h"
#include "base/text.h"
#include "sym/facts.h"
#include "sym/parse.h"
#include "sym/print.h"
#include "sym/tidy.h"

enum { MOST_FACTS = 8 };

typedef struct {
    const char *given; /* Conditions, each ended by `;`. */
    const char *input, *expected;
} Case;

/* Names are sizes, except that z... may be negative and u... depends on data. */
static Expr any_symbol(void *user, Str name)
{
    Expr symbol = sym_find_symbol(user, name);
    if (symbol != EXPR_UNKNOWN)
        return symbol;
    return sym_add_symbol(user, name.data[0] == 'u' ? SYMBOL_DATA : SYMBOL_INPUT, name,
                          name.data[0] == 'z' ? INTERVAL_ANY : INTERVAL_SIZE);
}

static Expr parse(Sym *sym, const char *text)
{
    return expr_parse(sym, str_of(text), any_symbol, sym);
}

static size_t parse_list(Sym *sym, const char *text, Expr *list)
{
    size_t count = 0;
    for (const char *end; (end = strchr(text, ';')); text = end + 1)
        list[count++] = expr_parse(sym, (Str){text, (size_t)(end - text)}, any_symbol, sym);
    return count;
}

static Sym *new_sym(void **state, const char *given)
{
    Sym *sym = sym_new(&((Fixture *)*state)->arena);
    Expr facts[MOST_FACTS];
    for (size_t i = 0, count = parse_list(sym, given, facts); i < count; i++)
        assert_true(sym_assume(sym, facts[i]));
    return sym;
}

static void check_cases(void **state, const Case *cases, size_t count, Str (*text_of)(Sym *, Expr))
{
    for (size_t i = 0; i < count; i++) {
        Sym *sym = new_sym(state, cases[i].given);
        Expr simple = sym_simplify(sym, parse(sym, cases[i].input));
        assert_string_equal(text_of(sym, simple).data, cases[i].expected);
    }
}

static void test_sizes(void **state)
{
    static const Case cases[] = {
        {"", "seq + past", "past + seq"},
        {"", "(a + 1)*(a - 1)", "a*a - 1"},
        {"", "(6*n + 5) // 3", "2*n + 1"},
        {"", "4*(n // 4)", "4*(n // 4)"},
        {"", "(((h - 1) // 2 + 1 - 1) // 2 + 1 - 1) // 8 + 1", "(h + 31) // 32"},
        {"", "((s - 400) // 160 + 1 - 1) // 2 + 1", "(s - 80) // 320"},
        {"", "-(-n // 7)", "(n + 6) // 7"},
        {"", "h + (7 - h % 7) % 7", "7*((h + 6) // 7)"},
        {"", "(7 - h % 7) % 7", "(7 - h) % 7"},
        {"", "(h // 4) % 7", "(h // 4) % 7"},
        {"", "((h + 1) // 2 + (h + 1) // 2 % 2) // 2", "(h + 3) // 4"},
        {"", "(4*a*(b + c)) // ((b + c)*d)", "(4*a) // d"},
        {"", "min(a + 1, b + 1) - 1", "min(a, b)"},
        {"", "batch*(h // 4 + 1)*(w // 4 + 1)", "batch*(h // 4 + 1)*(w // 4 + 1)"},
        {"", "3*(2*h - 2)*(w - 2) + 1", "6*(h - 1)*(w - 2) + 1"},
        {"", "seq*past + seq*seq", "seq*(past + seq)"},
        {"h % 2 == 0; w % 2 == 0;", "4*((h // 2)*(w // 2))", "h*w"},
        {"", "(4*a + b) // 2", "2*a + b // 2"},
        {"", "(batch*seq*768) // (batch*seq)", "768"},
        {"", "(32*b*x*y) // (32*b)", "x*y"},
        {"", "(4*past + 4*seq) // (past + seq)", "4"},
        {"", "(6*a*b) % (4*b*c)", "2*b*((3*a) % (2*c))"},
        {"", "min(2*n, 3*n)", "2*n"},
        {"", "max(0, max(0, n - 1) - 1)", "max(n - 2, 0)"},
        {"", "n - min(n, 1)", "max(n - 1, 0)"},
        {"", "a if a < b else b", "min(a, b)"},
        {"", "1 if n == -1 else n", "n"},
        {"", "abs(1 - z)", "abs(z - 1)"},
        {"", "a == b", "1 if a == b else 0"},
        {"", "n or 1", "max(n, 1)"},
        {"", "0 if b == 0 else a // b", "0 if b == 0 else a // b"},
        {"", "9223372036854775807 + n + 1", "?"},
        {"", "n // 0", "?"},
        {"", "0*(n // 0)", "0"},
        {"", "isqrt(197)", "14"},
        {"", "isqrt(9223372036854775807)", "3037000499"},
        {"", "isqrt(n + 1)", "isqrt(n + 1)"},
        {"", "isqrt(n - 1)", "isqrt(max(n - 1, 0))"},
        {"", "isqrt(max(n - 1, 0))", "isqrt(max(n - 1, 0))"},
        {"", "isqrt(4*(h // 14 + 1)*(h // 14 + 1)*w*w)", "2*w*(h // 14 + 1)"},
        {"", "isqrt(z*z)", "abs(z)"},
        {"", "isqrt(2*n*n)", "isqrt(2*n*n)"},
        {"196 <= n < 225;", "isqrt(n)", "14"},
        {"h == w;", "isqrt(h*w)", "h"},
        {"h % 8 == 0;", "2*(h // 2)", "h"},
        {"h % 8 == 0;", "(h + 7) // 8", "h // 8"},
        {"h % 8 == 0;", "2*(h // 8)", "h // 4"},
        {"h % 4 == 0; h >= 4;", "h // (h // 4)", "4"},
        {"a % b == 0;", "b*(a // b)", "a"},
        {"seq <= 512;", "min(seq, 512)", "seq"},
        {"a == b;", "b", "a"},
        {"u == a;", "u + a", "2*a"},
        {"total == past + seq;", "total", "past + seq"},
        {"n // 2 <= 1; n % 2 == 1; n > 1;", "n", "3"},
        {"a == b or a == 1 or b == 1;", "(b if a == 1 else a) if b == 1 else b",
         "b if a == 1 else a"},
    };
    check_cases(state, cases, COUNT_OF(cases), expr_text);
}

static void test_conditions(void **state)
{
    static const Case cases[] = {
        {"", "min(seq, 512) == seq or min(seq, 512) == 1 or seq == 1", "seq <= 512"},
        {"", "x // 2 >= 1", "x >= 2"},
        {"", "8*((h + 7) // 8) == h", "h % 8 == 0"},
        {"", "2*((h + 7) // 8) == (h + 3) // 4", "((h + 3) // 4) % 2 == 0"},
        {"", "h % 8 != 0", "h % 8 != 0"},
        {"", "4*batch >= u", "u <= 4*batch"},
        {"", "a + 1 <= b", "a < b"},
        {"", "a*b == a*c", "a == 0 or b == c"},
        {"", "b == 0 or a % b == 0", "b == 0 or a % b == 0"},
        {"", "1 <= n < 5", "n >= 1 and n <= 4"},
        {"", "n <= 9223372036854775807", "n <= 9223372036854775807"},
        {"", "7*((n + 6) // 7) >= n", "True"},
        {"", "(n*(n + 7)) % 2 == 0", "True"},
        {"", "min(a, b) + max(a, b) != a + b", "False"},
        {"a <= b;", "(a + 3) // 4 <= (b + 3) // 4", "True"},
        {"b >= 1;", "b*((a + b - 1) // b) >= a", "True"},
        {"a + b + c + d == 8*n;", "max(a, b, c, d) >= 2*n", "True"},
        {"(a*b) % 13 == 0;", "a % 13 == 0 or b % 13 == 0", "True"},
        {"b >= 1;", "a + (b - a % b) % b == b*((a + b - 1) // b)", "True"},
        {"b >= 1; a % b == 0;", "(a*c) % b == 0", "True"},
        {"b >= 1; c >= 1;", "a // b // c == a // (b*c)", "True"},
        {"", "abs(z*z2) == abs(z)*abs(z2)", "True"},
        {"r != 8 or n >= 192;", "r != 8 or n >= 65", "True"},
        {"", "isqrt(n) >= 3", "n >= 9"},
        {"", "isqrt(n)*isqrt(n) <= n", "True"},
        {"", "(isqrt(n) + 1)*(isqrt(n) + 1) > n", "True"},
        {"n >= 1;", "isqrt(n) <= n", "True"},
        {"27 <= 11*z + 13*z2 <= 45;", "7*z - 9*z2 < -10 or 7*z - 9*z2 > 4", "True"},
        {"n*n == 196;", "n == 14", "True"},
        {"a >= 2; b >= 2;", "((a + 7) // 8)*((b + 7) // 8) <= a*b", "True"},
        {"(h // 4) % 2 == 0; (h // 2) % 2 == 0; h % 2 == 0;", "h % 8 == 0", "True"},
        {"(4*n) % 8 == 0;", "n % 8 == 0", "n % 8 == 0"},
    };
    check_cases(state, cases, COUNT_OF(cases), condition_text);
}

static void test_tidy(void **state)
{
    static const Case cases[] = {
        {"", "h // 8 >= 1; 2*(h // 8) == h // 4; 2*(h // 4) == h // 2; 2*(h // 2) == h;",
         "h >= 8 @0; h % 8 == 0 @1; "},
        {"", "s >= 10; (s - 10) // 5 + 1 >= 3;", "s >= 20 @1; "},
        {"", "seq <= 2048; past + seq <= 1024 and seq > 0;",
         "past + seq <= 1024 @1; seq >= 1 @1; "},
        {"", "a == b or a == 1 or b == 1; a == b;", "a == b @1; "},
        {"", "(h // 16) % 2 == 0; (h // 8) % 2 == 0;", "(h // 8) % 4 == 0 @0; "},
        {"", "z == (b >= 1); b >= 1;", "z == 1 @0; b >= 1 @1; "},
        {"", "z == -1 or (z >= 0 and z == n);", "z == n or z == -1 @0; "},
        {"n <= 100;", "n <= 512;", ""},
        {"", "n < 3; n > 5;", "n <= 2 @0; n >= 6 @1; "},
    };
    Arena *arena = &((Fixture *)*state)->arena;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sym *sym = new_sym(state, cases[i].given);
        Expr list[MOST_FACTS];
        TidyConditions tidy =
            conditions_tidy(sym, arena, list, parse_list(sym, cases[i].input, list));
        Text text = {.arena = arena};
        for (size_t j = 0; j < tidy.count; j++)
            text_format(&text, "%s @%u; ", condition_text(sym, tidy.items[j].condition).data,
                        tidy.items[j].origin);
        assert_string_equal(text_view(&text).data, cases[i].expected);
    }
}

static void test_limits_are_tight(void **state)
{
    Sym *sym = new_sym(state, "a + b <= 1000; n <= 100;");
    assert_int_equal(sym_maximum(sym, parse(sym, "2*a + b")), 2000);
    assert_int_equal(sym_maximum(sym, parse(sym, "n*(100 - n)")), 2500);
    assert_int_equal(sym_maximum(sym, parse(sym, "a*b")), 250000);
    assert_int_equal(sym_minimum(sym, parse(sym, "max(n, 10 - n)")), 5);
    assert_int_equal(sym_maximum(sym, parse(sym, "free")), INT64_MAX);
}

static void test_scopes_and_contradictions(void **state)
{
    Sym *sym = new_sym(state, "a < b;");
    Expr small = parse(sym, "b <= 5");
    Expr bounded = parse(sym, "a <= 4");
    sym_push_scope(sym);
    assert_true(sym_assume(sym, small));
    assert_true(sym_holds(sym, bounded));
    sym_pop_scope(sym);
    assert_int_equal(sym_prove(sym, bounded), PROOF_UNKNOWN);
    assert_false(sym_assume(sym, parse(sym, "a == 7 and 2*b <= a + c and c <= 3")));
    assert_int_equal(sym_prove(sym, parse(sym, "a == 7")), PROOF_UNKNOWN);
}

static void test_bounds_say_nothing_of_older_symbols(void **state)
{
    Sym *sym = new_sym(state, "");
    Expr upper = parse(sym, "n - 3");
    Expr count = sym_add_bounded(sym, SYMBOL_DATA, EXPR_ZERO, upper);
    assert_true(sym_holds(sym, expr_le(sym, count, parse(sym, "n"))));
    assert_int_equal(sym_prove(sym, expr_le(sym, count, upper)), PROOF_UNKNOWN);
    assert_true(sym_assume(sym, parse(sym, "n <= 10")));
    assert_int_equal(sym_range(sym, count).max, 7);
}

static void test_names(void **state)
{
    Sym *sym = new_sym(state, "");
    Expr spaced = sym_add_symbol(sym, SYMBOL_INPUT, STR("batch size"), INTERVAL_SIZE);
    Expr twice = expr_add(sym, spaced, spaced);
    assert_string_equal(expr_text(sym, spaced).data, "batch size");
    assert_string_equal(expr_text(sym, twice).data, "2*batch_size");
    Expr plain = sym_add_symbol(sym, SYMBOL_INPUT, STR("batch_size"), INTERVAL_SIZE);
    assert_int_equal(sym_find_symbol(sym, STR("batch_size")), plain);
    assert_string_equal(expr_text(sym, twice).data, "2*batch_size_0");

    static const char *const names[][2] = {
        {"a.b[0]", "a_b_0"}, {"lambda", "lambda_"}, {"3d", "dim_3d"}, {"?", "dim"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Expr symbol = sym_add_symbol(sym, SYMBOL_INPUT, str_of(names[i][0]), INTERVAL_SIZE);
        assert_int_equal(sym_find_symbol(sym, str_of(names[i][1])), symbol);
    }
}

static void test_growth_ends_in_unknown(void **state)
{
    Sym *sym = new_sym(state, "");
    Expr other = parse(sym, "m + 1");
    Expr size = parse(sym, "n");
    for (int i = 0; i < 1000; i++)
        size = expr_add(sym, expr_floor_div(sym, size, other), size);
    assert_int_equal(size, EXPR_UNKNOWN);
    assert_int_equal(sym_prove(sym, expr_eq(sym, size, size)), PROOF_UNKNOWN);
}

static void test_long_sums_keep_their_value_and_range(void **state)
{
    enum { MOST = 5000 };
    static Expr sizes[MOST];
    static int64_t values[MOST];
    Sym *sym = new_sym(state, "");
    for (size_t i = 0; i < MOST; i++) {
        sizes[i] = sym_add_symbol(sym, SYMBOL_INPUT, (Str){0}, (Interval){1, 10});
        values[i] = 3;
    }
    Expr chained = EXPR_ZERO;
    for (size_t i = 0; i < 500; i++)
        chained = expr_add(sym, chained, sizes[i]);
    Expr twenty = expr_sum(sym, sizes, 20);
    const struct {
        Expr expr;
        int64_t min, max, value;
    } cases[] = {
        {expr_sum(sym, sizes, 129), 129, 1290, 387},
        {expr_sum(sym, sizes, MOST), 5000, 50000, 15000},
        {chained, 500, 5000, 1500},
        {expr_mul(sym, twenty, expr_sum(sym, sizes + 20, 20)), 400, 40000, 3600},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t value;
        Interval range = sym_range(sym, sym_simplify(sym, cases[i].expr));
        assert_true(range.min == cases[i].min && range.max == cases[i].max);
        assert_true(expr_evaluate(sym, cases[i].expr, values, &value));
        assert_int_equal(value, cases[i].value);
    }
    assert_true(sym_holds(sym, expr_ge(sym, chained, EXPR_SMALL(500))));
    assert_null(strchr(expr_text(sym, chained).data, '/'));
}

static void test_only_whole_expressions_are_parsable(void **state)
{
    Sym *sym = new_sym(state, "");
    assert_true(expr_is_parsable(sym, STR(" past +\tmin(a, 1)\r\n")));
    static const char *const malformed[] = {"",   "a b", "floor(a)", "a/2",   "min(a)",
                                            "(a", "1x",  "a if b",   "a + or"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(expr_is_parsable(sym, str_of(malformed[i])));
    assert_int_equal(sym_symbol_count(sym), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_sizes),
        FIXTURE_TEST(test_conditions),
        FIXTURE_TEST(test_tidy),
        FIXTURE_TEST(test_limits_are_tight),
        FIXTURE_TEST(test_scopes_and_contradictions),
        FIXTURE_TEST(test_bounds_say_nothing_of_older_symbols),
        FIXTURE_TEST(test_names),
        FIXTURE_TEST(test_growth_ends_in_unknown),
        FIXTURE_TEST(test_long_sums_keep_their_value_and_range),
        FIXTURE_TEST(test_only_whole_expressions_are_parsable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
