#include "base/base_fixture.h"
#include "report/escape.h"
#include "report/view.h"

static void test_escapes(void **state)
{
    static const struct {
        Escape escape;
        const char *text, *expected;
    } cases[] = {
        {ESCAPE_CONTROLS, "caf\xc3\xa9 \xf0\x9f\x99\x82", "caf\xc3\xa9 \xf0\x9f\x99\x82"},
        {ESCAPE_CONTROLS, "\033[2J\n  \x7f", "\\x1b[2J\\x0a  \\x7f"},
        {ESCAPE_CONTROLS, "\xc2\x9b", "\\u009b"},
        {ESCAPE_MESSAGE, "a\n  note\nb", "a\n  note\\x0ab"},
        {ESCAPE_JSON, "\x7f\xc2\x85", "\\u007f\\u0085"},
        {ESCAPE_INVALID, "\033\xff", "\033\\xff"},
        {ESCAPE_INVALID, "\xc0\x80", "\\xc0\\x80"},                   /* Overlong. */
        {ESCAPE_INVALID, "\xed\xa0\x80", "\\xed\\xa0\\x80"},          /* A surrogate. */
        {ESCAPE_INVALID, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* Past the last. */
        {ESCAPE_INVALID, "\xe2\x82", "\\xe2\\x82"},                   /* Cut short. */
        {ESCAPE_INVALID, "\xe2z\x82", "\\xe2z\\x82"},
    };
    Fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(escaped(&fixture->arena, str_of(cases[i].text), cases[i].escape).data,
                            cases[i].expected);
}

static void test_a_cut_falls_between_characters(void **state)
{
    (void)state;
    char out[5];
    escape_into(out, sizeof out, STR("abc\xc3\xa9"), ESCAPE_CONTROLS);
    assert_string_equal(out, "abc");
}

static void test_columns_count_characters(void **state)
{
    Fixture *fixture = *state;
    View view = {.arena = &fixture->arena, .out = {.arena = &fixture->arena}};
    Grid grid = {.view = &view, .column_count = 3, .right_aligned = 1 << 1};
    const char *cells[] = {"\xc3\xa9", "1", "", "abc", count_text(view.arena, 1002003, NULL).data,
                           "z"};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        grid_add(&grid, STYLE_TYPE, str_of(cells[i]));
    grid_write(&grid);
    assert_string_equal(text_view(&view.out).data, "  \xc3\xa9            1\n"
                                                   "  abc  1,002,003  z\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_escapes),
        FIXTURE_TEST(test_a_cut_falls_between_characters),
        FIXTURE_TEST(test_columns_count_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
