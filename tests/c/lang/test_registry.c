/* Rule files load whole or not at all, and the library loads only when it is needed. */
#include "api/api.h"
#include "api/api_models.h"
#include "lang/registry.h"
#include "passes/passes_fixture.h"

#define MYSTERY(sizes)                                                                             \
    "def unary(x: list[int]): return " sizes "\n"                                                  \
    "@onnx('Mystery(Tensor x) -> Tensor')\n"                                                       \
    "def _(x: list[int]): return unary(x)\n"
#define CONVOLUTION(schema) "@op('aten::convolution" schema "')\ndef _(x): return x\n"

static shapec_status load(shapec_context *context, const char *text)
{
    return shapec_rules_load_text(context, "my.shape", text, strlen(text));
}

static Message one_node(const char *op)
{
    Message graph = {0};
    Message opset = {0};
    Message model = {0};
    put_node(&graph, op, "x", "y");
    put_value(&graph, 11, "x", "n3");
    put_value(&graph, 12, "y", NULL);
    put_int(&opset, 2, 17);
    put_int(&model, 1, 8);
    put_message(&model, 7, &graph);
    put_message(&model, 8, &opset);
    return model;
}

static const char *output_type(shapec_analysis *analysis)
{
    const shapec_value *value;
    assert_ok(shapec_analysis_find(analysis, "y", &value));
    return value->type->text.data;
}

/* Returns the first failure. */
static shapec_status expect_output(shapec_context *context, const char *op, const char *type)
{
    Message bytes = one_node(op);
    shapec_model *model;
    shapec_analysis *analysis = NULL;
    const shapec_value *value;
    shapec_status status = shapec_model_from_bytes(context, bytes.bytes, bytes.size, NULL, &model);
    status = status ? status : shapec_analyze(model, NULL, &analysis);
    status = status ? status : shapec_analysis_find(analysis, "y", &value);
    if (!status)
        assert_string_equal(value->type->text.data, type);
    shapec_analysis_free(analysis);
    shapec_model_free(model);
    return status;
}

static void test_a_failed_load_changes_nothing(void **state)
{
    const Fixture *fixture = *state;
    shapec_context *context = counted_context(state);
    assert_ok(load(context, MYSTERY("[x[0] + 1]")));
    assert_ok(expect_output(context, "Mystery", "float32[n + 1]"));
    size_t blocks = fixture->live_blocks;

    for (int retry = 0; retry < 3; retry++) {
        assert_int_equal(load(context, MYSTERY("[7]") CONVOLUTION(" : (Tensor, ...)")),
                         SHAPEC_ERR_MALFORMED);
        assert_error_has(context, "my.shape:4:24: malformed schema: expected `(`");
        assert_int_equal(fixture->live_blocks, blocks);
        assert_ok(expect_output(context, "Mystery", "float32[n + 1]"));
    }
    assert_ok(load(context, MYSTERY("[7]") CONVOLUTION("(Tensor x, ...) -> Tensor")));
    assert_ok(expect_output(context, "Mystery", "float32[7]"));
    shapec_context_free(context);
}

static void test_contexts_share_no_rules(void **state)
{
    shapec_context *first = counted_context(state);
    shapec_context *second = counted_context(state);
    assert_ok(load(first, "@onnx('Relu(Tensor x) -> Tensor')\ndef _(): return [1]"));
    assert_ok(expect_output(first, "Relu", "float32[1]"));
    assert_ok(expect_output(second, "Relu", "float32[n, 3]"));
    shapec_context_free(first);
    shapec_context_free(second);
}

static void test_only_a_successful_load_empties_a_plan_cache(void **state)
{
    shapec_context *context = counted_context(state);
    Message bytes = one_node("Mystery");
    shapec_argument x = {SHAPEC_KIND_TENSOR, "float32", .rank = 2, .sizes = (int64_t[]){5, 3}};
    shapec_model *model;
    shapec_plan_cache *cache;
    shapec_plan *old;
    shapec_plan *plan;
    assert_ok(load(context, MYSTERY("[1]")));
    assert_ok(shapec_model_from_bytes(context, bytes.bytes, bytes.size, NULL, &model));
    assert_ok(shapec_plan_cache_new(model, NULL, 4, &cache));
    assert_ok(shapec_plan_cache_get(cache, &x, 1, &old));
    shapec_plan_keep(old);

    assert_int_equal(load(context, MYSTERY("[missing]")), SHAPEC_ERR_MALFORMED);
    assert_ok(shapec_plan_cache_get(cache, &x, 1, &plan));
    assert_ptr_equal(plan, old);

    assert_ok(load(context, MYSTERY("[2]")));
    assert_ok(shapec_plan_cache_get(cache, &x, 1, &plan));
    assert_string_equal(output_type(shapec_plan_analysis(plan)), "float32[2]");
    assert_string_equal(output_type(shapec_plan_analysis(old)), "float32[1]");
    assert_int_equal(shapec_plan_cache_counters(cache).size, 1);

    shapec_plan_release(old);
    shapec_plan_cache_free(cache);
    shapec_model_free(model);
    shapec_context_free(context);
}

static size_t lasting_blocks(const Fixture *fixture, shapec_context *context)
{
    arena_free(&context->base.scratch);
    return fixture->live_blocks;
}

static void test_standard_operators_load_no_library(void **state)
{
    shapec_context *context = counted_context(state);
    api_registry(context);
    size_t blocks = lasting_blocks(*state, context);
    assert_ok(expect_output(context, "Relu", "float32[n, 3]"));
    assert_int_equal(lasting_blocks(*state, context), blocks);
    assert_ok(expect_output(context, "Scale", "float32[n, 3]"));
    assert_true(lasting_blocks(*state, context) > blocks);
    shapec_context_free(context);
}

static void test_running_out_of_memory_spoils_no_rule(void **state)
{
    Fixture *fixture = *state;
    shapec_status status = SHAPEC_ERR_MEMORY;
    for (size_t allowed = 0; status; allowed++) {
        shapec_context *context = counted_context(state);
        fixture->allowed = allowed;
        status = load(context, MYSTERY("[x[0] if x[0] > 4 else 1]"));
        bool is_loaded = !status;
        status = status ? status : expect_output(context, "Scale", "float32[n, 3]");
        fixture->allowed = SIZE_MAX;
        assert_true(status == SHAPEC_OK || status == SHAPEC_ERR_MEMORY);

        assert_int_equal(registry_generation(api_registry(context)), is_loaded);
        assert_ok(load(context, MYSTERY("[2]")));
        assert_ok(expect_output(context, "Mystery", "float32[2]"));
        assert_ok(expect_output(context, "Scale", "float32[n, 3]"));
        shapec_context_free(context);
    }
}

static shapec_status check_library(shapec_context *context)
{
    API_BEGIN(context);
    registry_check_library(api_registry(context));
    return API_END();
}

/* A function of the library is otherwise checked only when it first runs. */
static void test_the_whole_library_checks(void **state)
{
    shapec_context *context = counted_context(state);
    if (check_library(context))
        assert_string_equal(shapec_error(context), "");
    shapec_context_free(context);
}

static void test_missing_arguments(void **state)
{
    shapec_context *context = counted_context(state);
    assert_int_equal(shapec_rules_load(context, NULL), SHAPEC_ERR_USAGE);
    assert_int_equal(shapec_rules_load_text(context, "a", NULL, 1), SHAPEC_ERR_USAGE);
    assert_ok(shapec_rules_load_text(context, "a", NULL, 0));
    assert_int_equal(shapec_rules_load_text(context, "", "?", 1), SHAPEC_ERR_MALFORMED);
    assert_error_has(context, "<text>:1:1: ");
    shapec_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_a_failed_load_changes_nothing),
        FIXTURE_TEST(test_contexts_share_no_rules),
        FIXTURE_TEST(test_only_a_successful_load_empties_a_plan_cache),
        FIXTURE_TEST(test_standard_operators_load_no_library),
        FIXTURE_TEST(test_running_out_of_memory_spoils_no_rule),
        FIXTURE_TEST(test_the_whole_library_checks),
        FIXTURE_TEST(test_missing_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
