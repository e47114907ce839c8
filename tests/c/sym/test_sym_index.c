/* The index arithmetic of tiling and flattening, with symbolic divisors. */
#include "base/base_fixture.h"
#include "sym/facts.h"
#include "sym/parse.h"

/* b, c, d and t are at least 1, and z may be negative. */
static Expr any_symbol(void *user, Str name)
{
    Expr symbol = sym_find_symbol(user, name);
    if (symbol != EXPR_UNKNOWN)
        return symbol;
    int64_t least = name.data[0] == 'z' ? INT64_MIN : strchr("bcdt", name.data[0]) != NULL;
    return sym_add_symbol(user, SYMBOL_INPUT, name, (Interval){least, INT64_MAX});
}

typedef struct {
    const char *given, *claim;
} Case;

static Expr pose(Sym *sym, Case question)
{
    if (question.given[0])
        assert_true(sym_assume(sym, expr_parse(sym, str_of(question.given), any_symbol, sym)));
    return expr_parse(sym, str_of(question.claim), any_symbol, sym);
}

static void test_theorems(void **state)
{
    static const Case cases[] = {
        {"", "(z % (b*c)) % c == z % c"},
        {"", "(a % (b*c)) // b == (a // b) % c"},
        {"", "(z % (b*c)) // b == (z // b) % c"},
        {"", "a % (b*c) == b*((a // b) % c) + a % b"},
        {"", "(a % (b*c*d)) // (b*c) == (a // (b*c)) % d"},
        {"", "((a % (b*c*d)) // b) % c == (a // b) % c"},
        {"", "a == b*c*d*(a // (b*c*d)) + b*c*((a // (b*c)) % d) + b*((a // b) % c) + a % b"},
        {"", "(a // b) // c == (a // c) // b"},
        {"", "(a % (4*b)) % 4 == a % 4"},
        {"", "(a % (4*b)) // 4 == (a // 4) % b"},
        {"", "(a % (2*b*c)) % (2*b) == a % (2*b)"},
        {"", "(a % ((b + 1)*c)) % (b + 1) == a % (b + 1)"},
        {"", "(a % ((b + c)*d)) // (b + c) == (a // (b + c)) % d"},
        {"", "((a % b)*(n % b)) % b == (a*n) % b"},
        {"", "((a % b)*n) % b == (a*n) % b"},
        {"", "(a - a % b) // b == a // b"},
        {"", "(a + n) // b == a // b + (a % b + n) // b"},
        {"", "(a + n) // b >= a // b + n // b"},
        {"", "(a + n) // b <= a // b + n // b + 1"},
        {"", "(a + 1) // b - a // b == ((a + 1) % b == 0)"},
        {"", "(a + t - 1) // t == a // t + (a % t != 0)"},
        {"", "-(-z // t) == (z + t - 1) // t"},
        {"", "(a + t - 1) // t <= a"},
        {"", "((a + t - 1) // t*t + t - 1) // t*t == (a + t - 1) // t*t"},
        {"", "(a + b*c - 1) // (b*c)*c >= (a + b - 1) // b"},
        {"", "(a*c + c - 1) // (b*c) == a // b"},
        {"", "(a // b)*(n // c) <= (a*n) // (b*c)"},
        {"", "a // (b + c) <= a // b"},
        {"", "max(z, z2) // b == max(z // b, z2 // b)"},
        {"", "min(a*b, n*b) == b*min(a, n)"},
        {"", "min(a // b*b, a) == a // b*b"},
        {"", "a % b <= a"},
        {"", "a*a + n*n + m*m >= a*n + n*m + m*a"},
        {"", "(a + n)*(a + n) >= 4*a*n"},
        {"", "isqrt(a*a + 2*a) == a"},
        {"j < c", "(i*c + j) // (b*c) == i // b"},
        {"j < c", "(i*c + j) % (b*c) == (i % b)*c + j"},
        {"i < b and j < c", "i*c + j < b*c"},
        {"i < b and j < c and k < d", "(i*c + j)*d + k < b*c*d"},
        {"j < c and k < d and m < t", "((((i*c + j)*d + k)*t + m) // (d*t)) % c == j"},
        {"j < b and m < b and i < k", "i*b + j < k*b + m"},
        {"j < b and m < b and i*b + j == k*b + m", "i == k and j == m"},
        {"a < b*c", "a // c < b"},
        {"i < a", "i // t < (a + t - 1) // t"},
        {"i < a // t and j < t", "i*t + j < a"},
        {"a >= 1", "(a - 1) // t + 1 == (a + t - 1) // t"},
        {"a >= 1", "a - ((a + t - 1) // t - 1)*t == (a - 1) % t + 1"},
        {"a >= 1", "(a + (a + t - 1) // t - 1) // ((a + t - 1) // t) <= t"},
        {"a >= b", "2*(a % b) < a"},
        {"a >= b", "a // (a // b) >= b"},
        {"a >= b and a % b == 0", "a // (a // b) == b"},
        {"a % b == 0", "(a + n) // b == a // b + n // b"},
        {"a % b == 0", "(a*n) // b == a // b*n"},
        {"a % b == 0 and n % b == 0", "(a + 3*n) % b == 0"},
        {"a % b == 0 and b % c == 0", "a % c == 0"},
        {"a % b == 0 and a >= 1", "a >= b"},
        {"a % b == 0 and (a // b) % c == 0", "a % (b*c) == 0"},
        {"b % c == 0", "(a % b) % c == a % c"},
        {"b % c == 0", "(a // c) // (b // c) == a // b"},
        {"a % b == n % b", "(a - n) % b == 0"},
        {"a % b + n % b < b", "(a + n) // b == a // b + n // b"},
        {"a <= n and b >= c", "a // b <= n // c"},
        {"a <= n", "isqrt(a) <= isqrt(n)"},
        {"a <= 500 and n <= 500 and a + n >= 1", "(64*a + max(a, n)) // (2*max(a, n)) <= 32"},
    };
    size_t missed = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sym *sym = sym_new(&((Fixture *)*state)->arena);
        if (sym_prove(sym, pose(sym, cases[i])) != PROOF_TRUE) {
            print_error("not proved: %s, given %s\n", cases[i].claim, cases[i].given);
            missed++;
        }
    }
    assert_int_equal(missed, 0);
}

static void test_near_misses_have_sizes_on_each_side(void **state)
{
    static const Case cases[] = {
        {"", "(a % (b*c)) // b == (a // c) % b"},
        {"", "(a % (b + c)) % b == a % b"},
        {"", "(z // b)*n <= (z*n) // b - 1"},
        {"", "z % b <= z"},
        {"", "(a // b)*(n // c) == (a*n) // (b*c)"},
        {"j <= c", "(i*c + j) // (b*c) == i // b"},
        {"a >= b", "a // (a // b) == b"},
        {"a % b == 0 and a % c == 0 and a >= 5000", "a >= b*c"},
    };
    Arena *arena = &((Fixture *)*state)->arena;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sym *sym = sym_new(arena);
        Expr claim = pose(sym, cases[i]);
        Example example;
        assert_int_equal(sym_prove(sym, claim), PROOF_UNKNOWN);
        assert_true(sym_find_example(sym, claim, arena, &example));
        assert_true(sym_find_example(sym, expr_not(sym, claim), arena, &example));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_theorems),
        FIXTURE_TEST(test_near_misses_have_sizes_on_each_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
