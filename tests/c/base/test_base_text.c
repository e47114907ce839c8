#include "base/base_fixture.h"
#include "base/integer.h"
#include "base/source.h"
#include "base/text.h"

static void test_slices(void **state)
{
    (void)state;
    Str nothing = {0};
    assert_true(str_is(str_trim(STR(" \t a b\r\n")), "a b"));
    assert_true(str_equal(str_trim(STR("  ")), nothing));
    assert_int_equal(str_find(STR("a=b=c"), '='), 1);
    assert_int_equal(str_find(STR("abc"), '='), 3);
    assert_int_equal(str_find(nothing, '='), 0);
    assert_true(str_starts_with(STR("abc"), STR("ab")) && !str_starts_with(STR("a"), STR("ab")));
    assert_true(str_ends_with(STR("abc"), STR("bc")) && !str_ends_with(STR("c"), STR("bc")));
    assert_true(str_equal_ignoring_case(STR("Float32"), STR("fLOAT32")));
    assert_false(str_equal_ignoring_case(STR("["), STR("{")));
    assert_false(str_equal_ignoring_case(STR("a"), STR("ab")));
    assert_true(str_compare(STR("ab"), STR("b")) < 0 && str_compare(STR("ab"), STR("a")) > 0);
    assert_int_equal(str_compare(nothing, STR("")), 0);
}

static void test_text_grows(void **state)
{
    Fixture *f = *state;
    Text text = {.arena = &f->arena};
    assert_string_equal(text_view(&text).data, "");
    text_int(&text, INT64_MIN);
    text_char(&text, ' ');
    text_int(&text, 0);
    text_format(&text, " %s", "x");
    assert_string_equal(text_view(&text).data, "-9223372036854775808 0 x");
    text_format(&text, "%10000s", "end");
    assert_int_equal(text.size, 10024);
    assert_true(str_ends_with(text_view(&text), STR(" end")));
}

static void test_integers_divide_like_python(void **state)
{
    (void)state;
    static const int64_t rows[][4] = {
        {7, 2, 3, 1}, {-7, 2, -4, 1}, {7, -2, -4, -1}, {-7, -2, 3, -1}, {-6, 3, -2, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(int_floor_div(rows[i][0], rows[i][1]), rows[i][2]);
        assert_int_equal(int_floor_mod(rows[i][0], rows[i][1]), rows[i][3]);
    }
    assert_int_equal(int_floor_mod(INT64_MIN, -1), 0);
    assert_int_equal(int_gcd(12, -18), 6);
    int64_t result;
    assert_false(int_add(INT64_MAX, 1, &result));
    assert_false(int_sub(INT64_MIN, 1, &result));
    assert_false(int_mul(INT64_MAX, 2, &result));
}

typedef struct {
    Context *context;
    Source source;
    size_t offset;
} Place;

static void fail_at_place(void *argument)
{
    Place *place = argument;
    source_fail(place->context, ERROR_USAGE, &place->source, place->offset, "bad");
}

static const char *message_at(Fixture *f, const char *name, const char *text, size_t offset)
{
    Place place = {&f->context, {str_of(name), str_of(text)}, offset};
    assert_int_equal(attempt(&f->context, fail_at_place, &place), ERROR_USAGE);
    return f->context.message;
}

static void test_errors_point_at_their_place(void **state)
{
    Fixture *f = *state;
    assert_string_equal(message_at(f, "f", "one\r\n\ttwo\r\n", 6), "f:2:2: bad\n   two\n   ^");
    assert_string_equal(message_at(f, "f", "é + ?", 5), "f:1:5: bad\n  é + ?\n      ^");
    assert_string_equal(message_at(f, "", "a +", 99), "bad\n  a +\n     ^");

    Str long_line = arena_format(&f->arena, "%5000s%5000s", "?", "");
    const char *message = message_at(f, "", long_line.data, 4999);
    assert_true(strlen(message) < 400);
    assert_int_equal(strchr(message, '?') - strchr(message, '\n'),
                     strchr(message, '^') - strrchr(message, '\n'));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_slices),
        FIXTURE_TEST(test_text_grows),
        FIXTURE_TEST(test_integers_divide_like_python),
        FIXTURE_TEST(test_errors_point_at_their_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
