/* shapec/generalize.h: its results and refusals, also when an allocation fails. */
#include "api/failing_allocator.h"

/* The target of its Reshape is the shape of a second input, which stays fixed. */
static void open_fixed_model(Run *run, const char *last_op)
{
    enum { INPUT = 11, OUTPUT = 12 };
    Message graph = {0}, opset = {0}, model = {0};
    put_node(&graph, "Shape", "flat", "target");
    put_node(&graph, "Reshape", "x target", "tokens");
    put_node(&graph, last_op, "tokens", "y");
    put_value(&graph, INPUT, "x", "1232");
    put_value(&graph, INPUT, "flat", "126");
    put_value(&graph, OUTPUT, "y", NULL);
    put_int(&opset, 2, 17);
    put_int(&model, 1, 8);
    put_message(&model, 7, &graph);
    put_message(&model, 8, &opset);
    run->sample = model;
    CALL(shapec_model_from_bytes(run->context, run->sample.bytes, run->sample.size, NULL,
                                 &run->model));
}

static void frees(Run *run)
{
    open_fixed_model(run, "Softmax");
    CALL(shapec_options_add_input(run->options, "x", "[batch, 2, h, 2]"));
    shapec_generalization *result;
    shapec_analysis *analysis;
    shapec_remark remark;
    shapec_generalize_settings settings = {.padding = SHAPEC_PAD_EDGE};
    CALL(shapec_generalize(run->model, run->options, &settings, &result));
    assert_false(shapec_generalization_finding(result, 0, &remark));
    assert_true(shapec_generalization_change(result, 0, &remark));
    assert_string_equal(remark.op.data, "Reshape");
    assert_string_equal(remark.text.data, "now gives [batch, 2, 2*h]");
    VIEW(shapec_generalization_view(result, 0, &view));
    CALL(shapec_generalization_analysis(result, &analysis));
    size_t size;
    CALL(shapec_analysis_serialize(analysis, NULL, 0, &size));
    run->digest += size;
    shapec_analysis_free(analysis);
    shapec_generalization_free(result);
}

static void refuses(Run *run)
{
    open_fixed_model(run, "ReduceMean");
    CALL(shapec_options_add_input(run->options, "x", "[batch, 2, h, 2]"));
    shapec_generalization *result;
    shapec_analysis *analysis;
    shapec_remark remark;
    CALL(shapec_generalize(run->model, run->options, NULL, &result));
    assert_true(shapec_generalization_finding(result, 0, &remark));
    assert_string_equal(remark.node.data, "ReduceMean");
    assert_int_equal(remark.keep.size, 0);
    VIEW(shapec_generalization_view(result, SHAPEC_VIEW_JSON, &view));
    EXPECT(SHAPEC_ERR_CONFLICT, shapec_generalization_analysis(result, &analysis));
    assert_null(analysis);
    shapec_generalization_free(result);
}

static void test_freeing(void **state)
{
    (void)state;
    fail_each_allocation(frees, NULL);
}

static void test_refusing(void **state)
{
    (void)state;
    fail_each_allocation(refuses, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_freeing),
                                       cmocka_unit_test(test_refusing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
