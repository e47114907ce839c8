/* Fails the first allocation of a scenario, then the second, and so on. The call that meets the
 * failure must report it and succeed when repeated; the results must be the same, and nothing may
 * leak. Model files named on the command line are analysed in this way too. */
#define _POSIX_C_SOURCE 200809L
#include "api/api.h"
#include "api/api_models.h"
#include "base/hash.h"

#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

enum { MOST_RUNS = 1500 }; /* A longer scenario is sampled. */

typedef struct {
    size_t allocations, doomed, live_blocks;
    bool is_failure_due; /* An allocation has failed, and no call has said so yet. */
    uint64_t digest;     /* Of all results. */
    const char *path;    /* Of the model; NULL for the sample. */
    Message sample;
    shapec_context *context;
    shapec_options *options;
    shapec_model *model;
} Run;

static void *allocate(void *user, void *block, size_t size)
{
    Run *run = user;
    if (!size) {
        run->live_blocks--;
        free(block);
        return NULL;
    }
    if (run->allocations++ == run->doomed) {
        run->is_failure_due = true;
        return NULL;
    }
    run->live_blocks += !block;
    return realloc(block, size);
}

static bool must_repeat(Run *run, shapec_status status, shapec_status expected, const char *call)
{
    bool has_failed = run->is_failure_due;
    run->is_failure_due = false;
    if (status != (has_failed ? SHAPEC_ERR_MEMORY : expected)) {
        print_error("with allocation %zu failing, %s gave %d: %s\n", run->doomed, call, status,
                    shapec_error(run->context));
        _fail(__FILE__, __LINE__);
    }
    return has_failed;
}

#define EXPECT(status, call) while (must_repeat(run, call, status, #call))
#define CALL(call) EXPECT(SHAPEC_OK, call)

static void note(Run *run, shapec_string text)
{
    run->digest = hash_mix(run->digest, hash_bytes(text.data, text.size));
}

#define VIEW(call)                                                                                 \
    do {                                                                                           \
        shapec_string view;                                                                        \
        CALL(call);                                                                                \
        note(run, view);                                                                           \
    } while (0)

typedef void (*Scenario)(Run *run);

static Run run_once(Scenario scenario, const char *path, size_t doomed)
{
    Run state = {.doomed = doomed, .path = path, .sample = sample_model()};
    Run *run = &state;
    CALL(shapec_context_new(allocate, run, &run->context));
    run->context->base.avoids_chunks = true;
    CALL(shapec_options_new(run->context, &run->options));
    scenario(run);
    shapec_model_free(run->model);
    shapec_options_free(run->options);
    shapec_context_free(run->context);
    assert_int_equal(run->live_blocks, 0);
    return state;
}

static void fail_each_allocation(Scenario scenario, const char *path)
{
    Run reference = run_once(scenario, path, SIZE_MAX);
    size_t step = 1 + reference.allocations / MOST_RUNS;
    for (size_t doomed = 0; doomed < reference.allocations; doomed += step)
        assert_int_equal(run_once(scenario, path, doomed).digest, reference.digest);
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

static void write_files(Run *run)
{
    char folder[] = "/tmp/shapec-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char path[sizeof folder + sizeof "/out"];
    strcat(strcpy(path, folder), "/out");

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

static void test_scenario(void **state)
{
    fail_each_allocation(*(Scenario *)*state, NULL);
}

static void test_files(void **state)
{
    for (char **path = *state; *path; path++)
        fail_each_allocation(infer, *path);
}

#define SCENARIO(scenario)                                                                         \
    {                                                                                              \
#scenario, test_scenario, NULL, NULL, &(Scenario)                                          \
        {                                                                                          \
            scenario                                                                               \
        }                                                                                          \
    }

int main(int argc, char **argv)
{
    const struct CMUnitTest scenarios[] = {
        SCENARIO(infer),       SCENARIO(describe), SCENARIO(compute),
        SCENARIO(write_files), SCENARIO(check),
    };
    const struct CMUnitTest files[] = {cmocka_unit_test_prestate(test_files, argv + 1)};
    return argc > 1 ? cmocka_run_group_tests(files, NULL, NULL)
                    : cmocka_run_group_tests(scenarios, NULL, NULL);
}
