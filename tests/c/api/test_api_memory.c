/* Failed allocations in every public entry point. Model files named on the command line are taken
 * through the commands in the same way. */
#define _POSIX_C_SOURCE 200809L
#include "api/failing_allocator.h"

#include <stdio.h>
#include <unistd.h>

#ifdef _WIN32
#include <direct.h>
#define TEMPORARY_NAME "shapec-test-XXXXXX"
#define mkdtemp(name) (_mktemp(name) && _mkdir(name) == 0 ? (name) : NULL)
#else
#define TEMPORARY_NAME "/tmp/shapec-test-XXXXXX"
#endif

static void write_temporary(char *name, const char *text)
{
    FILE *file = fdopen(mkstemp(name), "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void open_model(Run *run)
{
    if (run->path)
        CALL(shapec_model_open(run->context, run->path, NULL, &run->model));
    else
        CALL(shapec_model_from_bytes(run->context, run->sample.bytes, run->sample.size, NULL,
                                     &run->model));
}

static shapec_analysis *analysis_of_model(Run *run)
{
    shapec_analysis *analysis;
    open_model(run);
    CALL(shapec_analyze(run->model, run->options, &analysis));
    return analysis;
}

/* Scenarios */

static void infer(Run *run)
{
    shapec_analysis *analysis = analysis_of_model(run);
    VIEW(shapec_analysis_view(analysis, SHAPEC_VIEW_JSON, &view));
    shapec_analysis_free(analysis);
}

static void describe(Run *run)
{
    CALL(shapec_options_add_input(run->options, "image", "float32[n, 3, 2*h]"));
    CALL(shapec_options_add_assumption(run->options, "h % 2 == 0"));
    CALL(shapec_options_set(run->options, SHAPEC_OPTION_FREEZE_INITIALIZERS, 1));
    shapec_analysis *analysis = analysis_of_model(run);
    const shapec_results *results;
    const shapec_value *value;
    CALL(shapec_analysis_find(analysis, "both", &value));
    EXPECT(SHAPEC_ERR_USAGE, shapec_analysis_find(analysis, "nothing", &value));
    CALL(shapec_analysis_results(analysis, &results));
    for (size_t i = 0; i < results->value_count; i++)
        note(run, results->values[i]->type->text);
    VIEW(shapec_analysis_view(analysis, SHAPEC_VIEW_ALL, &view));
    VIEW(shapec_analysis_html(analysis, &view));
    VIEW(shapec_analysis_explain(analysis, "flat", 0, &view));
    VIEW(shapec_analysis_explain(analysis, "lost", SHAPEC_VIEW_JSON, &view));
    shapec_analysis_free(analysis);
}

static void compute(Run *run)
{
    shapec_analysis *analysis = analysis_of_model(run);
    shapec_algebra *algebra = shapec_analysis_algebra(analysis);
    shapec_expr size;
    shapec_expr limit;
    shapec_expr condition;
    shapec_truth truth;
    int64_t value;
    CALL(shapec_expr_parse(algebra, "min(h, 9)*((n + 3) // 4 % 5)", &size));
    CALL(shapec_expr_constant(algebra, (int64_t)1 << 40, &limit));
    CALL(shapec_expr_apply(algebra, SHAPEC_OP_LE, size, limit, &condition));
    CALL(shapec_condition_prove(algebra, condition, &truth));
    assert_int_equal(truth, SHAPEC_TRUE);
    CALL(shapec_expr_evaluate(algebra, size, (shapec_binding[]){{"h", 3}, {"n", 5}}, 2, &value));
    assert_int_equal(value, 6);
    VIEW(shapec_expr_text(algebra, size, &view));
    VIEW(shapec_condition_text(algebra, condition, &view));
    shapec_analysis_free(analysis);
}

static void take_apart(Run *run)
{
    shapec_analysis *analysis = analysis_of_model(run);
    shapec_algebra *algebra = shapec_analysis_algebra(analysis);
    shapec_expr size;
    shapec_expr again;
    shapec_parts parts;
    CALL(shapec_expr_parse(algebra, "min(h, 9)", &size));
    CALL(shapec_expr_parts(algebra, size, &parts));
    CALL(shapec_expr_build(algebra, parts.op, parts.operands, parts.count, &again));
    assert_int_equal(again, size);

    shapec_expr symbol;
    shapec_expr large;
    size_t count;
    int64_t min;
    int64_t max;
    CALL(shapec_expr_symbols(algebra, size, &symbol, 1, &count));
    CALL(shapec_expr_constant(algebra, 20, &large));
    CALL(shapec_expr_substitute(algebra, size, &symbol, &large, count, &again));
    CALL(shapec_expr_simplify(algebra, again, &again));
    CALL(shapec_expr_range(algebra, again, &min, &max));
    assert_true(min == 9 && max == 9);

    shapec_binding sizes[8];
    bool is_found;
    CALL(shapec_expr_parse(algebra, "h > 5", &size));
    CALL(shapec_condition_example(algebra, size, sizes, 8, &count, &is_found));
    assert_true(is_found);
    VIEW(shapec_prove_view(run->context, "n > 5", NULL, 0, &view));
    shapec_analysis_free(analysis);
}

static void count_file(void *count, const char *path)
{
    *(int *)count += path != NULL;
}

static void write_files(Run *run)
{
    char folder[] = TEMPORARY_NAME;
    assert_non_null(mkdtemp(folder));
    char path[sizeof folder + sizeof "/out"];
    snprintf(path, sizeof path, "%s/out", folder);

    shapec_analysis *analysis = analysis_of_model(run);
    Message written;
    CALL(shapec_analysis_serialize(analysis, written.bytes, sizeof written.bytes, &written.size));
    note(run, (shapec_string){(const char *)written.bytes, written.size});
    CALL(shapec_analysis_save_html(analysis, path));
    CALL(shapec_analysis_save(analysis, path, NULL, NULL));
    shapec_analysis_free(analysis);

    shapec_model *saved;
    CALL(shapec_model_open(run->context, path, NULL, &saved));
    CALL(shapec_options_set_init(run->options, path));
    CALL(shapec_options_set_program(run->options, "encoder"));
    int data_files = 0;
    CALL(shapec_model_visit_data_files(saved, count_file, &data_files));
    assert_int_equal(data_files, 0);
    shapec_model_free(saved);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0); /* No temporary file is left. */
}

static void check(Run *run)
{
    open_model(run);
    CALL(shapec_options_add_dim(run->options, "k", 7, 7));
    shapec_verdict *verdict;
    CALL(shapec_check(run->model, run->options, &verdict));
    VIEW(shapec_verdict_view(verdict, 0, &view));
    shapec_verdict_free(verdict);
}

static void open_lookup(Run *run)
{
    static const char graph[] =
        "graph(%ids : Tensor, %table : Tensor, %weights : Tensor):\n"
        "  %none : int = prim::Constant[value=-1]()\n"
        "  %no : bool = prim::Constant[value=0]()\n"
        "  %rows : Tensor = aten::embedding(%table, %ids, %none, %no, %no)\n"
        "  %y : Tensor = aten::matmul(%rows, %weights)\n"
        "  return (%y)\n";
    CALL(shapec_model_from_bytes(run->context, graph, sizeof graph - 1, NULL, &run->model));
    CALL(shapec_options_add_input(run->options, "ids", "int64[n]"));
    CALL(shapec_options_add_input(run->options, "table", "float32[100, 8]"));
    CALL(shapec_options_add_input(run->options, "weights", "float32[8, 2]"));
    CALL(shapec_options_add_dim(run->options, "n", 1, 9));
}

static void promise(Run *run)
{
    open_lookup(run);
    shapec_verdict *verdict;
    const shapec_profile *profile;
    CALL(shapec_check(run->model, run->options, &verdict));
    assert_int_equal(shapec_verdict_outcome(verdict), SHAPEC_RUNS);
    assert_true(shapec_verdict_settles_sizes(verdict));
    assert_string_equal(shapec_verdict_accepted(verdict, 0)->symbol.data, "n");
    assert_int_equal(shapec_verdict_accepted(verdict, 0)->max, 9);
    assert_int_equal(shapec_verdict_contents(verdict, 0)->max, 99);
    assert_null(shapec_verdict_accepted(verdict, 1));
    assert_null(shapec_verdict_contents(verdict, 1));
    CALL(shapec_verdict_profile(verdict, &profile));
    assert_int_equal(profile->inputs[0]->opt[0], 5);
    VIEW(shapec_verdict_profile_view(verdict, 0, &view));
    VIEW(shapec_verdict_profile_view(verdict, SHAPEC_VIEW_JSON, &view));
    shapec_verdict_free(verdict);
}

static void count_costs(Run *run)
{
    open_lookup(run);
    shapec_costs *costs;
    int64_t macs;
    CALL(shapec_cost(run->model, run->options, &costs));
    const shapec_cost_totals *totals = shapec_costs_totals(costs);
    CALL(shapec_expr_evaluate(totals->algebra, totals->macs, &(shapec_binding){"n", 3}, 1, &macs));
    assert_int_equal(macs, 3 * 8 * 2);
    assert_int_equal(totals->uncounted_count, 0);
    VIEW(shapec_costs_view(costs, 0, &view));
    VIEW(shapec_costs_view(costs, SHAPEC_VIEW_JSON, &view));
    shapec_costs_free(costs);
}

static void specialize(Run *run)
{
    open_model(run);
    shapec_passes *passes;
    shapec_analysis *specialized;
    CALL(shapec_graph_passes_new(run->context, NULL, 0, &passes));
    CALL(shapec_specialize(run->model, run->options, passes, &specialized));
    VIEW(shapec_specialize_view(run->model, specialized, 0, &view));
    size_t size;
    CALL(shapec_analysis_serialize(specialized, NULL, 0, &size));
    run->digest += size;
    shapec_analysis_free(specialized);
    shapec_passes_free(passes);
}

static void simplify(Run *run)
{
    open_model(run);
    shapec_analysis *simplified;
    CALL(shapec_simplify(run->model, run->options, NULL, &simplified));
    size_t size;
    CALL(shapec_analysis_serialize(simplified, NULL, 0, &size));
    run->digest += size;
    shapec_analysis_free(simplified);
}

static void cut(Run *run)
{
    CALL(shapec_options_add_cut(run->options, "flat", SHAPEC_CUT_OUTPUT));
    simplify(run);
}

static void reorder(Run *run)
{
    open_lookup(run);
    shapec_analysis *analysis;
    int64_t before;
    int64_t after;
    CALL(shapec_analyze(run->model, run->options, &analysis));
    CALL(shapec_analysis_reorder(analysis, NULL, &before, &after));
    assert_true(after > 0 && after <= before);
    shapec_analysis_free(analysis);
}

static void bound(Run *run)
{
    shapec_analysis *analysis = analysis_of_model(run);
    shapec_bounds *bounds;
    const shapec_memory *memory;
    CALL(shapec_bound(analysis, NULL, &bounds));
    CALL(shapec_bounds_memory(bounds, &memory));
    VIEW(shapec_bounds_view(bounds, SHAPEC_VIEW_ALL, &view));
    shapec_bounds_free(bounds);
    shapec_analysis_free(analysis);
}

static void fit(Run *run)
{
    static const char text[] = "@onnx('Mystery(Tensor x) -> Tensor')\ndef _(x):\n    return x\n";
    CALL(shapec_rules_load_text(run->context, "rule", text, sizeof text - 1));
    CALL(shapec_options_add_dim(run->options, "h", 1, 1));
    open_model(run);
    shapec_bounds *bounds;
    int64_t largest;
    CALL(shapec_fit(run->model, run->options, "n", 400, &largest, &bounds));
    VIEW(shapec_bounds_view(bounds, 0, &view));
    shapec_bounds_free(bounds);
}

static void plan(Run *run)
{
    shapec_argument arguments[] = {
        {SHAPEC_KIND_TENSOR, "float32", .rank = 2, .sizes = (int64_t[]){2, 4}},
        {.kind = SHAPEC_KIND_UNKNOWN},
        {SHAPEC_KIND_TENSOR, "float32", .rank = 3, .sizes = (int64_t[]){2, 3, 7}},
    };
    shapec_plan_cache *cache;
    shapec_plan *found;
    open_model(run);
    CALL(shapec_options_add_assumption(run->options, "n < 99"));
    CALL(shapec_plan_cache_new(run->model, run->options, 1, &cache));
    CALL(shapec_plan_cache_get(cache, arguments, 3, &found));
    arguments[2].kind = SHAPEC_KIND_UNKNOWN; /* Evicts the first. */
    CALL(shapec_plan_cache_get(cache, arguments, 3, &found));
    arguments[0].sizes = (int64_t[]){2, 5};
    EXPECT(SHAPEC_ERR_CONFLICT, shapec_plan_bind(found, arguments, 3));
    assert_int_equal(shapec_plan_cache_counters(cache).size, 1);
    shapec_plan_cache_free(cache);
}

static shapec_status append_digit(void *digit, shapec_pass_state *state)
{
    *(int *)state->object = 10 * *(int *)state->object + *(int *)digit;
    return SHAPEC_OK;
}

static bool allows_all(void *user, const shapec_pass *earlier, const shapec_pass *later)
{
    (void)user;
    return earlier != later;
}

static void manage_passes(Run *run)
{
    int digits[] = {1, 2, 3, 4};
    shapec_pass list[] = {{"a", append_digit, &digits[0]},
                          {"b", append_digit, &digits[1]},
                          {"c", append_digit, &digits[2]},
                          {"d", append_digit, &digits[3]}};
    shapec_passes *passes;
    CALL(shapec_passes_new(run->context, list, 2, &passes));
    CALL(shapec_passes_add(passes, &list[2]));
    CALL(shapec_passes_add(passes, &list[3]));
    CALL(shapec_passes_remove(passes, "d"));
    CALL(shapec_passes_replace(passes, "b", &list[3]));
    CALL(shapec_passes_constrain(passes, allows_all, NULL));
    CALL(shapec_passes_this_before_that(passes, "c", "d"));
    CALL(shapec_passes_these_before_those(passes, &list[3].name, 1, &list[0].name, 1));
    EXPECT(SHAPEC_ERR_USAGE, shapec_passes_validate(passes));
    CALL(shapec_passes_solve(passes));
    int number = 0;
    void *object = &number;
    CALL(shapec_passes_run(passes, &object, NULL));
    assert_int_equal(number, 341);
    shapec_passes_free(passes);
}

static void load_rules(Run *run)
{
    static const char text[] = "@onnx('Mystery(Tensor x) -> Tensor')\n"
                               "def _(x: list[int]):\n"
                               "    assert x[0] > 1, f'{x[0]} is too few'\n"
                               "    return [size + 1 if size % 2 else size for size in x]\n";
    char path[] = TEMPORARY_NAME;
    write_temporary(path, "@op('my::f(Tensor x) -> Tensor')\ndef _(x):\n    return x\n");
    CALL(shapec_rules_load(run->context, path));
    assert_int_equal(unlink(path), 0);
    EXPECT(SHAPEC_ERR_MALFORMED, shapec_rules_load_text(run->context, "cut", text, 60));
    CALL(shapec_rules_load_text(run->context, "whole", text, sizeof text - 1));
    VIEW(shapec_rules_view(run->context, SHAPEC_RULES_LOADED, 0, &view));
    infer(run);
}

static void prove(Run *run)
{
    shapec_truth truth;
    CALL(shapec_options_add_assumption(run->options, "h % 8 == 0"));
    CALL(shapec_prove(run->context, "2*(h // 2) + min(w, 3) >= h", run->options, &truth));
    assert_int_equal(truth, SHAPEC_TRUE);
    char path[] = TEMPORARY_NAME;
    write_temporary(path, "{\"symbols\": {\"n\": [1, null]}, \"assume\": [\"n % 2 == 0\"],"
                          " \"query\": \"n*n > n\"}\n");
    VIEW(shapec_prove_file_view(run->context, path, SHAPEC_VIEW_JSON, &view));
    assert_int_equal(unlink(path), 0);
}

static shapec_expr parsed(Run *run, shapec_env *env, const char *text)
{
    shapec_expr expr;
    CALL(shapec_expr_parse(shapec_env_algebra(env), text, &expr));
    return expr;
}

static void note_conditions(Run *run, shapec_env *env,
                            const shapec_expr *(*list)(const shapec_env *, size_t *))
{
    size_t count;
    const shapec_expr *conditions = list(env, &count);
    for (size_t i = 0; i < count; i++)
        VIEW(shapec_condition_text(shapec_env_algebra(env), conditions[i], &view));
}

static void trace(Run *run)
{
    shapec_env *env;
    shapec_expr sizes[2];
    CALL(shapec_env_new(run->context, &env));
    CALL(shapec_env_add_input(env, "n", 0, 99, &(int64_t){6}, &sizes[0]));
    CALL(shapec_env_add_data(env, "u", 0, INT64_MAX, &sizes[1]));
    shapec_expr even = parsed(run, env, "n % 2 == 0");
    shapec_expr large = parsed(run, env, "n > 5");
    shapec_expr single = parsed(run, env, "u == 1");
    shapec_expr target[] = {parsed(run, env, "-1"), parsed(run, env, "4")};
    shapec_expr reshaped[2];
    shapec_truth truth;
    bool answer;
    CALL(shapec_env_push(env));
    CALL(shapec_env_check(env, single));
    CALL(shapec_env_pop(env));
    CALL(shapec_env_guard(env, even, &truth));
    CALL(shapec_env_guard_or(env, large, false, &answer));
    CALL(shapec_env_guard_size_oblivious(env, single, &truth));
    CALL(shapec_env_statically_known(env, even, &answer));
    assert_true(answer && truth == SHAPEC_FALSE);
    CALL(shapec_env_reshape(env, sizes, 2, target, 2, reshaped));
    CALL(shapec_env_simplify(env, reshaped[0], &reshaped[0]));
    VIEW(shapec_expr_text(shapec_env_algebra(env), reshaped[0], &view));
    int64_t ends[2];
    CALL(shapec_env_range(env, sizes[0], &ends[0], &ends[1]));
    assert_true(ends[0] == 6 && ends[1] == 98);
    note_conditions(run, env, shapec_env_guards);
    note_conditions(run, env, shapec_env_asserts);
    shapec_env_free(env);
}

static void test_scenario(void **state)
{
    fail_each_allocation(*(Scenario *)*state, NULL);
}

static void test_files(void **state)
{
    for (char **path = *state; *path; path++) {
        fail_each_allocation(infer, *path);
        if (str_ends_with(str_of(*path), STR(".onnx")) || str_ends_with(str_of(*path), STR(".ir")))
            fail_each_allocation(specialize, *path);
        if (str_ends_with(str_of(*path), STR(".onnx")))
            fail_each_allocation(simplify, *path);
    }
}

#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, test_scenario, .initial_state = (Scenario[])                                    \
        {                                                                                          \
            function                                                                               \
        }                                                                                          \
    }

int main(int argc, char **argv)
{
    const struct CMUnitTest scenarios[] = {
        SCENARIO(infer), SCENARIO(describe),      SCENARIO(compute),     SCENARIO(write_files),
        SCENARIO(check), SCENARIO(promise),       SCENARIO(count_costs), SCENARIO(specialize),
        SCENARIO(plan),  SCENARIO(manage_passes), SCENARIO(load_rules),  SCENARIO(prove),
        SCENARIO(trace), SCENARIO(bound),         SCENARIO(fit),         SCENARIO(take_apart),
        SCENARIO(cut),   SCENARIO(reorder),
    };
    const struct CMUnitTest files[] = {cmocka_unit_test_prestate(test_files, argv + 1)};
    return argc > 1 ? cmocka_run_group_tests(files, NULL, NULL)
                    : cmocka_run_group_tests(scenarios, NULL, NULL);
}
