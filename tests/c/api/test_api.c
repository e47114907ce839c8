/* The public interface, as a program that embeds the library uses it. */
#include "api/api_models.h"

#include <shapec/shapec.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define OK(call) assert_int_equal(call, SHAPEC_OK)

typedef struct {
    Message bytes;
    shapec_context *context;
    shapec_options *options;
    shapec_model *model;
    shapec_analysis *analysis;
    shapec_algebra *algebra;
} Session;

static int start(void **state)
{
    Session *s = *state = test_calloc(1, sizeof *s);
    s->bytes = sample_model();
    OK(shapec_context_new(NULL, NULL, &s->context));
    OK(shapec_options_new(s->context, &s->options));
    OK(shapec_model_from_bytes(s->context, s->bytes.bytes, s->bytes.size, NULL, &s->model));
    OK(shapec_analyze(s->model, NULL, &s->analysis));
    s->algebra = shapec_analysis_algebra(s->analysis);
    return 0;
}

static int stop(void **state)
{
    Session *s = *state;
    shapec_analysis_free(s->analysis);
    shapec_model_free(s->model);
    shapec_options_free(s->options);
    shapec_context_free(s->context);
    test_free(s);
    return 0;
}

static const char *text_of(Session *s, shapec_expr expr)
{
    shapec_string text;
    OK(shapec_expr_text(s->algebra, expr, &text));
    return text.data;
}

static const shapec_type *type_of(Session *s, const char *name)
{
    const shapec_value *value;
    OK(shapec_analysis_find(s->analysis, name, &value));
    return value->type;
}

static void expect_error(Session *s, shapec_status status, shapec_status expected, const char *part)
{
    assert_int_equal(status, expected);
    if (!strstr(shapec_error(s->context), part))
        fail_msg("no \"%s\" in: %s", part, shapec_error(s->context));
}

static void test_results(void **state)
{
    Session *s = *state;
    const shapec_results *results;
    OK(shapec_analysis_results(s->analysis, &results));
    assert_string_equal(shapec_model_format(s->model), "onnx");
    assert_int_equal(results->value_count, 8);
    assert_int_equal(results->input_count, 3);
    assert_string_equal(results->outputs[0]->name.data, "flat");
    assert_string_equal(results->outputs[0]->node.data, "Flatten");
    assert_string_equal(results->outputs[0]->type->text.data, "float32[n, 3*h]");

    assert_int_equal(results->requirement_count, 1);
    assert_string_equal(results->requirements[0]->text.data, "k == 4");
    assert_string_equal(results->requirements[0]->node.data, "MatMul");

    const shapec_symbol *count = results->symbols[results->symbol_count - 1];
    assert_int_equal(count->kind, SHAPEC_SYMBOL_DATA);
    assert_int_equal(count->expr, type_of(s, "found")->shape[1]);
    assert_string_equal(text_of(s, count->max), "5*n");
    assert_int_equal(results->symbols[0]->max, SHAPEC_EXPR_UNKNOWN);
}

static void test_types(void **state)
{
    Session *s = *state;
    const shapec_type *both = type_of(s, "both");
    assert_int_equal(both->kind, SHAPEC_KIND_LIST);
    assert_string_equal(text_of(s, both->length), "2");
    assert_string_equal(both->items[1]->text.data, "float32[n, 5]");
    assert_string_equal(type_of(s, "found")->dtype.data, "int64");
    assert_int_equal(type_of(s, "lost")->rank, -1);
    assert_int_equal(shapec_analysis_unknown_count(s->analysis), 1);
    assert_non_null(strstr(shapec_analysis_warning(s->analysis, 0), "Mystery"));
    assert_null(shapec_analysis_warning(s->analysis, 1));

    const shapec_value *value;
    expect_error(s, shapec_analysis_find(s->analysis, "Prod", &value), SHAPEC_ERR_USAGE,
                 "\"product\"");
    assert_null(value);
}

static void test_expressions(void **state)
{
    Session *s = *state;
    shapec_expr width = type_of(s, "flat")->shape[1];
    shapec_expr three;
    shapec_expr third;
    shapec_expr h;
    OK(shapec_expr_constant(s->algebra, 3, &three));
    OK(shapec_expr_apply(s->algebra, SHAPEC_OP_FLOOR_DIV, width, three, &third));
    OK(shapec_expr_parse(s->algebra, "h", &h));
    assert_int_equal(third, h);

    int64_t value;
    assert_false(shapec_expr_as_constant(s->algebra, width, &value));
    OK(shapec_expr_evaluate(s->algebra, width, (shapec_binding[]){{"z", 1}, {"h", 7}}, 2, &value));
    assert_int_equal(value, 21);
    expect_error(s, shapec_expr_evaluate(s->algebra, width, NULL, 0, &value), SHAPEC_ERR_USAGE,
                 "\"h\"");
    expect_error(
        s, shapec_expr_evaluate(s->algebra, width, &(shapec_binding){"h", INT64_MAX}, 1, &value),
        SHAPEC_ERR_USAGE, "overflows");
    expect_error(s, shapec_expr_evaluate(s->algebra, SHAPEC_EXPR_UNKNOWN, NULL, 0, &value),
                 SHAPEC_ERR_USAGE, "unknown");
    expect_error(s, shapec_expr_apply(s->algebra, (shapec_op)99, h, h, &third), SHAPEC_ERR_USAGE,
                 "99");
    expect_error(s, shapec_expr_parse(s->algebra, "h +", &third), SHAPEC_ERR_USAGE, "^");
}

static void test_proofs_use_the_requirements(void **state)
{
    static const struct {
        const char *condition;
        shapec_truth truth;
    } cases[] = {{"k < 5", SHAPEC_TRUE}, {"k == 3", SHAPEC_FALSE}, {"h >= 2", SHAPEC_UNDECIDED}};
    Session *s = *state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        shapec_expr condition;
        shapec_truth truth;
        OK(shapec_expr_parse(s->algebra, cases[i].condition, &condition));
        OK(shapec_condition_prove(s->algebra, condition, &truth));
        assert_int_equal(truth, cases[i].truth);
    }
}

static void test_serializing_fills_only_a_buffer_that_fits(void **state)
{
    Session *s = *state;
    size_t size;
    Message annotated = {0};
    OK(shapec_analysis_serialize(s->analysis, NULL, 0, &size));
    assert_in_range(size, s->bytes.size + 1, sizeof annotated.bytes);
    OK(shapec_analysis_serialize(s->analysis, annotated.bytes, size - 1, &size));
    assert_int_equal(annotated.bytes[0], 0);
    OK(shapec_analysis_serialize(s->analysis, annotated.bytes, size, &size));

    shapec_model *model;
    shapec_verdict *verdict;
    OK(shapec_model_from_bytes(s->context, annotated.bytes, size, NULL, &model));
    OK(shapec_check(model, NULL, &verdict));
    assert_int_equal(shapec_verdict_stale_count(verdict), 0);
    shapec_verdict_free(verdict);
    shapec_model_free(model);
}

static void test_a_conflict_is_an_error_but_a_verdict_is_not(void **state)
{
    Session *s = *state;
    OK(shapec_options_add_dim(s->options, "k", 7, 7));
    shapec_analysis *analysis = s->analysis;
    expect_error(s, shapec_analyze(s->model, s->options, &analysis), SHAPEC_ERR_CONFLICT, "MatMul");
    assert_null(analysis);

    shapec_verdict *verdict;
    shapec_string view;
    OK(shapec_check(s->model, s->options, &verdict));
    assert_int_equal(shapec_verdict_outcome(verdict), SHAPEC_FAILS);
    assert_int_equal(shapec_verdict_stale_count(verdict), 1);
    OK(shapec_verdict_view(verdict, SHAPEC_VIEW_JSON, &view));
    assert_non_null(strstr(view.data, "\"nearest\":[{\"k\":4}]"));
    shapec_verdict_free(verdict);
}

static void test_bad_arguments(void **state)
{
    Session *s = *state;
    shapec_model *model = s->model;
    expect_error(s, shapec_model_open(s->context, NULL, NULL, &model), SHAPEC_ERR_USAGE, "NULL");
    assert_null(model);
    expect_error(s, shapec_model_open(s->context, "no\033such", NULL, &model), SHAPEC_ERR_IO,
                 "no\\x1bsuch");
    expect_error(s, shapec_model_from_bytes(s->context, NULL, 0, NULL, &model),
                 SHAPEC_ERR_MALFORMED, "empty");
    expect_error(s, shapec_options_add_dim(s->options, "n", 2, 1), SHAPEC_ERR_USAGE, "2..1");
    expect_error(s, shapec_options_set(s->options, (shapec_option)99, 1), SHAPEC_ERR_USAGE, "99");
    expect_error(s, shapec_options_set(s->options, SHAPEC_OPTION_MAX_SEQ_SIZE, -1),
                 SHAPEC_ERR_USAGE, "-1");
    shapec_analysis_free(NULL);
    shapec_context_free(NULL);
}

#define SESSION_TEST(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SESSION_TEST(test_results),
        SESSION_TEST(test_types),
        SESSION_TEST(test_expressions),
        SESSION_TEST(test_proofs_use_the_requirements),
        SESSION_TEST(test_serializing_fills_only_a_buffer_that_fits),
        SESSION_TEST(test_a_conflict_is_an_error_but_a_verdict_is_not),
        SESSION_TEST(test_bad_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
