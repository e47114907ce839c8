#include "passes/passes_fixture.h"

static int two = 2, three = 3;

static shapec_status multiply(void *factor, shapec_pass_state *state)
{
    *(int *)state->object *= *(int *)factor;
    state->changed = true;
    return SHAPEC_OK;
}

static shapec_status halve_if_even(void *user, shapec_pass_state *state)
{
    (void)user;
    int *number = state->object;
    state->changed = *number % 2 == 0;
    *number /= state->changed ? 2 : 1;
    return SHAPEC_OK;
}

static shapec_status become(void *other, shapec_pass_state *state)
{
    state->object = other;
    return SHAPEC_OK;
}

static shapec_status refuse_large(void *user, shapec_pass_state *state)
{
    (void)user;
    state->error = "too large";
    return *(int *)state->object > 10 ? SHAPEC_ERR_LIMIT : SHAPEC_OK;
}

static int run_on(shapec_passes *passes, int number)
{
    void *object = &number;
    assert_ok(shapec_passes_run(passes, &object, NULL));
    return *(int *)object;
}

/* One doubling pass for each letter. */
static shapec_passes *lettered(shapec_context *context, const char *letters)
{
    shapec_passes *passes;
    assert_ok(shapec_passes_new(context, NULL, 0, &passes));
    for (; *letters; letters++)
        assert_ok(shapec_passes_add(passes, &(shapec_pass){(char[]){*letters, 0}, multiply, &two}));
    return passes;
}

static void assert_order(const shapec_passes *passes, const char *letters)
{
    assert_int_equal(shapec_passes_count(passes), strlen(letters));
    for (size_t i = 0; letters[i]; i++)
        assert_int_equal(shapec_passes_at(passes, i)->name[0], letters[i]);
    assert_null(shapec_passes_at(passes, strlen(letters)));
}

static void test_two_managers_share_nothing(void **state)
{
    shapec_context *context = counted_context(state);
    shapec_passes *doubling = lettered(context, "abc");
    assert_ok(shapec_passes_this_before_that(doubling, "a", "b"));
    shapec_pass list[] = {{"b", multiply, &three}, {"a", multiply, &three}};
    shapec_passes *tripling;
    assert_ok(shapec_passes_new(context, list, 2, &tripling));
    list[0].user = &two;
    assert_int_equal(run_on(doubling, 1), 8);
    assert_int_equal(run_on(tripling, 1), 9);
    shapec_passes_free(doubling);
    shapec_passes_free(tripling);
    shapec_context_free(context);
}

static void test_a_bad_order_runs_nothing(void **state)
{
    shapec_context *context = counted_context(state);
    shapec_passes *passes = lettered(context, "abc");
    assert_ok(shapec_passes_this_before_that(passes, "absent", "a"));
    assert_ok(shapec_passes_validate(passes));
    assert_ok(shapec_passes_this_before_that(passes, "c", "a"));
    int number = 1;
    void *object = &number;
    assert_int_equal(shapec_passes_run(passes, &object, NULL), SHAPEC_ERR_USAGE);
    assert_error_has(context, "pass \"a\" must not come before pass \"c\"");
    assert_int_equal(number, 1);
    shapec_passes_free(passes);
    shapec_context_free(context);
}

static bool is_alphabetical(void *user, const shapec_pass *earlier, const shapec_pass *later)
{
    (void)user;
    return strcmp(earlier->name, later->name) <= 0;
}

static void test_solving_the_order(void **state)
{
    shapec_context *context = counted_context(state);
    shapec_passes *passes = lettered(context, "xabcd");
    assert_ok(shapec_passes_these_before_those(passes, (const char *[]){"c", "d"}, 2,
                                               (const char *[]){"a", "b"}, 2));
    assert_ok(shapec_passes_solve(passes));
    assert_order(passes, "xcdab");

    assert_ok(shapec_passes_this_before_that(passes, "b", "d"));
    assert_int_equal(shapec_passes_solve(passes), SHAPEC_ERR_USAGE);
    assert_error_has(context, "cycle: \"b\" must come after \"d\", and that after \"b\"");
    assert_order(passes, "xcdab");
    shapec_passes_free(passes);

    passes = lettered(context, "cbab");
    assert_ok(shapec_passes_constrain(passes, is_alphabetical, NULL));
    assert_ok(shapec_passes_solve(passes));
    assert_order(passes, "abbc");
    shapec_passes_free(passes);
    shapec_context_free(context);
}

static void test_changing_the_list(void **state)
{
    shapec_context *context = counted_context(state);
    shapec_passes *passes = lettered(context, "abac");
    assert_ok(shapec_passes_this_before_that(passes, "b", "z"));
    assert_int_equal(run_on(passes, 1), 16);
    assert_ok(shapec_passes_replace(passes, "a", &(shapec_pass){"z", multiply, &three}));
    assert_int_equal(shapec_passes_validate(passes), SHAPEC_ERR_USAGE);
    assert_ok(shapec_passes_remove(passes, "b"));
    assert_order(passes, "zzc");
    assert_int_equal(run_on(passes, 1), 18);
    assert_int_equal(shapec_passes_remove(passes, "b"), SHAPEC_ERR_USAGE);
    assert_int_equal(shapec_passes_add(passes, &(shapec_pass){.name = "idle"}), SHAPEC_ERR_USAGE);
    assert_ok(shapec_passes_add(passes, &(shapec_pass){"swap", become, &three}));
    assert_int_equal(run_on(passes, 1), 3);
    shapec_passes_free(passes);
    shapec_context_free(context);
}

static void keep_event(void *last, const shapec_pass_event *event)
{
    *(shapec_pass_event *)last = *event;
}

static void test_rounds_end_at_a_fixed_point(void **state)
{
    shapec_context *context = counted_context(state);
    shapec_passes *passes;
    assert_ok(shapec_passes_new(context, &(shapec_pass){"halve", halve_if_even, NULL}, 1, &passes));
    shapec_pass_event last = {0};
    shapec_passes_set_logger(passes, keep_event, &last);
    assert_int_equal(run_on(passes, 40), 20);
    assert_true(last.changed);
    shapec_passes_set_rounds(passes, 100);
    assert_int_equal(run_on(passes, 40), 5);
    assert_true(last.round == 3 && !last.changed && last.seconds >= 0);
    shapec_passes_free(passes);
    shapec_context_free(context);
}

static void test_a_failure_names_its_pass(void **state)
{
    shapec_context *context = counted_context(state);
    shapec_passes *passes = lettered(context, "abc");
    int number = 3;
    void *object = &number;
    shapec_passes_set_check(passes, refuse_large, NULL);
    assert_int_equal(shapec_passes_run(passes, &object, NULL), SHAPEC_ERR_LIMIT);
    assert_error_has(context, "the check after pass \"b\" failed: too large");
    assert_ok(shapec_passes_replace(passes, "a", &(shapec_pass){"guard", refuse_large, NULL}));
    assert_int_equal(shapec_passes_run(passes, &object, NULL), SHAPEC_ERR_LIMIT);
    assert_string_equal(shapec_error(context), "pass \"guard\" failed: too large");
    assert_int_equal(number, 12);
    shapec_passes_free(passes);
    shapec_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_two_managers_share_nothing),  FIXTURE_TEST(test_a_bad_order_runs_nothing),
        FIXTURE_TEST(test_solving_the_order),           FIXTURE_TEST(test_changing_the_list),
        FIXTURE_TEST(test_rounds_end_at_a_fixed_point), FIXTURE_TEST(test_a_failure_names_its_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
