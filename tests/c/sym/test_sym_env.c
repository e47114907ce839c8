/* The shape environment, through the public interface. */
#include "base/base_fixture.h"

#include <shapec/shapec.h>
#include <stdio.h>

#define OK(call) assert_int_equal(call, SHAPEC_OK)

typedef struct {
    shapec_context *context;
    shapec_env *env;
} Trace;

/* The inputs n and m have the examples 8 and 3; k has none. u is a size, and t any integer. */
static Trace trace_start(void **state)
{
    Trace trace;
    shapec_expr symbol;
    OK(shapec_context_new(counting_allocator, *state, &trace.context));
    OK(shapec_env_new(trace.context, &trace.env));
    OK(shapec_env_add_input(trace.env, "n", 0, 1000, &(int64_t){8}, &symbol));
    OK(shapec_env_add_data(trace.env, "u", 0, INT64_MAX, &symbol));
    OK(shapec_env_add_input(trace.env, "m", 0, INT64_MAX, &(int64_t){3}, &symbol));
    OK(shapec_env_add_input(trace.env, "k", 0, INT64_MAX, NULL, &symbol));
    OK(shapec_env_add_data(trace.env, "t", INT64_MIN, INT64_MAX, &symbol));
    return trace;
}

static void trace_stop(Trace trace)
{
    shapec_env_free(trace.env);
    shapec_context_free(trace.context);
}

static shapec_expr parse(Trace trace, const char *text)
{
    shapec_expr expr;
    OK(shapec_expr_parse(shapec_env_algebra(trace.env), text, &expr));
    return expr;
}

static const char *size_text(Trace trace, shapec_expr expr)
{
    shapec_string text;
    OK(shapec_expr_text(shapec_env_algebra(trace.env), expr, &text));
    return text.data;
}

typedef const shapec_expr *(*Records)(const shapec_env *, size_t *);

static void assert_recorded(Trace trace, Records records, size_t expected_count, const char *last)
{
    size_t count;
    const shapec_expr *conditions = records(trace.env, &count);
    assert_int_equal(count, expected_count);
    if (count == 0)
        return;
    shapec_string text;
    OK(shapec_condition_text(shapec_env_algebra(trace.env), conditions[count - 1], &text));
    assert_string_equal(text.data, last);
}

static shapec_truth guard(Trace trace, const char *condition)
{
    shapec_truth truth;
    OK(shapec_env_guard(trace.env, parse(trace, condition), &truth));
    return truth;
}

static bool is_known(Trace trace, const char *condition)
{
    bool known;
    OK(shapec_env_statically_known(trace.env, parse(trace, condition), &known));
    return known;
}

static void test_guards_record_what_examples_decide(void **state)
{
    Trace trace = trace_start(state);
    assert_false(is_known(trace, "n % 4 == 0"));
    assert_int_equal(guard(trace, "n <= 1000"), SHAPEC_TRUE);
    assert_int_equal(guard(trace, "k > 1"), SHAPEC_UNDECIDED);
    assert_int_equal(guard(trace, "u > 1"), SHAPEC_UNDECIDED);
    assert_recorded(trace, shapec_env_guards, 0, NULL);

    assert_int_equal(guard(trace, "n % 4 == 0"), SHAPEC_TRUE);
    assert_int_equal(guard(trace, "n % 2 == 0"), SHAPEC_TRUE);
    assert_recorded(trace, shapec_env_guards, 1, "n % 4 == 0");
    assert_int_equal(guard(trace, "n <= m and u == 1"), SHAPEC_FALSE);
    assert_recorded(trace, shapec_env_guards, 2, "n > m");

    assert_true(shapec_env_guards_hold(trace.env, (int64_t[]){12, 11, 0}, 3));
    assert_false(shapec_env_guards_hold(trace.env, (int64_t[]){12, 12, 0}, 3));
    assert_false(shapec_env_guards_hold(trace.env, (int64_t[]){13, 11, 0}, 3));
    assert_false(shapec_env_guards_hold(trace.env, (int64_t[]){1004, 11, 0}, 3));
    assert_false(shapec_env_guards_hold(trace.env, (int64_t[]){12, 11}, 2));
    trace_stop(trace);
}

static void test_defaults_record_nothing(void **state)
{
    Trace trace = trace_start(state);
    bool value;
    OK(shapec_env_guard_or(trace.env, parse(trace, "u == 1"), true, &value));
    assert_true(value);
    shapec_truth truth;
    OK(shapec_env_guard_size_oblivious(trace.env, parse(trace, "u == 1"), &truth));
    assert_int_equal(truth, SHAPEC_FALSE);
    OK(shapec_env_guard_size_oblivious(trace.env, parse(trace, "t == 1"), &truth));
    assert_int_equal(truth, SHAPEC_UNDECIDED);
    assert_false(is_known(trace, "u != 1"));
    assert_recorded(trace, shapec_env_guards, 0, NULL);

    OK(shapec_env_guard_size_oblivious(trace.env, parse(trace, "u*n == 0"), &truth));
    assert_int_equal(truth, SHAPEC_FALSE);
    assert_recorded(trace, shapec_env_guards, 1, "n >= 1");
    OK(shapec_env_guard_or(trace.env, parse(trace, "m == 1"), true, &value));
    assert_false(value);
    trace_stop(trace);
}

static void test_checks_become_facts_until_their_scope_ends(void **state)
{
    Trace trace = trace_start(state);
    OK(shapec_env_push(trace.env));
    OK(shapec_env_check(trace.env, parse(trace, "(u == 2 or u == n) and m < n")));
    assert_recorded(trace, shapec_env_asserts, 1, "u == 2 or u == n");
    assert_recorded(trace, shapec_env_guards, 1, "n > m");
    int64_t min;
    int64_t max;
    OK(shapec_env_range(trace.env, parse(trace, "u"), &min, &max));
    assert_true(min == 1 && max == 1000);

    assert_int_equal(shapec_env_check(trace.env, parse(trace, "u > 1000")), SHAPEC_ERR_CONFLICT);
    assert_int_equal(shapec_env_check(trace.env, parse(trace, "n == 9")), SHAPEC_ERR_CONFLICT);
    assert_string_equal(shapec_error(trace.context), "`n == 9` is false for the example values");
    OK(shapec_env_pop(trace.env));
    assert_false(is_known(trace, "u <= 1000"));
    assert_recorded(trace, shapec_env_asserts, 0, NULL);
    assert_int_equal(shapec_env_pop(trace.env), SHAPEC_ERR_USAGE);
    trace_stop(trace);
}

static void test_reshape(void **state)
{
    Trace trace = trace_start(state);
    shapec_expr u = parse(trace, "u");
    shapec_expr four = parse(trace, "4");
    shapec_expr inferred = parse(trace, "-1");
    shapec_expr result[2];
    OK(shapec_env_reshape(trace.env, (shapec_expr[]){u, four, parse(trace, "20")}, 3,
                          (shapec_expr[]){inferred, parse(trace, "80")}, 2, result));
    assert_int_equal(result[0], u);
    assert_recorded(trace, shapec_env_asserts, 0, NULL);

    OK(shapec_env_push(trace.env));
    OK(shapec_env_reshape(trace.env, &u, 1, (shapec_expr[]){inferred, four}, 2, result));
    assert_string_equal(size_text(trace, result[0]), "u // 4");
    assert_recorded(trace, shapec_env_asserts, 1, "u % 4 == 0");
    OK(shapec_env_pop(trace.env));

    OK(shapec_env_reshape(trace.env, (shapec_expr[]){u, four}, 2,
                          (shapec_expr[]){parse(trace, "t"), four}, 2, result));
    assert_int_equal(result[0], u);
    assert_recorded(trace, shapec_env_asserts, 1, "t == u or t == -1");

    assert_int_equal(
        shapec_env_reshape(trace.env, &four, 1, (shapec_expr[]){inferred, inferred}, 2, result),
        SHAPEC_ERR_CONFLICT);
    trace_stop(trace);
}

static void test_bad_symbols_are_refused(void **state)
{
    Trace trace = trace_start(state);
    shapec_expr symbol;
    assert_int_equal(shapec_env_add_data(trace.env, "n", 0, 1, &symbol), SHAPEC_ERR_USAGE);
    assert_int_equal(shapec_env_add_data(trace.env, "", 0, 1, &symbol), SHAPEC_ERR_USAGE);
    assert_int_equal(shapec_env_add_data(trace.env, "v", 2, 1, &symbol), SHAPEC_ERR_USAGE);
    assert_int_equal(shapec_env_add_input(trace.env, "v", 0, 1, &(int64_t){2}, &symbol),
                     SHAPEC_ERR_USAGE);
    assert_int_equal(shapec_env_check(trace.env, SHAPEC_EXPR_UNKNOWN), SHAPEC_ERR_USAGE);
    trace_stop(trace);
}

static shapec_status check_text(Trace trace, const char *text)
{
    shapec_expr condition;
    shapec_status status = shapec_expr_parse(shapec_env_algebra(trace.env), text, &condition);
    return status == SHAPEC_OK ? shapec_env_check(trace.env, condition) : status;
}

static void test_a_failed_allocation_changes_nothing(void **state)
{
    enum { CHECKS = 60 };
    Fixture *fixture = *state;
    bool has_failed = true;
    for (size_t allowed = 0; has_failed; allowed++) {
        Trace trace = trace_start(state);
        has_failed = false;
        fixture->allowed = allowed;
        for (int i = 1; i <= CHECKS; i++) {
            char text[64];
            snprintf(text, sizeof text, "u + min(t, %d*k) != %d", i, i);
            shapec_status status = check_text(trace, text);
            if (status == SHAPEC_OK)
                continue;
            assert_int_equal(status, SHAPEC_ERR_MEMORY);
            has_failed = true;
            fixture->allowed = SIZE_MAX;
            assert_false(is_known(trace, text));
            OK(check_text(trace, text));
        }
        fixture->allowed = SIZE_MAX;
        size_t count;
        shapec_env_asserts(trace.env, &count);
        assert_int_equal(count, CHECKS);
        trace_stop(trace);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_guards_record_what_examples_decide),
        FIXTURE_TEST(test_defaults_record_nothing),
        FIXTURE_TEST(test_checks_become_facts_until_their_scope_ends),
        FIXTURE_TEST(test_reshape),
        FIXTURE_TEST(test_bad_symbols_are_refused),
        FIXTURE_TEST(test_a_failed_allocation_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
