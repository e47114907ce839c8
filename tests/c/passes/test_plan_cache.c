#include "passes/passes_fixture.h"

static const char GRAPH[] = "graph(%x : Tensor, %bias : Tensor?, %rows : int):\n"
                            "  %none : NoneType = prim::Constant()\n"
                            "  %one : int = prim::Constant[value=1]()\n"
                            "  %rest : int = prim::Constant[value=-1]()\n"
                            "  %has : bool = aten::__isnot__(%bias, %none)\n"
                            "  %sum : Tensor = prim::If(%has)\n"
                            "    block0():\n"
                            "      %b : Tensor = prim::unchecked_cast(%bias)\n"
                            "      %added : Tensor = aten::add(%x, %b, %one)\n"
                            "      -> (%added)\n"
                            "    block1():\n"
                            "      -> (%x)\n"
                            "  %target : int[] = prim::ListConstruct(%rows, %rest)\n"
                            "  %y : Tensor = aten::reshape(%sum, %target)\n"
                            "  %found : Tensor = aten::nonzero(%y)\n"
                            "  return (%y, %found)\n";

enum { X, BIAS, ROWS, ARGUMENT_COUNT };

typedef struct {
    shapec_context *context;
    shapec_options *options;
    shapec_model *model;
    shapec_plan_cache *cache;
    shapec_plan *plan;
    shapec_argument arguments[ARGUMENT_COUNT];
    int64_t sizes[2];
} Runtime;

/* The arguments start as float32[12], none and 3. */
static void start(Runtime *runtime, void **state)
{
    *runtime = (Runtime){counted_context(state), .sizes = {12, 1}};
    runtime->arguments[X] =
        (shapec_argument){SHAPEC_KIND_TENSOR, "float32", .rank = 1, .sizes = runtime->sizes};
    runtime->arguments[BIAS] = (shapec_argument){.kind = SHAPEC_KIND_NONE};
    runtime->arguments[ROWS] = (shapec_argument){SHAPEC_KIND_SCALAR, .value = 3};
    assert_ok(shapec_options_new(runtime->context, &runtime->options));
    assert_ok(
        shapec_model_from_bytes(runtime->context, GRAPH, sizeof GRAPH - 1, NULL, &runtime->model));
}

static void open_cache(Runtime *runtime, size_t capacity)
{
    assert_ok(shapec_plan_cache_new(runtime->model, runtime->options, capacity, &runtime->cache));
}

static void stop(Runtime *runtime)
{
    shapec_plan_cache_free(runtime->cache);
    shapec_model_free(runtime->model);
    shapec_options_free(runtime->options);
    shapec_context_free(runtime->context);
}

static shapec_status call(Runtime *runtime)
{
    return shapec_plan_cache_get(runtime->cache, runtime->arguments, ARGUMENT_COUNT,
                                 &runtime->plan);
}

static void assert_counters(const Runtime *runtime, int hits, int misses, int evictions)
{
    shapec_plan_counters counters = shapec_plan_cache_counters(runtime->cache);
    assert_int_equal(counters.hits, hits);
    assert_int_equal(counters.misses, misses);
    assert_int_equal(counters.evictions, evictions);
}

/* SIZE_MAX if the plan's graph has no such value. */
static size_t index_of(shapec_plan *plan, const char *name)
{
    const shapec_results *results;
    assert_ok(shapec_analysis_results(shapec_plan_analysis(plan), &results));
    for (size_t i = 0; i < results->value_count; i++)
        if (!strcmp(results->values[i]->name.data, name))
            return i;
    return SIZE_MAX;
}

static void assert_matrix(const shapec_plan *plan, size_t index, int64_t rows, int64_t columns)
{
    int64_t sizes[2];
    assert_int_equal(shapec_plan_shape(plan, index, sizes, 2), 2);
    assert_int_equal(sizes[0], rows);
    assert_int_equal(sizes[1], columns);
}

static void test_other_sizes_reuse_a_plan_without_allocating(void **state)
{
    Fixture *fixture = *state;
    Runtime runtime;
    start(&runtime, state);
    open_cache(&runtime, 4);
    assert_ok(call(&runtime));
    size_t y = index_of(runtime.plan, "y");
    size_t found = index_of(runtime.plan, "found");

    fixture->allowed = 0;
    for (int64_t rows = 1; rows <= 1000; rows++) {
        runtime.sizes[0] = 5 * rows;
        runtime.arguments[ROWS].value = rows;
        assert_ok(call(&runtime));
        assert_matrix(runtime.plan, y, rows, 5);
        assert_matrix(runtime.plan, found, -1, 2);
    }
    assert_counters(&runtime, 1000, 1, 0);
    stop(&runtime);
}

static void test_each_part_of_the_key_has_its_own_plan(void **state)
{
    Runtime runtime;
    start(&runtime, state);
    open_cache(&runtime, 8);
    shapec_argument *x = &runtime.arguments[X];
    assert_ok(call(&runtime));
    assert_int_equal(index_of(runtime.plan, "added"), SIZE_MAX);
    runtime.arguments[BIAS] = *x;
    assert_ok(call(&runtime));
    assert_int_not_equal(index_of(runtime.plan, "added"), SIZE_MAX);

    runtime.arguments[BIAS] = (shapec_argument){.kind = SHAPEC_KIND_NONE};
    x->device = "cpu"; /* The default, so no other key. */
    assert_ok(call(&runtime));
    x->device = "cuda:0";
    assert_ok(call(&runtime));
    x->dtype = "float16";
    assert_ok(call(&runtime));
    x->requires_grad = true;
    assert_ok(call(&runtime));
    x->rank = 2;
    assert_ok(call(&runtime));
    assert_counters(&runtime, 1, 6, 0);
    stop(&runtime);
}

static void test_guards_are_the_conditions_and_the_options(void **state)
{
    Runtime runtime;
    start(&runtime, state);
    assert_ok(shapec_options_add_dim(runtime.options, "x_0", 0, 100));
    assert_ok(shapec_options_add_assumption(runtime.options, "rows != 2"));
    open_cache(&runtime, 1);
    assert_ok(call(&runtime));
    shapec_plan *plan = runtime.plan;
    size_t y = index_of(plan, "y");

    static const struct {
        int64_t size, rows;
        const char *broken;
    } cases[] = {{13, 3, "the requirement"}, {102, 3, "x_0 <= 100"}, {12, 2, "rows != 2"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        runtime.sizes[0] = cases[i].size;
        runtime.arguments[ROWS].value = cases[i].rows;
        assert_int_equal(call(&runtime), SHAPEC_ERR_CONFLICT);
        assert_error_has(runtime.context, cases[i].broken);
        assert_null(runtime.plan);
        assert_int_equal(shapec_plan_shape(plan, y, NULL, 0), -1);
    }
    assert_counters(&runtime, 3, 1, 0);
    stop(&runtime);
}

static void test_the_plan_used_least_recently_goes(void **state)
{
    Runtime runtime;
    start(&runtime, state);
    open_cache(&runtime, 2);
    static const char *const dtypes[] = {"float32", "int64", "float32", "bool", "float32", "int64"};
    shapec_plan *kept = NULL;
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
        runtime.arguments[X].dtype = dtypes[i];
        assert_ok(call(&runtime));
        if (i == 1)
            shapec_plan_keep(kept = runtime.plan);
    }
    assert_counters(&runtime, 2, 4, 2);

    shapec_plan_cache_free(runtime.cache);
    runtime.cache = NULL;
    runtime.sizes[0] = 30;
    assert_ok(shapec_plan_bind(kept, runtime.arguments, ARGUMENT_COUNT));
    assert_matrix(kept, index_of(kept, "y"), 3, 10);
    runtime.arguments[X].rank = 2;
    assert_int_equal(shapec_plan_bind(kept, runtime.arguments, ARGUMENT_COUNT), SHAPEC_ERR_USAGE);
    shapec_plan_release(kept);
    stop(&runtime);
}

static void test_bad_arguments_evict_nothing(void **state)
{
    Runtime runtime;
    start(&runtime, state);
    assert_int_equal(shapec_plan_cache_new(runtime.model, NULL, 0, &runtime.cache),
                     SHAPEC_ERR_USAGE);
    open_cache(&runtime, 1);
    assert_ok(call(&runtime));
    const shapec_argument bad[] = {
        {SHAPEC_KIND_TENSOR, "float33", .rank = 0},
        {SHAPEC_KIND_TENSOR, "float32", .device = "abacus"},
        {SHAPEC_KIND_TENSOR, "float32", .rank = 1},
        {SHAPEC_KIND_TENSOR, "float32", .rank = 1, .sizes = (int64_t[]){-1}},
        {.kind = SHAPEC_KIND_SCALAR},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        runtime.arguments[X] = bad[i];
        assert_int_not_equal(call(&runtime), SHAPEC_OK);
        assert_error_has(runtime.context, "\"x\"");
    }
    runtime.arguments[X].kind = SHAPEC_KIND_NONE;
    assert_int_equal(call(&runtime), SHAPEC_ERR_USAGE);
    assert_error_has(runtime.context, "not optional");
    assert_int_equal(shapec_plan_cache_get(runtime.cache, runtime.arguments, 1, &runtime.plan),
                     SHAPEC_ERR_USAGE);
    assert_error_has(runtime.context, "it takes 3 arguments, not 1");
    assert_int_equal(shapec_plan_cache_counters(runtime.cache).evictions, 0);
    stop(&runtime);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_other_sizes_reuse_a_plan_without_allocating),
        FIXTURE_TEST(test_each_part_of_the_key_has_its_own_plan),
        FIXTURE_TEST(test_guards_are_the_conditions_and_the_options),
        FIXTURE_TEST(test_the_plan_used_least_recently_goes),
        FIXTURE_TEST(test_bad_arguments_evict_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
