/* The editing functions, the matcher, and the example of a pass. */
#include "api/api_models.h"
#include "api/specialize.h"
#include "formats/onnx/passes/editor.h"
#include "passes/passes_fixture.h"

void subtract_directly(Rewrite *rewrite, Node *node); /* Its row would declare it. */
#include "../../../examples/pass.c"                   /* NOLINT(bugprone-suspicious-include) */

typedef struct {
    const char *op, *inputs, *output;
} Line;

typedef struct {
    Message bytes;
    shapec_context *context;
    shapec_model *model;
    shapec_analysis *result;
    Rewrite *rewrite;
} Session;

/* The inputs are x[n, 3] and y[3], and the output is z. */
static shapec_status start(Session *session, void **state, const Line *lines)
{
    Message graph = {0}, opset = {0};
    for (; lines->op; lines++)
        put_node(&graph, lines->op, lines->inputs, lines->output);
    put_value(&graph, 11, "x", "n3");
    put_value(&graph, 11, "y", "3");
    put_value(&graph, 12, "z", NULL);
    put_int(&opset, 2, 18);
    *session = (Session){.context = counted_context(state)};
    put_int(&session->bytes, 1, 8);
    put_message(&session->bytes, 7, &graph);
    put_message(&session->bytes, 8, &opset);
    assert_ok(shapec_model_from_bytes(session->context, session->bytes.bytes, session->bytes.size,
                                      NULL, &session->model));
    API_BEGIN(session->context);
    session->result = API_NEW(shapec_analysis);
    session->rewrite = api_begin_cut_rewrite(session->result, session->model, NULL);
    return API_END();
}

#define START(session, ...) assert_ok(start(session, state, (const Line[]){__VA_ARGS__, {0}}))

static void stop(Session *session)
{
    shapec_analysis_free(session->result);
    shapec_model_free(session->model);
    shapec_context_free(session->context);
}

/* "a=Neg(y) z=Add(x,a)" */
static const char *listed(Session *session, const Model *model)
{
    Text text = {.arena = session->rewrite->arena};
    for (uint32_t i = 0; i < model->graph->nodes.count; i++) {
        const Node *node = model->graph->nodes.items[i];
        text_format(&text, "%s%.*s=%.*s", i ? " " : "",
                    STR_ARG(model_value(model, node->outputs[0])->name), STR_ARG(node->op->name));
        for (uint32_t j = 0; j < node->input_count; j++)
            text_format(&text, "%c%.*s", j ? ',' : '(',
                        STR_ARG(model_value(model, node->inputs[j])->name));
        text_char(&text, ')');
    }
    return text_view(&text).data;
}

static const char *edited(Session *session)
{
    rewrite_settle(session->rewrite);
    verify_model(session->rewrite->model);
    return listed(session, session->rewrite->model);
}

static Node *node_at(const Session *session, size_t index)
{
    return session->rewrite->model->graph->nodes.items[index];
}

static const GraphPass example = {"subtract-directly", .visit = subtract_directly};

static void test_the_example_pass_edits_only_the_copy(void **state)
{
    Session session;
    START(&session, {"Neg", "y", "a"}, {"Add", "a x", "b"}, {"Neg", "b", "c"}, {"Add", "x c", "z"});
    assert_true(pass_run(session.rewrite, &example));
    assert_string_equal(edited(&session), "b=Sub(x,y) z=Sub(x,b)");
    assert_false(pass_run(session.rewrite, &example));
    assert_string_equal(listed(&session, session.model->model),
                        "a=Neg(y) b=Add(a,x) c=Neg(b) z=Add(x,c)");
    stop(&session);
}

static void test_a_value_with_another_use_is_not_matched_once(void **state)
{
    Session session;
    START(&session, {"Neg", "y", "a"}, {"Add", "x a", "b"}, {"Mul", "a b", "z"});
    assert_false(pass_run(session.rewrite, &example));
    stop(&session);
}

static void test_a_pattern_tries_every_order(void **state)
{
    Session session;
    START(&session, {"Mul", "y x", "a"}, {"Add", "x a", "z"});
    ValueId shared = NO_VALUE, other = NO_VALUE;
    Node *product = NULL;
    const Pattern *mul = NODE(&product, COMMUTED("Div|Mul", ANY(&shared), ANY(&other)));
    assert_true(
        pattern_match(session.rewrite, node_at(&session, 1), COMMUTED("Add", mul, SAME(&shared))));
    assert_ptr_equal(product, node_at(&session, 0));
    assert_int_equal(shared, product->inputs[1]);
    assert_int_equal(other, product->inputs[0]);
    assert_false(pattern_match(session.rewrite, node_at(&session, 1), OP("Add", mul, ANY(NULL))));
    stop(&session);
}

static void test_a_node_is_added_anywhere_and_inferred(void **state)
{
    Session session;
    START(&session, {"Abs", "x", "a"}, {"Add", "a a", "z"});
    Rewrite *rewrite = session.rewrite;
    ValueId a = node_at(&session, 0)->outputs[0];
    rewrite_insert_after(rewrite, node_at(&session, 0));
    ValueId turned = ONNX_ADD(rewrite, "Transpose", INPUTS(a));
    assert_int_equal(rewrite_shape(rewrite, turned).sizes[1], rewrite_shape(rewrite, a).sizes[0]);
    ValueId refused = ONNX_ADD(rewrite, "Concat", INPUTS(a), ATTRIBUTES(int_attribute("axis", 7)));
    assert_false(shape_has_rank(rewrite_shape(rewrite, refused)));
    assert_int_equal(rewrite_use_count(rewrite, a), 4);

    rewrite_erase_unused(rewrite);
    assert_false(rewrite->changed);
    assert_int_equal(rewrite_use_count(rewrite, a), 2);
    assert_string_equal(edited(&session), "a=Abs(x) z=Add(a,a)");
    stop(&session);
}

static void test_an_output_keeps_its_name(void **state)
{
    Session session;
    START(&session, {"Neg", "x", "a"}, {"Neg", "a", "z"});
    Rewrite *rewrite = session.rewrite;
    rewrite_replace(rewrite, node_at(&session, 1)->outputs[0], node_at(&session, 0)->inputs[0]);
    rewrite_erase_unused(rewrite);
    assert_string_equal(edited(&session), "z=Identity(x)");
    stop(&session);
}

static void test_outputs_are_set_by_value(void **state)
{
    Session session;
    START(&session, {"Neg", "x", "a"}, {"Abs", "a", "z"});
    Rewrite *rewrite = session.rewrite;
    rewrite_set_outputs(rewrite, rewrite->model->graph, node_at(&session, 0)->outputs, 1);
    rewrite_erase_unused(rewrite);
    assert_string_equal(edited(&session), "a=Neg(x)");
    stop(&session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_the_example_pass_edits_only_the_copy),
        FIXTURE_TEST(test_a_value_with_another_use_is_not_matched_once),
        FIXTURE_TEST(test_a_pattern_tries_every_order),
        FIXTURE_TEST(test_a_node_is_added_anywhere_and_inferred),
        FIXTURE_TEST(test_an_output_keeps_its_name),
        FIXTURE_TEST(test_outputs_are_set_by_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
