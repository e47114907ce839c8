/* How often a rule runs. tests/python/test_rule_binding.py checks what hits must not change. */
#include "api/api_models.h"
#include "base/base_fixture.h"
#include "formats/onnx/onnx.h"
#include "infer/analysis.h"
#include "infer/walk/control.h"

enum { SAME, FRESH };

static void infer_counted(Rule *rule)
{
    ++*(int *)walk_dialect(rule->walk)->state;
    Expr size = rule->op->variant == FRESH ? rule_data_size(rule, EXPR_ZERO, EXPR_UNKNOWN)
                                           : rule_shape(rule, 0).sizes[0];
    rule_set_tensor(rule, 0, DTYPE_FLOAT32,
                    (Shape){1, arena_copy(rule->scratch, &size, sizeof size)});
}

static const OpRule *find_counted(const Dialect *dialect, Walk *walk, const Node *node)
{
    (void)dialect;
    (void)walk;
    static const OpRule rules[] = {
        {"Same", 1, {1, 1}, {1, 1}, infer_counted, .variant = SAME},
        {"Twin", 1, {1, 1}, {1, 1}, infer_counted, .variant = SAME},
        {"Fresh", 1, {1, 1}, {1, 1}, infer_counted, .variant = FRESH},
        {"Uncached", 1, {1, 1}, {1, 1}, infer_counted, .flags = RULE_UNCACHED},
    };
    const OpRule *rule = rules;
    while (!str_is(node->op->name, rule->name))
        rule++;
    return rule;
}

/* The inputs `a` and `b` have one type, and `c` another. */
static int count_runs(Fixture *fixture, const char *first, const char *second, const char *input)
{
    Message graph = {0};
    Message opset = {0};
    Message file = {0};
    put_node(&graph, first, "a", "y");
    put_node(&graph, second, input, "z");
    put_value(&graph, 11, "a", "n");
    put_value(&graph, 11, "b", "n");
    put_value(&graph, 11, "c", "m");
    put_int(&opset, 2, 17);
    put_int(&file, 1, 8);
    put_message(&file, 7, &graph);
    put_message(&file, 8, &opset);

    int runs = 0;
    Model *model = onnx_read(&fixture->arena, STR("<bytes>"), (Str){(char *)file.bytes, file.size});
    analyze(&fixture->arena, model, &(Dialect){.find_rule = find_counted, .state = &runs},
            &(InferOptions){0});
    return runs;
}

static void test_equal_types_hit(void **state)
{
    assert_int_equal(count_runs(*state, "Same", "Same", "a"), 1);
    assert_int_equal(count_runs(*state, "Same", "Same", "b"), 1);
    assert_int_equal(count_runs(*state, "Same", "Same", "y"), 1);
}

static void test_another_type_or_operator_misses(void **state)
{
    assert_int_equal(count_runs(*state, "Same", "Same", "c"), 2);
    assert_int_equal(count_runs(*state, "Same", "Twin", "a"), 2);
}

static void test_new_symbols_and_uncached_rules_miss(void **state)
{
    assert_int_equal(count_runs(*state, "Fresh", "Fresh", "a"), 2);
    assert_int_equal(count_runs(*state, "Uncached", "Uncached", "a"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_equal_types_hit),
        FIXTURE_TEST(test_another_type_or_operator_misses),
        FIXTURE_TEST(test_new_symbols_and_uncached_rules_miss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
